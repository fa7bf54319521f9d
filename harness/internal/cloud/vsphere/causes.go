package vsphere

import (
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// Each function here says whether a cluster's history has the cause of one known defect, and nothing that would have cured it.

// selectorWasRemoved also requires a list that the old selector could have left.
func selectorWasRemoved(t model.Trail) bool {
	last, removed := t.Ceased(t.Infra, func(o history.Object) bool { return o.Field("spec", "failureDomainSelector") != nil })
	selector, err := parseSelector(last.Field("spec", "failureDomainSelector"))
	if err != nil || !t.ListKept(removed) {
		return false
	}
	for name := range model.RecordedDomains(t.Get(t.Infra)) {
		zone := t.Record().At(removed.Add(model.Lag)).Last(history.Key{Kind: deploymentZoneKind.Name, Name: name})
		if _, listed := model.RecordedDomains(last)[name]; !listed && (zone == nil || !selector.Matches(labelsOf(zone))) {
			return false
		}
	}
	return true
}

// conditionOutlivedItsZones requires that a zone was listed while the condition has been False. CAPV sets it at no other time.
func conditionOutlivedItsZones(t model.Trail) bool {
	_, since := t.Ceased(t.Infra, func(o history.Object) bool { return model.Condition(o, readyCondition).Text("status") != "False" })
	return slices.ContainsFunc(t.Since(since), func(v history.Version) bool { return len(model.RecordedDomains(v.Object)) > 0 })
}

// clusterWasUnpaused requires that nothing which CAPV does watch has changed since.
func clusterWasUnpaused(gateOn bool) func(model.Trail) bool {
	return func(t model.Trail) bool {
		last, unpaused := t.Ceased(t.Cluster, func(o history.Object) bool { return o.Bool("spec", "paused") })
		cure := unpaused.Add(model.Lag)
		return last != nil && t.ListKept(unpaused) && t.Edited().Before(cure) &&
			(!gateOn || t.Changes(history.Scope{Kind: zoneKind.Name, Namespace: t.Infra.Namespace}, cure) == nil)
	}
}

// listWasOnceRight requires that the list has the AvailabilityZones of some moment since the VSphereCluster was last edited.
func listWasOnceRight(t model.Trail) bool {
	scope, from := history.Scope{Kind: availabilityZoneKind.Name}, t.Edited().Add(-model.Lag)
	listed := slices.Sorted(maps.Keys(model.RecordedDomains(t.Get(t.Infra))))
	for _, at := range append(t.Changes(scope, from), from) {
		if slices.EqualFunc(t.Record().At(at).List(scope), listed, func(zone history.Object, name string) bool { return zone.Name() == name }) {
			return true
		}
	}
	return false
}

// zoneWentFirst recognises a Machine whose deployment zone went after the Machine was marked for deletion, and has not come back.
func zoneWentFirst(view history.View, machine history.Object) *model.Defect {
	zone := history.Key{Kind: deploymentZoneKind.Name, Name: machine.Text("spec", "failureDomain")}
	versions := view.Record().Of(zone)
	if view.Get(zone) != nil || len(versions) == 0 {
		return nil
	}
	// The two watches may deliver out of order.
	if went := versions[len(versions)-1].At; !view.Record().At(went.Add(model.Lag / 2)).Get(machine.Key()).Deleting() {
		return nil
	}
	return zoneReleasedEarly
}
