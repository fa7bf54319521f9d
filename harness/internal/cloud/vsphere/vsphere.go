// Package vsphere gives each CAPV scenario a vCenter of its own, with guests for its VMs and, in
// supervisor mode, a stand-in for VM Operator.
package vsphere

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/dynamic"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/supervisor"
	"github.com/capi-sim/simctl/sim/vcenter"
)

// Plugin is vSphere.
var Plugin = &cloud.Plugin{
	Plugin:    sim.Plugin{Name: "vsphere", Title: "vCenter", Kinds: []string{sim.VMKind, vcenter.ModuleKind}},
	NewDriver: New, Source: "vcenter", IsLookup: isLookup, Model: capv, Locate: locate, Explore: generators,
	SharedZone: availabilityZones, Lacks: lacks,
	Vocabulary: scenario.Vocabulary{
		Method: checkMethod, ClusterScoped: []string{"ClusterVirtualMachineImage"}, PrivateKinds: []string{"VSphereClusterIdentity"},
		Words: []yamlfile.Key{
			scenario.Word[VCenter](scenario.Verbs, "vcenter", "Changes a tag, a pool, a datastore, the sessions or a user in vCenter."),
			scenario.Word[VCenterFault](scenario.Faults, "vcenter", "A fault in the scenario's vCenter."),
			scenario.Word[VCenterZone](scenario.ZoneFields, "vcenter", "What the zones are in vCenter, for capv-govmomi."),
		},
	},
}

type driver struct {
	supervisor bool

	// mu guards installed, which is set once the environment has what a Supervisor needs.
	mu        sync.Mutex
	installed bool
}

// New returns the driver for either mode, which it tells by the infrastructure cluster's API group.
func New(definition *cloud.Definition, _ *clock.Clock) cloud.Driver {
	apiVersion, _ := definition.Cluster[len(definition.Cluster)-1]["apiVersion"].(string)
	return &driver{supervisor: strings.HasPrefix(apiVersion, "vmware.")}
}

// Handler refuses every host: managers reach vCenter directly, on loopback.
func (*driver) Handler(string) http.Handler { return nil }

func (d *driver) Open(ctx context.Context, session *sim.Session) (sim.Cloud, error) {
	c, record := &instance{session: session}, session.OnChange
	session.Secret(vcenter.Password)
	// The VM Operator stand-in restarts a VM that is off.
	session.OnChange = func() {
		record()
		if operator := c.operator.Load(); operator != nil {
			operator.Resync()
		}
	}
	var err error
	if c.vcenter, err = vcenter.Start(ctx, session); err != nil {
		return nil, err
	}
	c.VMs, c.Inventory = c.vcenter, c.vcenter
	if d.supervisor {
		if err := d.startOperator(ctx, c); err != nil {
			return nil, errors.Join(fmt.Errorf("start the VM Operator stand-in: %w", err), c.Close())
		}
	}
	return c, nil
}

// instance is one scenario's cloud.
type instance struct {
	sim.VMs
	sim.Inventory
	session *sim.Session
	vcenter *vcenter.Server
	// operator is nil in govmomi mode.
	operator   atomic.Pointer[supervisor.Operator]
	kubernetes dynamic.Interface
	// namespaces are the scenario's, and places holds what each gets in an AvailabilityZone, by its name.
	namespaces []string
	places     map[string]scenario.Object
}

// Variables have the names that CAPV's shipped templates use.
func (c *instance) Variables() sim.Variables {
	defaults := c.vcenter.Defaults()
	return sim.Variables{
		"VSPHERE_SERVER":         c.vcenter.Address(),
		"VSPHERE_TLS_THUMBPRINT": c.vcenter.Thumbprint(),
		"VSPHERE_USERNAME":       vcenter.Username,
		"VSPHERE_PASSWORD":       vcenter.Password,
		"VSPHERE_DATACENTER":     defaults.Datacenter,
		"VSPHERE_RESOURCE_POOL":  defaults.ResourcePool,
		"VSPHERE_FOLDER":         defaults.Folder,
		"VSPHERE_DATASTORE":      defaults.Datastore,
		"VSPHERE_NETWORK":        defaults.Network,
		"VSPHERE_TEMPLATE":       defaults.Template,
		"VSPHERE_STORAGE_POLICY": defaults.StoragePolicy,

		"VSPHERE_ZONAL_STORAGE_POLICY": defaults.ZonalStoragePolicy,

		// Nothing in a simulated guest reads these two.
		"VSPHERE_SSH_AUTHORIZED_KEY": "ssh-ed25519 unused",
		"CPI_IMAGE_K8S_VERSION":      "unused",

		"VSPHERE_MACHINE_CLASS_NAME": supervisor.ClassName,
		"VSPHERE_IMAGE_NAME":         "node-image",
		"VSPHERE_STORAGE_CLASS":      "default",
	}
}

// Settings are for govc.
func (c *instance) Settings() map[string]string {
	return map[string]string{
		"GOVC_URL": c.vcenter.Address(), "GOVC_USERNAME": vcenter.Username, "GOVC_PASSWORD": vcenter.Password,
		"GOVC_DATACENTER": c.vcenter.Defaults().Datacenter, "GOVC_INSECURE": "true",
	}
}

func (c *instance) AddZone(ctx context.Context, name string) (sim.Variables, error) {
	return c.AddZoneWith(ctx, name, nil)
}

func (c *instance) AddZoneWith(ctx context.Context, name string, fields yamlfile.Added) (sim.Variables, error) {
	spec := vcenter.ZoneSpec{Name: name}
	if asked := yamlfile.Find[*VCenterZone](fields); asked != nil {
		spec.Datacenter, spec.HostGroup, spec.Untagged = asked.Datacenter, asked.HostGroup, asked.Untagged
	}
	zone, err := c.vcenter.AddZone(ctx, spec)
	if err != nil {
		return nil, err
	}
	variables := sim.Variables{
		"ZONE_REGION": zone.Region, "ZONE_REGION_TYPE": "Datacenter", "ZONE_TYPE": "ComputeCluster", "ZONE_HOSTS": nil,
		"ZONE_DATACENTER": zone.Datacenter, "ZONE_COMPUTE_CLUSTER": zone.ComputeCluster, "ZONE_RESOURCE_POOL": zone.ResourcePool,
		"ZONE_FOLDER": zone.Folder, "ZONE_DATASTORE": zone.Datastore, "ZONE_NETWORK": zone.Network,
		"ZONE_CLUSTER_ID": zone.ClusterID, "ZONE_POOL_ID": zone.PoolID, "ZONE_FOLDER_ID": zone.FolderID,
		"ZONE_DATASTORE_ID": zone.DatastoreID, "ZONE_NETWORK_ID": zone.NetworkID,
	}
	if spec.HostGroup {
		variables["ZONE_REGION_TYPE"], variables["ZONE_TYPE"] = "ComputeCluster", "HostGroup"
		variables["ZONE_HOSTS"] = scenario.Object{"hostGroupName": zone.HostGroup, "vmGroupName": zone.VMGroup}
	}
	return variables, nil
}

func (c *instance) Close() error { return errors.Join(c.stopOperator(), c.vcenter.Close()) }
