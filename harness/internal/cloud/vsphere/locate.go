package vsphere

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
)

// locate implements judge.Locate for both modes, which never share an API server.
func locate(view history.View, machine history.Object, domain string, vm history.VM) judge.Fit {
	if zone := view.Last(history.Key{Kind: deploymentZoneKind.Name, Name: domain}); zone != nil {
		failureDomain := view.Last(history.Key{Kind: failureDomainKind.Name, Name: zone.Text("spec", "failureDomain")})
		if failureDomain == nil {
			return judge.Fit{}
		}
		return fitGovmomi(zone.Map("spec", "placementConstraint"), failureDomain.Map("spec", "topology"), vm)
	}
	namespace := machine.Key().Namespace
	if zone := view.Last(history.Key{Kind: zoneKind.Name, Namespace: namespace, Name: domain}); zone != nil {
		managed := zone.Map("spec", "managedVMs")
		return fitSupervisor(managed.Texts("clusterMoIDs"), managed.Texts("poolMoIDs"), managed.Text("folderMoID"), vm)
	}
	if zone := view.Last(history.Key{Kind: availabilityZoneKind.Name, Name: domain}); zone != nil {
		own := zone.Map("spec", "namespaces", namespace)
		return fitSupervisor(ids(zone.Map("spec"), "clusterComputeResource"), ids(own, "pool"), own.Text("folderMoId"), vm)
	}
	return judge.Fit{}
}

// ids reads a list of an AvailabilityZone, or else the single field that came before it.
func ids(object history.Object, prefix string) []string {
	if list := object.Texts(prefix + "MoIDs"); len(list) > 0 {
		return list
	}
	return strings.Fields(object.Text(prefix + "MoId"))
}

// fitGovmomi holds a VM to all that CAPV's generateOverrideFunc and reconcileVMGroupInfo take from a zone.
func fitGovmomi(constraint, topology history.Object, vm history.VM) judge.Fit {
	fit := judge.Fit{Known: true}
	clusterPath, _, _ := strings.Cut(vm.ResourcePool, "/Resources")
	datacenterPath, _, _ := strings.Cut(clusterPath, "/host/")
	cluster, hostGroup, vmGroup := topology.Text("computeCluster"), topology.Text("hosts", "hostGroupName"), topology.Text("hosts", "vmGroupName")
	ungrouped := vmGroup != "" && !slices.Contains(vm.Groups, vmGroup)
	switch {
	case cluster != "" && !finds(cluster, clusterPath, vm.IDs[vm.Cluster]):
		fit.Outside = "compute cluster " + cluster
	case !finds(topology.Text("datacenter"), datacenterPath, ""):
		fit.Outside = "datacenter " + topology.Text("datacenter")
	case hostGroup != "" && !slices.Contains(vm.Groups, hostGroup):
		fit.Outside = fmt.Sprintf("host group %s (the VM is on %s)", hostGroup, vm.Host)
		if !ungrouped && topology.Text("datastore") == "" {
			fit.Defect = storageOfOtherSite
		}
	case ungrouped:
		// Only the group's rule keeps the VM on those hosts.
		fit.Outside = "VM group " + vmGroup
	}

	gives := func(what, given, has string) {
		if given != "" && !finds(given, has, vm.IDs[has]) {
			fit.Lacks = append(fit.Lacks, lack(what, given, has))
		}
	}
	gives("resource pool", constraint.Text("resourcePool"), vm.ResourcePool)
	gives("folder", constraint.Text("folder"), vm.Folder)
	gives("datastore", topology.Text("datastore"), vm.Datastore)
	// A zone's networks replace those of the VM's cards, in order.
	networks, configurations := topology.Texts("networks"), topology.Items("networkConfigurations")
	for i := range max(len(networks), len(configurations)) {
		gives("network", cmp.Or(at(configurations, i).Text("networkName"), at(networks, i)), at(vm.Networks, i))
	}
	if ungrouped {
		fit.Lacks = append(fit.Lacks, "VM group "+vmGroup)
	}
	if constraint.Text("resourcePool") == "" && fit.Outside != "" {
		fit.Defect = placementNeedsPool
	}
	return fit
}

// fitSupervisor compares managed object IDs. A zone that names no compute cluster is where its pools are.
func fitSupervisor(clusters, pools []string, folder string, vm history.VM) judge.Fit {
	fit := judge.Fit{Known: len(clusters)+len(pools) > 0}
	inPool := slices.Contains(pools, vm.IDs[vm.ResourcePool])
	switch {
	case len(clusters) > 0 && !slices.Contains(clusters, vm.IDs[vm.Cluster]):
		fit.Outside = "compute cluster " + strings.Join(clusters, " or ")
	case len(clusters) == 0 && len(pools) > 0 && !inPool:
		fit.Outside = "resource pool " + strings.Join(pools, " or ")
	}
	if len(pools) > 0 && !inPool {
		fit.Lacks = append(fit.Lacks, lack("resource pool", strings.Join(pools, " or "), vm.ResourcePool))
	}
	if folder != "" && folder != vm.IDs[vm.Folder] {
		fit.Lacks = append(fit.Lacks, lack("folder", folder, vm.Folder))
	}
	return fit
}

func lack(what, given, has string) string {
	return fmt.Sprintf("%s %s (it has %s)", what, given, cmp.Or(has, "none"))
}

func at[T any](list []T, i int) (item T) {
	if i < len(list) {
		item = list[i]
	}
	return item
}

// finds reports whether govmomi's finder takes a name for the object with an inventory path and an ID.
// The name is a whole path or the end of one, either with wildcards, or the ID with or without its type.
func finds(name, inventoryPath, id string) bool {
	if id != "" && (name == id || strings.HasSuffix(name, ":"+id)) {
		return true
	}
	name = path.Clean(name)
	if !path.IsAbs(name) {
		elements := strings.Split(inventoryPath, "/")
		inventoryPath = path.Join(elements[max(0, len(elements)-1-strings.Count(name, "/")):]...)
	}
	matched, _ := path.Match(name, inventoryPath)
	return matched || name == inventoryPath
}
