package openstack

import (
	"fmt"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/model"
)

const namedField, omitField = "controlPlaneAvailabilityZones", "controlPlaneOmitAvailabilityZone"

var (
	clusterKind = model.Kind{Group: model.InfraGroup, Name: "OpenStackCluster", Namespaced: true, Schema: &model.Schema{
		Versions: []string{"v1beta1"},
		Fields:   model.Fields{"spec." + namedField: model.List, "spec." + namedField + "[]": model.Text, "spec." + omitField: model.Boolean},
	}}

	omitIgnored = &model.Defect{ID: "omit-zone-ignored",
		Summary: "CAPO v0.14.7 ignores " + omitField + " if " + namedField + " is set"}
	controlPlaneUnconfined = &model.Defect{ID: "control-plane-unconfined",
		Summary: "with none of " + namedField + " available, CAPO v0.14.7 asks Nova for no zone, so a control-plane server may land in any"}
)

var capo = model.Model{{Provider: "capo", Kind: clusterKind, Reads: []model.Kind{model.CloudZoneKind},
	Judge: func(*model.World) func(*model.Subject) { return judgeCluster }}}

const (
	reasonUnavailable       model.Reason = "Unavailable"
	reasonConflictingFields model.Reason = "ConflictingFields"
)

const lookAgain = "then annotate the OpenStackCluster, or wait up to 10 minutes for CAPO's resync"

// settings are what an OpenStackCluster says of its control plane.
type settings struct {
	named []string
	omit  bool
}

func judgeCluster(s *model.Subject) {
	spec := settings{s.Infra.Texts("spec", namedField), s.Infra.Bool("spec", omitField)}
	if _, external := s.Infra.Map("metadata", "annotations")[model.CoreGroup+"/managed-by"]; external {
		s.Doubt("%s is managed by something other than CAPO, which decides its failure domains", s.Infrastructure)
	}
	s.Unknown(s.Infra.Field("spec", namedField))
	s.Unspread = true
	s.Worker = func(string) (bool, string) { return false, "; Nova refuses a server in a zone that is not available" }
	if spec.omit && len(spec.named) > 0 {
		s.Find(model.Finding{Reason: reasonConflictingFields, Defect: omitIgnored,
			Message: "Control-plane Machines are given a zone, though spec." + omitField + " is true", Fix: "remove spec." + namedField + " to leave the choice to Nova"})
	}

	recorded := slices.Sorted(maps.Keys(model.RecordedDomains(s.Infra)))
	switch {
	case !s.World.Unreadable(model.CloudZoneKind):
		judgeKnown(s, spec)
	case recorded != nil || s.Infra.Bool("status", "ready"):
		judgeRecorded(s, spec, recorded)
	default:
		s.Undetermined = true
		s.Unsettle("Only Nova can tell which availability zones there are; see openstack availability zone list --compute")
		for _, name := range distinct(spec.named, s.World.Zones) {
			verdict := spec.listed(name, "it is listed if Nova has it as available")
			verdict.Reason = model.ReadinessUnknown
			s.Zones = append(s.Zones, verdict)
		}
		return
	}
	findings(s, spec)
}

// listed is the verdict on an available zone. The list of names, if there is one, overrules omit.
func (spec settings) listed(name, because string) model.Zone {
	z := model.Zone{Name: name, Included: true, Reason: model.WorkersOnly}
	switch {
	case slices.Contains(spec.named, name), len(spec.named) == 0 && !spec.omit:
		z.ControlPlane, z.Reason, z.Message = true, model.Selected, because
	case len(spec.named) > 0:
		z.Message = because + "; spec." + namedField + " does not name it, so it takes only workers"
	default:
		z.Message = because + "; with spec." + omitField + " only workers are given it, and Nova places the control plane"
	}
	return z
}

// judgeKnown has the zones as Nova lists them.
func judgeKnown(s *model.Subject, spec settings) {
	for _, zone := range s.World.List(model.CloudZoneKind, "") {
		verdict := spec.listed(zone.Name(), "Nova has it as available")
		if zone.Field("spec", "available") == false {
			verdict = model.Zone{Reason: reasonUnavailable, Message: "Nova has it as not available", Fix: "enable the compute service of one of its hosts; " + lookAgain}
		}
		s.Add(model.CloudZoneKind, zone, verdict)
	}
	for _, name := range distinct(spec.named) {
		if s.Get(model.CloudZoneKind, "", name) == nil {
			s.Zones = append(s.Zones, model.Zone{Name: name, Reason: model.NotFound, Message: "the cluster names it, but Nova has no such zone",
				Fix: "correct the name in spec." + namedField + ", or create the zone; " + lookAgain})
		}
	}
}

// judgeRecorded has only what CAPO last heard from Nova.
func judgeRecorded(s *model.Subject, spec settings, recorded []string) {
	for _, name := range distinct(recorded, spec.named, s.World.Zones) {
		verdict := spec.listed(name, "Nova had it as available when CAPO last asked")
		if !slices.Contains(recorded, name) {
			verdict = model.Zone{Name: name, Reason: reasonUnavailable, Message: "Nova did not have it as available when CAPO last asked",
				Fix: "check its name and state with openstack availability zone list --compute; " + lookAgain}
		}
		s.Zones = append(s.Zones, verdict)
	}
	s.Assume("Only Nova can tell whether its zones have changed since CAPO last asked")
}

func findings(s *model.Subject, spec settings) {
	expected := s.Expected()
	for _, z := range s.Zones {
		if !z.Included && slices.Contains(spec.named, z.Name) {
			s.Find(model.Finding{Reason: z.Reason, Message: fmt.Sprintf("The cluster names zone %s for its control plane, which is left out", z.Name)})
		}
	}
	switch {
	case len(expected) == 0:
		s.Find(model.Finding{Reason: model.NoZones, Message: "Nova has no available zone for the cluster"})
	case len(spec.named) > 0 && !slices.ContainsFunc(spec.named, func(name string) bool { return expected[name] }):
		s.Find(model.Finding{Reason: model.NoControlPlaneDomain, Defect: controlPlaneUnconfined,
			Message: "No zone that the cluster names for its control plane is available", Fix: "name an available zone in spec." + namedField})
	}
}

func distinct(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
