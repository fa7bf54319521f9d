// Package process starts child processes that cannot outlive simctl, however it ends.
package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
)

// watchdog waits for its standard input to close, which the kernel does even
// after SIGKILL, then ends every registered process and removes the folder.
// Renaming the register first stops a child that is only now starting.
const watchdog = `trap '' INT TERM HUP
read -r _
mv "$1/pids" "$1/ended"
for f in "$1"/ended/*; do
	read -r pid < "$f" && { kill -s KILL -- "-$pid" || kill -s KILL "$pid"; }
done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

// Group owns a temporary folder and the processes started through it.
type Group struct {
	// Dir is private to the user, and is removed with the group.
	Dir string

	watchdog *exec.Cmd
	lifeline io.Closer
	serial   atomic.Int64
}

// NewGroup makes a group and starts its watchdog.
func NewGroup() (*Group, error) {
	dir, err := os.MkdirTemp("", "simctl-")
	if err != nil {
		return nil, err
	}
	g := &Group{Dir: dir, watchdog: exec.Command("/bin/sh", "-c", watchdog, "simctl-watchdog", dir)}
	g.watchdog.Env = []string{systemPath()}
	g.watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err = os.Mkdir(g.register(), 0o700); err == nil {
		g.lifeline, err = g.watchdog.StdinPipe()
	}
	if err == nil {
		err = g.watchdog.Start()
	}
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, fmt.Errorf("starting the watchdog: %w", err)
	}
	return g, nil
}

func systemPath() string { return "PATH=/usr/bin:/bin:" + os.Getenv("PATH") }

func (g *Group) register() string { return filepath.Join(g.Dir, "pids") }

func (g *Group) pidFile() string {
	return filepath.Join(g.register(), fmt.Sprint(g.serial.Add(1)))
}

// Close kills what is still running and removes the folder.
func (g *Group) Close() {
	_ = g.lifeline.Close()
	_ = g.watchdog.Wait()
}
