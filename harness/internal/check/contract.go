package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// Guarantee is one part of the failure-domain contract.
type Guarantee string

// The guarantees that Contract checks.
const (
	DomainsConverge    Guarantee = "domains-converge"
	ClusterAgrees      Guarantee = "cluster-agrees"
	ConditionsAgree    Guarantee = "conditions-agree"
	NamespacesIsolated Guarantee = "namespaces-isolated"
	ClustersProvision  Guarantee = "clusters-provision"
	DeletionsFinish    Guarantee = "deletions-finish"
)

// Breach is a broken guarantee, as the note of a Row.
type Breach struct {
	Guarantee Guarantee
	Message   string
	// Defect is the id of the known defect that fits, if one does.
	Defect string
}

func (b Breach) String() string {
	if b.Defect != "" {
		return fmt.Sprintf("%s: %s (known defect %s)", b.Guarantee, b.Message, b.Defect)
	}
	return fmt.Sprintf("%s: %s", b.Guarantee, b.Message)
}

var breachNote = regexp.MustCompile(`(?s)^([a-z]+-[a-z]+): (.*?)(?: \(known defect ([a-z-]+)\))?$`)

// ParseBreach is the inverse of String.
func ParseBreach(note string) (Breach, bool) {
	m := breachNote.FindStringSubmatch(note)
	if m == nil {
		return Breach{}, false
	}
	return Breach{Guarantee(m[1]), m[2], m[3]}, true
}

// Contract is true when clusters are as package contract says.
type Contract struct {
	// Clusters must exist, and Gone must not. Zones are the other objects that bear on the clusters.
	Clusters, Gone, Zones []history.Key
	// InfrastructureKind is that of the clusters' infrastructure clusters.
	InfrastructureKind string
	// Gates are the feature gates that are set. Invalid names the zones that the cloud finds fault with.
	Gates   map[string]bool
	Invalid []string
}

// Scopes implements Condition.
func (c Contract) Scopes() []history.Scope {
	var scopes []history.Scope
	for _, key := range slices.Concat(c.Clusters, c.Gone, c.Zones) {
		scopes = append(scopes, history.Scope(key))
		if infra := (history.Scope{Kind: c.InfrastructureKind, Namespace: key.Namespace}); key.Kind == capi.ClusterKind && !slices.Contains(scopes, infra) {
			scopes = append(scopes, infra)
		}
	}
	return scopes
}

// Explain returns what the contract makes of the clusters at one moment.
func (c Contract) Explain(view history.View) []model.Cluster {
	in := model.Input{Gates: c.Gates, DefaultGates: true, Cloud: &model.Cloud{Invalid: c.Invalid}}
	for _, scope := range c.Scopes() {
		for _, object := range view.List(scope) {
			in.Objects = append(in.Objects, object)
		}
	}
	return model.Explain(in)
}

// Eval implements Condition.
func (c Contract) Eval(view history.View) Finding {
	var rows []Row
	for _, key := range c.Gone {
		if object := view.Get(key); object != nil {
			rows = append(rows, Row{key.String(), fmt.Sprint("finalizers ", object.Field("metadata", "finalizers")), Breach{Guarantee: DeletionsFinish, Message: "it still exists"}.String()})
		}
	}
	unseen := slices.Clone(c.Clusters)
	for _, cluster := range c.Explain(view) {
		key := history.Key{Kind: capi.ClusterKind, Namespace: cluster.Namespace, Name: cluster.Name}
		unseen = slices.DeleteFunc(unseen, func(k history.Key) bool { return k == key })
		switch gone := slices.Contains(c.Gone, key); {
		case view.Get(key) == nil && gone:
			rows = append(rows, Row{cluster.Infrastructure, "exists", Breach{Guarantee: DeletionsFinish, Message: "it outlives its Cluster"}.String()})
		case !gone:
			rows = append(rows, contractRows(cluster, view.Get(key))...)
		}
	}
	for _, key := range unseen {
		rows = append(rows, Row{key.String(), "does not exist", Breach{Guarantee: ClustersProvision, Message: "no step deleted it"}.String()})
	}
	broken := slices.ContainsFunc(rows, func(r Row) bool { return r.Note != "" })
	return Finding{OK: !broken && len(c.Clusters)+len(c.Gone) > 0, Rows: rows, Stamp: c.stamp(view)}
}

// stamp changes with every write, so that a hold is also a time without any.
func (c Contract) stamp(view history.View) string {
	var versions []string
	for _, scope := range c.Scopes() {
		for _, object := range view.List(scope) {
			versions = append(versions, object.Text("metadata", "resourceVersion"))
		}
	}
	return strings.Join(versions, " ")
}

// contractRows has a row for each breach of one cluster, or one row without a note.
func contractRows(c model.Cluster, object history.Object) []Row {
	subject, state := "Cluster "+c.Name, fmt.Sprint("should have ", c.FailureDomains)
	if object == nil || object.Deleting() || c.Undetermined || c.Has(model.Deleting) {
		return []Row{{subject, "incomplete", Breach{Guarantee: ClustersProvision, Message: "it or its infrastructure cluster is missing, being deleted or invalid"}.String()}}
	}
	if c.Has(model.Paused) {
		return []Row{{Subject: subject, State: "paused"}}
	}
	var rows []Row
	// A provider that thinks the cluster paused does not provision it either.
	var stalled string
	for _, d := range c.Differences {
		breach := Breach{Guarantee: guaranteeOf(c, d), Message: d.Message}
		if d.Defect != nil {
			breach.Defect = d.Defect.ID
		}
		if d.Defect == model.UnpauseNotWatched {
			stalled = d.Defect.ID
		}
		rows = append(rows, Row{d.Object, state, breach.String()})
	}
	switch {
	case c.Has(model.ProvisioningBlocked):
	case c.Has(model.NotProvisioned):
		rows = append(rows, Row{cmp.Or(c.Infrastructure, subject), state, Breach{ClustersProvision, "it is not provisioned", stalled}.String()})
	case !capi.Provisioned(object):
		rows = append(rows, Row{subject, state, Breach{Guarantee: ClusterAgrees, Message: "it does not say that its infrastructure is provisioned"}.String()})
	}
	if rows == nil {
		return []Row{{Subject: subject, State: fmt.Sprint(c.FailureDomains)}}
	}
	return rows
}

func guaranteeOf(c model.Cluster, d model.Difference) Guarantee {
	switch {
	case d.Reason == model.ConditionDisagrees:
		return ConditionsAgree
	case d.Object != c.Infrastructure:
		return ClusterAgrees
	case slices.ContainsFunc(c.Zones, func(z model.Zone) bool {
		return z.Reason == model.OtherNamespace && slices.Contains(d.Unexpected, z.Name)
	}):
		return NamespacesIsolated
	}
	return DomainsConverge
}
