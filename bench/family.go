package main

import (
	"context"
	"fmt"
)

var families = []string{"capv", "capx", "capibm", "capo"}

// family compares each provider's share of the pr suite with the baseline's whole suite.
func (b *bench) family(ctx context.Context) ([]figure, error) {
	released, err := b.baseline(ctx)
	if err != nil {
		return nil, err
	}
	suite := func(simctl, filter string) trial {
		return func() (float64, error) {
			return timed(command(ctx, simctl, "run", "suite", "pr", "--label-filter="+filter))
		}
	}
	sides := []trial{suite(released, "")}
	for _, name := range families {
		sides = append(sides, suite(b.simctl, name))
	}
	seconds, err := b.warmSideBySide(sides...)
	if err != nil {
		return nil, err
	}
	var figures []figure
	for i, name := range families {
		figures = append(figures, figure{fmt.Sprintf("The `pr` scenarios of %s", name), "All those of " + b.commit, "s", seconds[i+1], seconds[0], 1})
	}
	return figures, nil
}
