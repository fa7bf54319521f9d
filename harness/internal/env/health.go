package env

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/internal/clock"
)

const (
	// probeInterval is the time between two questions to a program, and an answer later than stallThreshold is a stall.
	probeInterval  = 250 * time.Millisecond
	stallThreshold = 200 * time.Millisecond
	// silenceLimit is how long a program may be silent before the environment counts as broken.
	silenceLimit = 30 * time.Second
	// mostStalls bounds the memory of an environment that stays up.
	mostStalls = 4000
)

// healthProber keeps asking the API server and the managers whether they answer. It measures in real time,
// and tells of stalls in the clock's, which skips none while a question is open.
type healthProber struct {
	clock  *clock.Clock
	mu     sync.Mutex
	probes map[string]*probe
	stalls history.Spans
}

type probe struct {
	ask func(context.Context) error
	// due is when the next answer could first have come.
	due time.Time
}

// follow asks a program until the context ends. A stall of simctl itself, or of the whole machine, delays the question, and so counts too.
func (p *healthProber) follow(ctx context.Context, who string, ask func(context.Context) error) {
	self := &probe{ask: ask, due: time.Now()}
	p.mu.Lock()
	if p.probes == nil {
		p.probes = map[string]*probe{}
	}
	p.probes[who] = self
	p.mu.Unlock()
	for ctx.Err() == nil {
		hold := p.clock.Hold()
		if ask(ctx) == nil {
			p.mu.Lock()
			now := time.Now()
			if now.Sub(self.due) > stallThreshold {
				p.stalls = append(p.stalls[max(0, len(p.stalls)-mostStalls):], p.stall(self, now, who))
			}
			self.due = now.Add(probeInterval)
			p.mu.Unlock()
		}
		hold.Release()
		select {
		case <-time.After(probeInterval):
		case <-ctx.Done():
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.probes[who] == self {
		delete(p.probes, who)
	}
}

func (p *healthProber) stall(of *probe, now time.Time, who string) history.Span {
	skipped := p.clock.Skipped()
	return history.Span{From: of.due.Add(skipped), To: now.Add(skipped), Who: who}
}

// Stalls returns the times since a moment at which the API server or one of these managers did not answer.
func (e *Environment) Stalls(since time.Time, managers []string) history.Spans {
	p := &e.prober
	p.mu.Lock()
	defer p.mu.Unlock()
	first, _ := slices.BinarySearchFunc(p.stalls, since, func(s history.Span, t time.Time) int { return s.To.Compare(t) })
	stalls, now := slices.Clone(p.stalls[first:]), time.Now()
	for who, probe := range p.probes {
		if now.Sub(probe.due) > stallThreshold {
			stalls = append(stalls, p.stall(probe, now, who))
		}
	}
	return slices.DeleteFunc(stalls, func(s history.Span) bool {
		return s.Who != build.APIServer && !slices.Contains(managers, s.Who)
	})
}

// LongStall describes a stall, as in Stalls, that was long enough for calls to time out, if there was one.
func (e *Environment) LongStall(since time.Time, managers []string) string {
	for _, s := range e.Stalls(since, managers) {
		if length := s.To.Sub(s.From); length > 5*time.Second {
			return fmt.Sprintf("%s did not answer for %.0fs", s.Who, length.Seconds())
		}
	}
	return ""
}

// Answering returns once the API server and those of these managers that should be running have answered.
func (e *Environment) Answering(ctx context.Context, managers []string) error {
	for _, who := range append([]string{build.APIServer}, managers...) {
		e.prober.mu.Lock()
		probe := e.prober.probes[who]
		e.prober.mu.Unlock()
		if probe == nil {
			continue
		}
		bounded, cancel := context.WithTimeout(ctx, silenceLimit)
		err := probe.ask(bounded)
		cancel()
		if err != nil {
			return fmt.Errorf("%s does not answer, so nothing can be judged: %w", who, err)
		}
	}
	return nil
}

// Usage is how long each thread of some processes has run, and how long it has waited for a core.
type Usage map[string][2]time.Duration

// Usage returns that of simctl, the control plane and the managers. It is empty but on Linux.
func (e *Environment) Usage() Usage {
	pids := []int{os.Getpid()}
	e.mu.Lock()
	for _, pid := range e.planePIDs {
		pids = append(pids, pid())
	}
	e.mu.Unlock()
	for _, m := range e.all() {
		m.mu.Lock()
		if m.process != nil {
			pids = append(pids, m.process.PID())
		}
		m.mu.Unlock()
	}
	return usageOf(pids...)
}

func usageOf(pids ...int) Usage {
	usage := Usage{}
	for _, pid := range pids {
		dir := fmt.Sprintf("/proc/%d/task/", pid)
		threads, _ := os.ReadDir(dir)
		for _, thread := range threads {
			var ran, waited time.Duration
			data, _ := os.ReadFile(dir + thread.Name() + "/schedstat")
			if _, err := fmt.Sscan(string(data), &ran, &waited); err == nil {
				usage[thread.Name()] = [2]time.Duration{ran, waited}
			}
		}
	}
	return usage
}

// Since adds up the threads' times since an earlier reading.
func (u Usage) Since(earlier Usage) (ran, waited time.Duration) {
	for thread, now := range u {
		ran, waited = ran+now[0]-earlier[thread][0], waited+now[1]-earlier[thread][1]
	}
	return ran, waited
}
