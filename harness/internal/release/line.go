package release

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Published reports whether the source is a tagged version, and not a checkout or a commit.
func (r *Release) Published() bool {
	return r.Source.Provenance != build.Checkout && !module.IsPseudoVersion(r.Source.Version)
}

// Line returns the source's release line, such as v1.16, or nothing. That of a checkout
// is the newest series in its metadata.yaml, which clusterctl requires of every provider.
func (r *Release) Line() (line string) {
	if r.Published() {
		return semver.MajorMinor(r.Source.Version)
	}
	var metadata struct{ ReleaseSeries []struct{ Major, Minor int } }
	text, _ := os.ReadFile(filepath.Join(r.Source.Dir, "metadata.yaml"))
	_ = yaml.Unmarshal(text, &metadata) // A source that names no line is held to the pin's.
	for _, series := range metadata.ReleaseSeries {
		if next := fmt.Sprintf("v%d.%d", series.Major, series.Minor); semver.Compare(next, line) > 0 {
			line = next
		}
	}
	return line
}

// Gap says what it means that a release lacks something.
type Gap int

// The kinds of gap.
const (
	// Known is what the release's line is known to lack.
	Known Gap = iota
	// Lost is what its line has.
	Lost
	// Unheard is what neither the pin nor any other line is known to have.
	Unheard
)

// Gap classifies a need that the release lacks. features say which lines have what the others lack.
func (r *Release) Gap(n Need, pin *Release, features []scenario.Feature) Gap {
	lineLacks := func(line string) bool {
		return slices.ContainsFunc(features, func(f scenario.Feature) bool { return n.partOf(f) && !f.InLine(line) })
	}
	switch {
	case pin.Lacks(n) != "" && !lineLacks(pin.Line()):
		return Unheard
	case r.Published() || lineLacks(cmp.Or(r.Line(), pin.Line())):
		return Known
	}
	return Lost
}

// partOf reports whether a release that lacks a feature must lack the need.
func (n Need) partOf(f scenario.Feature) bool {
	path := f.FieldPath()
	return n.Gate == f.Gate && n.Path == f.Path && n.Kind == f.Kind && cmp.Or(f.APIVersion, n.APIVersion) == n.APIVersion &&
		len(n.Steps) >= len(path) && slices.Equal(n.Steps[:len(path)], path)
}

// LostVariant names a loss that the definition would make up for with a variant meant for older lines, or returns nothing.
func (r *Release) LostVariant(pin *Release) string {
	if r.Published() || semver.Compare(cmp.Or(r.Line(), pin.Line()), pin.Line()) < 0 {
		return ""
	}
	for _, lack := range r.madeUpFor {
		if !slices.Contains(pin.madeUpFor, lack) {
			return lack
		}
	}
	return ""
}
