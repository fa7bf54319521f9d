package toolbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Override is a checkout's absolute path, or a version.
type Override struct {
	Checkout, Version string
}

// Overrides holds what replaces the pin of each component.
type Overrides map[string]Override

// ParseOverrides checks what the user gave for each component: a folder, or a version.
func ParseOverrides(given map[string]string, definitions map[string]*cloud.Definition) (Overrides, error) {
	overrides := Overrides{}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(given)) {
		override, err := ParseOverride(name, given[name], definitions)
		if err != nil {
			problems = append(problems, fmt.Errorf("--provider %s=%s: %w", name, given[name], err))
		}
		overrides[name] = override
	}
	return overrides, errors.Join(problems...)
}

// Modules returns the module path of each component, which is empty if its definition names a checkout.
func Modules(definitions map[string]*cloud.Definition) map[string]string {
	modules := map[string]string{scenario.CoreManager: coreModule}
	for _, d := range definitions {
		for _, name := range d.Managers(false)[1:] {
			modules[d.Of(name).Family] = d.Of(name).Source.Module
		}
	}
	return modules
}

// ParseOverride is ParseOverrides for one component.
func ParseOverride(name, value string, definitions map[string]*cloud.Definition) (Override, error) {
	modules := Modules(definitions)
	path, known := modules[name]
	if !known {
		return Override{}, fmt.Errorf("unknown component; %s", yamlfile.Suggest(name, slices.Collect(maps.Keys(modules))))
	}
	if value != "" && module.CanonicalVersion(value) == value {
		if path == "" {
			return Override{}, errors.New("its definition names no module to take a version of; give a folder")
		}
		return Override{Version: value}, nil
	}
	// A shell does not expand the tilde in capv=~/src.
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(value, "~/") {
		value = filepath.Join(home, value[2:])
	}
	dir, err := filepath.Abs(value)
	if err != nil {
		return Override{}, err
	}
	mod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil || value == "" {
		return Override{}, errors.New("it is neither a folder with a go.mod nor a full version such as v1.2.3")
	}
	// A fork may have another module path, but that of another component is a slip.
	for other, otherPath := range modules {
		if other != name && otherPath != path && otherPath == modfile.ModulePath(mod) {
			return Override{}, fmt.Errorf("that is a checkout of %s; use --provider %s=%s", otherPath, other, value)
		}
	}
	return Override{Checkout: dir}, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
