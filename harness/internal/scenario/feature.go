package scenario

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Feature is something that one release has and another may lack: a kind or a field of its CRDs, a feature gate, or a file.
type Feature struct {
	Kind       string `json:"kind,omitempty" doc:"A kind among the CRDs of the provider or of Cluster API."`
	APIVersion string `json:"apiVersion,omitempty" doc:"With kind: a version that must be served."`
	Field      string `json:"field,omitempty" doc:"With kind: keys joined by dots, such as status.conditions[].reason."`
	Gate       string `json:"gate,omitempty" doc:"A feature gate of the provider or of Cluster API."`
	Path       string `json:"path,omitempty" doc:"A file or folder of the provider's source."`
	Since      string `json:"since,omitempty" doc:"The first release line that has it, such as v1.17. A checkout of an older line may lack it."`
	Until      string `json:"until,omitempty" doc:"The last release line that has it. A checkout of a newer line may lack it."`

	At yamlfile.Position `json:"-"`
}

// FieldPath returns the steps of Field, with "[]" for any item.
func (f Feature) FieldPath() []string {
	if f.Field == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(f.Field, "[]", ".[]"), ".")
}

// InLine reports whether a release line, such as v1.16, should have the feature.
func (f Feature) InLine(line string) bool {
	return semver.Compare(line, f.Since) >= 0 && (f.Until == "" || semver.Compare(line, f.Until) <= 0)
}

// Check reports a feature that no release could have.
func (f Feature) Check(problems *yamlfile.Problems) {
	given := slices.DeleteFunc([]string{f.Kind, f.Gate, f.Path}, func(s string) bool { return s == "" })
	switch {
	case len(given) != 1:
		problems.Addf(f.At, "a feature needs exactly one of kind, gate and path")
	case f.Kind == "" && f.APIVersion+f.Field != "":
		problems.Addf(f.At, "apiVersion and field go with kind; add it, or remove them")
	case f.APIVersion != "" && strings.Count(f.APIVersion, "/") != 1:
		problems.Addf(f.At.Field("apiVersion"), "%q is not a CRD's apiVersion; write GROUP/VERSION", f.APIVersion)
	case slices.Contains(f.FieldPath(), ""):
		problems.Addf(f.At.Field("field"), "%q is not a field; join keys with dots, such as status.failureDomain", f.Field)
	case semver.MajorMinor(f.Since) != f.Since || semver.MajorMinor(f.Until) != f.Until || !f.InLine(cmp.Or(f.Since, f.Until)):
		problems.Addf(f.At, "since and until are release lines, such as v1.16, and until is not the older")
	case f.Path != "" && !filepath.IsLocal(f.Path):
		problems.Addf(f.At.Field("path"), "%q must be a relative path that stays inside the source", f.Path)
	}
}

// releases checks what a scenario says of the releases that it runs on.
func (v *Validator) releases() {
	s := v.Scenario
	for _, f := range s.Requirements() {
		f.Check(&v.Problems)
		if f.Gate != "" && f.Since+f.Until == "" && s.StartWith == nil {
			v.Gates(f.At, map[string]bool{f.Gate: true})
		}
	}
	names := []string{v.Provider.Family, CoreManager}
	for _, name := range slices.Sorted(maps.Keys(s.StartWith)) {
		v.Needs.Disposable = true
		if version := s.StartWith[name]; v.Provider.Name != "" && !slices.Contains(names, name) {
			v.Addf(s.At.Field("startWith"), "unknown component %q; %s", name, yamlfile.Suggest(name, names))
		} else if version == "" || module.CanonicalVersion(version) != version {
			v.Addf(s.At.Field("startWith"), "%q is not a version; write it in full, such as v1.16.1", version)
		}
	}
}

// Requirements returns what the scenario and each of its steps require.
func (s *Scenario) Requirements() []Feature {
	features := slices.Clone(s.Requires)
	for _, step := range s.Steps {
		features = append(features, step.Requires...)
	}
	return features
}

// Tests reports whether the scenario ever runs the release under test of a manager, and not only others that it names.
func (s *Scenario) Tests(manager string) bool {
	return s.FirstVersion(manager) == "" || slices.ContainsFunc(s.Needs.Starts, func(start Start) bool { return start.Manager == manager && start.Version == "" })
}

// FirstVersion returns the release that a manager starts on, or nothing for the one under test.
func (s *Scenario) FirstVersion(manager string) string {
	if OnlyForMachines(manager) {
		manager = CoreManager
	}
	return s.StartWith[manager]
}
