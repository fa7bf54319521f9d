package vsphere

import "github.com/capi-sim/simctl/harness/internal/model"

const (
	topologyGroup  = "topology.tanzu.vmware.com"
	readyCondition = "FailureDomainsReady"
	// availableCondition is all that CAPV had before v1.13.
	availableCondition = "FailureDomainsAvailable"
)

var (
	topologySchema = &model.Schema{Versions: []string{"v1alpha1"}}

	zoneKind             = model.Kind{Group: topologyGroup, Name: "Zone", Namespaced: true, Schema: topologySchema}
	availabilityZoneKind = model.Kind{Group: topologyGroup, Name: "AvailabilityZone", Schema: topologySchema}
	supervisorKind       = model.Kind{Group: "vmware." + model.InfraGroup, Name: "VSphereCluster", Namespaced: true, Schema: &model.Schema{
		Versions: model.Beta, Fields: model.Fields{"spec.failureDomains": model.Mapping},
	}}
	govmomiKind = model.Kind{Group: model.InfraGroup, Name: "VSphereCluster", Namespaced: true, Schema: &model.Schema{
		Versions: model.Beta, Conditions: []string{readyCondition, availableCondition}, Fields: model.Fields{
			"spec.server": model.Text, "spec.failureDomainSelector": model.Mapping,
			"spec.failureDomainSelector.matchLabels": model.Mapping, "spec.failureDomainSelector.matchExpressions": model.List,
		},
	}}
	deploymentZoneKind = model.Kind{Group: model.InfraGroup, Name: "VSphereDeploymentZone", Schema: &model.Schema{
		Versions: model.Beta, Complains: true, Fields: model.Fields{
			"spec.server": model.Text, "spec.failureDomain": model.Text, "spec.controlPlane": model.Boolean,
			"spec.placementConstraint": model.Mapping, "spec.placementConstraint.resourcePool": model.Text,
		},
	}}
	failureDomainKind = model.Kind{Group: model.InfraGroup, Name: "VSphereFailureDomain", Schema: &model.Schema{Versions: model.Beta}}
)

var capv = model.Model{
	{Provider: "capv-supervisor", Kind: supervisorKind, Reads: []model.Kind{zoneKind, availabilityZoneKind}, Gate: zonesGate, Manager: "capv-controller-manager", IgnoresSpec: true, Judge: judgeSupervisor, Traces: supervisorTraces},
	{Provider: "capv-govmomi", Kind: govmomiKind, Reads: []model.Kind{deploymentZoneKind, failureDomainKind}, Judge: judgeGovmomi, Stuck: zoneWentFirst, Traces: govmomiTraces},
}

const (
	reasonFailureDomainMissing model.Reason = "FailureDomainMissing"
	reasonNoResourcePool       model.Reason = "NoResourcePool"
	reasonNoSelector           model.Reason = "NoSelector"
	reasonInvalidSelector      model.Reason = "InvalidSelector"
	reasonSelectorMismatch     model.Reason = "SelectorMismatch"
	reasonLabelOnWrongKind     model.Reason = "LabelOnWrongKind"
	reasonOtherServer          model.Reason = "OtherServer"
	reasonServerNearMiss       model.Reason = "ServerNearMiss"
	reasonNotReady             model.Reason = "NotReady"
	reasonGateOff              model.Reason = "GateOff"
	reasonGateOn               model.Reason = "GateOn"
	reasonNoMatch              model.Reason = "NoMatch"
	reasonAllZonesUnready      model.Reason = "AllZonesUnready"
)

var (
	staleCondition = &model.Defect{ID: "stale-failure-domains-condition",
		Summary: "CAPV v1.13 to v1.16 leaves FailureDomainsReady, and so Ready, False after the last selected zone has gone"}
	selectorRemoval = &model.Defect{ID: "selector-removal-keeps-domains",
		Summary: "CAPV v1.11 to v1.16 keeps the old failure domains and their condition when the selector is removed; use a selector that matches nothing"}
	unpauseNotWatched = &model.Defect{ID: "unpause-not-watched", Stalls: true,
		Summary: "CAPV v1.11 to v1.16 in supervisor mode does not notice that a Cluster was unpaused; any write to the VSphereCluster cures it"}
	availabilityZonesNotWatched = &model.Defect{ID: "availability-zones-not-watched",
		Summary: "CAPV v1.11 to v1.16 does not watch AvailabilityZones; any write to the VSphereCluster cures it"}
	deletingZoneOffered = &model.Defect{ID: "deleting-zone-still-offered",
		Summary: "CAPV v1.11 to v1.16 offers a VSphereDeploymentZone that is marked for deletion"}
	danglingZonePublished = &model.Defect{ID: "dangling-zone-published",
		Summary: "CAPV v1.11 to v1.16 publishes a zone whose VSphereFailureDomain is missing"}
	unreadyZonesSilent = &model.Defect{ID: "all-zones-unready-is-silent",
		Summary: "CAPV v1.11 to v1.16 gives no warning when every selected zone is unready"}
	zoneReleasedEarly = &model.Defect{ID: "zone-released-early",
		Summary: "CAPV v1.16.1 lets a VSphereDeploymentZone go while its Machines are being deleted, and cannot delete their VMs without it; create the zone again"}
	storageOfOtherSite = &model.Defect{ID: "storage-of-other-site",
		Summary: "CAPV v1.11 to v1.16 chooses a datastore among those of the whole compute cluster, and a VM runs on hosts that have it"}
	placementNeedsPool = &model.Defect{ID: "placement-needs-resource-pool",
		Summary: "CAPV v1.11 to v1.16 places a VM by the zone's resource pool, not by its compute cluster"}
)
