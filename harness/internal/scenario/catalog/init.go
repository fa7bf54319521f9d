package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// usualFolder is where a repository is taken to keep its own scenarios and definitions.
const usualFolder = "test/simctl"

const configTemplate = `# What "simctl run" checks in this repository. "simctl lint" checks this file, and "simctl schema config" describes it.
apiVersion: simctl/v1
kind: Config
provider: %s
suite: %s

# The repository's own scenarios and provider definitions.
%s

# Known bugs that are fixed here, and must stay so.
# fixed: [SCENARIO]

# Changes that were made on purpose. A failure prints the lines to add below.
`

// NewConfig returns the path and the text of a config for the checkout that holds the working folder. The query's Args
// are the repository's own scenarios and definitions.
func NewConfig(q Query) (file, text string, err error) {
	var modules []string
	for _, dir := range foldersUp() {
		mod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if err != nil {
			continue
		}
		own := q
		if usual := filepath.Join(dir, usualFolder); own.Args == nil && isFolder(usual) {
			own.Args = []string{usual}
		}
		own.AllowEmpty = true
		set, err := Load(own)
		if err != nil {
			return "", "", err
		}
		modules = append(modules, modfile.ModulePath(mod))
		if provider := set.componentIn(dir, modfile.ModulePath(mod)); provider != "" {
			return filepath.Join(dir, result.ConfigName), fmt.Sprintf(configTemplate, provider, set.suiteFor(provider), set.scenariosKey(dir, own.Args)), nil
		}
	}
	err = errors.New("there is no go.mod here; run this in the checkout of a provider")
	if modules != nil {
		err = fmt.Errorf("no definition is of the module %s; write one with source: {checkout: DIR}, and run: simctl init FILE", modules[len(modules)-1])
	}
	return "", "", result.Blamed(result.BlameInput, err)
}

// componentIn returns the component whose source a folder is, or "". A fork has the last element of the module's path.
func (s *Set) componentIn(dir, module string) string {
	for _, name := range slices.Sorted(maps.Keys(s.Definitions)) {
		if d := s.Definitions[name]; !d.BuiltIn && (d.Source.Module == module || d.Source.Checkout != "" && absolute(d.Source.Checkout) == absolute(dir)) {
			return d.Family
		}
	}
	modules := toolbox.Modules(s.Definitions)
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if modules[name] != "" && path.Base(modules[name]) == path.Base(module) {
			return name
		}
	}
	return ""
}

// suiteFor returns the suite to start with: pr has scenarios only for the built-in providers.
func (s *Set) suiteFor(component string) string {
	for _, d := range s.Definitions {
		if d.BuiltIn && slices.Contains(d.Managers(false), component) {
			return defaultSuite
		}
	}
	return Conformance
}

func (s *Set) scenariosKey(dir string, args []string) string {
	if len(s.Entries)+len(s.DefinitionFiles) == 0 {
		return "# scenarios: [" + usualFolder + "]"
	}
	items := slices.Clone(args)
	for i, arg := range args {
		if entry, ok := named(s.Entries, arg); !ok || !entry.BuiltIn {
			items[i] = relativeTo(dir, arg)
		}
	}
	list, _ := json.Marshal(items) // JSON is YAML, and quotes any path.
	return "scenarios: " + string(list)
}
