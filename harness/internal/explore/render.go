package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const (
	// quickly bounds an ordinary change, and slowly a new cluster or the back-off after a fault.
	quickly = scenario.Duration(15 * time.Second)
	slowly  = scenario.Duration(60 * time.Second)
	// quietPeriod outlasts the managers' rate limit of one reconcile a second. Without
	// it a trailing reconcile would see the next change, and hide a missing watch.
	quietPeriod = scenario.Duration(2 * time.Second)
)

// script is a sequence or a variant as a scenario.
type script struct {
	*scenario.Scenario
	// Only one of sequence and variant is set.
	sequence sequence
	variant  *variant
	// strict is set if a variant's disturbance must take effect.
	strict bool
	// operationOf gives for each step the index of its operation.
	operationOf []int
	// faults names the steps that are one, by their index.
	faults map[int]string

	prefix string
	state  *state
}

// script writes the sequence out. Zones that belong to no namespace have names that begin with the prefix.
func (q sequence) script(name, prefix string) *script {
	s := &script{sequence: q, prefix: prefix, state: newState(q.mode), faults: map[int]string{}, Scenario: &scenario.Scenario{
		APIVersion: scenario.APIVersion, Kind: scenario.Kind, Name: name, Provider: q.mode.Name,
	}}
	if q.mode.gate != "" && !q.gateOff {
		s.FeatureGates = map[string]bool{q.mode.gate: true}
	}
	bound := quickly
	for i, op := range q.operations {
		s.state.apply(op)
		before, after := s.faultSteps(op)
		first := len(s.Steps)
		for _, step := range slices.Concat(before, s.changes(op), s.reconcileSteps(op), after) {
			// Changes with no check between them race with the managers. Only a fault is given the time to take effect.
			step.Immediately = len(s.Steps) > 0 && s.Steps[len(s.Steps)-1].Expect() == nil && step.Verb() != "clearFaults"
			s.Steps = append(s.Steps, step)
		}
		if before != nil {
			s.faults[first] = string(op.fault)
		} else if after != nil {
			s.faults[len(s.Steps)-len(after)] = string(op.fault)
		}
		if op.fault != noFault || op.target.class == cluster && op.verb != edit {
			bound = slowly
		}
		if s.state.checks(op) {
			s.state.settle()
			s.Steps = append(s.Steps, s.checks(op, bound)...)
			bound = quickly
		}
		for len(s.operationOf) < len(s.Steps) {
			s.operationOf = append(s.operationOf, i)
		}
	}
	return s
}

func (s *script) name(t target) string {
	switch {
	case t.class == cluster:
		return fmt.Sprint("web-", t.number)
	case t.class == sharedZone:
		return fmt.Sprint(s.prefix, "-az-", t.number)
	case s.sequence.mode.ZonesClusterScoped:
		return fmt.Sprint(s.prefix, "-", t.number)
	}
	return fmt.Sprint("zone-", t.number)
}

func (s *script) invalid() []string {
	var names []string
	for t, settings := range s.state.settings {
		if s.state.exists(t) && settings[broken] != "" {
			names = append(names, s.name(t))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (s *script) checks(op operation, bound scenario.Duration) []scenario.Step {
	if s.state.withMachines {
		return s.machineChecks(op)
	}
	return []scenario.Step{scenario.NewStep("expect", &scenario.Expect{
		Claims: yamlfile.Added{{Key: "contract", Value: &steps.Contract{Invalid: s.invalid()}}}, Within: bound, Holds: quietPeriod,
	})}
}

func (s *script) changes(op operation) []scenario.Step {
	if s.state.withMachines && op.target == web {
		return s.machineSteps(op)
	}
	return []scenario.Step{s.change(op)}
}

func (s *script) change(op operation) scenario.Step {
	t, mode := op.target, s.sequence.mode
	names := []string{s.name(t)}
	ref := scenario.ObjectRef{Name: s.name(t), Namespace: t.namespace, Kind: map[class]string{zone: mode.zoneKind, cluster: capi.ClusterKind}[t.class]}
	if t.class == sharedZone {
		ref.Kind = mode.SharedZoneKinds[len(mode.SharedZoneKinds)-1]
	}
	switch {
	case op.verb == add && t.class == cluster:
		step := &steps.AddCluster{Name: s.name(t), Namespace: t.namespace, Selector: selectors[op.settings[selector]]}
		if slices.Contains(mode.initial[cluster], zoneList) {
			step.Zones = new(s.listed(op.settings[zoneList]))
		}
		return scenario.NewStep("addCluster", step)
	case op.verb == add && t.class == sharedZone:
		return mode.AddShared(names)
	case op.verb == add:
		step := &steps.AddZones{Names: names, Namespace: t.namespace}
		if op.settings[site] != "" {
			step.Labels = map[string]string{string(site): op.settings[site]}
		}
		if spec := s.spec(op); len(spec) > 0 {
			step.Patches = steps.Patches{mode.zoneKind: {"spec": spec}}
		}
		return scenario.NewStep("addZones", step)
	case op.verb == edit:
		if _, onCluster := op.settings[paused]; t.class == cluster && !onCluster {
			ref.Kind = mode.infrastructureKind
		}
		return scenario.NewStep("patch", &steps.Patch{Object: ref, Merge: s.merge(op)})
	case op.verb == release:
		return scenario.NewStep("releaseZones", &steps.ReleaseZones{Names: names, Namespace: t.namespace})
	case t.class == zone:
		return scenario.NewStep("deleteZones", &steps.DeleteZones{Names: names, Namespace: t.namespace, Hold: op.verb == hold})
	}
	return scenario.NewStep("delete", &steps.Delete{Object: ref})
}

// reconcileSteps has each cluster reconciled after a change to a zone of the cloud, of which no watch tells.
func (s *script) reconcileSteps(op operation) (patches []scenario.Step) {
	if m := s.sequence.mode; !m.InCloud(m.zoneKind) || op.target.class == cluster {
		return nil
	}
	for _, t := range slices.SortedFunc(maps.Keys(s.state.phases), func(a, b target) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.number, b.number))
	}) {
		if t.class == cluster && s.state.exists(t) {
			patches = append(patches, scenario.NewStep("patch", &steps.Patch{
				Object: scenario.ObjectRef{Kind: s.sequence.mode.infrastructureKind, Namespace: t.namespace, Name: s.name(t)},
				Merge:  scenario.Object{"metadata": scenario.Object{"annotations": scenario.Object{"look-again": fmt.Sprint(op.id)}}},
			}))
		}
	}
	return patches
}

