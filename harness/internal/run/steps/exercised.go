package steps

import (
	"slices"
	"sync/atomic"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// exercised is what a scenario has put to the test.
type exercised struct {
	effects map[scenario.Action]*atomic.Int64
	reasons []string
}

// CountsEffects reports whether a step can be performed and yet have no effect, so that its outcome counts them.
func CountsEffects(action scenario.Action) bool {
	_, ok := action.(interface{ mayIdle() })
	return ok
}

func (*Fault) mayIdle() {}

// counter returns a new count of the times that a step takes effect.
func (e *exercised) counter(step scenario.Action) *atomic.Int64 {
	if e.effects == nil {
		e.effects = map[scenario.Action]*atomic.Int64{}
	}
	e.effects[step] = new(atomic.Int64)
	return e.effects[step]
}

func (e *exercised) report(s *scenario.Scenario, outcome *result.Scenario) {
	for i := range min(len(s.Steps), len(outcome.Steps)) {
		if count := e.effects[s.Steps[i].Action()]; count != nil {
			outcome.Steps[i].Effects = int(count.Load())
		}
	}
	outcome.Reasons = slices.Compact(slices.Sorted(slices.Values(e.reasons)))
}

// noteReasons keeps the branches of the model that a condition which has been met rests on.
func (x *Execution) noteReasons(c check.Condition) {
	contract, ok := c.(check.Contract)
	if !ok {
		return
	}
	record, _ := x.history.Snapshot(c.Scopes()...)
	for _, cluster := range contract.Explain(record.Latest()) {
		for _, zone := range cluster.Zones {
			x.exercised.reasons = append(x.exercised.reasons, string(zone.Reason))
		}
		for _, finding := range cluster.Findings {
			x.exercised.reasons = append(x.exercised.reasons, string(finding.Reason))
		}
	}
}
