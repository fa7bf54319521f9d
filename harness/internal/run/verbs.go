package run

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// verbs performs each verb. One with no row belongs to a cloud.
var verbs = []verb{
	does((*execution).addZones),
	does((*execution).addAvailabilityZones),
	does((*execution).deleteZones),
	does((*execution).releaseZones),
	does((*execution).addCluster),
	does((*execution).apply),
	does((*execution).patch),
	does((*execution).delete),
	does((*execution).applyTemplate),
	does((*execution).generate),
	does((*execution).addExtension),
	does((*execution).scale),
	does((*execution).rollout),
	does((*execution).stopManager),
	does((*execution).killManager),
	does((*execution).startManager),
	does((*execution).restartManager),
	does((*execution).fault),
	does((*execution).clearFaultsStep),
}

type verb struct {
	action  reflect.Type
	perform func(*execution, context.Context, scenario.Action) error
}

func does[A scenario.Action](perform func(*execution, context.Context, A) error) verb {
	return verb{reflect.TypeFor[A](), func(x *execution, ctx context.Context, action scenario.Action) error {
		typed, _ := action.(A)
		return perform(x, ctx, typed)
	}}
}

// act performs a step that is not an expectation. If the verb records a change,
// the time bounds of the expectations that follow count from its last one.
func (x *execution) act(ctx context.Context, action scenario.Action) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	perform := (*execution).changeCloud
	for _, v := range verbs {
		if v.action == reflect.TypeOf(action) {
			perform = v.perform
		}
	}
	sent := time.Now()
	if err := perform(x, ctx, action); err != nil {
		return err
	}
	if x.last.accepted.After(sent) {
		x.last.summary, x.last.sent = action.Summary(), sent
	}
	return nil
}

// changed records that a change has just been accepted. It reads like "Zone zone-3 marked for deletion".
func (x *execution) changed(format string, args ...any) {
	x.last.accepted = time.Now()
	x.history.Add(history.Event{At: x.last.accepted, Type: history.Change, Text: fmt.Sprintf(format, args...)})
}

func (x *execution) changeCloud(ctx context.Context, action scenario.Action) error {
	if err := x.cloud.Change(ctx, action); err != nil {
		return err
	}
	x.changed("%s", action.Summary())
	return nil
}

// rejected turns the outcome of a write into that of a step which may expect a refusal containing some text.
func rejected(text string, err error) error {
	switch {
	case text == "":
		return err
	case err == nil:
		return result.Blamed(result.BlameProvider, fmt.Errorf("the API server accepted it, and should have refused it with %q", text))
	case !kube.Refused(err):
		return err
	case !strings.Contains(kube.Message(err), text):
		return fmt.Errorf("the refusal should contain %q: %w", text, err)
	}
	return nil
}
