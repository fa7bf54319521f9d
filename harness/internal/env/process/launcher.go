package process

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// Launcher stands in for a binary that a library starts, as envtest does. It
// gives the child a built environment, registers it with the watchdog, and
// notices its end, none of which envtest offers.
type Launcher struct {
	// Path is the script to start in place of the binary.
	Path string
	// Output must be the child's standard output and error. Call Started once it has been started.
	Output *os.File

	pidFile string
	done    chan struct{}
}

// NewLauncher writes a launcher at path, in whose folder the child runs. The script answers --help with nothing,
// which saves envtest a whole start of the binary just to probe for a flag.
func (g *Group) NewLauncher(path, binary string, env []string, log io.Writer) (*Launcher, error) {
	l := &Launcher{Path: path, pidFile: g.pidFile(), done: make(chan struct{})}
	command := append(append([]string{"/usr/bin/env", "-i"}, env...), "/bin/sh", "-c", enrol, l.pidFile, binary)
	script := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --help ] && exit 0\ncd %s && exec %s \"$@\"\n", shellescape.Quote(filepath.Dir(path)), shellescape.QuoteCommand(command))
	// A fork while the script is open for writing would make running it fail with ETXTBSY.
	syscall.ForkLock.RLock()
	err := os.WriteFile(path, []byte(script), 0o700)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	l.Output = input
	go func() {
		defer close(l.done)
		_, _ = io.Copy(log, output)
		_ = output.Close()
		_ = os.Remove(l.pidFile)
	}()
	return l, nil
}

// Started leaves the child as the only holder of Output, so that Done follows its end.
func (l *Launcher) Started() { _ = l.Output.Close() }

// Done is closed once Started was called and the child, if any, has ended.
func (l *Launcher) Done() <-chan struct{} { return l.done }

// PID returns the child's process id, or 0 if it is not running.
func (l *Launcher) PID() int {
	pid, _ := readPID(l.pidFile)
	return pid
}

// Signal signals the child, if it is running.
func (l *Launcher) Signal(signal syscall.Signal) {
	if pid, ok := readPID(l.pidFile); ok {
		_ = syscall.Kill(pid, signal)
	}
}

// Kill ends the child, even one that is only about to start, and waits for Done.
func (l *Launcher) Kill() {
	for {
		l.Signal(syscall.SIGKILL)
		select {
		case <-l.done:
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func readPID(path string) (int, bool) {
	data, _ := os.ReadFile(path)
	pid, err := strconv.Atoi(strings.TrimSpace(string(data)))
	return pid, err == nil && pid > 1
}
