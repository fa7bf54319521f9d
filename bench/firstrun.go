package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// firstRun times the first command of this README and of the baseline's, each in a fresh copy and with empty
// build caches. It leaves Go's module cache as it is, to measure builds and not the network.
func (b *bench) firstRun(ctx context.Context) ([]figure, error) {
	var silences [2]float64
	side := func(i int, checkOut func(context.Context, string) error) trial {
		return func() (seconds float64, err error) {
			seconds, silences[i], err = b.runReadme(ctx, checkOut)
			return seconds, err
		}
	}
	seconds, err := b.sideBySide(side(0, checkOutWork), side(1, b.checkOutBaseline))
	if err != nil {
		return nil, err
	}
	return []figure{
		{"The README's command, from empty build caches", b.commit, "s", seconds[0], seconds[1], 0.6},
		{"Its longest silence", b.commit, "s", silences[0], silences[1], 0},
	}, nil
}

var (
	firstCommand = regexp.MustCompile("```sh\n(.+)")
	passed       = regexp.MustCompile(`(?m)^PASS +zone-lifecycle`)
)

func (b *bench) runReadme(ctx context.Context, checkOut func(context.Context, string) error) (seconds, silence float64, err error) {
	dir, err := os.MkdirTemp(b.dir, "first-")
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	source := filepath.Join(dir, "source")
	if err := checkOut(ctx, source); err != nil {
		return 0, 0, err
	}
	readme, _ := os.ReadFile(filepath.Join(source, "README.md"))
	line := firstCommand.FindSubmatch(readme)
	if line == nil {
		return 0, 0, errors.New("the README has no command")
	}
	// Neither side is to pay for a download that the other then has.
	if err := shell(ctx, source, `go list -deps ./cmd/simctl
		for pin in fixtures/pins/{kubernetes,etcd,capi,capv}.mod; do go list -modfile="$pin" -deps tool; done`); err != nil {
		return 0, 0, err
	}
	cmd := command(ctx, "sh", "-c", "exec "+string(line[1]))
	cmd.Dir, cmd.Env = source, append(cmd.Env, "KUBEBUILDER_ASSETS=", "GOGC=", "MAKEFLAGS=", "SIMCTL_CACHE="+filepath.Join(dir, "simctl"))
	if !b.warm {
		cmd.Env = append(cmd.Env, "GOCACHE="+filepath.Join(dir, "go"))
	}
	began := time.Now()
	out := &pauses{last: began}
	cmd.Stdout, cmd.Stderr = out, out
	if err := cmd.Run(); err != nil || !passed.Match(out.text.Bytes()) {
		return 0, 0, errors.Join(err, fmt.Errorf("%s did not pass zone-lifecycle:\n%s", line[1], &out.text))
	}
	return time.Since(began).Seconds(), out.longest.Seconds(), nil
}

// pauses keeps what is written to it, and the longest wait for a write.
type pauses struct {
	text    bytes.Buffer
	last    time.Time
	longest time.Duration
}

func (p *pauses) Write(data []byte) (int, error) {
	p.last, p.longest = time.Now(), max(p.longest, time.Since(p.last))
	return p.text.Write(data)
}
