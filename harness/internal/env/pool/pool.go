// Package pool decides which environment each scenario runs in, and when.
//
// Scenarios mostly wait, so many share one environment. It keeps apart those
// that would affect each other, starts as few environments as it can, and admits
// no more work than the machine can do without breaking time bounds.
package pool

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Environment is what the pool starts, shares and stops.
type Environment interface {
	Stop()
}

// Job is one scenario's request for an environment.
type Job[E Environment] struct {
	// Family is equal for jobs whose environments can be adapted to each other, and Key for those that need the same one.
	Family, Key string
	// Claims, Exclusive and Disposable are as in scenario.Needs.
	Claims                []string
	Exclusive, Disposable bool
	// Weight is its share of Capacity, the most that may run at once beside it.
	Weight, Capacity int
	// Lone starts no environment for it while another runs, since their managers may want one port.
	Lone bool

	Start func(context.Context) (E, error)
	// Fits reports whether an environment can serve the job as it is, and Adapt makes one of its family do so.
	Fits  func(E) bool
	Adapt func(context.Context, E) error
}

// Options configure a pool.
type Options struct {
	// Size is the most environments at once, and Starts the most that may be starting.
	Size, Starts int
	// Patience is how long a job waits for another's clean-up before it takes a new environment.
	Patience time.Duration
	// Persistent keeps idle environments for jobs to come.
	Persistent bool
}

// Pool holds the environments.
type Pool[E Environment] struct {
	options Options
	ctx     context.Context
	cancel  context.CancelFunc
	starts  chan struct{}
	work    sync.WaitGroup

	mu      sync.Mutex
	slots   []*slot[E]
	waiting []*Lease[E]
	load    int
	// stopping counts the environments that have left slots and are not yet gone.
	stopping int
}

// slot is one environment and its users.
type slot[E Environment] struct {
	family, key string
	env         E
	started     bool
	// change is the start or adaptation in progress, if any.
	change *change
	leases []*Lease[E]
	// fit holds the answers of Job.Fits by key, for one dispatch. They are slow, and hundreds of waiting jobs share a key.
	fit map[string]bool
	// ctx ends the slot's clean-ups.
	ctx      context.Context
	cancel   context.CancelFunc
	cleaning sync.WaitGroup
	// A retired slot takes no more jobs, and a pinned one is stopped only with the pool.
	retired, pinned bool
}

type change struct {
	done chan struct{}
	err  error
}

// New returns an empty pool.
func New[E Environment](options Options) *Pool[E] {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool[E]{options: options, ctx: ctx, cancel: cancel, starts: make(chan struct{}, options.Starts)}
}

// Enqueue asks for an environment for each job. Earlier jobs are served first.
func (p *Pool[E]) Enqueue(jobs ...Job[E]) []*Lease[E] {
	leases := make([]*Lease[E], len(jobs))
	for i, job := range jobs {
		leases[i] = &Lease[E]{job: job, pool: p, granted: make(chan struct{})}
	}
	p.update(func() { p.waiting = append(p.waiting, leases...) })
	return leases
}

// Close abandons clean-ups and stops every environment. Every lease must have been released.
func (p *Pool[E]) Close() {
	p.update(func() {
		p.cancel()
		for _, s := range p.slots {
			s.pinned, s.retired = false, true
		}
	})
	p.work.Wait()
}

// update changes the pool's state, and then acts on it.
func (p *Pool[E]) update(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.dispatch()
}

// begin runs a start or an adaptation of a slot for a job.
func (p *Pool[E]) begin(s *slot[E], job Job[E]) {
	c := &change{done: make(chan struct{})}
	s.change, s.key = c, job.Key
	env, started := s.env, s.started
	p.work.Go(func() {
		p.starts <- struct{}{}
		if started {
			c.err = job.Adapt(s.ctx, env)
		} else {
			env, c.err = job.Start(s.ctx)
		}
		<-p.starts
		p.update(func() {
			s.change, s.env, s.started = nil, env, started || c.err == nil
			if c.err != nil {
				s.retired = s.retired || !s.pinned
				p.failWaiting(job.Key, c)
			}
			close(c.done)
		})
	})
}

// failWaiting gives a failed start to the jobs that would only repeat it.
func (p *Pool[E]) failWaiting(key string, c *change) {
	p.waiting = slices.DeleteFunc(p.waiting, func(l *Lease[E]) bool {
		if l.job.Key != key || p.ctx.Err() != nil {
			return false
		}
		l.change = c
		close(l.granted)
		return true
	})
}

func (p *Pool[E]) stop(s *slot[E]) {
	p.slots = slices.DeleteFunc(p.slots, func(other *slot[E]) bool { return other == s })
	p.stopping++
	s.cancel()
	p.work.Go(func() {
		s.cleaning.Wait()
		if s.started {
			s.env.Stop()
		}
		p.update(func() { p.stopping-- })
	})
}
