package managers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/apiproxy"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// crashes is the state of a scenario's crash points.
type crashes struct {
	// life is nil unless the manager's writes are intercepted. abort ends it.
	life  context.Context
	abort context.CancelCauseFunc
	// gate is locked while the manager is down. Whatever would fail without it takes a read lock.
	gate sync.RWMutex

	mu sync.Mutex
	// set holds the points that have yet to be reached, and passed all that the manager has come to.
	set    []CrashPoint
	passed []result.CrashPoint
	step   int
}

// CrashPoint is a write, or a call to the cloud, after which the provider's manager is killed.
type CrashPoint struct {
	Write, Call string
	Fault       *history.Fault
	Hits        *atomic.Int64
	// since is when it was set.
	since time.Time
}

// matches leaves out what was sent before the point was set: a watch can tell of a write, and so end a step, before the proxy has its answer.
func (c CrashPoint) matches(p result.CrashPoint, sent time.Time) bool {
	return !sent.Before(c.since) && c.Call == p.Call && (c.Write == p.Write || strings.HasPrefix(p.Write, c.Write+" "))
}

// Intercept has the provider's writes in a namespace, and in those that begin with its name, wait for Landed. If a restart fails, it aborts.
func (s *Set) Intercept(life context.Context, abort context.CancelCauseFunc, namespace string) error {
	s.crashes.life, s.crashes.abort = life, abort
	end, err := s.Env.InjectAPIFault(s.Provider(), apiproxy.Fault{Landed: func(w apiproxy.Write) {
		// Another scenario's namespace may be left from an earlier one.
		if strings.HasPrefix(w.Namespace, namespace) || !strings.HasPrefix(w.Namespace, artifact.NamespacePrefix) {
			s.Landed(result.CrashPoint{Write: w.Text}, w.Sent)
		}
	}})
	if err == nil {
		s.onClose = append(s.onClose, end)
	}
	return err
}

// Guard returns a context that ends as soon as the control plane or a manager breaks, and whose calls to the API server wait out a crash.
func (s *Set) Guard(ctx context.Context) (context.Context, context.CancelFunc) {
	return s.Env.Watch(kube.WithGate(ctx, s.crashes.gate.RLocker()), s.Names)
}

// SetCrash sets a crash point.
func (s *Set) SetCrash(point CrashPoint) error {
	if s.crashes.life == nil {
		return result.Blamed(result.BlameInput, fmt.Errorf("%s was started without a proxy, so it can have no crash point", s.Provider()))
	}
	point.since = s.history.Add(history.Event{Type: history.CrashSet, Fault: point.Fault})
	s.crashes.mu.Lock()
	defer s.crashes.mu.Unlock()
	s.crashes.set = append(s.crashes.set, point)
	return nil
}

// Landed is called while the provider's manager waits for an answer. If that is a crash point, it returns once another has taken its place.
func (s *Set) Landed(p result.CrashPoint, sent time.Time) {
	c, name := &s.crashes, s.Provider()
	if c.life == nil || !c.pass(p, sent) {
		return
	}
	c.gate.Lock()
	defer c.gate.Unlock()
	spec, err := s.Env.Spec(name)
	// A step may have stopped it meanwhile.
	if err != nil || !s.Env.Runs([]env.ManagerSpec{spec}) {
		return
	}
	point, ok := c.reach(p, sent)
	if !ok {
		return
	}
	s.history.Add(history.Event{Type: history.ManagerStopped, Source: name, Fault: point.Fault, Text: fmt.Sprintf("manager %s killed before the answer to %s%s", name, p.Write, p.Call)})
	if err := cmp.Or(s.Env.StopManager(c.life, name, false), s.Env.Update(c.life, []env.ManagerSpec{spec})); err != nil {
		c.abort(fmt.Errorf("starting %s after its crash: %w", name, err))
	}
	s.Started(spec)
}

// pass notes a point, and reports whether it is set.
func (c *crashes) pass(p result.CrashPoint, sent time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.Step = c.step
	c.passed = append(c.passed, p)
	return slices.ContainsFunc(c.set, func(set CrashPoint) bool { return set.matches(p, sent) })
}

// reach uses up a crash point that matches, if one is still set.
func (c *crashes) reach(p result.CrashPoint, sent time.Time) (CrashPoint, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.set, func(set CrashPoint) bool { return set.matches(p, sent) })
	if i < 0 {
		return CrashPoint{}, false
	}
	point := c.set[i]
	point.Hits.Add(1)
	c.set = slices.Delete(c.set, i, i+1)
	return point, true
}

// EnterStep notes the step before which a crash would have to be set, to meet the points that follow.
func (s *Set) EnterStep(step int) {
	s.crashes.mu.Lock()
	defer s.crashes.mu.Unlock()
	s.crashes.step = step
}

// EndCrashes waits for a restart in progress, and returns the points that the manager has passed. None will be reached after this.
func (s *Set) EndCrashes() []result.CrashPoint {
	c := &s.crashes
	c.gate.Lock()
	defer c.gate.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.set = nil
	return slices.Clone(c.passed)
}
