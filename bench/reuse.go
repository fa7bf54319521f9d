package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"k8s.io/client-go/dynamic"

	"github.com/capi-sim/simctl/harness"
)

// environment is one that simctl up keeps running.
type environment struct {
	kubeconfig string
	client     dynamic.Interface
	// simctl returns a command that addresses this environment.
	simctl func(ctx context.Context, args ...string) *exec.Cmd
}

// ownCache returns a cache that shares the user's components. A cache has one
// background process, so this leaves alone any environment that the user has up.
func (b *bench) ownCache() (string, error) {
	shared, err := harness.CacheDir()
	own := filepath.Join(b.dir, "cache")
	if err == nil {
		err = os.MkdirAll(own, 0o700)
	}
	for _, name := range []string{"components", "assets", "states", "modules", "crds", "versions"} {
		if _, statErr := os.Stat(filepath.Join(shared, name)); err == nil && statErr == nil {
			if err = os.Symlink(filepath.Join(shared, name), filepath.Join(own, name)); errors.Is(err, fs.ErrExist) {
				err = nil
			}
		}
	}
	return own, err
}

func (e *environment) down(ctx context.Context) {
	if _, err := output(e.simctl(context.WithoutCancel(ctx), "down")); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}

var kubeconfigSetting = regexp.MustCompile(`KUBECONFIG='?([^'\n]+)`)

// up starts an environment, and runs the zone scenario in it once so that no trial meets cold managers.
func (b *bench) up(ctx context.Context) (*environment, error) {
	file, err := b.warmUp(ctx)
	if err != nil {
		return nil, err
	}
	cache, err := b.ownCache()
	if err != nil {
		return nil, err
	}
	e := &environment{simctl: func(ctx context.Context, args ...string) *exec.Cmd {
		cmd := command(ctx, b.simctl, args...)
		cmd.Env = append(cmd.Env, "SIMCTL_CACHE="+cache)
		return cmd
	}}
	settings, err := output(e.simctl(ctx, "up", "--env", "capv-supervisor", "--feature-gates", "NamespaceScopedZones=true"))
	if err != nil {
		return nil, err
	}
	if match := kubeconfigSetting.FindStringSubmatch(settings); match == nil {
		err = fmt.Errorf("simctl up printed no KUBECONFIG:\n%s", settings)
	} else {
		e.kubeconfig = match[1]
		e.client, err = connect(e.kubeconfig)
	}
	if err == nil {
		_, err = output(e.simctl(ctx, "run", file, "--reuse"))
	}
	if err != nil {
		e.down(ctx)
		return nil, err
	}
	return e, nil
}

// trial times a command once the environment is idle.
func (e *environment) trial(ctx context.Context, cmd *exec.Cmd) trial {
	return func() (float64, error) {
		if err := settle(ctx, e.client); err != nil {
			return 0, err
		}
		return timed(cmd)
	}
}

func (b *bench) reuse(ctx context.Context) ([]figure, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := b.zoneScenarios(1)
	if err != nil {
		return nil, err
	}
	e, err := b.up(ctx)
	if err != nil {
		return nil, err
	}
	defer e.down(ctx)
	// Either side takes 6, 7 or 8 s, by how its writes fall between the managers' once-a-second reconciles.
	const pairs = 5
	f := figure{work: "One zone scenario under `--reuse`", against: "A minimal Go client", unit: "s", limit: 1.1}
	for range pairs {
		seconds, err := b.sideBySide(e.trial(ctx, e.simctl(ctx, "run", file, "--reuse")), e.trial(ctx, command(ctx, self, "-client", e.kubeconfig)))
		if err != nil {
			return nil, err
		}
		f.value, f.base = f.value+seconds[0]/pairs, f.base+seconds[1]/pairs
	}
	return []figure{f}, nil
}
