package yamlfile

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxListed  = 24
	maxCompare = 100
)

// Suggest returns a hint for a word that is not among the choices: the nearest
// one if it looks like a slip, and otherwise the choices themselves.
func Suggest(word string, choices []string) string {
	choices = slices.Compact(slices.Sorted(slices.Values(choices)))
	best, bestDistance := "", len(word)/3+2
	for _, choice := range choices {
		if len(word) > maxCompare || len(choice) > maxCompare {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(choice)); d < bestDistance {
			best, bestDistance = choice, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(choices) == 0:
		return "there is none to choose from"
	case len(choices) > maxListed:
		return "use one of: " + strings.Join(choices[:maxListed], ", ") + ", ..."
	default:
		return "use one of: " + strings.Join(choices, ", ")
	}
}

// distance is the Levenshtein distance.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal, row[j+1] = row[j+1], min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
