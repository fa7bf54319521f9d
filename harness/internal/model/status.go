package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
)

// ExpectedCondition is what a condition of the infrastructure cluster must not say.
type ExpectedCondition struct {
	Name string
	// Wrong is the status that contradicts the zones, if any does.
	Wrong, Because string
	// Required is true if a provisioned cluster must have the condition.
	Required bool
	Defect   *Defect
}

// AnnotatedPaused reports whether an object has Cluster API's annotation for that.
func AnnotatedPaused(o object) bool {
	_, paused := o.Map("metadata", "annotations")[CoreGroup+"/paused"]
	return paused
}

// pausedBy names what pauses the infrastructure cluster, if anything does.
func (s *Subject) pausedBy() string {
	switch {
	case s.cluster.Bool("spec", "paused"):
		return "spec.paused on the Cluster"
	case AnnotatedPaused(s.Infra):
		return "the annotation " + CoreGroup + "/paused on " + s.Infrastructure
	}
	return ""
}

// ReportsOldPause reports whether the provider still believes in a pause that is over.
func (s *Subject) ReportsOldPause() bool {
	return s.cluster != nil && s.pausedBy() == "" && Condition(s.Infra, "Paused").Text("status") == "True"
}

// stored reports whether an object came from an API server, so that what its status lacks means something.
func stored(o object) bool { return len(o.Map("status")) > 0 || o.Text("metadata", "uid") != "" }

func (s *Subject) checkLifecycle() {
	const unlessMoving = ", unless clusterctl move or other work still needs the pause"
	switch by := s.pausedBy(); {
	case by != "":
		s.Find(Finding{Reason: Paused, Message: "The cluster is paused, so its recorded failure domains will not change", Fix: "remove " + by + unlessMoving})
	case AnnotatedPaused(s.cluster):
		s.Find(Finding{Reason: Paused, Message: "The Cluster is paused, so Cluster API will not copy failure domains to it",
			Fix: "remove the annotation " + CoreGroup + "/paused on the Cluster" + unlessMoving})
	case s.cluster == nil && Condition(s.Infra, "Paused").Text("status") == "True":
		s.Find(Finding{Reason: Paused, Message: s.Infrastructure + " reports that it is paused, so its recorded failure domains will not change",
			Fix: "remove spec.paused on the Cluster" + unlessMoving})
	}
	if s.cluster.Deleting() || s.Infra.Deleting() {
		s.Find(Finding{Reason: Deleting, Message: "The cluster is being deleted, so its failure domains are no longer kept up to date"})
	} else if stored(s.Infra) && !capi.Provisioned(s.Infra) {
		s.Find(Finding{Reason: NotProvisioned, Message: s.Infrastructure + " is not provisioned yet, and Cluster API copies failure domains to the Cluster only once it is",
			Fix: "see the conditions of " + s.Infrastructure})
	}
	if s.cluster == nil {
		s.Unsettle("No Cluster in the input refers to %s; the provider does nothing until one does, nor while it is paused", s.Infrastructure)
	}
}

// compare records where status differs from the verdicts.
func (s *Subject) compare() {
	if !stored(s.Infra) {
		if s.Infra != nil && len(s.cluster.Map("status")) > 0 {
			s.compareList("Cluster "+s.Name, DomainsDiffer, RecordedDomains(s.cluster), s.Expected(), nil)
		}
		return
	}
	// A frozen cluster explains any difference, so no defect is needed to.
	frozen := s.Has(Paused) || s.Has(Deleting)
	if frozen {
		s.ListDefect, s.Condition = nil, ExpectedCondition{}
	}
	recorded := RecordedDomains(s.Infra)
	s.compareList(s.Infrastructure, DomainsDiffer, recorded, s.Expected(), s.ListDefect)
	if capi.Provisioned(s.Infra) && stored(s.cluster) {
		s.compareList("Cluster "+s.Name, ClusterDisagrees, RecordedDomains(s.cluster), recorded, nil)
	}
	if s.OldPause && !frozen {
		s.Differences = append(s.Differences, Difference{Object: s.Infrastructure, Reason: ConditionDisagrees,
			Message: "its condition Paused is True, but nothing pauses it", Defect: s.PauseDefect})
	}
	s.compareCondition()
}

// Expected returns controlPlane by name, for the zones that are included so far.
func (s *Subject) Expected() map[string]bool {
	domains := map[string]bool{}
	for _, z := range s.Zones {
		if z.Included {
			domains[z.Name] = z.ControlPlane
		}
	}
	return domains
}

func (s *Subject) compareList(holder string, reason Reason, got, want map[string]bool, defect *Defect) {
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
		s.Differences = append(s.Differences, Difference{Object: holder, Reason: ControlPlaneFlag, Message: "it records the wrong controlPlane for " + Some(flags)})
	}
}

func (s *Subject) compareCondition() {
	want := s.Condition
	if want.Wrong == "" {
		return
	}
	d := Difference{Object: s.Infrastructure, Reason: ConditionDisagrees}
	switch got := Condition(s.Infra, want.Name).Text("status"); {
	case got == want.Wrong:
		d.Message, d.Defect = fmt.Sprintf("its condition %s is %s, but %s", want.Name, got, want.Because), want.Defect
	case got == "" && want.Required && s.World.Cloud != nil:
		// Files are often trimmed, and older releases name it differently: only a watched cluster must have it.
		d.Message = fmt.Sprintf("it has no condition %s, though %s", want.Name, want.Because)
	default:
		return
	}
	s.Differences = append(s.Differences, d)
}

// RecordedDomains returns controlPlane by name, from v1beta1's mapping or v1beta2's list.
func RecordedDomains(o object) map[string]bool {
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

// Conditions returns an object's conditions from wherever its API version keeps them, newest style first.
func Conditions(o object) []history.Object {
	return slices.Concat(o.Items("status", "v1beta2", "conditions"), o.Items("status", "conditions"), o.Items("status", "deprecated", "v1beta1", "conditions"))
}

// Condition returns the condition of a type, or nil.
func Condition(o object, name string) history.Object {
	for _, c := range Conditions(o) {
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
