// Package process starts child processes that cannot outlive simctl, however it ends.
package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"al.essio.dev/pkg/shellescape"
)

// watchdog waits for its standard input to close, which the kernel does even
// after SIGKILL, then ends every registered process, runs the commands of OnClose and removes the folder.
// Renaming the register first stops a child that is only now starting.
const watchdog = `trap '' INT TERM HUP PIPE
exec 3>&2 2>/dev/null
read -r _
mv "$1/pids" "$1/ended"
for f in "$1"/ended/*; do
	read -r pid < "$f" && { kill -s KILL -- "-$pid" || kill -s KILL "$pid"; }
done
for f in "$1"/on-close-*; do
	[ ! -e "$f" ] || said=$(/bin/sh "$f" 2>&1) || echo "simctl could not clean up: $said" >&3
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
	g.watchdog.Env, g.watchdog.Stderr = append(os.Environ(), systemPath()), os.Stderr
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

// OnClose has a command run, in simctl's own environment, once the group's processes have ended, however
// simctl ends. early runs it at once instead, and leaves it for another try if it fails.
func (g *Group) OnClose(command ...string) (early func(), err error) {
	script := filepath.Join(g.Dir, fmt.Sprint("on-close-", g.serial.Add(1)))
	return func() {
		if _, err := g.Run(context.Background(), Spec{Path: "/bin/sh", Args: []string{script}, Env: os.Environ()}); err == nil {
			_ = os.Remove(script)
		}
	}, os.WriteFile(script, []byte("PATH="+shellescape.Quote(os.Getenv("PATH"))+"\n"+shellescape.QuoteCommand(command)), 0o600)
}

// Close kills what is still running and removes the folder.
func (g *Group) Close() {
	_ = g.lifeline.Close()
	_ = g.watchdog.Wait()
}
