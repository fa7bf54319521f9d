package steps

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// act performs a step that is not an expectation. If the verb records a change,
// the time bounds of the expectations that follow count from its last one.
func (x *Execution) act(ctx context.Context, action scenario.Action) error {
	switch action.(type) {
	case *Spec, *ClearFaults: // They bound their own waits.
	default:
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, stepTimeout)
		defer cancel()
	}
	sent := time.Now()
	var err error
	switch a := action.(type) {
	case verb:
		err = a.perform(ctx, x)
	case cloud.SharedZoneVerb:
		err = x.addSharedZones(ctx, a)
	case cloud.Verb:
		x.cloudChanged = true
		if err = a.Perform(ctx, x.cloud); err == nil {
			x.changed("%s", action.Summary())
		}
	default:
		err = fmt.Errorf("%T has no action", a)
	}
	if err != nil {
		return err
	}
	if x.last.accepted.After(sent) {
		x.last.summary, x.last.sent, x.last.usage, x.last.met = action.Summary(), sent, x.Usage(), nil
	}
	return nil
}

// changed records that a change has just been accepted. It reads like "Zone zone-3 marked for deletion".
func (x *Execution) changed(format string, args ...any) {
	x.last.accepted, x.last.made = time.Now(), true
	x.history.Add(history.Event{At: x.last.accepted, Type: history.Change, Text: fmt.Sprintf(format, args...)})
}

// rejected turns the outcome of a write into that of a step which may expect a refusal containing some text.
func rejected(text string, err error) error {
	switch {
	case text == "":
		return err
	case err == nil:
		return result.Blamed(result.BlameProvider, fmt.Errorf("the API server accepted it, and should have refused it with %q", text))
	case !kube.Refused(err), result.BlameOf(err) == result.BlameInput:
		return err
	case !strings.Contains(kube.Message(err), text):
		return fmt.Errorf("the refusal should contain %q: %w", text, err)
	}
	return nil
}
