package steps

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// Finish judges what can be judged only after the last step.
func (x *Execution) Finish(ctx context.Context, _ *result.Scenario) *result.Failure {
	return x.guarded(ctx, func(ctx context.Context) error {
		if x.idleFault() == nil {
			return nil
		}
		if _, err := x.settle(ctx, patience); err != nil {
			return err
		}
		return x.idleFault()
	})
}
