package main

import "context"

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
	return []figure{{"The `pr` suite", "`--parallel 1`", "s", seconds[0], seconds[1], 1.0 / 6}}, nil
}
