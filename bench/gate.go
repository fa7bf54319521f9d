package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/capi-sim/simctl/harness"
)

// gate runs the baseline's pr suite with both versions. Both read the baseline's own files, so no bound or hold can differ.
func (b *bench) gate(ctx context.Context) ([]figure, error) {
	released, err := b.baseline(ctx)
	if err != nil {
		return nil, err
	}
	filter := "pr"
	if b.filter != "" {
		filter += " && (" + b.filter + ")"
	}
	var cpu [2]float64
	var reports [2]*harness.Report
	side := func(i int, simctl string) trial {
		return func() (float64, error) {
			used, err := watchUsage(command(ctx, simctl, "run", "scenario", filepath.Join(b.baselineDir(), "scenarios"), "--label-filter="+filter, "--artifacts", b.artifacts()))
			if err == nil {
				reports[i], err = b.report()
			}
			cpu[i] = used.allCPU
			return used.seconds, err
		}
	}
	seconds, err := b.warmSideBySide(side(0, b.simctl), side(1, released))
	if err != nil {
		return nil, err
	}
	work := fmt.Sprintf("The %d `pr` scenarios of %s: ", len(reports[1].Scenarios), b.commit)
	return []figure{
		{work + "time", b.commit, "s", seconds[0], seconds[1], 0.6},
		{work + "CPU", b.commit, "s", cpu[0], cpu[1], 0.6},
	}, sameWork(reports[0], reports[1])
}

// sameWork checks that a run had the baseline's scenarios and no others, and judged standing rules in each.
func sameWork(run, baseline *harness.Report) error {
	var names [2][]string
	for i, report := range []*harness.Report{run, baseline} {
		for _, s := range report.Scenarios {
			names[i] = append(names[i], s.Name)
			judged := false
			for _, rule := range s.Rules {
				judged = judged || rule.Status.OK()
			}
			if report == run && !judged {
				return fmt.Errorf("no standing rule was judged in %s", s.Name)
			}
		}
		slices.Sort(names[i])
	}
	if !slices.Equal(names[0], names[1]) {
		return fmt.Errorf("this version ran %v, and the baseline %v", names[0], names[1])
	}
	return nil
}
