package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// The guarantees that Contract checks.
const (
	DomainsConverge    = "domains-converge"
	ClusterAgrees      = "cluster-agrees"
	ConditionsAgree    = "conditions-agree"
	NamespacesIsolated = "namespaces-isolated"
	ClustersProvision  = "clusters-provision"
	DeletionsFinish    = "deletions-finish"
	WritesStop         = "writes-stop"
)

// breach is the row of a broken guarantee. The defect may be nil.
func breach(subject, state, guarantee, message string, defect *model.Defect) Row {
	row := Row{Subject: subject, State: state, Note: guarantee + ": " + message, Guarantee: guarantee}
	if defect != nil {
		row.Note, row.Defect = row.Note+" (known defect "+defect.ID+")", defect.ID
	}
	return row
}

// Contract is true when clusters are as the model says.
type Contract struct {
	Model model.Model `json:"-"`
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
	in := model.Input{Model: c.Model, Gates: c.Gates, DefaultGates: true, AnyVersion: true, Cloud: &model.Cloud{Invalid: c.Invalid}, Past: &view}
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
			rows = append(rows, breach(key.String(), fmt.Sprint("finalizers ", object.Field("metadata", "finalizers")), DeletionsFinish, "it still exists", nil))
		}
	}
	unseen := slices.Clone(c.Clusters)
	for _, cluster := range c.Explain(view) {
		key := history.Key{Kind: capi.ClusterKind, Namespace: cluster.Namespace, Name: cluster.Name}
		unseen = slices.DeleteFunc(unseen, func(k history.Key) bool { return k == key })
		switch gone := slices.Contains(c.Gone, key); {
		case view.Get(key) == nil && gone:
			rows = append(rows, breach(cluster.Infrastructure, "exists", DeletionsFinish, "it outlives its Cluster", nil))
		case !gone:
			rows = append(rows, contractRows(cluster, view.Get(key))...)
		}
	}
	for _, key := range unseen {
		rows = append(rows, breach(key.String(), "does not exist", ClustersProvision, "no step deleted it", nil))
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
		return []Row{breach(subject, "incomplete", ClustersProvision, "it or its infrastructure cluster is missing, being deleted or invalid", nil)}
	}
	if c.Has(model.Paused) {
		return []Row{{Subject: subject, State: "paused"}}
	}
	var rows []Row
	// A provider that thinks the cluster paused does not provision it either.
	var stalled *model.Defect
	for _, d := range c.Differences {
		if d.Defect != nil && d.Defect.Stalls {
			stalled = d.Defect
		}
		rows = append(rows, breach(d.Object, state, guaranteeOf(c, d), d.Message, d.Defect))
	}
	switch {
	case c.Has(model.ProvisioningBlocked):
	case c.Has(model.NotProvisioned):
		rows = append(rows, breach(cmp.Or(c.Infrastructure, subject), state, ClustersProvision, "it is not provisioned", stalled))
	case !capi.Provisioned(object):
		rows = append(rows, breach(subject, state, ClusterAgrees, "it does not say that its infrastructure is provisioned", nil))
	}
	if rows == nil {
		return []Row{{Subject: subject, State: fmt.Sprint(c.FailureDomains)}}
	}
	return rows
}

func guaranteeOf(c model.Cluster, d model.Difference) string {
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

// why gives the contract's word on each zone in dispute.
func (c Contract) why(view history.View) []string {
	var why []string
	for _, cluster := range c.Explain(view) {
		var disputed []string
		for _, d := range cluster.Differences {
			disputed = slices.Concat(disputed, d.Missing, d.Unexpected)
		}
		for _, sentence := range cluster.Why(disputed) {
			if !slices.Contains(why, sentence) {
				why = append(why, sentence)
			}
		}
	}
	return why
}

// reasons returns the branches of the model that the clusters' verdicts rest on.
func (c Contract) reasons(view history.View) (reasons []string) {
	for _, cluster := range c.Explain(view) {
		for _, zone := range cluster.Zones {
			reasons = append(reasons, string(zone.Reason))
		}
		for _, finding := range cluster.Findings {
			reasons = append(reasons, string(finding.Reason))
		}
	}
	return reasons
}
