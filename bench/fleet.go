package main

import (
	"context"
	"fmt"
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
	small, err := b.runFleet(ctx, b.fleet)
	if err != nil {
		return nil, err
	}
	large, err := b.runFleet(ctx, factor*b.fleet)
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

func (b *bench) runFleet(ctx context.Context, clusters int) (run fleetRun, err error) {
	file, err := b.fleetScenario(clusters)
	if err != nil {
		return run, err
	}
	if run.usage, err = watchUsage(command(ctx, b.simctl, "run", file, "--artifacts", b.artifacts())); err != nil {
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
