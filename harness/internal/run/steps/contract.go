package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Contract claims that every cluster of the scenario is as the failure-domain contract says.
type Contract struct {
	Invalid []string `json:"invalid,omitempty" doc:"The zones that the cloud should find fault with. All others must check out."`

	At yamlfile.Position `json:"-"`
	// Objects are the Clusters and zones that earlier steps create. Validate lists them.
	Objects []ContractObject `json:"-"`
}

// ContractObject is a Cluster or a part of a zone, as the steps so far leave it.
type ContractObject struct {
	Kind, Name string
	// Namespace is as a step would name it, and means nothing if ClusterScoped.
	Namespace     string
	ClusterScoped bool
	// Gone is true if a step has deleted it and no step holds it.
	Gone bool
}

// Describe implements scenario.Claim.
func (*Contract) Describe(*scenario.Expect) string {
	return "every cluster should keep the failure-domain contract"
}

// Validate implements scenario.Claim.
func (c *Contract) Validate(v *scenario.Validator, e *scenario.Expect) {
	at := e.At.Field("contract")
	v.Supports(at, v.Provider.Contract, "the contract expectation")
	if e.Cluster != "" || e.Object != nil || e.Namespace != "" {
		v.Addf(at, "contract is about every cluster of the scenario; remove cluster, object and namespace")
	}
	c.Objects = nil
	var zones []string
	clusters := false
	for where, names := range v.Created {
		if !v.Tracks(where.Kind) {
			continue
		}
		for name, object := range names {
			if where.Kind == capi.ClusterKind {
				clusters = true
			} else {
				zones = append(zones, name)
			}
			c.Objects = append(c.Objects, ContractObject{Kind: where.Kind, Name: name, Namespace: where.Namespace,
				ClusterScoped: v.ClusterScoped(where.Kind), Gone: object.Deleted && !object.Held})
		}
	}
	slices.SortFunc(c.Objects, func(a, b ContractObject) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	if v.Unsure {
		return
	}
	if !clusters {
		v.Addf(at, "no earlier step creates a cluster, so the contract could not be broken; add one before this step")
	}
	for _, name := range c.Invalid {
		if !slices.Contains(zones, name) {
			v.Addf(c.At.Field("invalid"), "no earlier step creates zone %q; %s", name, yamlfile.Suggest(name, zones))
		}
	}
}

func (c *Contract) condition(_ context.Context, x *Execution, _ *scenario.Expect) (check.Condition, error) {
	whole := check.Contract{Model: x.Definition.Model, InfrastructureKind: x.Definition.InfrastructureKind(), Gates: x.gates(), Invalid: c.Invalid}
	for _, object := range c.Objects {
		key := history.Key{Kind: object.Kind, Name: object.Name}
		if !object.ClusterScoped {
			key.Namespace = x.namespaceOf(object.Namespace)
		}
		switch {
		case object.Gone:
			whole.Gone = append(whole.Gone, key)
		case object.Kind == capi.ClusterKind:
			whole.Clusters = append(whole.Clusters, key)
		default:
			whole.Zones = append(whole.Zones, key)
		}
	}
	return whole, nil
}

// settledVerdict moves a failure to the deadline if the contract was still broken
// then. What lasts names the defect; what broke the hold may be a passing state.
func settledVerdict(c check.Contract, record *history.Record, w check.Window, verdict check.Verdict) check.Verdict {
	if finding := c.Eval(record.At(w.Deadline())); verdict.At.Before(w.Deadline()) && !finding.OK {
		return check.Verdict{Outcome: check.Missed, At: w.Deadline(), Finding: finding}
	}
	return verdict
}

// whyContract gives the contract's word on each zone in dispute.
func whyContract(c check.Contract, view history.View) []string {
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
