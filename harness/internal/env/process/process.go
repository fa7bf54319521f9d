package process

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// enrol registers the shell's process id in the file $0 and becomes the command,
// unless the watchdog has already begun.
//
// On Linux it first lets the kernel end the command's sleeps up to a millisecond late. Go's monitor thread otherwise wakes every 20µs
// whenever its program does anything, which is about a tenth of a suite's CPU. Go's own timers are no finer than a millisecond anyway.
const enrol = `{ echo 1000000 > /proc/self/timerslack_ns; } 2>/dev/null; echo $$ > "$0" && [ -e "$0" ] && exec "$@"`

// Spec describes a child. It gets exactly the environment given.
type Spec struct {
	Path string
	Args []string
	Env  []string
	Dir  string
	// Stdout and Stderr may be the same writer.
	Stdout, Stderr io.Writer
}

// Process is a child in a process group of its own, so that a terminal's Ctrl-C reaches only simctl.
type Process struct {
	pid  int
	done chan struct{}
	err  error
}

// Start starts a child.
func (g *Group) Start(spec Spec) (*Process, error) {
	pidFile := g.pidFile()
	cmd := exec.Command("/bin/sh", append([]string{"-c", enrol, pidFile, spec.Path}, spec.Args...)...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = append([]string{}, spec.Env...), spec.Dir, spec.Stdout, spec.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", spec.Path, err)
	}
	p := &Process{pid: cmd.Process.Pid, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.err = cmd.Wait()
		_ = os.Remove(pidFile)
	}()
	return p, nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.pid }

// Done is closed once the process has ended and all its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns how the process ended.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill ends the process and its children at once, and waits for it.
func (p *Process) Kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

// Stop sends SIGTERM, and kills the process if it outlasts the context.
func (p *Process) Stop(ctx context.Context) {
	p.signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-ctx.Done():
		p.Kill()
	}
}

func (p *Process) signal(signal syscall.Signal) {
	select {
	case <-p.done:
	default:
		_ = syscall.Kill(-p.pid, signal)
	}
}

// Run runs a child to its end. Its standard error also goes to spec.Stderr, if
// set. A failure's error holds the command and the end of that output.
func (g *Group) Run(ctx context.Context, spec Spec) (stdout []byte, err error) {
	var out, diagnostics bytes.Buffer
	spec.Stdout = &out
	if spec.Stderr == nil {
		spec.Stderr = &diagnostics
	} else {
		spec.Stderr = io.MultiWriter(&diagnostics, spec.Stderr)
	}
	p, err := g.Start(spec)
	if err != nil {
		return nil, err
	}
	select {
	case <-p.done:
	case <-ctx.Done():
		p.Kill()
		return nil, context.Cause(ctx)
	}
	if p.err != nil {
		return out.Bytes(), &Error{Command: shellescape.QuoteCommand(append([]string{spec.Path}, spec.Args...)), Output: diagnostics.String(), Err: p.err}
	}
	return out.Bytes(), nil
}

// Error is a command that failed.
type Error struct {
	Command string
	Output  string
	Err     error
}

func (e *Error) Error() string {
	const most = 30
	lines := strings.Split(strings.TrimSpace(e.Output), "\n")
	return strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", e.Command, e.Err, strings.Join(lines[max(0, len(lines)-most):], "\n")))
}

func (e *Error) Unwrap() error { return e.Err }
