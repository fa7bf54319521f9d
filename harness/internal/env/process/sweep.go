package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Sweep clears up after a group whose owner and watchdog were both killed. A
// process id may have been reused since, so it ends only those processes whose
// command line still names the group's folder.
func Sweep(ctx context.Context, dir string) error {
	if !filepath.IsAbs(dir) || !strings.HasPrefix(filepath.Base(dir), "simctl-") {
		return fmt.Errorf("%q is not a folder of simctl's", dir)
	}
	for _, register := range []string{"pids", "ended"} {
		files, _ := os.ReadDir(filepath.Join(dir, register))
		for _, file := range files {
			pid, ok := readPID(filepath.Join(dir, register, file.Name()))
			for ok && strings.Contains(commandLine(ctx, pid), dir) {
				_ = syscall.Kill(-pid, syscall.SIGKILL)
				select {
				case <-ctx.Done():
					return context.Cause(ctx)
				case <-time.After(10 * time.Millisecond):
				}
			}
		}
	}
	return os.RemoveAll(dir)
}

func commandLine(ctx context.Context, pid int) string {
	if _, err := os.Stat("/proc/self"); err == nil {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		return string(line)
	}
	line, _ := exec.CommandContext(ctx, "ps", "-ww", "-o", "command=", "-p", strconv.Itoa(pid)).Output()
	return string(line)
}
