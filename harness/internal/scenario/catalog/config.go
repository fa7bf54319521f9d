package catalog

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const (
	configKind   = "Config"
	defaultSuite = "pr"
)

// Config says what a repository's gate is. Its paths are relative to its file.
type Config struct {
	APIVersion    string   `json:"apiVersion" jsonschema:"enum=simctl/v1"`
	Kind          string   `json:"kind" jsonschema:"enum=Config"`
	Provider      string   `json:"provider" doc:"The component that the repository builds, as for --provider: capi, or a provider's family such as capv."`
	Checkout      string   `json:"checkout,omitempty" doc:"The folder of its go.mod. The default is that of this file."`
	Suite         string   `json:"suite,omitempty" doc:"The built-in scenarios to run, as far as they run the provider. The default is pr."`
	LabelFilter   string   `json:"labelFilter,omitempty" doc:"Narrows the suite, in Ginkgo's syntax."`
	Scenarios     []string `json:"scenarios,omitempty" doc:"More to run: files and folders of scenarios and definitions, and names of built-in scenarios."`
	ProviderFiles []string `json:"providerFiles,omitempty" doc:"Files of provider definitions."`
	Accept        []Accept `json:"accept,omitempty" doc:"Changes that were made on purpose, and that built-in scenarios fail on."`
	Fixed         []string `json:"fixed,omitempty" doc:"Scenarios whose known bugs the repository has fixed. They join the gate, and their defects excuse no broken rule."`

	At yamlfile.Position `json:"-"`
}

// Accept is one accepted change. It has one of Skip, Waive and Replace.
type Accept struct {
	Scenario string `json:"scenario" doc:"The name of a built-in scenario."`
	Skip     bool   `json:"skip,omitempty" doc:"Accepts its failure. It still runs, and must still fail."`
	Waive    string `json:"waive,omitempty" doc:"A standing rule that it breaks, and must still break."`
	Replace  string `json:"replace,omitempty" doc:"Skips it, and runs the scenarios of this file wherever it would run."`
	Reason   string `json:"reason" doc:"Why the change is right. Every report shows it."`

	At yamlfile.Position `json:"-"`
}

// ConfigSchema returns the JSON Schema of a config.
func ConfigSchema() ([]byte, error) { return scenario.SchemaOf[Config]("simctl config") }

// FindConfig returns the config of the working folder, or else the nearest above it in the same git repository, or "".
func FindConfig() string {
	for _, dir := range foldersUp() {
		// A broken link is found too, and then reported.
		if _, err := os.Lstat(filepath.Join(dir, result.ConfigName)); err == nil {
			return filepath.Join(dir, result.ConfigName)
		}
	}
	return ""
}

// foldersUp returns the working folder and, if that is in a git repository, each one above it up to the root of that.
func foldersUp() (dirs []string) {
	for dir := "."; ; dir = filepath.Join(dir, "..") {
		dirs = append(dirs, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		}
		if abs := absolute(dir); abs == filepath.Dir(abs) {
			return dirs[:1]
		}
	}
}

// IsConfig reports whether a file is meant as one, however wrong it is.
func IsConfig(path string) bool {
	documents, _ := yamlfile.ReadFile(path, yamlfile.Authored)
	return filepath.Base(path) == result.ConfigName || documents != nil && isConfig(documents[0])
}

func isConfig(d yamlfile.Document) bool { return d.Kind() == configKind && ours(d) }

// readConfig checks all that needs no other file.
func readConfig(path string) (*Config, yamlfile.Problems) {
	documents, problems := yamlfile.ReadFile(path, yamlfile.Authored)
	switch {
	case problems != nil:
	case len(documents) == 0:
		problems.Addf(yamlfile.Position{File: path, Line: 1}, "the file is empty; remove it, and `simctl init` writes one")
	case len(documents) > 1:
		problems.Addf(documents[1].At(documents[1].Root), "a config is one document; remove the --- above this line")
	}
	if problems != nil {
		return nil, problems
	}
	c := &Config{}
	if problems = yamlfile.Decode(documents[0], c); c.At.Has("apiVersion") && c.APIVersion != scenario.APIVersion {
		// The other problems may only follow from that.
		return nil, yamlfile.Problems{{At: c.At.Field("apiVersion"), Message: "unknown apiVersion \"" + c.APIVersion + "\"; this simctl reads " + scenario.APIVersion}}
	}
	if problems != nil {
		return nil, problems
	}
	if c.Kind != configKind {
		problems.Addf(c.At.Field("kind"), "unknown kind %q; use %s", c.Kind, configKind)
	}
	if c.At.Has("suite") && !slices.Contains(Suites, c.Suite) {
		problems.Addf(c.At.Field("suite"), "unknown suite %q; %s", c.Suite, yamlfile.Suggest(c.Suite, Suites))
	}
	for i, a := range c.Accept {
		a.check(c.Accept[:i], &problems)
	}
	return c, problems
}

func (a Accept) check(earlier []Accept, problems *yamlfile.Problems) {
	if ways := slices.DeleteFunc([]bool{a.Skip, a.Waive != "", a.Replace != ""}, func(given bool) bool { return !given }); len(ways) != 1 {
		problems.Addf(a.At, "an item of accept has exactly one of skip: true, waive: RULE and replace: FILE")
	}
	if strings.TrimSpace(a.Reason) == "" {
		problems.Addf(a.At.Field("reason"), "the reason is empty; say why the change is right")
	}
	for _, other := range earlier {
		if other.Scenario == a.Scenario && (other.Waive == a.Waive || other.Waive == "" || a.Waive == "") {
			problems.Addf(a.At, "line %d already accepts a change to %s; only waivers of different rules go together", other.At.Line, a.Scenario)
		}
	}
}

// path returns one of the config's paths as seen from the working folder.
func (c *Config) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.At.File), cmp.Or(path, "."))
}
