// Package daemon keeps a process in the background, and carries requests to it
// over a socket that only its user can reach. There is one for each cache folder.
package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/capi-sim/simctl/harness/internal/env/process"
)

const poll = 10 * time.Millisecond

// Home is the folder of a daemon's lock, state and log.
type Home string

// state is what a daemon leaves for its clients, and for whoever clears up after it.
type state struct {
	PID int `json:"pid"`
	// Dir is its process group's folder, which holds its socket.
	Dir string `json:"dir"`
}

func (h Home) path(name string) string { return filepath.Join(string(h), name) }

func (s state) socket() string { return filepath.Join(s.Dir, "socket") }

func (h Home) state() (s state, err error) {
	data, err := os.ReadFile(h.path("state.json"))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

var errLocked = errors.New("another simctl environment is already up")

// lock is held for as long as a daemon lives.
func (h Home) lock() (io.Closer, error) {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(h.path("lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, errLocked)
	}
	return lock, nil
}

// sweep clears up after a daemon that was killed. The caller holds the lock.
func (h Home) sweep(ctx context.Context) (found bool, err error) {
	s, err := h.state()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = process.Sweep(ctx, s.Dir)
	}
	if err != nil {
		return false, fmt.Errorf("clearing up after %s; if that file is not simctl's, move it or set SIMCTL_CACHE: %w", h.path("state.json"), err)
	}
	return true, os.Remove(h.path("state.json"))
}

// Listen makes this process the daemon, with its socket in a process group's
// folder. Call leave once everything that the daemon started has ended.
func (h Home) Listen(ctx context.Context, dir string) (listener net.Listener, leave func(), err error) {
	lock, err := h.lock()
	if err != nil {
		return nil, nil, err
	}
	s := state{PID: os.Getpid(), Dir: dir}
	data, _ := json.Marshal(s)
	if _, err = h.sweep(ctx); err == nil {
		listener, err = net.Listen("unix", s.socket())
	}
	if err == nil {
		err = os.WriteFile(h.path("state.json"), data, 0o600)
	}
	if err != nil {
		_ = lock.Close()
		return nil, nil, err
	}
	return listener, func() {
		_ = os.Remove(h.path("state.json"))
		_ = lock.Close()
	}, nil
}

// ErrNotUp is the error of Dial when there is no daemon.
var ErrNotUp = errors.New("no environment is up; start one with `simctl up --env PROVIDER`")

// Dial connects to the daemon.
func (h Home) Dial() (*net.UnixConn, error) {
	s, err := h.state()
	if err != nil {
		return nil, ErrNotUp
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: s.socket()})
	if err != nil {
		return nil, ErrNotUp
	}
	return conn, nil
}

// Start connects to the daemon, first running this program with args to become it if there is none.
func (h Home) Start(ctx context.Context, args ...string) (*net.UnixConn, error) {
	if conn, err := h.Dial(); err == nil {
		return conn, nil
	}
	self, err := os.Executable()
	if err == nil {
		err = os.MkdirAll(string(h), 0o700)
	}
	if err != nil {
		return nil, err
	}
	log, err := os.Create(h.path("simctl.log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(self, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// The daemon is meant to outlive this process, which therefore does not wait for it.
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case <-ctx.Done():
			_ = cmd.Process.Signal(syscall.SIGTERM)
			return nil, context.Cause(ctx)
		case <-ended:
			if conn, err := h.Dial(); err == nil {
				return conn, nil
			}
			text, _ := os.ReadFile(log.Name())
			return nil, fmt.Errorf("simctl's background process ended: %s", text)
		case <-time.After(poll):
			if conn, err := h.Dial(); err == nil {
				return conn, nil
			}
		}
	}
}

// Stop ends the daemon, or clears up after one that was killed. It reports whether there was either.
func (h Home) Stop(ctx context.Context) (found bool, err error) {
	for {
		lock, err := h.lock()
		if err == nil {
			swept, err := h.sweep(ctx)
			return found || swept, errors.Join(err, lock.Close())
		}
		if !errors.Is(err, errLocked) {
			return found, err
		}
		// The lock is held, so the process in the state file is alive and is the daemon.
		if s, err := h.state(); err == nil && !found {
			found = true
			_ = syscall.Kill(s.PID, syscall.SIGTERM)
		}
		select {
		case <-ctx.Done():
			return found, context.Cause(ctx)
		case <-time.After(poll):
		}
	}
}
