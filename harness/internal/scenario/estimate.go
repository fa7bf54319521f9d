package scenario

import "time"

// Estimate is roughly how long a valid scenario takes. It depends only on the
// scenario's text, so that every shard of a run divides the work alike.
func (s *Scenario) Estimate() time.Duration {
	const (
		setUp  = 4 * time.Second
		change = 700 * time.Millisecond
		slow   = 10 * time.Second
	)
	total := setUp
	if s.Needs.Exclusive {
		total += setUp
	}
	for i := range s.Steps {
		e := s.Steps[i].Expect()
		if e == nil {
			total += change
			continue
		}
		within, holds := e.Bounds()
		switch {
		case e.KnownBug != "":
			total += within
		case within > time.Minute:
			// A long bound is set for a slow operation, with much headroom.
			total += max(slow, within/8)
		}
		total += holds
	}
	return total
}
