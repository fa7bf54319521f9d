package main

import (
	"strings"
	"testing"
)

func TestTheVerdictIsTheMedianOfTheRoundsRatios(t *testing.T) {
	var results table
	for _, round := range [][2]float64{{1, 1}, {12, 10}, {9, 3}} {
		results.add([]figure{
			{work: "w", against: "a", unit: "s", value: round[0], base: round[1], limit: 1.25},
			{work: "w", against: "b", unit: "s", value: round[0], base: round[1], limit: 1.1},
		})
	}
	for _, want := range []string{"| w | 9.00 s | a | 3.00 s | 1.200 | 1.000 to 3.000 | ≤ 1.25 | yes |", "| ≤ 1.1 | **no** |"} {
		if got := results.markdown(); !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}
