package pool

import (
	"context"
	"slices"
	"time"
)

// dispatch places every waiting job that it can, and stops the environments that are no longer of use.
func (p *Pool[E]) dispatch() {
	for _, s := range p.slots {
		clear(s.fit)
	}
	for i := 0; i < len(p.waiting) && p.ctx.Err() == nil; {
		l := p.waiting[i]
		if p.load > 0 && p.load+l.job.Weight > l.job.Capacity {
			break
		}
		s := p.place(l.job)
		if s == nil {
			i++
			continue
		}
		p.waiting = slices.Delete(p.waiting, i, i+1)
		p.load += l.job.Weight
		l.slot, l.change, s.leases = s, s.change, append(s.leases, l)
		s.retired = s.retired || l.job.Disposable
		close(l.granted)
	}
	for _, s := range slices.Clone(p.slots) {
		// With nothing running, a Lone job that still waits does so for a clean-up, or for this environment to go.
		inTheWay := p.load == 0 && slices.ContainsFunc(p.waiting, func(l *Lease[E]) bool { return l.job.Lone }) &&
			(len(s.leases) == 0 || !p.awaited(s) || s.stuck(p.options.Patience))
		if s.idle() && !s.pinned && (s.retired || inTheWay || !p.wanted(s)) {
			p.stop(s)
		}
	}
}

// wanted reports whether a job may yet come for a slot.
func (p *Pool[E]) wanted(s *slot[E]) bool {
	return s.pinned || p.options.Persistent || slices.ContainsFunc(p.waiting, func(l *Lease[E]) bool { return l.job.Family == s.family })
}

// place returns the slot for a job, starting or adapting one if need be, or nil if the job must wait.
func (p *Pool[E]) place(job Job[E]) *slot[E] {
	var adaptable *slot[E]
	worthWaiting := false
	for _, s := range p.slots {
		if s.retired || s.family != job.Family || s.pinned && job.Disposable {
			continue
		}
		fits := s.fits(job)
		running, cleaning, stuck := s.conflicts(job, p.options.Patience)
		switch {
		case stuck:
		case fits && !running && !cleaning:
			return s
		case !fits && s.idle() && (s.pinned && !cleaning || len(s.leases) == 0 && !p.awaited(s)):
			adaptable = s
		case s.pinned, fits && !running:
			worthWaiting = true
		}
	}
	switch {
	case adaptable != nil:
		p.begin(adaptable, job)
		return adaptable
	case worthWaiting:
		return nil
	case job.Lone && p.size() > 0:
		return nil
	case p.size() >= p.options.Size:
		p.makeRoom()
		return nil
	}
	s := &slot[E]{family: job.Family, fit: map[string]bool{}}
	s.ctx, s.cancel = context.WithCancel(p.ctx)
	p.slots = append(p.slots, s)
	p.begin(s, job)
	return s
}

// size counts the environments, apart from those kept for the user.
func (p *Pool[E]) size() int {
	n := p.stopping
	for _, s := range p.slots {
		if !s.pinned {
			n++
		}
	}
	return n
}

// awaited reports whether a waiting job could use a slot as it is.
func (p *Pool[E]) awaited(s *slot[E]) bool {
	return slices.ContainsFunc(p.waiting, func(l *Lease[E]) bool { return l.job.Key == s.key })
}

// makeRoom stops one idle environment: one that no job is waiting for, if it can.
func (p *Pool[E]) makeRoom() {
	var victim *slot[E]
	for _, s := range p.slots {
		if s.idle() && !s.pinned && (victim == nil || !p.awaited(s)) && (p.load == 0 || !p.awaited(s) || s.stuck(p.options.Patience)) {
			victim = s
		}
	}
	if victim != nil && p.stopping == 0 {
		p.stop(victim)
	}
}

// idle reports whether a slot has nothing to do but clean up.
func (s *slot[E]) idle() bool {
	return s.change == nil && !slices.ContainsFunc(s.leases, func(l *Lease[E]) bool { return l.finished.IsZero() })
}

func (s *slot[E]) stuck(patience time.Duration) bool {
	return slices.ContainsFunc(s.leases, func(l *Lease[E]) bool { return !l.finished.IsZero() && time.Since(l.finished) >= patience })
}

func (s *slot[E]) fits(job Job[E]) bool {
	if s.change != nil {
		return s.key == job.Key
	}
	if _, asked := s.fit[job.Key]; !asked {
		s.fit[job.Key] = job.Fits(s.env)
	}
	return s.fit[job.Key]
}

// conflicts says what stands in a job's way: a running job, a clean-up, or one that has outlasted patience.
func (s *slot[E]) conflicts(job Job[E], patience time.Duration) (running, cleaning, stuck bool) {
	for _, l := range s.leases {
		shared := slices.ContainsFunc(job.Claims, func(claim string) bool { return slices.Contains(l.job.Claims, claim) })
		switch {
		case !shared && !job.Exclusive && !l.job.Exclusive:
		case l.finished.IsZero():
			running = true
		case time.Since(l.finished) < patience:
			cleaning = true
		default:
			stuck = true
		}
	}
	return running, cleaning, stuck
}
