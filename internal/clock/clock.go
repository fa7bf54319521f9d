// Package clock is the time of one environment. It runs at real speed while anything is at work, and skips ahead
// while everything waits. docs/clock.md says how, and fixtures/agent/clock is the part that other programs link.
package clock

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Clock is safe for concurrent use. One that is nil, or that has not been shared, tells the real time.
type Clock struct {
	skipped atomic.Int64
	// paused is set while it stands still.
	paused atomic.Pointer[time.Time]

	mu     sync.Mutex
	timers map[*timer]struct{}
	// working counts the holds that keep the clock from skipping, and waiting those that wait for it.
	working, waiting int
	// active is when a holder last began to wait.
	active time.Time
	// whyReal is set once no more time is to be skipped.
	whyReal string
	skipper *skipper
}

type timer struct {
	due  time.Time
	real *time.Timer
}

// Skipped returns how far the clock is ahead of the real one. Pauses count against that.
func (c *Clock) Skipped() time.Duration {
	if c == nil {
		return 0
	}
	if at := c.paused.Load(); at != nil {
		return time.Until(*at)
	}
	return time.Duration(c.skipped.Load())
}

// Now returns the time.
func (c *Clock) Now() time.Time {
	if c == nil {
		return time.Now()
	}
	if at := c.paused.Load(); at != nil {
		return *at
	}
	return time.Now().Add(time.Duration(c.skipped.Load()))
}

// Pause stops the clock and its timers until resume is called. No other program follows that, so it also ends the skipping. Pauses must not overlap.
func (c *Clock) Pause() (resume func()) {
	c.StopSkipping("it was paused")
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.Now()
	c.paused.Store(&at)
	for t := range c.timers {
		t.real.Stop()
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.skipped.Store(int64(time.Until(at)))
		c.paused.Store(nil)
		for t := range c.timers {
			t.real.Reset(t.due.Sub(at))
		}
	}
}

// Since returns the time that has passed since a moment of this clock.
func (c *Clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// AfterFunc is time.AfterFunc on this clock. It does not itself make the clock skip.
func (c *Clock) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	if c == nil {
		return time.AfterFunc(d, f).Stop
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &timer{due: c.Now().Add(d)}
	forget := func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		_, set := c.timers[t]
		delete(c.timers, t)
		t.real.Stop()
		return set
	}
	t.real = time.AfterFunc(d, func() {
		if forget() {
			f()
		}
	})
	if c.paused.Load() != nil {
		t.real.Stop()
	}
	if c.timers == nil {
		c.timers = map[*timer]struct{}{}
	}
	c.timers[t] = struct{}{}
	return forget
}

// At returns a channel that is closed at a moment, and what stops its timer.
func (c *Clock) At(moment time.Time) (rung <-chan struct{}, stop func() bool) {
	bell := make(chan struct{})
	return bell, c.AfterFunc(-c.Since(moment), func() { close(bell) })
}

// Sleep waits for some time or for the context's end, and reports whether the time passed. A holder waits through its Hold instead.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	rung, stop := c.At(c.Now().Add(d))
	defer stop()
	select {
	case <-rung:
		return true
	case <-ctx.Done():
		return false
	}
}

// StopSkipping makes the clock run at real speed for good. The first reason given is kept.
func (c *Clock) StopSkipping(why string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.whyReal == "" {
		c.whyReal = why
	}
}

// WhyReal returns the reason given to StopSkipping, or "".
func (c *Clock) WhyReal() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.whyReal
}

// Hold stands for work in this process, which may well wait on real timers. No time is skipped from its beginning
// to its Release, except during its own waits, and none unless some holder waits. It is for one goroutine at a time.
type Hold struct {
	*Clock
	// work is 1 until the release.
	work int
}

// Hold begins one.
func (c *Clock) Hold() *Hold {
	c.count(1, 0)
	return &Hold{c, 1}
}

// Release ends the hold. It may be called again.
func (h *Hold) Release() {
	h.count(-h.work, 0)
	h.work = 0
}

// Wait lets time be skipped until a moment, unless a channel, which may be nil, is closed first. It reports whether the moment came.
func (h *Hold) Wait(ctx context.Context, until time.Time, wake <-chan struct{}) bool {
	// The timer is set before the clock is let go, so that no step can pass it.
	rung, stop := h.At(until)
	defer stop()
	h.count(-h.work, 1)
	defer h.count(h.work, -1)
	select {
	case <-rung:
		return true
	case <-wake:
	case <-ctx.Done():
	}
	return false
}

// Sleep is Wait for a duration.
func (h *Hold) Sleep(ctx context.Context, d time.Duration) bool {
	return d <= 0 || h.Wait(ctx, h.Now().Add(d), nil)
}

func (c *Clock) count(working, waiting int) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.working, c.waiting = c.working+working, c.waiting+waiting
	if waiting > 0 {
		c.active = c.Now()
	}
	if c.maySkip() {
		c.skipper.rouse()
	}
}

func (c *Clock) maySkip() bool {
	return c.skipper != nil && c.whyReal == "" && c.working == 0 && c.waiting > 0
}
