package clock

import (
	"context"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// glance is how long a test gives the clock to skip what it must not.
const glance = 200 * time.Millisecond

func shared(t *testing.T) *Clock {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells when a program is idle")
	}
	c := &Clock{}
	if err := c.Share(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// waitFor has a holder wait for a day, and returns once it does.
func waitFor(t *testing.T, c *Clock) {
	hold := c.Hold()
	var waiting sync.WaitGroup
	waiting.Go(func() { hold.Sleep(t.Context(), 24*time.Hour) })
	t.Cleanup(waiting.Wait)
}

func requireNoSkip(t *testing.T, c *Clock, while string) {
	t.Helper()
	before := c.Skipped()
	if time.Sleep(glance); c.Skipped() != before {
		t.Fatalf("%s was skipped while %s", c.Skipped()-before, while)
	}
}

func requireSkip(t *testing.T, c *Clock) {
	t.Helper()
	for before, began := c.Skipped(), time.Now(); c.Skipped() < before+time.Second; time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("nothing is skipped, though all is idle")
		}
	}
}

func child(t *testing.T, c *Clock, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	c.Follow(cmd.Process.Pid)
	return cmd
}

func TestNothingIsSkippedUnlessAHolderWaits(t *testing.T) {
	c := shared(t)
	defer c.AfterFunc(time.Hour, func() {})()
	requireNoSkip(t, c, "nobody waited")
	working := c.Hold()
	waitFor(t, c)
	requireNoSkip(t, c, "another holder was at work")
	working.Release()
	working.Release()
	requireSkip(t, c)
	c.StopSkipping("a reason")
	c.StopSkipping("another")
	if requireNoSkip(t, c, "the clock was real"); c.WhyReal() != "a reason" {
		t.Error(c.WhyReal())
	}
}

func TestNothingIsSkippedWhileAProgramComputes(t *testing.T) {
	c := shared(t)
	child(t, c, "sleep", "600")
	busy := child(t, c, "sh", "-c", "while :; do :; done")
	waitFor(t, c)
	requireNoSkip(t, c, "a program computed")
	_, _ = busy.Process.Kill(), busy.Wait()
	requireSkip(t, c)
}

func TestNothingIsSkippedWhileAProgramIsStopped(t *testing.T) {
	c := shared(t)
	stopped := child(t, c, "sleep", "600").Process
	_ = stopped.Signal(syscall.SIGSTOP)
	waitFor(t, c)
	requireNoSkip(t, c, "a program was stopped")
	_ = stopped.Signal(syscall.SIGCONT)
	requireSkip(t, c)
}

func TestNothingIsSkippedWhileThisProcessComputes(t *testing.T) {
	c := shared(t)
	var done atomic.Bool
	defer done.Store(true)
	go func() {
		for !done.Load() { //nolint:revive // The loop is the work.
		}
	}()
	waitFor(t, c)
	requireNoSkip(t, c, "a goroutine computed")
	done.Store(true)
	requireSkip(t, c)
}

// Only real time, of which a loaded machine may take any amount, can make a timer late.
func TestNoTimerIsEarlyOrSkippedPast(t *testing.T) {
	c, random := shared(t), rand.New(rand.NewPCG(1, 2))
	hold := c.Hold()
	defer hold.Release()
	var fired atomic.Int64
	for range 30 {
		d := time.Duration(random.Int64N(int64(2 * time.Second)))
		cancelled := c.AfterFunc(d/2, func() { fired.Add(1) })
		stopped, began, before := cancelled(), c.Now(), c.Skipped()
		if !hold.Sleep(t.Context(), d) || c.Since(began) < d || c.Skipped()-before > d {
			t.Errorf("a sleep of %s took %s, with %s skipped", d, c.Since(began), c.Skipped()-before)
		}
		if !stopped {
			fired.Add(-1)
		}
	}
	if c.Skipped() == 0 || fired.Load() > 0 {
		t.Errorf("%s was skipped, and %d stopped timers fired", c.Skipped(), fired.Load())
	}
}

func TestAWaitEndsEarly(t *testing.T) {
	for _, c := range []*Clock{nil, {}} {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		hold, later := c.Hold(), c.Now().Add(time.Hour)
		if hold.Wait(t.Context(), later, ended.Done()) || hold.Wait(ended, later, nil) || c.Sleep(ended, time.Hour) || !c.Sleep(t.Context(), time.Millisecond) {
			t.Error("only a wait that runs out may say so")
		}
	}
}

func TestAPauseHoldsTheTimeAndEveryTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Clock{}
		began := c.Now()
		var rung atomic.Int32
		c.AfterFunc(3*time.Second, func() { rung.Add(1) })
		time.Sleep(time.Second)
		resume := c.Pause()
		c.AfterFunc(2*time.Second, func() { rung.Add(1) })
		time.Sleep(time.Hour)
		if c.Since(began) != time.Second || c.Skipped() != -time.Hour {
			t.Errorf("%s passed, and %s was skipped", c.Since(began), c.Skipped())
		}
		resume()
		if time.Sleep(1999 * time.Millisecond); rung.Load() != 0 {
			t.Error("a timer rang early")
		}
		if time.Sleep(2 * time.Millisecond); rung.Load() != 2 || c.Since(began) != 3001*time.Millisecond {
			t.Errorf("%d timers rang in %s", rung.Load(), c.Since(began))
		}
	})
}
