package vsphere

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/history"
)

func TestLocate(t *testing.T) {
	vm := history.VM{
		Cluster: "rack", Host: "esx-a", ResourcePool: "/dc0/host/rack/Resources/pool", Folder: "/dc0/vm/team", Datastore: "/dc0/datastore/fast",
		Networks: []string{"/dc0/network/front", "/dc0/network/back"}, Groups: []string{"a-hosts", "a-vms"},
		IDs: map[string]string{"rack": "domain-c1", "/dc0/host/rack/Resources/pool": "resgroup-2", "/dc0/vm/team": "group-3"},
	}
	govmomi := func(constraint, topology string) []string {
		return []string{
			"{kind: VSphereDeploymentZone, metadata: {name: z}, spec: {failureDomain: other, placementConstraint: {" + constraint + "}}}",
			"{kind: VSphereFailureDomain, metadata: {name: other}, spec: {topology: {" + topology + "}}}",
		}
	}
	zone := func(managed string) []string {
		return []string{"{kind: Zone, metadata: {namespace: ns, name: z}, spec: {managedVMs: {" + managed + "}}}"}
	}
	for name, test := range map[string]struct {
		objects        []string
		outside, lacks string
	}{
		"paths": {objects: govmomi("resourcePool: /dc0/host/rack/Resources/pool, folder: /dc0/vm/team/",
			"datacenter: /dc0, computeCluster: /dc0/host/rack, datastore: /dc0/datastore/fast, networks: [/dc0/network/front]")},
		"names":             {objects: govmomi("resourcePool: '*/Resources/pool', folder: team", "datacenter: dc0, computeCluster: rack, datastore: fast, networks: [front, back]")},
		"IDs":               {objects: govmomi("resourcePool: 'ResourcePool:resgroup-2', folder: group-3", "datacenter: dc0, computeCluster: domain-c1")},
		"groups":            {objects: govmomi("", "datacenter: dc0, computeCluster: rack, hosts: {hostGroupName: a-hosts, vmGroupName: a-vms}")},
		"other cluster":     {govmomi("", "datacenter: dc0, computeCluster: ack"), "compute cluster ack", ""},
		"other datacenter":  {govmomi("", "datacenter: west, computeCluster: rack"), "datacenter west", ""},
		"other hosts":       {govmomi("", "datacenter: dc0, hosts: {hostGroupName: b-hosts, vmGroupName: a-vms}"), "host group b-hosts (the VM is on esx-a)", ""},
		"other VM group":    {govmomi("", "datacenter: dc0, hosts: {hostGroupName: a-hosts, vmGroupName: b-vms}"), "VM group b-vms", "VM group b-vms"},
		"other datastore":   {govmomi("", "datacenter: dc0, datastore: slow"), "", "datastore slow (it has /dc0/datastore/fast)"},
		"other folder":      {govmomi("folder: /team", "datacenter: dc0"), "", "folder /team (it has /dc0/vm/team)"},
		"other pool":        {govmomi("resourcePool: rack/Resources", "datacenter: dc0"), "", "resource pool rack/Resources (it has /dc0/host/rack/Resources/pool)"},
		"networks in order": {govmomi("", "datacenter: dc0, networks: [back]"), "", "network back (it has /dc0/network/front)"},
		"a card short":      {govmomi("", "datacenter: dc0, networkConfigurations: [{networkName: front}, {}, {networkName: side}]"), "", "network side (it has none)"},
		"Zone":              {objects: zone("clusterMoIDs: [domain-c9, domain-c1], poolMoIDs: [resgroup-2], folderMoID: group-3")},
		"other Zone":        {zone("clusterMoIDs: [domain-c9], folderMoID: group-9"), "compute cluster domain-c9", "folder group-9 (it has /dc0/vm/team)"},
		"other AvailabilityZone": {
			[]string{"{kind: AvailabilityZone, metadata: {name: z}, spec: {clusterComputeResourceMoIDs: [domain-c9]}}"}, "compute cluster domain-c9", "",
		},
	} {
		var versions []history.Version
		for _, text := range test.objects {
			var object history.Object
			if err := yaml.Unmarshal([]byte(text), &object); err != nil {
				t.Fatal(err)
			}
			// Each has been deleted since.
			versions = append(versions, history.Version{Key: object.Key(), Object: object}, history.Version{Key: object.Key()})
		}
		view, machine := history.NewRecord(time.Now(), versions).Latest(), history.Object{"metadata": map[string]any{"namespace": "ns"}}
		if fit := locate(view, machine, "z", vm); !fit.Known || fit.Outside != test.outside || strings.Join(fit.Lacks, "; ") != test.lacks {
			t.Errorf("%s: got %+v, want outside %q and lacks %q", name, fit, test.outside, test.lacks)
		}
		if locate(view, machine, "unknown", vm).Known {
			t.Errorf("%s: a domain that nothing defines is known", name)
		}
	}
}
