package pool

import (
	"context"
	"slices"
	"time"
)

// Lease is one job's use of an environment. Each must be released, whatever Wait returns.
type Lease[E Environment] struct {
	job     Job[E]
	pool    *Pool[E]
	granted chan struct{}
	slot    *slot[E]
	// change is the start or adaptation that the job waits for, if any.
	change *change
	// finished is set when the job ends and its clean-up begins.
	finished time.Time
}

// Wait returns the job's environment once it is ready.
func (l *Lease[E]) Wait(ctx context.Context) (env E, err error) {
	select {
	case <-l.granted:
	case <-ctx.Done():
		return env, context.Cause(ctx)
	}
	if l.change != nil {
		select {
		case <-l.change.done:
		case <-ctx.Done():
			return env, context.Cause(ctx)
		}
		if l.change.err != nil {
			return env, l.change.err
		}
	}
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	return l.slot.env, context.Cause(ctx)
}

// Pin keeps the environment until the pool is closed, and gives it all the jobs of its family that it can take.
func (l *Lease[E]) Pin() { l.pool.update(func() { l.slot.pinned = true }) }

// Yield gives up the job's share of the capacity. It keeps its environment and its claims.
func (l *Lease[E]) Yield() {
	l.pool.update(func() { l.pool.load, l.job.Weight = l.pool.load-l.job.Weight, 0 })
}

// Retire keeps further jobs out of the environment.
func (l *Lease[E]) Retire() { l.pool.update(func() { l.slot.retired = true }) }

// Pinned reports whether the environment is kept until the pool is closed.
func (l *Lease[E]) Pinned() bool {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	return l.slot.pinned
}

// Release ends the job without waiting for its clean-up, which may be nil. The
// job keeps its claims until that returns. Its context ends when the
// environment is about to stop, which may be at once. If it fails, the
// environment takes no more jobs, or if it is pinned, none with the same claims.
func (l *Lease[E]) Release(cleanUp func(context.Context) error) {
	p := l.pool
	p.update(func() {
		s := l.slot
		if s == nil {
			p.waiting = slices.DeleteFunc(p.waiting, func(other *Lease[E]) bool { return other == l })
			return
		}
		p.load -= l.job.Weight
		l.finished = time.Now()
		leave := func() { s.leases = slices.DeleteFunc(s.leases, func(other *Lease[E]) bool { return other == l }) }
		if cleanUp == nil {
			leave()
			return
		}
		s.cleaning.Add(1)
		p.work.Go(func() {
			impatience := time.AfterFunc(p.options.Patience, func() { p.update(func() {}) })
			err := cleanUp(s.ctx)
			impatience.Stop()
			s.cleaning.Done()
			p.update(func() {
				if err != nil && s.pinned {
					l.finished = l.finished.Add(-p.options.Patience)
					return
				}
				leave()
				s.retired = s.retired || err != nil
			})
		})
	})
}
