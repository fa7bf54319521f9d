package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
)

// expectedCondition is what a condition of the infrastructure cluster must not say.
type expectedCondition struct {
	name string
	// wrong is the status that contradicts the zones, if any does.
	wrong, because string
	// required is true if a provisioned cluster must have the condition.
	required bool
	defect   *Defect
}

func annotatedPaused(o object) bool {
	_, paused := o.Map("metadata", "annotations")[coreGroup+"/paused"]
	return paused
}

// pausedBy names what pauses the infrastructure cluster, if anything does.
func (s *subject) pausedBy() string {
	switch {
	case s.cluster.Bool("spec", "paused"):
		return "spec.paused on the Cluster"
	case annotatedPaused(s.infra):
		return "the annotation " + coreGroup + "/paused on " + s.Infrastructure
	}
	return ""
}

// stored reports whether an object came from an API server, so that what its status lacks means something.
func stored(o object) bool { return len(o.Map("status")) > 0 || o.Text("metadata", "uid") != "" }

func (s *subject) checkLifecycle() {
	switch by := s.pausedBy(); {
	case by != "":
		s.find(Finding{Reason: Paused, Message: "The cluster is paused, so its recorded failure domains will not change", Fix: "remove " + by})
	case annotatedPaused(s.cluster):
		s.find(Finding{Reason: Paused, Message: "The Cluster is paused, so Cluster API will not copy failure domains to it",
			Fix: "remove the annotation " + coreGroup + "/paused on the Cluster"})
	case s.cluster == nil && condition(s.infra, "Paused").Text("status") == "True":
		s.find(Finding{Reason: Paused, Message: s.Infrastructure + " reports that it is paused, so its recorded failure domains will not change",
			Fix: "remove spec.paused on the Cluster"})
	}
	if s.cluster.Deleting() || s.infra.Deleting() {
		s.find(Finding{Reason: Deleting, Message: "The cluster is being deleted, so its failure domains are no longer kept up to date"})
	} else if stored(s.infra) && !capi.Provisioned(s.infra) {
		s.find(Finding{Reason: NotProvisioned, Message: s.Infrastructure + " is not provisioned yet, and Cluster API copies failure domains to the Cluster only once it is",
			Fix: "see the conditions of " + s.Infrastructure})
	}
	if s.cluster == nil {
		s.unsettle("No Cluster in the input refers to %s; the provider does nothing until one does, nor while it is paused", s.Infrastructure)
	}
}

// compare records where status differs from the verdicts.
func (s *subject) compare() {
	if !stored(s.infra) {
		if s.infra != nil && len(s.cluster.Map("status")) > 0 {
			s.compareList("Cluster "+s.Name, DomainsDiffer, recordedDomains(s.cluster), s.expected(), nil)
		}
		return
	}
	// A frozen cluster explains any difference, so no defect is needed to.
	frozen := s.Has(Paused) || s.Has(Deleting)
	if frozen {
		s.listDefect, s.condition = nil, expectedCondition{}
	}
	recorded := recordedDomains(s.infra)
	if !s.listDefectFits(recorded) {
		s.listDefect = nil
	}
	s.compareList(s.Infrastructure, DomainsDiffer, recorded, s.expected(), s.listDefect)
	if capi.Provisioned(s.infra) && stored(s.cluster) {
		s.compareList("Cluster "+s.Name, ClusterDisagrees, recordedDomains(s.cluster), recorded, nil)
	}
	if s.rules.kind == supervisorKind && s.unpauseMissed() && !frozen {
		s.Differences = append(s.Differences, Difference{Object: s.Infrastructure, Reason: ConditionDisagrees,
			Message: "its condition Paused is True, but nothing pauses it", Defect: UnpauseNotWatched})
	}
	s.compareCondition()
}

