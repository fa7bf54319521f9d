package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// fallible is a claim that can tell, once it has failed, whether it names something wrongly.
type fallible interface {
	mistake(context.Context, *Execution, *scenario.Expect, *history.Record) error
}

// slip describes a misspelt name that accounts for a failed expectation: one of its own, or of a cluster that a step asks for.
func (x *Execution) slip(ctx context.Context, e *scenario.Expect, record *history.Record) string {
	err := x.misspeltNamespace(e)
	if claim, ok := e.Claim().(fallible); ok {
		err = cmp.Or(err, claim.mistake(ctx, x, e, record))
	}
	for _, step := range x.Scenario.Steps {
		if cluster, ok := step.Action().(*AddCluster); ok && cluster.Name == e.Cluster && step.At.Line < e.At.Line {
			err = cmp.Or(err, cluster.mistake(x, record))
		}
	}
	if err == nil {
		return ""
	}
	return err.Error()
}

func (x *Execution) misspeltNamespace(e *scenario.Expect) error {
	var suffixes []string
	for _, namespace := range x.namespaces {
		suffixes = append(suffixes, strings.TrimPrefix(namespace, x.base+"-"))
	}
	namespace := e.Namespace
	if e.Object != nil {
		namespace = e.Object.Namespace
	}
	return misspelt("namespace", strings.Fields(scenario.Suffix(namespace)), suffixes)
}

func (a *AddCluster) mistake(x *Execution, record *history.Record) (err error) {
	zones := slices.Clone(*cmp.Or(a.Zones, new([]string)))
	for _, pool := range a.Workers {
		zones = append(zones, strings.Fields(pool.FailureDomain)...)
	}
	if a.Class != nil {
		var classes []string
		for _, t := range x.created {
			if t.resource.Kind == "ClusterClass" {
				classes = append(classes, t.name)
			}
		}
		err = misspelt("ClusterClass", []string{a.Class.Name}, classes)
	}
	if kinds := x.zoneKinds(); a.Selector != nil && kinds != nil {
		scope := history.Scope{Kind: kinds[len(kinds)-1], Namespace: x.zoneKey(a.Namespace, "").namespace}
		err = cmp.Or(err, misspeltChoice(check.Choice{Scope: scope, Labels: a.Selector.MatchLabels}, record))
	}
	if err = cmp.Or(err, x.misspeltZone(record, zones)); err != nil {
		return fmt.Errorf("the addCluster on line %d: %w", a.At.Line, err)
	}
	return nil
}

// misspelt reports the first of some words that never existed, and looks like a slip for a name that did.
func misspelt(what string, words, names []string) error {
	for _, word := range words {
		if meant := yamlfile.NearMiss(word, names); meant != "" {
			return fmt.Errorf("there has been no %s %q; did you mean %q?", what, word, meant)
		}
	}
	return nil
}

func (x *Execution) misspeltZone(record *history.Record, words ...[]string) error {
	var zones []string
	for _, version := range record.Versions() {
		if x.hop(version.Key.Kind) == "zone" {
			zones = append(zones, version.Key.Name)
		}
		zones = append(append(zones, capi.DomainNames(version.Object)...), version.Object.Text("zone"))
	}
	return misspelt("zone", slices.Concat(words...), slices.Compact(slices.Sorted(slices.Values(zones))))
}

func (f *FailureDomains) mistake(_ context.Context, x *Execution, e *scenario.Expect, record *history.Record) error {
	var clusters []string
	for _, key := range record.Keys(history.Scope{Kind: capi.ClusterKind, Namespace: x.namespaceOf(e.Namespace)}) {
		clusters = append(clusters, key.Name)
	}
	return cmp.Or(misspelt("cluster", []string{e.Cluster}, clusters), x.misspeltZone(record, *f))
}

func (m *Machines) mistake(_ context.Context, x *Execution, _ *scenario.Expect, record *history.Record) error {
	return x.misspeltZone(record, slices.Sorted(maps.Keys(m.Zones)), m.In, m.OnlyEverIn)
}

func (c *VMs) mistake(_ context.Context, x *Execution, _ *scenario.Expect, record *history.Record) error {
	return x.misspeltZone(record, slices.Sorted(maps.Keys(c.Zones)))
}

func (c *Calls) mistake(_ context.Context, x *Execution, _ *scenario.Expect, record *history.Record) (err error) {
	var methods, targets, users []string
	for _, call := range record.Latest().Events(history.Call) {
		methods, targets, users = append(methods, call.Text), append(targets, call.Target), append(users, call.User)
	}
	for _, call := range *c {
		if target := x.variables().Text(call.Target); !slices.ContainsFunc(targets, func(t string) bool { return strings.HasPrefix(t, target) }) {
			err = cmp.Or(err, misspelt("call about", []string{target}, targets))
		}
		err = cmp.Or(err, misspelt("call of", slices.DeleteFunc([]string{call.Method}, func(m string) bool { return m == "" }), methods), misspelt("call by", strings.Fields(call.User), users))
	}
	return err
}

func (*Quiet) mistake(ctx context.Context, x *Execution, e *scenario.Expect, record *history.Record) error {
	choice, _ := x.choice(ctx, e.Object)
	return misspeltChoice(choice, record)
}

func (*CEL) mistake(ctx context.Context, x *Execution, e *scenario.Expect, record *history.Record) error {
	choice, _ := x.choice(ctx, e.Object)
	return misspeltChoice(choice, record)
}

// misspeltChoice reports a name, a label or a reference's field that looks like a slip for one that the record has.
func misspeltChoice(choice check.Choice, record *history.Record) (err error) {
	var names, keys []string
	values := map[string][]string{}
	for _, version := range record.Latest().Past(history.Scope{Kind: choice.Scope.Kind, Namespace: choice.Scope.Namespace}) {
		names = append(names, version.Key.Name)
		for key := range version.Object.Map("metadata", "labels") {
			keys, values[key] = append(keys, key), append(values[key], version.Object.Text("metadata", "labels", key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(choice.Labels)) {
		err = cmp.Or(err, misspelt("label", []string{key}, keys), misspelt(key+" of", []string{choice.Labels[key]}, values[key]))
	}
	if choice.From != nil {
		err = cmp.Or(err, misspeltChoice(*choice.From, record))
	}
	return cmp.Or(misspelt(choice.Scope.Kind, strings.Fields(choice.Scope.Name), names), err)
}

// checkAbsence looks into an object that is absent: if it never existed, that proves little, and may be a slip.
func (x *Execution) checkAbsence(e *scenario.Expect, c check.Absent) error {
	record, _ := x.history.Snapshot()
	key := history.Key(c.Scope)
	if c.EverChose(record) || slices.Contains(x.refused, key) || slices.ContainsFunc(x.created, func(t target) bool { return t.key() == key }) {
		return nil
	}
	if err := cmp.Or(x.misspeltNamespace(e), misspeltChoice(c.Choice, record)); err != nil {
		return result.Blamed(result.BlameInput, err)
	}
	// If the same choice finds something in another namespace, the contrast is the point.
	if !slices.Contains(x.namespaces, key.Namespace) || !slices.ContainsFunc(x.namespaces, func(namespace string) bool {
		c.Scope.Namespace = namespace
		return c.EverChose(record)
	}) {
		x.warn("%s never existed, so its absence may prove nothing", c.Description)
	}
	return nil
}
