package model

import (
	"strconv"
	"strings"
)

const (
	// ZonesGate is CAPV's feature gate that chooses Zones over AvailabilityZones. It is off by default.
	ZonesGate = "NamespaceScopedZones"
	// ManagerName is the name of the Deployment of CAPV's manager.
	ManagerName = "capv-controller-manager"
)

type gate struct{ on, known bool }

// zonesGate reads the gate from the caller, or else from the manager's own arguments.
func (w *world) zonesGate() gate {
	if on, set := w.Gates[ZonesGate]; set || w.DefaultGates {
		return gate{on: on, known: true}
	}
	managers := w.anywhere(DeploymentKind, ManagerName)
	if len(managers) != 1 {
		return gate{}
	}
	for _, container := range managers[0].Items("spec", "template", "spec", "containers") {
		for _, arg := range texts(container.Field("args")) {
			if _, value, found := strings.Cut(arg, ZonesGate+"="); found {
				value, _, _ = strings.Cut(value, ",")
				on, err := strconv.ParseBool(strings.TrimSpace(value))
				return gate{on: on, known: err == nil}
			}
		}
	}
	return gate{}
}

func (s *subject) judgeSupervisor() {
	if s.world.gate.on {
		s.judgeZones()
	} else {
		s.judgeAvailabilityZones()
	}
	if s.unpauseMissed() {
		s.listDefect = UnpauseNotWatched
	}
}

// unpauseMissed reports whether the provider still believes in a pause that is over.
func (s *subject) unpauseMissed() bool {
	return s.cluster != nil && s.pausedBy() == "" && condition(s.infra, "Paused").Text("status") == "True"
}

func (s *subject) judgeZones() {
	if !s.needs(zoneKind) {
		return
	}
	own := s.world.list(zoneKind, s.Namespace)
	for _, zone := range own {
		verdict := Zone{Included: true, ControlPlane: true, Reason: Selected, Message: "it is a Zone of the cluster's namespace"}
		switch {
		case zone.Deleting():
			verdict = Zone{Reason: MarkedForDeletion, Message: "it is marked for deletion", Fix: "to keep using it, add it to the namespace again once it has gone"}
		case zone.Bool("status", "markedForRemoval"):
			verdict.Message += "; CAPV ignores its status.markedForRemoval"
		}
		s.add(zoneKind, zone, verdict)
	}
	if len(own) == 0 {
		s.find(Finding{Reason: NoZones, Message: "Namespace " + s.Namespace + " has no Zone, and with " + ZonesGate + " on CAPV does not fall back to AvailabilityZones",
			Fix: "add zones to the vSphere Namespace"})
	}
	s.foreign(zoneKind, s.elsewhere)
	s.foreign(availabilityZoneKind, func(object) Zone {
		return Zone{Reason: GateOn, Message: "it is an AvailabilityZone, and with the feature gate " + ZonesGate + " on CAPV reads only Zones",
			Fix: "add the zone to namespace " + s.Namespace}
	})
}

func (s *subject) judgeAvailabilityZones() {
	if s.world.gate.known {
		s.listDefect = AvailabilityZonesNotWatched
	} else {
		s.unsettle("The input does not say how CAPV's feature gate %[1]s is set. This answer is for its default, off; pass --feature-gates %[1]s=true or =false", ZonesGate)
	}
	if !s.needs(availabilityZoneKind) {
		return
	}
	all := s.world.list(availabilityZoneKind, "")
	for _, zone := range all {
		verdict := Zone{Included: true, ControlPlane: true, Reason: Selected, Message: "with the feature gate " + ZonesGate + " off, every AvailabilityZone counts"}
		if zone.Deleting() {
			verdict.Reason, verdict.Message = MarkedForDeletion, "an AvailabilityZone counts until it has gone, though this one is marked for deletion"
		}
		s.add(availabilityZoneKind, zone, verdict)
	}
	ignored := Zone{Reason: GateOff, Message: "it is a Zone, and with the feature gate " + ZonesGate + " off CAPV reads only AvailabilityZones",
		Fix: "run CAPV with --feature-gates=" + ZonesGate + "=true"}
	for _, zone := range s.world.list(zoneKind, s.Namespace) {
		if s.world.get(availabilityZoneKind, "", zone.Name()) == nil {
			s.add(zoneKind, zone, ignored)
		}
	}
	s.foreign(zoneKind, func(zone object) Zone {
		verdict := s.elsewhere(zone)
		verdict.Message += "; the feature gate " + ZonesGate + " is off, too"
		return verdict
	})
	if len(all) == 0 {
		s.find(Finding{Reason: NoZones, Message: "The input has no AvailabilityZone, and with " + ZonesGate + " off CAPV reads nothing else"})
	}
}
