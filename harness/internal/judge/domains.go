package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
)

// FailureDomains is true when a cluster's infrastructure is provisioned, and
// both its infrastructure cluster and the Cluster list exactly the wanted names.
type FailureDomains struct {
	Namespace, Cluster string
	InfrastructureKind string
	// Generated is set if the infrastructure cluster may not have the Cluster's name.
	Generated bool
	Want      []string
}

// Scopes implements Condition.
func (f FailureDomains) Scopes() []history.Scope {
	infrastructure := history.Scope{Kind: f.InfrastructureKind, Namespace: f.Namespace, Name: f.Cluster}
	if f.Generated {
		infrastructure.Name = ""
	}
	return []history.Scope{infrastructure, {Kind: capi.ClusterKind, Namespace: f.Namespace, Name: f.Cluster}}
}

// Keys returns the infrastructure cluster and the Cluster.
func (f FailureDomains) Keys(view history.View) (infrastructure, cluster history.Key) {
	cluster = history.Key{Kind: capi.ClusterKind, Namespace: f.Namespace, Name: f.Cluster}
	infrastructure = history.Key{Kind: f.InfrastructureKind, Namespace: f.Namespace, Name: f.Cluster}
	if name := view.Get(cluster).Text("spec", "infrastructureRef", "name"); name != "" {
		infrastructure.Name = name
	}
	return infrastructure, cluster
}

// Eval implements Condition.
func (f FailureDomains) Eval(view history.View) Finding {
	infrastructure, cluster := f.Keys(view)
	rows := []Row{f.row(view, infrastructure), f.row(view, cluster)}
	// Only a step makes a Cluster, and none runs while an expectation waits.
	deleted := view.Get(cluster) == nil && view.Last(cluster) != nil
	return Finding{OK: rows[0].Note == "" && rows[1].Note == "", Rows: rows, Final: deleted}
}

func (f FailureDomains) row(view history.View, key history.Key) Row {
	object := view.Get(key)
	if object == nil {
		return Row{Subject: key.String(), State: "-", Note: "does not exist"}
	}
	names := capi.DomainNames(object)
	var notes []string
	if !capi.Provisioned(object) {
		notes = append(notes, "not provisioned")
	}
	if missing := without(f.Want, names); missing != nil {
		notes = append(notes, "missing: "+strings.Join(missing, " "))
	}
	if unexpected := without(names, f.Want); unexpected != nil {
		notes = append(notes, "unexpected: "+strings.Join(unexpected, " "))
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
		notes = append(notes, "lists a name twice")
	}
	return Row{Subject: key.String(), State: fmt.Sprint(names), Note: strings.Join(notes, "; ")}
}

// Disputed returns the names that are wanted and not listed, or listed and not wanted.
func (f FailureDomains) Disputed(view history.View) []string {
	infrastructure, cluster := f.Keys(view)
	var disputed []string
	for _, key := range []history.Key{infrastructure, cluster} {
		names := capi.DomainNames(view.Get(key))
		disputed = slices.Concat(disputed, without(f.Want, names), without(names, f.Want))
	}
	return slices.Compact(slices.Sorted(slices.Values(disputed)))
}

func without(names, others []string) []string {
	var rest []string
	for _, name := range names {
		if !slices.Contains(others, name) {
			rest = append(rest, name)
		}
	}
	return rest
}
