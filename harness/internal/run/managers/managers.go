// Package managers follows and controls the managers that serve one scenario: whether they are idle, when
// they stall, and their stops, starts and crashes. It records all that, and judges none of it.
package managers

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/internal/clock"
)

// Set is the managers of one scenario. Its methods must be called one at a time, but for Claim and Landed.
type Set struct {
	// Env is replaced when the clusters move.
	Env *env.Environment
	// Names has the provider's manager second.
	Names []string
	// Logs holds where each log ended at the start, so that the scenario's part can be cut out.
	Logs []artifact.Log
	// IdleTimeout is how long to wait for managers that stay at work.
	IdleTimeout time.Duration

	header  *history.Header
	history *history.History
	clock   *clock.Hold
	work    history.Work
	// claimed holds what tells the scenario's reconciles from others.
	claimed sync.Map
	// usage is as it was at loadFrom.
	usage    env.Usage
	loadFrom time.Time
	// recorded holds the stalls and the denials that are in the history.
	recorded map[history.Span]bool
	crashes  crashes
	onClose  []func()
}

// New begins to follow some managers. The set must be closed.
func New(e *env.Environment, names []string, idleTimeout time.Duration, header *history.Header, h *history.History, hold *clock.Hold) *Set {
	s := &Set{Env: e, Names: names, IdleTimeout: idleTimeout, header: header, history: h, clock: hold, recorded: map[history.Span]bool{}}
	s.onClose = append(s.onClose, e.Observe(s.reconciled))
	for _, name := range e.Logs() {
		s.Logs = append(s.Logs, artifact.Mark(name, e.LogPath(name)))
	}
	h.Add(history.Event{Type: history.ManagerStarted, Source: s.Provider(), Gates: s.Gates()})
	return s
}

// Close ends all that the set has started.
func (s *Set) Close() {
	for _, f := range s.onClose {
		f()
	}
}

// Provider names the provider's manager.
func (s *Set) Provider() string { return s.header.Provider.Manager }

// Gates returns those of the provider's manager, which a step may have restarted with others.
func (s *Set) Gates() map[string]bool {
	spec, _ := s.Env.Spec(s.Provider())
	return spec.Gates
}

// Claim makes the reconciles of a namespace, of those that begin with its name, or of a cluster-scoped object, the scenario's own.
func (s *Set) Claim(key history.Key) { s.claimed.Store(key, nil) }

func (s *Set) reconciled(run history.Reconcile) {
	run.Foreign = true
	for key := range s.claimed.Range {
		key := key.(history.Key)
		inNamespace := key.Name == "" && strings.HasPrefix(run.Object.Namespace, key.Namespace)
		if inNamespace || key.Name != "" && key.Name == run.Object.Name && run.Object.Namespace == "" {
			run.Foreign = false
		}
	}
	if !run.Foreign {
		run = s.work.Note(run)
	}
	// Another scenario's slow reconcile may have kept this one's waiting for a worker.
	if !run.Ended.IsZero() && (!run.Foreign || run.Ended.Sub(run.Began) > history.Pace) {
		s.history.AddReconcile(run)
	}
}

// Observe records the stalls and the denials that are not in the history yet.
func (s *Set) Observe() {
	add := func(id history.Span, event history.Event) {
		if !s.recorded[id] {
			s.recorded[id] = true
			s.history.Add(event)
		}
	}
	for _, stall := range s.Env.Stalls(s.header.Began, s.Names) {
		add(stall, history.Event{Type: history.Stall, Span: &stall})
	}
	for _, denial := range s.Env.Denials() {
		add(history.Span{Who: denial}, history.Event{Type: history.Denied, Text: denial})
	}
}

// ResetLoad makes Load count from now.
func (s *Set) ResetLoad() { s.usage, s.loadFrom = s.Env.Usage(), s.clock.Now() }

// Load measures what has kept the managers from working since ResetLoad, and notes what they do not watch.
func (s *Set) Load() history.Sync {
	now := s.clock.Now()
	stalls := s.Env.Stalls(s.loadFrom, s.Names)
	busy, _, _ := s.work.State(now)
	record := s.history.Record()
	for _, run := range record.Reconciles[len(record.Cut(s.loadFrom).Reconciles):] {
		busy = append(busy, run.Busy())
	}
	if !s.Env.Observed(s.Names) {
		busy = history.Spans{{From: s.loadFrom, To: now}}
	}
	load := history.Sync{Busy: slices.Concat(busy, stalls).Between(s.loadFrom, now) - stalls.Between(s.loadFrom, now)}
	load.Running, load.Runnable = s.Env.Usage().Since(s.usage)
	for _, kind := range s.header.Provider.ZoneKinds {
		if s.Env.Unwatched(s.Provider(), kind) {
			load.Unwatched = append(load.Unwatched, kind)
		}
	}
	return load
}

// Stop ends a manager, with SIGTERM if gracefully. It waits out a crash, whose restart would undo that.
func (s *Set) Stop(ctx context.Context, name string, gracefully bool) error {
	s.crashes.gate.RLock()
	defer s.crashes.gate.RUnlock()
	if err := s.Env.StopManager(ctx, name, gracefully); err != nil {
		return err
	}
	how := "killed"
	if gracefully {
		how = "stopped"
	}
	s.history.Add(history.Event{Type: history.ManagerStopped, Source: name, Text: "manager " + name + " " + how})
	return nil
}

// Started records that a manager runs again.
func (s *Set) Started(spec env.ManagerSpec) {
	s.history.Add(history.Event{Type: history.ManagerStarted, Source: spec.Name, Gates: spec.Gates, Text: "manager " + spec.Name + " started, version " + spec.Source.Version})
}

// Sibling starts another environment like this one, which lasts until Close.
func (s *Set) Sibling(ctx context.Context) (*env.Environment, error) {
	next, err := s.Env.Sibling(ctx)
	if err == nil {
		s.onClose = append(s.onClose, next.Stop, next.Observe(s.reconciled))
	}
	return next, err
}

// MoveTo goes on with the managers of a Sibling.
func (s *Set) MoveTo(next *env.Environment) {
	s.Observe()
	s.Env, s.Logs = next, nil
	for _, name := range next.Logs() {
		s.Logs = append(s.Logs, artifact.Log{Name: name, Path: next.LogPath(name)})
	}
}
