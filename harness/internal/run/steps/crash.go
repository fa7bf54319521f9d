package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/apiproxy"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const (
	// recovery is how much longer each bound is after a crash, for the restart and the retries of those that called the manager meanwhile.
	recovery = 30 * time.Second
	// crashSource marks the faults of a history that are crashes.
	crashSource = "crash"
)

// Crash sets a crash point: once a write or a call has taken effect, the provider's manager is killed before it gets the answer, and started again.
type Crash struct {
	Write    string `json:"write,omitempty" doc:"A verb, a resource and, if it matters, the fields of a patch, such as: patch machines/status status.conditions,status.phase."`
	Call     string `json:"call,omitempty" doc:"A method or route of the cloud, such as CreateVM."`
	Optional bool   `json:"optional,omitempty" doc:"The point need not be reached, and its restart may cure a known bug. Otherwise one that never is reached is an error."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (c *Crash) Summary() string { return "crash after " + c.Write + c.Call }

// Validate implements scenario.Action.
func (c *Crash) Validate(v *scenario.Validator) {
	v.Needs.Intercept(v.Provider.Family)
	switch words := strings.Split(c.Write, " "); {
	case (c.Write == "") == (c.Call == ""):
		v.Addf(c.At, "a crash needs exactly one of write and call")
	case c.Call != "" && v.Cloud.Method == nil:
		v.Supports(c.At.Field("call"), false, "a crash after a call, which needs a simulated cloud")
	case c.Call != "":
		if err := v.Cloud.Method(c.Call, false); err != nil {
			v.Addf(c.At.Field("call"), "%v", err)
		}
	case len(words) < 2 || len(words) > 3 || !slices.Contains(apiproxy.Verbs, words[0]) || words[1] != strings.ToLower(words[1]):
		v.Addf(c.At.Field("write"), "%q is not a write; give one of %s, and a resource in the plural, such as: patch machines/status", c.Write, strings.Join(apiproxy.Verbs, ", "))
	}
	if Moves(v.Scenario) {
		v.Addf(c.At, "a crash point cannot follow a cluster that moves; remove it, or the move")
	}
}

// Moves reports whether a scenario goes on in another management cluster.
func Moves(s *scenario.Scenario) bool {
	return slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return yamlfile.Find[*Move](step.Verbs) != nil })
}

func (*Crash) startsAfresh() bool { return true }
func (*Crash) mayIdle()           {}

func (c *Crash) matches(p result.CrashPoint) bool {
	return c.Call == p.Call && (c.Write == p.Write || strings.HasPrefix(p.Write, c.Write+" "))
}

func (c *Crash) perform(_ context.Context, x *Execution) error {
	if !x.crashes.intercepting {
		return result.Blamed(result.BlameInput, fmt.Errorf("%s was started without a proxy, so it can have no crash point", x.Definition.Family))
	}
	x.crashes.mu.Lock()
	defer x.crashes.mu.Unlock()
	x.crashes.set = append(x.crashes.set, crashPoint{c, x.exercised.counter(c)})
	return nil
}

// crashes is the state of a scenario's crash points.
type crashes struct {
	intercepting bool
	// gate is locked while the manager is down. Whatever would fail without it takes a read lock.
	gate sync.RWMutex

	mu sync.Mutex
	// set holds the points that have yet to be reached.
	set []crashPoint
	// passed holds the points of a survey, and step is as in them.
	passed []result.CrashPoint
	step   int
	// restarted is when the manager was last started after a crash.
	restarted time.Time
	// optional is set once an optional point has been reached.
	optional atomic.Bool
}

type crashPoint struct {
	*Crash
	hits *atomic.Int64
}

// intercept has the manager's writes and calls wait for landed, if the scenario has a use for that. It comes before the cloud is opened.
func (x *Execution) intercept() error {
	if !x.Scenario.Needs.Intercepted {
		return nil
	}
	x.crashes.intercepting = true
	x.history.OnAdd = func(e history.Event) {
		if e.Type == history.Call && e.Error == "" && e.Source != "extension" {
			x.landed(result.CrashPoint{Call: e.Text})
		}
	}
	end, err := x.InjectAPIFault(x.Definition.Family, apiproxy.Fault{Landed: func(w apiproxy.Write) {
		// Another scenario's namespace may be left from an earlier one.
		if strings.HasPrefix(w.Namespace, x.base) || !strings.HasPrefix(w.Namespace, namespacePrefix) {
			x.landed(result.CrashPoint{Write: w.Text})
		}
	}})
	if err == nil {
		x.onClose = append(x.onClose, end)
	}
	return err
}

// landed is called while the manager waits for an answer. If that is a crash point, it returns once another has taken its place.
func (x *Execution) landed(p result.CrashPoint) {
	c, name := &x.crashes, x.Definition.Family
	c.mu.Lock()
	if p.Step = c.step; x.Scenario.Survey.CrashPoints {
		c.passed = append(c.passed, p)
	}
	wanted := slices.ContainsFunc(c.set, func(s crashPoint) bool { return s.matches(p) })
	c.mu.Unlock()
	if !wanted {
		return
	}
	c.gate.Lock()
	defer c.gate.Unlock()
	spec, err := x.Spec(name)
	// A step may have stopped it meanwhile.
	if err != nil || !x.Runs([]env.ManagerSpec{spec}) || !c.reach(p) {
		return
	}
	x.history.Add(history.Event{Type: history.Fault, Source: crashSource, Text: fmt.Sprintf("manager %s killed before the answer to %s%s", name, p.Write, p.Call)})
	if err := cmp.Or(x.Environment.StopManager(x.aborted, name, false), x.Update(x.aborted, []env.ManagerSpec{spec})); err != nil {
		x.abort(fmt.Errorf("starting %s after its crash: %w", name, err))
	}
	x.history.Add(history.Event{Type: history.Fault, Source: crashSource, Text: "manager " + name + " started again"})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.restarted = time.Now()
}

// reach uses up a crash point that matches, if one is still set.
func (c *crashes) reach(p result.CrashPoint) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.set, func(s crashPoint) bool { return s.matches(p) })
	if i >= 0 {
		c.set[i].hits.Add(1)
		c.optional.CompareAndSwap(false, c.set[i].Optional)
		c.set, c.restarted = slices.Delete(c.set, i, i+1), time.Now()
	}
	return i >= 0
}

func (c *crashes) last() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.restarted
}

// allow lengthens a bound once the manager has crashed.
func (c *crashes) allow(within time.Duration) time.Duration {
	if within == 0 || c.last().IsZero() {
		return within
	}
	return within + recovery
}

// end waits for a restart in progress, and returns the points that were never reached. None will be after this.
func (c *crashes) end() (unreached []crashPoint) {
	c.gate.Lock()
	defer c.gate.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	unreached, c.set = c.set, nil
	return unreached
}

// enter notes the step before which a crash would have to be set, to meet the points that follow.
func (c *crashes) enter(step int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.step = step
}

// endCrashes reports a crash point that was never reached, so that the scenario has not tested what it says.
func (x *Execution) endCrashes(ctx context.Context) error {
	if !x.crashes.intercepting {
		return nil
	}
	// A watch can tell of the last write before the proxy has its answer.
	if _, err := x.settle(ctx, x.patience()); err != nil {
		return err
	}
	for _, p := range x.crashes.end() {
		if !p.Optional {
			return result.Blamed(result.BlameInput, atLine{p.At.Line, fmt.Errorf("the manager never reached the crash point %q; check what it names, or give it optional: true", p.Write+p.Call)})
		}
	}
	return nil
}

// Answering waits out a crash, and is otherwise the environment's.
func (x *Execution) Answering(ctx context.Context, managers []string) error {
	x.crashes.gate.RLock()
	defer x.crashes.gate.RUnlock()
	return x.Environment.Answering(ctx, managers)
}

// StopManager waits out a crash, whose restart would undo it.
func (x *Execution) StopManager(ctx context.Context, name string, gracefully bool) error {
	x.crashes.gate.RLock()
	defer x.crashes.gate.RUnlock()
	return x.Environment.StopManager(ctx, name, gracefully)
}

// crashPoints returns the writes, and the calls that change the cloud, that a survey saw.
func (x *Execution) crashPoints() []result.CrashPoint {
	x.crashes.mu.Lock()
	defer x.crashes.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(x.crashes.passed), func(p result.CrashPoint) bool { return p.Call != "" && !cloud.Mutates(x.cloud, p.Call) })
}
