package main

import (
	"context"
	"os"
	"path/filepath"
)

func (b *bench) suite(ctx context.Context) ([]figure, error) {
	suite := func(flags ...string) trial {
		return func() (float64, error) {
			return timed(command(ctx, b.simctl, append([]string{"run", "suite", "pr", "--label-filter=" + b.filter}, flags...)...))
		}
	}
	if b.round == 0 {
		// This one pays for builds and saved state.
		if _, err := suite()(); err != nil {
			return nil, err
		}
	}
	seconds, err := b.sideBySide(suite(), suite("--parallel=1"))
	if err != nil {
		return nil, err
	}
	return []figure{
		{"The `pr` suite", "`--parallel 1`", "s", seconds[0], seconds[1], 1.0 / 6},
		{"The `pr` suite", "A minute", "s", seconds[0], 60, 0},
	}, nil
}

// firstRun leaves Go's module cache as it is, so that it measures builds and not the network.
func (b *bench) firstRun(ctx context.Context) ([]figure, error) {
	fromEmpty := func(args ...string) (float64, error) {
		dir := filepath.Join(b.dir, "empty")
		defer func() { _ = os.RemoveAll(dir) }()
		cmd := command(ctx, b.simctl, args...)
		cmd.Env = append(cmd.Env, "KUBEBUILDER_ASSETS=", "SIMCTL_CACHE="+filepath.Join(dir, "simctl"))
		if !b.warm {
			cmd.Env = append(cmd.Env, "GOCACHE="+filepath.Join(dir, "go"))
		}
		return timed(cmd)
	}
	eachAlone := func() (total float64, err error) {
		for _, pin := range [][]string{{"etcd"}, {"kube-apiserver", "kube-controller-manager"}, {"capi"}, {"capv"}} {
			seconds, err := fromEmpty(append([]string{"setup"}, pin...)...)
			if err != nil {
				return 0, err
			}
			total += seconds
		}
		return total, nil
	}
	seconds, err := b.sideBySide(func() (float64, error) { return fromEmpty("run", "scenario", "zone-lifecycle") }, eachAlone)
	if err != nil {
		return nil, err
	}
	return []figure{{"The first run, from empty build caches", "Building each of its pins alone", "s", seconds[0], seconds[1], 0}}, nil
}
