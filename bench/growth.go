package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
)

var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark(Explain|Lint)/\D*(\d+)\S*\s+\d+\s+([\d.]+) ns/op`)

// growth runs the Go benchmarks of explain and lint.
func (b *bench) growth(ctx context.Context) ([]figure, error) {
	out, err := output(command(ctx, "go", "test", "-p=1", "-run=^$", "-bench=^Benchmark(Explain|Lint)$", "./harness", "./harness/internal/explain"))
	if err != nil {
		return nil, err
	}
	milliseconds := map[string]float64{}
	for _, m := range benchmarkLine.FindAllStringSubmatch(out, -1) {
		nanoseconds, _ := strconv.ParseFloat(m[3], 64)
		milliseconds[m[1]+m[2]] = nanoseconds / 1e6
	}
	figures := []figure{
		{"`explain`, 1,000 clusters", "100 clusters", "ms", milliseconds["Explain1000"], milliseconds["Explain100"], 10},
		{"`lint`, 1,000 scenarios", "100 scenarios", "ms", milliseconds["Lint1000"], milliseconds["Lint100"], 10},
	}
	for _, f := range figures {
		if f.value == 0 || f.base == 0 {
			return nil, fmt.Errorf("no result for %s in:\n%s", f.work, out)
		}
	}
	return figures, nil
}
