package run

import (
	"context"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func (x *execution) contract(_ context.Context, e *scenario.Expect) (check.Condition, error) {
	c := check.Contract{Model: x.definition.Model, InfrastructureKind: x.definition.InfrastructureKind(), Gates: x.gates, Invalid: e.Contract.Invalid}
	// A step may have restarted the manager with other gates.
	if spec, err := x.Spec(x.definition.Family); err == nil {
		c.Gates = spec.Gates
	}
	for _, object := range e.Contract.Objects {
		key := history.Key{Kind: object.Kind, Name: object.Name}
		if !object.ClusterScoped {
			key.Namespace = x.namespaceOf(object.Namespace)
		}
		switch {
		case object.Gone:
			c.Gone = append(c.Gone, key)
		case object.Kind == capi.ClusterKind:
			c.Clusters = append(c.Clusters, key)
		default:
			c.Zones = append(c.Zones, key)
		}
	}
	return c, nil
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
