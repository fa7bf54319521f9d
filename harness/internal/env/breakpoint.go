package env

import (
	"context"
	"time"

	"github.com/capi-sim/simctl/internal/clock"
)

// pauseAtBreakpoints stops a clock for as long as a program that the user started keeps a question waiting, as it does
// under a debugger. One that is not running refuses the question at once, and time goes on. It returns when the context ends.
func pauseAtBreakpoints(ctx context.Context, c *clock.Clock, ask func(context.Context) error) {
	for ctx.Err() == nil {
		answered := make(chan struct{})
		go func() {
			defer close(answered)
			_ = ask(ctx)
		}()
		select {
		case <-answered:
		case <-time.After(stallThreshold):
			resume := c.Pause()
			<-answered
			resume()
		}
		select {
		case <-time.After(probeInterval / 2):
		case <-ctx.Done():
		}
	}
}