var selectors = map[string]*steps.Selector{
	"all":      {},
	"east":     {MatchLabels: map[string]string{string(site): "east"}},
	"not-east": {MatchExpressions: []steps.Requirement{{Key: string(site), Operator: "NotIn", Values: []string{"east"}}}},
	"labelled": {MatchExpressions: []steps.Requirement{{Key: string(site), Operator: "Exists"}}},
}

// listed returns the zones of a zoneList, which has a digit for each.
func (s *script) listed(digits string) []string {
	names := []string{}
	for _, digit := range digits {
		names = append(names, s.name(target{class: zone, number: int(digit - '0')}))
	}
	return names
}

// either is a value of a merge patch: one for a property that is set, and one for its default.
func either(value string, set, unset any) any {
	if value == "" {
		return unset
	}
	return set
}

func (s *script) merge(op operation) scenario.Object {
	if value, ok := op.settings[site]; ok {
		return scenario.Object{"metadata": scenario.Object{"labels": scenario.Object{string(site): either(value, value, nil)}}}
	}
	if value, ok := op.settings[pausedInfrastructure]; ok {
		return scenario.Object{"metadata": scenario.Object{"annotations": scenario.Object{"cluster.x-k8s.io/paused": either(value, "true", nil)}}}
	}
	return scenario.Object{"spec": s.spec(op)}
}

// spec is the merge patch for the spec of what an operation adds or edits.
func (s *script) spec(op operation) scenario.Object {
	spec, mode := scenario.Object{}, s.sequence.mode
	for _, p := range slices.Sorted(maps.Keys(op.settings)) {
		value := op.settings[p]
		if op.verb == add && value == "" {
			continue
		}
		switch p {
		case paused:
			spec["paused"] = value != ""
		case selector:
			spec[mode.Choice] = selectorPatch(selectors[value])
		case zoneList:
			var items []any
			for _, name := range s.listed(value) {
				if mode.ByName {
					items = append(items, name)
				} else {
					items = append(items, scenario.Object{"name": name})
				}
			}
			spec[mode.Choice] = items
		}
		for _, wrong := range slices.Concat(mode.Misconfigurations, mode.Options) {
			if wrong.Good == "${NAME}" {
				wrong.Good = s.name(op.target)
			}
			if wrong.Name == string(p) {
				spec[wrong.Field] = either(value, wrong.Bad, wrong.Good)
			}
		}
	}
	return spec
}

// selectorPatch replaces a selector whole, where a plain merge would keep parts of the old one.
func selectorPatch(s *steps.Selector) scenario.Object {
	if s == nil {
		return nil
	}
	return scenario.Object{"matchLabels": s.MatchLabels, "matchExpressions": s.MatchExpressions}
}

// faultSteps returns what goes before and after an operation's change.
func (s *script) faultSteps(op operation) (before, after []scenario.Step) {
	mode := s.sequence.mode
	api := steps.APIFault{Manager: mode.Family, Kind: mode.zoneKind}
	if mode.InCloud(mode.zoneKind) {
		api.Kind = mode.infrastructureKind
	}
	f, end := yamlfile.Entry{Key: "api", Value: &api}, &steps.ClearFaults{}
	switch op.fault {
	case noFault:
		return nil, nil
	case killProvider, killCore:
		// The kill follows the change, which the manager's webhooks may have to admit.
		name := map[fault]string{killProvider: mode.Family, killCore: scenario.CoreManager}[op.fault]
		return nil, []scenario.Step{scenario.NewStep("killManager", &steps.KillManager{Name: name}), scenario.NewStep("startManager", &steps.StartManager{Name: name})}
	case zoneDown, zoneDisconnected:
		// A sequence with Machines begins by adding a zone.
		f.Key, f.Value = "outage", &steps.Outage{Zones: []string{s.name(s.sequence.operations[0].target)}, Disconnected: op.fault == zoneDisconnected}
		end.After = outage
	case dropEvents:
		api.DropEvents = true
	case breakWatches:
		api.BreakWatches = true
	case failWrites:
		api.FailWrites, api.Kind = true, mode.infrastructureKind
	default:
		m := mode.CloudFaults[slices.IndexFunc(mode.CloudFaults, func(m cloud.NamedFault) bool { return m.Name == string(op.fault) })]
		if f.Key, f.Value = m.Key, m.Value; m.Slot == scenario.Verbs {
			return []scenario.Step{scenario.NewStep(m.Key, m.Value)}, nil
		}
	}
	return []scenario.Step{scenario.NewStep("fault", &steps.Fault{Kinds: yamlfile.Added{f}, Optional: true})}, []scenario.Step{scenario.NewStep("clearFaults", end)}
}
