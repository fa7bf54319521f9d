package steps

import (
	"context"
	"maps"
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
	var zones []string
	clusters := false
	for where, names := range v.Created {
		if where.Kind == capi.ClusterKind {
			clusters = true
		} else if v.Tracks(where.Kind) {
			zones = slices.AppendSeq(zones, maps.Keys(names))
		}
	}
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

// condition is about what any step so far has created, and whatever else of those kinds the scenario has.
func (c *Contract) condition(ctx context.Context, x *Execution, _ *scenario.Expect) (check.Condition, error) {
	whole := check.Contract{Model: x.Definition.Model, InfrastructureKind: x.Definition.InfrastructureKind(), Gates: x.gates(), Invalid: c.Invalid}
	if err := x.catchUp(ctx, x.defaults); err != nil {
		return nil, err
	}
	keys := map[history.Key]bool{}
	for _, t := range x.created {
		keys[t.key()] = true
	}
	record, _ := x.history.Snapshot(x.defaults...)
	for _, object := range record.Latest().All() {
		keys[object.Key()] = true
	}
	for _, key := range slices.SortedFunc(maps.Keys(keys), history.Key.Compare) {
		switch hop := x.hop(key.Kind); {
		case hop != "cluster" && hop != "zone":
		case x.deleted[key] && !x.held[key]:
			whole.Gone = append(whole.Gone, key)
		case hop == "cluster":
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
