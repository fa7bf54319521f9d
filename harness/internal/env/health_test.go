package env

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestASilentProgramIsAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, began := &Environment{}, time.Now()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go e.prober.follow(ctx, "capv", func(ctx context.Context) error {
			if since := time.Since(began); since >= time.Second && since < time.Minute {
				select {
				case <-time.After(time.Minute - since):
				case <-ctx.Done():
				}
			}
			return ctx.Err()
		})
		stalled := func(managers ...string) time.Duration { return e.Stalls(began, managers).Between(began, time.Now()) }
		time.Sleep(5 * time.Second)
		if got := stalled("capv"); got != 4*time.Second || stalled("capi") != 0 {
			t.Errorf("while it lasts: %s", got)
		}
		if err := e.Answering(ctx, []string{"capv"}); err == nil || e.Answering(ctx, []string{"capi"}) != nil {
			t.Errorf("got %v", err)
		}
		time.Sleep(time.Minute)
		if got := stalled("capv"); got != 59*time.Second || e.Answering(ctx, []string{"capv"}) != nil {
			t.Errorf("afterwards: %s", got)
		}
	})
}
