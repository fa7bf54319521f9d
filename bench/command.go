package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/capi-sim/simctl/harness"
)

// command lets its process clean up when the context ends.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	cmd.Env = append(os.Environ(), "ARTIFACTS=")
	return cmd
}

// output runs a command, which must succeed.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, out[max(len(out)-4000, 0):])
	}
	return string(out), nil
}

// timed returns the seconds from a command's start to its exit.
func timed(cmd *exec.Cmd) (float64, error) {
	began := time.Now()
	_, err := output(cmd)
	return time.Since(began).Seconds(), err
}

func (b *bench) artifacts() string { return filepath.Join(b.dir, "artifacts") }

// report reads what the last run with --artifacts wrote.
func (b *bench) report() (*harness.Report, error) {
	data, err := os.ReadFile(filepath.Join(b.artifacts(), "report.json"))
	if err != nil {
		return nil, err
	}
	var report harness.Report
	return &report, json.Unmarshal(data, &report)
}

// write puts a file into the temporary folder, and returns its path.
func (b *bench) write(name, content string) (string, error) {
	path := filepath.Join(b.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(content), 0o600)
}
