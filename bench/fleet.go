package main

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// fleetRun is one run of many clusters in an environment of its own.
type fleetRun struct {
	usage
	// scenario is the seconds of the whole scenario, and follow those until the last cluster had the new zone.
	scenario, follow float64
}

func (b *bench) tenfold(ctx context.Context) ([]figure, error) {
	if _, err := b.warmUp(ctx); err != nil {
		return nil, err
	}
	const factor = 10
	small, err := b.runFleet(ctx, b.simctl, b.fleet)
	if err != nil {
		return nil, err
	}
	large, err := b.runFleet(ctx, b.simctl, factor*b.fleet)
	if err != nil {
		return nil, err
	}
	work, fewer := fmt.Sprintf("%d clusters: ", factor*b.fleet), fmt.Sprintf("%d clusters", b.fleet)
	return []figure{
		{work + "following one zone", fewer, "s", large.follow, small.follow, factor},
		{work + "the whole scenario", fewer, "s", large.scenario, small.scenario, factor},
		{work + "simctl's peak memory", fewer, "MiB", large.peakMiB, small.peakMiB, factor},
		{work + "simctl's peak memory", "The limit", "MiB", large.peakMiB, 500, 1},
		{work + "simctl's CPU", "The run's CPU", "s", large.ownCPU, large.allCPU, 0.1},
	}, nil
}

// scale compares 1,000 clusters with 200, and both with the baseline's.
func (b *bench) scale(ctx context.Context) ([]figure, error) {
	released, err := b.baseline(ctx)
	if err != nil {
		return nil, err
	}
	few, many := 10*b.fleet, 50*b.fleet
	var runs [4]fleetRun
	fleet := func(i int, simctl string, clusters int) trial {
		return func() (_ float64, err error) {
			runs[i], err = b.runFleet(ctx, simctl, clusters)
			// That the baseline cannot carry a fleet is a result too.
			if err != nil && simctl == released && ctx.Err() == nil {
				fmt.Fprintf(os.Stderr, "%s failed with %d clusters, so it has no figures for them: %.2000v\n", b.commit, clusters, err)
				runs[i], err = fleetRun{}, nil
			}
			return 0, err
		}
	}
	for _, simctl := range []string{b.simctl, released} {
		// This pays for builds and saved state.
		if _, err := b.runFleet(ctx, simctl, 1); err != nil {
			return nil, err
		}
	}
	if _, err := b.sideBySide(fleet(0, b.simctl, few), fleet(1, released, few), fleet(2, b.simctl, many), fleet(3, released, many)); err != nil {
		return nil, err
	}
	small, oldSmall, large, oldLarge := runs[0], runs[1], runs[2], runs[3]
	work, fewer := fmt.Sprintf("%d clusters: ", many), fmt.Sprintf("%d clusters", few)
	return slices.DeleteFunc([]figure{
		{work + "following one zone", fewer, "s", large.follow, small.follow, 6},
		{work + "simctl's peak memory", "The limit", "MiB", large.peakMiB, 500, 1},
		{work + "simctl's CPU", "The run's CPU", "s", large.ownCPU, large.allCPU, 0.1},
		{fewer + ": following one zone", b.commit, "s", small.follow, oldSmall.follow, 0},
		{work + "following one zone", b.commit, "s", large.follow, oldLarge.follow, 0},
		{work + "simctl's peak memory", b.commit, "MiB", large.peakMiB, oldLarge.peakMiB, 0},
		{work + "simctl's CPU", b.commit, "s", large.ownCPU, oldLarge.ownCPU, 0},
	}, func(f figure) bool { return f.against == b.commit && f.base == 0 }), nil
}

func (b *bench) runFleet(ctx context.Context, simctl string, clusters int) (run fleetRun, err error) {
	file, err := b.fleetScenario(clusters, simctl == b.released)
	if err != nil {
		return run, err
	}
	if run.usage, err = watchUsage(command(ctx, simctl, "run", file, "--artifacts", b.artifacts())); err != nil {
		return run, err
	}
	report, err := b.report()
	if err != nil {
		return run, err
	}
	s := report.Scenarios[0]
	run.scenario = s.DurationSeconds
	for _, step := range s.Steps[len(s.Steps)-clusters:] {
		if step.ConvergenceSeconds == nil {
			return run, fmt.Errorf("%q has no convergence time", step.Summary)
		}
		run.follow = max(run.follow, *step.ConvergenceSeconds)
	}
	return run, nil
}
