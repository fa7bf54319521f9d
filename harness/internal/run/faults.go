package run

import (
	"context"
	"maps"
	"time"

	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/apiproxy"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func (x *execution) stopManager(ctx context.Context, step *scenario.StopManager) error {
	return x.faulted(x.StopManager(ctx, step.Name, true), "manager "+step.Name+" stopped")
}

func (x *execution) killManager(ctx context.Context, step *scenario.KillManager) error {
	return x.faulted(x.StopManager(ctx, step.Name, false), "manager "+step.Name+" killed")
}

func (x *execution) restartManager(ctx context.Context, step *scenario.RestartManager) error {
	if err := x.stopManager(ctx, &scenario.StopManager{Name: step.Name}); err != nil {
		return err
	}
	return x.startManager(ctx, (*scenario.StartManager)(step))
}

func (x *execution) startManager(ctx context.Context, step *scenario.StartManager) error {
	spec, err := x.Spec(step.Name)
	if err != nil {
		return err
	}
	if spec.Manager, err = x.tools.Manager(ctx, x.original, step.Name, step.Version); err != nil {
		return err
	}
	gates := map[string]bool{}
	maps.Copy(gates, spec.Gates)
	maps.Copy(gates, step.FeatureGates)
	spec.Gates = gates
	return x.faulted(x.Update(ctx, []env.ManagerSpec{spec}), "manager "+step.Name+" started, version "+spec.Source.Version)
}

// faulted records the beginning or end of a fault, unless it failed. Time bounds count from it as from any change.
func (x *execution) faulted(err error, text string) error {
	if err == nil {
		x.last.accepted = time.Now()
		x.history.Add(history.Event{At: x.last.accepted, Type: history.Fault, Text: text})
	}
	return err
}

func (x *execution) fault(ctx context.Context, step *scenario.Fault) error {
	var end func()
	var err error
	switch {
	case step.API != nil:
		end, err = x.injectAPIFault(ctx, step.API)
	case step.Extension != nil:
		end, err = x.injectExtensionFault(step.Extension)
	default:
		end, err = x.cloud.Inject(ctx, step.Kind())
	}
	if err == nil {
		x.endFaults = append(x.endFaults, end)
	}
	return x.faulted(err, "fault began: "+step.Kind().Summary())
}

func (x *execution) injectAPIFault(ctx context.Context, f *scenario.APIFault) (end func(), err error) {
	resource, err := x.resolve(ctx, "", f.Kind)
	if err != nil {
		return nil, err
	}
	return x.InjectAPIFault(f.Manager, apiproxy.Fault{
		Resource: resource.GroupResource(), DropEvents: f.DropEvents, DelayEvents: time.Duration(f.DelayEvents),
		BreakWatches: f.BreakWatches, FailWrites: f.FailWrites,
		Bit: func(effect string) {
			x.history.Add(history.Event{Type: history.Fault, Source: "api", Text: f.Manager + ", " + f.Kind + ": " + effect})
		},
	})
}

func (x *execution) clearFaultsStep(context.Context, *scenario.ClearFaults) error {
	x.clearFaults()
	return x.faulted(nil, "faults ended")
}

func (x *execution) clearFaults() {
	for _, end := range x.endFaults {
		end()
	}
	x.endFaults = nil
}
