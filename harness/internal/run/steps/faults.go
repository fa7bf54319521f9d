package steps

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/apiproxy"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Fault begins one fault, which lasts until clearFaults or the scenario's end.
type Fault struct {
	Kinds    yamlfile.Added `json:"+fault,omitzero"`
	Optional bool           `json:"optional,omitempty" doc:"The fault need not take effect. Otherwise one that never does is an error."`

	At yamlfile.Position `json:"-"`
}

func (f *Fault) kind() scenario.Action { return yamlfile.Find[scenario.Action](f.Kinds) }

// Summary implements scenario.Action.
func (f *Fault) Summary() string { return "fault: " + f.kind().Summary() }

// Validate implements scenario.Action.
func (f *Fault) Validate(v *scenario.Validator) {
	v.Faults++
	if v.One(f.At, scenario.Faults, f.Kinds, "a fault", "kind") {
		f.kind().Validate(v)
	}
}

// Traits implements Verb.
func (*Fault) Traits() Traits { return Traits{CountsEffects: true} }

// Run implements Verb.
func (f *Fault) Run(ctx context.Context, c *Context) error {
	active := activeFault{Fault: f}
	hits := c.effects()
	var err error
	switch kind := f.kind().(type) {
	case fault:
		active.end, err = kind.inject(ctx, c, hits)
	case cloud.Fault:
		active.end, err = kind.Inject(c.Cloud, hits)
	default:
		err = fmt.Errorf("%T has no action", kind)
	}
	if err != nil {
		return err
	}
	recorded := &history.Fault{Summary: f.kind().Summary(), Step: c.Step, Line: f.At.Line, Optional: f.Optional}
	if api, ok := f.kind().(*APIFault); ok {
		if recorded.Manager = api.Manager; !api.FailWrites && api.DelayWrites == 0 {
			recorded.Watched, recorded.Delay = api.Kind, time.Duration(api.DelayEvents)
		}
	}
	c.faults = append(c.faults, active)
	c.History.Add(history.Event{Type: history.FaultBegan, Text: "fault began: " + recorded.Summary, Fault: recorded})
	return nil
}

// activeFault is a fault in progress.
type activeFault struct {
	*Fault
	end func()
}

// APIFault disturbs one manager's use of one kind, through a proxy in front of the API server.
type APIFault struct {
	Manager      string            `json:"manager" doc:"capi, kubeadm-bootstrap, kubeadm-control-plane, or the provider's family, such as capv."`
	Kind         string            `json:"kind"`
	DropEvents   bool              `json:"dropEvents,omitempty" doc:"Its watches get no events. When the fault ends they expire, so that it lists again."`
	DelayEvents  scenario.Duration `json:"delayEvents,omitzero" doc:"Its watches get each event this much later."`
	BreakWatches bool              `json:"breakWatches,omitempty" doc:"Its watches are closed, and new ones refused."`
	FailWrites   bool              `json:"failWrites,omitempty" doc:"Its writes get status 500."`
	DelayWrites  scenario.Duration `json:"delayWrites,omitzero" doc:"Its writes take effect at once, and are answered this much later. Its cache can then catch up before its next reconcile."`

	At yamlfile.Position `json:"-"`
}

func (f *APIFault) effects() []string {
	var effects []string
	if f.DropEvents {
		effects = append(effects, "drop %s's watch events of %s")
	}
	if f.DelayEvents > 0 {
		effects = append(effects, "delay %s's watch events of %s by "+f.DelayEvents.String())
	}
	if f.BreakWatches {
		effects = append(effects, "break %s's watches of %s")
	}
	if f.FailWrites {
		effects = append(effects, "fail %s's writes to %s")
	}
	if f.DelayWrites > 0 {
		effects = append(effects, "delay the answers to %s's writes to %s by "+f.DelayWrites.String())
	}
	return effects
}

// Summary implements scenario.Action.
func (f *APIFault) Summary() string { return fmt.Sprintf(f.effects()[0], f.Manager, f.Kind) }

// Validate implements scenario.Action.
func (f *APIFault) Validate(v *scenario.Validator) {
	disturbs(v, f.At.Field("manager"), f.Manager)
	if len(f.effects()) != 1 {
		v.Addf(f.At, "an api fault needs exactly one of: dropEvents, delayEvents, breakWatches, failWrites, delayWrites")
	}
	if !slices.Contains(v.Needs.Proxied, f.Manager) {
		v.Needs.Proxied = append(v.Needs.Proxied, f.Manager)
	}
}

func (f *APIFault) inject(ctx context.Context, c *Context, hits *atomic.Int64) (end func(), err error) {
	resource, err := c.Objects.Resolve(ctx, "", f.Kind)
	if err != nil {
		return nil, err
	}
	return c.Managers.Env.InjectAPIFault(f.Manager, apiproxy.Fault{
		Resource: resource.GroupResource(), DropEvents: f.DropEvents, DelayEvents: time.Duration(f.DelayEvents),
		BreakWatches: f.BreakWatches, FailWrites: f.FailWrites, DelayWrites: time.Duration(f.DelayWrites),
		OnEffect: func(effect string) {
			hits.Add(1)
			c.History.Add(history.Event{Type: history.FaultHit, Source: "api", Text: f.Manager + ", " + f.Kind + ": " + effect})
		},
	})
}

// ClearFaults ends every fault.
type ClearFaults struct {
	After scenario.Duration `json:"after,omitzero" doc:"The faults first go on for this much longer."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (*ClearFaults) Summary() string { return "clearFaults" }

// Validate implements scenario.Action.
func (f *ClearFaults) Validate(v *scenario.Validator) {
	if v.Faults == 0 && !v.Unsure {
		v.Addf(f.At, "there is no fault to clear; add a fault step before this one")
	}
	v.Faults = 0
}

// Traits implements Verb.
func (*ClearFaults) Traits() Traits { return Traits{NoTimeout: true} }

// Run implements Verb.
func (f *ClearFaults) Run(ctx context.Context, c *Context) error {
	if !c.Clock.Sleep(ctx, time.Duration(f.After)) {
		return context.Cause(ctx)
	}
	c.EndFaults()
	return nil
}

// EndFaults ends those in progress.
func (c *Context) EndFaults() {
	if c.faults == nil {
		return
	}
	c.Observe()
	for _, f := range c.faults {
		f.end()
	}
	c.faults = nil
	c.History.Add(history.Event{Type: history.FaultsEnded, Text: "faults ended"})
}
