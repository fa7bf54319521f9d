package clock

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Variable names, to a program that has the agent, the folder of the clock that it is to follow.
const Variable = "SIMCTL_CLOCK"

// The programs have periodic timers every few milliseconds, so the clock steps over those and does not stop at each.
// A timer of theirs is late by at most one step, which grows with the time since anything last happened.
const (
	shortestStep = 40 * time.Millisecond
	longestStep  = 500 * time.Millisecond
	stepsPerLull = 12
)

// The pause between two looks at the programs grows while they stay busy.
const (
	shortestPause = 500 * time.Microsecond
	longestPause  = 8 * time.Millisecond
)

// skipper moves the clock of some programs.
type skipper struct {
	dir string
	// page begins with the nanoseconds skipped, and every program has it mapped. A byte in the FIFO bell wakes them to look at their timers.
	page []byte
	bell int

	programs     programs
	roused       chan struct{}
	stop, closed chan struct{}
}

// Share lets programs follow the clock, through files in a folder, and lets it skip. It must then be closed.
func (c *Clock) Share(dir string) (err error) {
	s := &skipper{dir: dir, roused: make(chan struct{}, 1), stop: make(chan struct{}), closed: make(chan struct{})}
	if err := s.programs.check(); err != nil {
		return fmt.Errorf("this system does not tell when a program is idle: %w", err)
	}
	file, err := os.OpenFile(filepath.Join(dir, "clock"), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = file.Truncate(8); err == nil {
		s.page, err = unix.Mmap(int(file.Fd()), 0, 8, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	bell := filepath.Join(dir, "clock-bell")
	if err = errors.Join(err, file.Close(), unix.Mkfifo(bell, 0o600)); err == nil {
		s.bell, err = unix.Open(bell, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return fmt.Errorf("sharing the clock: %w", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipper = s
	go c.skip(s)
	return nil
}

// Dir returns the value of Variable, or "" if the clock is not shared.
func (c *Clock) Dir() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.skipper == nil {
		return ""
	}
	return c.skipper.dir
}

// Follow keeps the clock from skipping while a process is at work, for as long as that lives.
func (c *Clock) Follow(pid int) {
	c.mu.Lock()
	s := c.skipper
	c.mu.Unlock()
	if s == nil {
		return
	}
	if err := s.programs.add(pid); err != nil {
		c.StopSkipping(err.Error())
	}
}

// Close ends the sharing. The clock goes on at real speed.
func (c *Clock) Close() {
	c.mu.Lock()
	s := c.skipper
	c.skipper = nil
	c.mu.Unlock()
	if s != nil {
		close(s.stop)
		<-s.closed
		s.programs.close()
		_, _ = unix.Munmap(s.page), unix.Close(s.bell)
	}
}

func (s *skipper) rouse() {
	select {
	case s.roused <- struct{}{}:
	default:
	}
}

func (c *Clock) skip(s *skipper) {
	defer close(s.closed)
	for pause := shortestPause; ; {
		// Sleeping also lets the scheduler take in what the programs have sent to this process.
		time.Sleep(pause)
		c.mu.Lock()
		allowed := c.maySkip()
		c.mu.Unlock()
		switch {
		case allowed && s.programs.idle() && c.step(time.Now()):
			pause = shortestPause
		case allowed:
			pause = min(pause+pause/4, longestPause)
		default:
			select {
			case <-s.roused:
			case <-s.stop:
				return
			}
		}
	}
}

// step moves the clock, but not past a timer of this process, nor if that has lost its core since the programs were seen idle.
func (c *Clock) step(seenIdle time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.Now()
	step := min(max(now.Sub(c.active)/stepsPerLull, shortestStep), longestStep)
	for t := range c.timers {
		step = min(step, t.due.Sub(now))
	}
	if !c.maySkip() || step <= 0 || time.Since(seenIdle) > shortestPause {
		return false
	}
	s := c.skipper
	// This process goes first, so that nothing is recorded earlier than a program did it.
	atomic.StoreInt64((*int64)(unsafe.Pointer(&s.page[0])), c.skipped.Add(int64(step)))
	// The programs never read the byte. Some kernels wake them only if the FIFO was empty.
	var ring [1]byte
	_, _ = unix.Read(s.bell, ring[:])
	_, _ = unix.Write(s.bell, ring[:])
	for t := range c.timers {
		t.real.Reset(-c.Since(t.due))
	}
	return true
}
