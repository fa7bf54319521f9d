package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Strain is what kept the programs under test from working, over a stretch of time.
type Strain struct {
	From, To time.Time
	// Stalls are the times at which one did not answer, and Busy those at which a manager had work in hand.
	Stalls, Busy history.Spans
	// Ran and Waited add up, over all their threads, the time on a core and the time spent waiting for one.
	Ran, Waited time.Duration
}

// Stalled returns how long some program did not answer.
func (s Strain) Stalled() time.Duration { return s.Stalls.Between(s.From, s.To) }

// Starved estimates how much of the other time went on waiting for a core. Idle managers lose none, however loaded the machine.
func (s Strain) Starved() time.Duration {
	if s.Waited <= 0 {
		return 0
	}
	busy := slices.Concat(s.Busy, s.Stalls).Between(s.From, s.To) - s.Stalled()
	return min(s.Waited, time.Duration(float64(busy)*float64(s.Waited)/float64(s.Ran+s.Waited)))
}

// Lost returns how much of the stretch the provider cannot be held to.
func (s Strain) Lost() time.Duration { return s.Stalled() + s.Starved() }

// String reads like "kube-apiserver did not answer for 12.0s".
func (s Strain) String() string {
	if s.Stalled() < s.Starved() {
		return fmt.Sprintf("the machine is overloaded: the managers lost about %.1fs of %.1fs waiting for a core", s.Starved().Seconds(), s.To.Sub(s.From).Seconds())
	}
	var longest history.Span
	for _, stall := range s.Stalls {
		if stall.To.Sub(stall.From) > longest.To.Sub(longest.From) {
			longest = stall
		}
	}
	return fmt.Sprintf("%s did not answer for %.1fs", longest.Who, s.Stalled().Seconds())
}
