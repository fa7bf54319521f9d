package managers

import (
	"context"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
)

// WaitForIdle waits until the managers have dealt with all that has happened to the scenario's objects, or until the limit.
// Time in which they or the API server did not answer counts for neither.
func (s *Set) WaitForIdle(ctx context.Context, limit time.Duration) (idle bool, err error) {
	for began := s.clock.Now(); ; {
		if s.idle() {
			if err := s.Answering(ctx); err != nil || s.idle() {
				return err == nil, err
			}
		}
		if s.answeredSince(began) >= limit || s.clock.Since(began) > limit+s.IdleTimeout {
			return false, s.Answering(ctx)
		}
		if !s.clock.Sleep(ctx, 50*time.Millisecond) {
			return false, context.Cause(ctx)
		}
	}
}

func (s *Set) idle() bool {
	running, due, ended := s.work.State(s.clock.Now())
	// A manager has nothing to log before there is a cluster.
	observed := s.Env.Observed(s.Names) || s.history.Record().OfKind(capi.ClusterKind) == nil
	quiet := s.answeredSince(history.Latest(s.history.Changed(), s.header.Began))
	// A second after the last reconcile, the rate limit no longer delays the next, and so adds nothing to a convergence time.
	paused := s.answeredSince(history.Latest(ended, s.header.Began.Add(-time.Second))) >= time.Second
	return running == nil && (quiet >= history.QuietPeriod || observed && !due && quiet >= history.InFlight && paused)
}

// answeredSince returns the time since a moment, less that in which a manager or the API server did not answer.
func (s *Set) answeredSince(from time.Time) time.Duration {
	stalls, now := s.Env.Stalls(from, s.Names), s.clock.Now()
	return now.Sub(from) - stalls.Between(from, now)
}

// Silent reports whether some program has not answered for the last second.
func (s *Set) Silent() bool {
	return s.answeredSince(s.clock.Now().Add(-time.Second)) < 10*time.Millisecond
}

// Answering returns once the API server and the managers have answered. It waits out a crash.
func (s *Set) Answering(ctx context.Context) error {
	s.crashes.gate.RLock()
	defer s.crashes.gate.RUnlock()
	return s.Env.Answering(ctx, s.Names)
}