// listDefectFits rules out a defect that could not have left this list, so that it does not excuse another.
func (s *subject) listDefectFits(recorded map[string]bool) bool {
	switch s.listDefect {
	case ValidationNotRetried:
		expected := s.expected()
		for name := range recorded {
			if _, wanted := expected[name]; !wanted {
				return false
			}
		}
	case SelectorRemoval:
		neverEdited := fmt.Sprint(s.infra.Field("metadata", "generation")) == "1"
		return !neverEdited
	case AvailabilityZonesNotWatched:
		created := s.infra.Text("metadata", "creationTimestamp")
		for _, z := range s.Zones {
			_, listed := recorded[z.Name]
			// The cluster's first reconcile sees the zones that are older than it. These times sort as text.
			zoneCreated := s.world.get(availabilityZoneKind, "", z.Name).Text("metadata", "creationTimestamp")
			if z.Included && !listed && zoneCreated != "" && zoneCreated < created || !z.Included && listed {
				return false
			}
		}
		return capi.Provisioned(s.infra) || len(recorded) > 0
	}
	return true
}

func (s *subject) expected() map[string]bool {
	domains := map[string]bool{}
	for _, z := range s.Zones {
		if z.Included {
			domains[z.Name] = z.ControlPlane
		}
	}
	return domains
}

func (s *subject) compareList(holder string, reason Reason, got, want map[string]bool, defect *Defect) {
	d := Difference{Object: holder, Reason: reason, Defect: defect}
	var flags []string
	gotNames, wantNames := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))
	for _, name := range wantNames {
		if controlPlane, listed := got[name]; !listed {
			d.Missing = append(d.Missing, name)
		} else if controlPlane != want[name] {
			flags = append(flags, name)
		}
	}
	for _, name := range gotNames {
		if _, wanted := want[name]; !wanted {
			d.Unexpected = append(d.Unexpected, name)
		}
	}
	if d.Missing != nil || d.Unexpected != nil {
		d.Message = fmt.Sprintf("it records %v, but %v is expected", gotNames, wantNames)
		if reason == ClusterDisagrees {
			d.Message = fmt.Sprintf("it records %v, but %s records %v", gotNames, s.Infrastructure, wantNames)
		}
		s.Differences = append(s.Differences, d)
	}
	if flags != nil {
		s.Differences = append(s.Differences, Difference{Object: holder, Reason: ControlPlaneFlag, Message: "it records the wrong controlPlane for " + some(flags)})
	}
}

func (s *subject) compareCondition() {
	want := s.condition
	if want.wrong == "" {
		return
	}
	d := Difference{Object: s.Infrastructure, Reason: ConditionDisagrees}
	switch got := condition(s.infra, want.name).Text("status"); {
	case got == want.wrong:
		d.Message, d.Defect = fmt.Sprintf("its condition %s is %s, but %s", want.name, got, want.because), want.defect
	case got == "" && want.required && s.world.Cloud != nil:
		// Files are often trimmed, and older releases name it differently: only a watched cluster must have it.
		d.Message = fmt.Sprintf("it has no condition %s, though %s", want.name, want.because)
	default:
		return
	}
	s.Differences = append(s.Differences, d)
}

// recordedDomains returns controlPlane by name, from v1beta1's mapping or v1beta2's list.
func recordedDomains(o object) map[string]bool {
	domains := map[string]bool{}
	byName := o.Map("status", "failureDomains")
	for name := range byName {
		domains[name] = byName.Bool(name, "controlPlane")
	}
	for _, domain := range o.Items("status", "failureDomains") {
		domains[domain.Text("name")] = domain.Bool("controlPlane")
	}
	return domains
}

// conditions returns an object's conditions from wherever its API version keeps them, newest style first.
func conditions(o object) []object {
	return slices.Concat(o.Items("status", "v1beta2", "conditions"), o.Items("status", "conditions"), o.Items("status", "deprecated", "v1beta1", "conditions"))
}

func condition(o object, name string) object {
	for _, c := range conditions(o) {
		if c.Text("type") == name {
			return c
		}
	}
	return nil
}

func texts(value any) []string {
	list, _ := value.([]any)
	var out []string
	for _, item := range list {
		if text, ok := item.(string); ok {
			out = append(out, text)
		}
	}
	return out
}
