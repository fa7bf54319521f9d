package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// misspelling describes a misspelt name that accounts for a failed expectation: one of its own, or of the step that made its cluster.
func (j *Judge) misspelling(e expectation, r *history.Record) error {
	err := misspeltNamespace(e.condition, r)
	switch c := e.condition.(type) {
	case FailureDomains:
		var clusters []string
		for _, key := range r.Keys(history.Scope{Kind: capi.ClusterKind, Namespace: c.Namespace}) {
			clusters = append(clusters, key.Name)
		}
		err = cmp.Or(err, misspelt("cluster", []string{c.Cluster}, clusters), j.misspeltZone(r, c.Want))
	case Machines:
		err = cmp.Or(err, j.misspeltZone(r, slices.Sorted(maps.Keys(c.Zones)), c.In, c.OnlyEverIn))
	case VMs:
		err = cmp.Or(err, j.misspeltZone(r, slices.Sorted(maps.Keys(c.Zones))))
	case Calls:
		err = cmp.Or(err, c.misspelling(r))
	case Quiet:
		err = cmp.Or(err, c.Misspelling(r))
	case Satisfies:
		err = cmp.Or(err, c.Misspelling(r))
	}
	for _, event := range r.Latest().Events(history.Mentioned) {
		if event.Mention.Cluster == e.Cluster {
			err = cmp.Or(err, j.misspeltMention(event.Mention, r))
		}
	}
	return err
}

// misspelt reports the first of some words that never existed, and looks like a mistake for a name that did.
func misspelt(what string, words, names []string) error {
	for _, word := range words {
		if meant := yamlfile.NearMiss(word, names); meant != "" {
			return fmt.Errorf("there has been no %s %q; did you mean %q?", what, word, meant)
		}
	}
	return nil
}

// namespaces returns the scenario's.
func namespaces(r *history.Record) (names []string) {
	for _, e := range r.Latest().Events(history.NamespaceAdded) {
		names = append(names, e.Target)
	}
	return names
}

// misspeltNamespace compares namespaces as a step names them, without that of the scenario in front.
func misspeltNamespace(c Condition, r *history.Record) (err error) {
	all := namespaces(r)
	for _, base := range all {
		var suffixes []string
		for _, name := range all {
			suffixes = append(suffixes, strings.TrimPrefix(name, base+"-"))
		}
		for _, scope := range c.Scopes() {
			if suffix, ok := strings.CutPrefix(scope.Namespace, base+"-"); ok {
				err = cmp.Or(err, misspelt("namespace", []string{suffix}, suffixes))
			}
		}
	}
	return err
}

func (j *Judge) misspeltMention(m *history.Mention, r *history.Record) error {
	var classes []string
	for _, e := range r.Latest().Events(history.Wrote) {
		if e.Write.Key.Kind == "ClusterClass" {
			classes = append(classes, e.Write.Key.Name)
		}
	}
	err := cmp.Or(misspelt("ClusterClass", strings.Fields(m.Class), classes), Choice{Scope: m.Scope, Labels: m.Labels}.Misspelling(r), j.misspeltZone(r, m.Zones))
	if err != nil {
		return fmt.Errorf("the addCluster on line %d: %w", m.Line, err)
	}
	return nil
}

func (j *Judge) misspeltZone(r *history.Record, words ...[]string) error {
	var zones []string
	for _, version := range r.Versions() {
		if j.header.Provider.Role(version.Key.Kind) == history.ZoneRole {
			zones = append(zones, version.Key.Name)
		}
		zones = append(append(zones, capi.DomainNames(version.Object)...), version.Object.Text("zone"))
	}
	return misspelt("zone", slices.Concat(words...), slices.Compact(slices.Sorted(slices.Values(zones))))
}

// callNames returns the method, the target and the user of every call.
func callNames(r *history.Record) (methods, targets, users []string) {
	for _, call := range r.Latest().Events(history.Call) {
		methods, targets, users = append(methods, call.Text), append(targets, call.Target), append(users, call.User)
	}
	return methods, targets, users
}

func anyBegins(names []string, prefix string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) })
}

func (calls Calls) misspelling(r *history.Record) (err error) {
	methods, targets, users := callNames(r)
	for _, call := range calls {
		if !anyBegins(targets, call.Target) {
			err = cmp.Or(err, misspelt("call about", []string{call.Target}, targets))
		}
		if call.Method != "" {
			err = cmp.Or(err, misspelt("call of", []string{call.Method}, methods))
		}
		err = cmp.Or(err, misspelt("call by", strings.Fields(call.User), users))
	}
	return err
}

// Misspelling reports a name or a label that looks like a mistake for one that the record has.
func (c Choice) Misspelling(r *history.Record) (err error) {
	var names, keys []string
	values := map[string][]string{}
	for _, version := range r.Latest().Past(history.Scope{Kind: c.Scope.Kind, Namespace: c.Scope.Namespace}) {
		names = append(names, version.Key.Name)
		for key := range version.Object.Map("metadata", "labels") {
			keys, values[key] = append(keys, key), append(values[key], version.Object.Text("metadata", "labels", key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.Labels)) {
		err = cmp.Or(err, misspelt("label", []string{key}, keys), misspelt(key+" of", []string{c.Labels[key]}, values[key]))
	}
	if c.From != nil {
		err = cmp.Or(err, c.From.Misspelling(r))
	}
	return cmp.Or(misspelt(c.Scope.Kind, strings.Fields(c.Scope.Name), names), err)
}

// checkEmptiness looks into an expectation that was met by something not happening, which a mistake would meet too.
func (j *Judge) checkEmptiness(e expectation, r *history.Record) (err error) {
	switch c := e.condition.(type) {
	case Absent:
		err = j.checkAbsence(c, r)
	case NoCalls:
		err = j.checkSilence(c, r)
	}
	if err != nil {
		return blamed(result.BlameInput, e.Line, err.Error())
	}
	return nil
}

func (j *Judge) checkAbsence(c Absent, r *history.Record) error {
	if c.EverChose(r) || slices.ContainsFunc(r.Latest().Events(history.Wrote), func(e history.Event) bool { return e.Write.Key == history.Key(c.Scope) }) {
		return nil
	}
	if err := cmp.Or(misspeltNamespace(c, r), c.Misspelling(r)); err != nil {
		return err
	}
	// If the same choice finds something in another namespace, the contrast is the point.
	if all := namespaces(r); !slices.Contains(all, c.Scope.Namespace) || !slices.ContainsFunc(all, func(namespace string) bool {
		c.Scope.Namespace = namespace
		return c.EverChose(r)
	}) {
		j.warn("%s never existed, so its absence may prove nothing", c.Description)
	}
	return nil
}

func (j *Judge) checkSilence(c NoCalls, r *history.Record) error {
	_, targets, users := callNames(r)
	for _, call := range c.Calls {
		if call.User != "" && !slices.Contains(users, call.User) {
			if err := misspelt("call by", []string{call.User}, users); err != nil {
				return err
			}
			j.warn("%s made no call at all, so this may prove nothing: no %s", call.User, call)
		}
		if call.Target != "" && !anyBegins(targets, call.Target) {
			j.warn("no call at all acted on %s, so this may prove nothing: no %s", call.Target, call)
		}
	}
	return nil
}
