package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Rules say what a provider does with one kind of infrastructure cluster.
type Rules struct {
	Provider string
	Kind     Kind
	// Reads are the other kinds that Judge reads.
	Reads []Kind
	// Gate is the feature gate that bears on failure domains, if one does, and Manager names the Deployment that sets it.
	Gate, Manager string
	// IgnoresSpec is true if the infrastructure cluster's spec has no say in which zones are listed.
	IgnoresSpec bool
	// Instead is as in Cluster.
	Instead string
	// Traces tell its known defects where the model has no say.
	Traces []Trace
	// Stuck, if set, returns the known defect that keeps a deleted Machine from going, or nil.
	Stuck func(view history.View, machine history.Object) *Defect
	// Leaked, if set, returns the known defect that leaves an object of the cloud behind its cluster, or nil.
	Leaked func(resource history.Object) *Defect
	// Judge indexes an input once, and returns what gives the verdicts on each cluster's zones.
	Judge func(*World) func(*Subject)
}

// Model is the rules of any number of providers.
type Model []*Rules

// For returns the part of the model that is about the kind of an object, or of a reference.
func (m Model) For(target object) Model {
	if rules := m.rulesFor(target, ""); rules != nil {
		return Model{rules}
	}
	return nil
}

// Predicts reports whether the model says which failure domains a provider should publish.
func (m Model) Predicts() bool {
	return slices.ContainsFunc(m, func(r *Rules) bool { return r.Instead == "" })
}

// Kinds lists every kind that the model reads. It ignores all others.
func (m Model) Kinds() []Kind {
	kinds := []Kind{clusterKind, classKind, machineDeploymentKind, machinePoolKind, DeploymentKind}
	for _, r := range m {
		kinds = append(append(kinds, r.Kind, r.Kind.template()), r.Reads...)
	}
	return kinds
}

// Gates lists the feature gates that the model reads, and the Deployments that set them.
func (m Model) Gates() (gates, managers []string) {
	for _, r := range m {
		if r.Gate != "" {
			gates, managers = append(gates, r.Gate), append(managers, r.Manager)
		}
	}
	return gates, managers
}

// rulesFor returns the rules for what a reference of either API version points to, or nil.
func (m Model) rulesFor(target object, suffix string) *Rules {
	group := cmp.Or(target.Text("apiGroup"), Group(target.Text("apiVersion")))
	for _, r := range m {
		if r.Kind.Group == group && r.Kind.Name+suffix == target.Text("kind") {
			return r
		}
	}
	return nil
}

// Gate reads the provider's gate from the caller, or else from the manager's own arguments.
func (s *Subject) Gate() (on, known bool) {
	if on, set := s.World.Gates[s.rules.Gate]; set || s.World.DefaultGates {
		return on, true
	}
	managers := s.World.Anywhere(DeploymentKind, s.rules.Manager)
	if len(managers) != 1 {
		return false, false
	}
	for _, container := range managers[0].Items("spec", "template", "spec", "containers") {
		for _, arg := range texts(container.Field("args")) {
			if _, value, found := strings.Cut(arg, s.rules.Gate+"="); found {
				value, _, _ = strings.Cut(value, ",")
				on, err := strconv.ParseBool(strings.TrimSpace(value))
				return on, err == nil
			}
		}
	}
	return false, false
}
