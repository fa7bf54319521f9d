package vsphere

import (
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// zonesGate is CAPV's feature gate that chooses Zones over AvailabilityZones. It is off by default.
const zonesGate = "NamespaceScopedZones"

type supervisorCluster struct{ *model.Subject }

func judgeSupervisor(*model.World) func(*model.Subject) {
	return func(s *model.Subject) { supervisorCluster{s}.judge() }
}

func (s supervisorCluster) judge() {
	on, known := s.Gate()
	selector := s.Infra.Field("spec", "failureDomains", "controlPlane", "selector")
	if selector != nil && !on {
		s.Doubt("spec.failureDomains came with CAPV v1.17, and needs the feature gate %[1]s; if that is on, pass --feature-gates %[1]s=true", zonesGate)
	} else if on {
		s.judgeZones()
		s.selectControlPlane(selector)
	} else if s.judgeAvailabilityZones(known); known && s.missedWatchFits() {
		s.ListDefect = s.Fits(availabilityZonesNotWatched, listWasOnceRight)
	}
	if s.ReportsOldPause() {
		s.ListDefect = s.Fits(unpauseNotWatched, clusterWasUnpaused(on))
		s.OldPause, s.PauseDefect = true, s.ListDefect
	}
}

// missedWatchFits reports whether the want of a watch could have left the recorded list.
func (s supervisorCluster) missedWatchFits() bool {
	recorded, created := model.RecordedDomains(s.Infra), s.Infra.Text("metadata", "creationTimestamp")
	for _, z := range s.Zones {
		_, listed := recorded[z.Name]
		// The cluster's first reconcile sees the zones that are older than it. These times sort as text.
		zoneCreated := s.World.Get(availabilityZoneKind, "", z.Name).Text("metadata", "creationTimestamp")
		if z.Included && !listed && zoneCreated != "" && zoneCreated < created || !z.Included && listed {
			return false
		}
	}
	return capi.Provisioned(s.Infra) || len(recorded) > 0
}

func (s supervisorCluster) judgeZones() {
	if !s.Needs(zoneKind) {
		return
	}
	own := s.Beside(zoneKind)
	for _, zone := range own {
		verdict := model.Zone{Included: true, ControlPlane: true, Reason: model.Selected, Message: "it is a Zone of the cluster's namespace"}
		switch {
		case zone.Deleting():
			verdict = model.Zone{Reason: model.MarkedForDeletion, Message: "it is marked for deletion", Fix: "to keep using it, add it to the namespace again once it has gone"}
		case zone.Bool("status", "markedForRemoval"):
			verdict.Message += "; CAPV ignores its status.markedForRemoval"
		}
		s.Add(zoneKind, zone, verdict)
	}
	if len(own) == 0 {
		s.Find(model.Finding{Reason: model.NoZones, Message: "Namespace " + s.Namespace + " has no Zone, and with " + zonesGate + " on CAPV does not fall back to AvailabilityZones",
			Fix: "add zones to the vSphere Namespace"})
	}
	s.Foreign(zoneKind, s.Elsewhere)
	s.Foreign(availabilityZoneKind, func(history.Object) model.Zone {
		return model.Zone{Reason: reasonGateOn, Message: "it is an AvailabilityZone, and with the feature gate " + zonesGate + " on CAPV reads only Zones",
			Fix: "add the zone to namespace " + s.Namespace}
	})
}

// selectControlPlane applies the selector of later releases, which leaves the list as it is.
func (s supervisorCluster) selectControlPlane(raw any) {
	if raw == nil || s.Unknown(raw) {
		return
	}
	selector, err := parseSelector(raw)
	if err != nil {
		s.Doubt("spec.failureDomains.controlPlane.selector is not valid: %v", err)
		return
	}
	for i, z := range s.Zones {
		zone := s.World.Get(zoneKind, s.Namespace, z.Name)
		if z.Included && !s.Unknown(zone.Field("metadata", "labels")) && !selector.Matches(labelsOf(zone)) {
			s.Zones[i].ControlPlane, s.Zones[i].Reason = false, model.WorkersOnly
			s.Zones[i].Message += "; spec.failureDomains.controlPlane.selector does not match it, so it takes only workers"
		}
	}
	if len(s.Expected()) > 0 && !slices.ContainsFunc(s.Zones, func(z model.Zone) bool { return z.ControlPlane }) {
		s.Undetermined = true
		s.Unsettle("When no zone matches that selector, CAPV stops and keeps whatever it listed before")
	}
	s.Assume("spec.failureDomains came with CAPV v1.17; an earlier release lets every zone hold control-plane Machines")
}

func (s supervisorCluster) judgeAvailabilityZones(gateKnown bool) {
	if !gateKnown {
		s.Unsettle("The input does not say how CAPV's feature gate %[1]s is set. This answer is for its default, off; pass --feature-gates %[1]s=true or =false", zonesGate)
	}
	if !s.Needs(availabilityZoneKind) {
		return
	}
	all := s.World.List(availabilityZoneKind, "")
	for _, zone := range all {
		verdict := model.Zone{Included: true, ControlPlane: true, Reason: model.Selected, Message: "with the feature gate " + zonesGate + " off, every AvailabilityZone counts"}
		if zone.Deleting() {
			verdict.Reason, verdict.Message = model.MarkedForDeletion, "an AvailabilityZone counts until it has gone, though this one is marked for deletion"
		}
		s.Add(availabilityZoneKind, zone, verdict)
	}
	ignored := model.Zone{Reason: reasonGateOff, Unintended: gateKnown, Message: "it is a Zone, and with the feature gate " + zonesGate + " off CAPV reads only AvailabilityZones",
		Fix: "run CAPV with --feature-gates=" + zonesGate + "=true, which changes the zones of all its clusters"}
	for _, zone := range s.World.List(zoneKind, s.Namespace) {
		if s.World.Get(availabilityZoneKind, "", zone.Name()) == nil {
			s.Add(zoneKind, zone, ignored)
		}
	}
	s.Foreign(zoneKind, func(zone history.Object) model.Zone {
		verdict := s.Elsewhere(zone)
		verdict.Message += "; the feature gate " + zonesGate + " is off, too"
		return verdict
	})
	if len(all) == 0 {
		s.Find(model.Finding{Reason: model.NoZones, Message: "The input has no AvailabilityZone, and with " + zonesGate + " off CAPV reads nothing else"})
	}
}
