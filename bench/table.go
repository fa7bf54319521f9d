package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// figure is one measurement beside its baseline.
type figure struct {
	work, against string
	unit          string
	value, base   float64
	// limit is the most that value/base may be.
	limit float64
}

// table holds the rounds of each figure, in the order first seen.
type table [][]figure

func (t *table) add(figures []figure) {
	for _, f := range figures {
		i := slices.IndexFunc(*t, func(rounds []figure) bool { return rounds[0].work == f.work && rounds[0].against == f.against })
		if i < 0 {
			i, *t = len(*t), append(*t, nil)
		}
		(*t)[i] = append((*t)[i], f)
	}
}

func (t table) markdown() string {
	if len(t) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("| Work | Measured | Against | Baseline | Ratio | Range | Target | Met |\n|---|---|---|---|---|---|---|---|\n")
	for _, rounds := range t {
		var values, bases, ratios []float64
		for _, f := range rounds {
			values, bases, ratios = append(values, f.value), append(bases, f.base), append(ratios, f.value/f.base)
		}
		f, ratio, met := rounds[0], median(ratios), "**no**"
		if ratio <= f.limit {
			met = "yes"
		}
		fmt.Fprintf(&out, "| %s | %.2f %s | %s | %.2f %s | %.3f | %.3f to %.3f | ≤ %.3g | %s |\n",
			f.work, median(values), f.unit, f.against, median(bases), f.unit, ratio, slices.Min(ratios), slices.Max(ratios), f.limit, met)
	}
	fmt.Fprintf(&out, "\nMedians; each ratio is taken within a round. Rounds: %d. %s/%s, %d cores, %s.\n",
		len(t[0]), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.Version())
	return out.String()
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
