package yamlfile

import (
	"fmt"
	"regexp"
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

// NearMiss returns the name that a word looks like a slip for, or nothing: one that differs in case, or by one letter
// added, dropped, changed or swapped. Names that differ in a number or a last letter, as in a series, are meant to.
func NearMiss(word string, names []string) string {
	if slices.Contains(names, word) {
		return ""
	}
	a := strings.ToLower(word)
	for _, name := range slices.Sorted(slices.Values(names)) {
		b := strings.ToLower(name)
		same := 0
		for same < min(len(a), len(b)) && a[same] == b[same] {
			same++
		}
		swapped := len(a) == len(b) && same+1 < len(a) && a[same] == b[same+1] && a[same+1] == b[same] && a[same+2:] == b[same+2:]
		lastLetter := len(a) == len(b) && same == len(a)-1
		if a == b || (swapped || !lastLetter && distance(a, b) == 1) && series.ReplaceAllString(a, "") != series.ReplaceAllString(b, "") {
			return name
		}
	}
	return ""
}

var series = regexp.MustCompile(`\d+|\b[a-z]\b`)
