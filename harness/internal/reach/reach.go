// Package reach tells which of a checkout's changed lines its managers ran, and for which scenarios.
//
// Scenarios share a manager, so Go's own coverage cannot tell them apart. Instead the manager is built with an overlay,
// in which each changed statement notes that it ran, and each reconcile, webhook and event handler which object it is for.
package reach

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/capi-sim/simctl/harness/internal/base"
	"github.com/capi-sim/simctl/harness/internal/result"
)

//go:embed probe/probe.go
var probeSource []byte

// Plan is how one checkout's changes are measured.
type Plan struct {
	// Overlay is the file for go build -overlay, or empty if no statement has changed. Hits is the folder in which each environment's managers note theirs.
	Overlay, Hits string

	lines map[string][]changedLine
	// others are the changed files that are no Go.
	others []string
}

// New writes the overlay of a checkout to an empty folder.
func New(checkout string, tree base.Difference, dir string) (*Plan, error) {
	p := &Plan{Hits: filepath.Join(dir, "hits"), lines: map[string][]changedLine{}}
	var sources []*source
	measured := false
	for _, name := range tree.Files {
		change, changed := tree.Changes[name]
		if !strings.HasSuffix(name, ".go") && changed {
			p.others = append(p.others, name)
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, err := os.ReadFile(filepath.Join(checkout, name))
		if err != nil || !changed && !bytes.Contains(text, mayHaveEntries) {
			continue
		}
		s := parse(name, text)
		if s == nil {
			continue
		}
		s.markEntries()
		if entries := len(s.insertions); changed {
			p.lines[name] = s.markChanges(change)
			measured = measured || len(s.insertions) > entries
		}
		if s.insertions != nil {
			sources = append(sources, s)
		}
	}
	if !measured {
		return p, nil
	}
	return p, p.write(checkout, sources, dir)
}

func (p *Plan) write(checkout string, sources []*source, dir string) error {
	mod, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	replace := map[string]string{}
	put := func(name string, text []byte) {
		replace[name] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		err = errors.Join(err, os.WriteFile(replace[name], text, 0o600))
	}
	put(filepath.Join(probeName, "probe.go"), probeSource)
	for _, s := range sources {
		put(s.name, s.rewritten(modfile.ModulePath(mod)+"/"+probeName))
	}
	p.Overlay = filepath.Join(dir, "overlay.json")
	overlay, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // It is plain data.
	return errors.Join(err, os.WriteFile(p.Overlay, overlay, 0o600), os.Mkdir(p.Hits, 0o700))
}

// Lines returns the fate of each changed line in the run of some scenarios.
func (p *Plan) Lines(scenarios []result.Scenario) []result.ChangedLines {
	reached := p.reached(scenarios)
	var all []result.ChangedLines
	for _, name := range p.others {
		all = append(all, result.ChangedLines{File: name, NotMeasured: "it is not Go"})
	}
	for name, lines := range p.lines {
		if _, linked := reached[name]; !linked && slices.ContainsFunc(lines, func(l changedLine) bool { return l.site != "" }) {
			all = append(all, result.ChangedLines{File: name, NotMeasured: "no manager that ran was built with it and its probes"})
			continue
		}
		for _, line := range lines {
			c := result.ChangedLines{File: name, From: line.first, To: line.last, Function: line.function}
			if c.Scenarios, c.Ran = reached[line.site]; line.site == "" {
				c.NotMeasured = "a declaration is not run"
			}
			all = append(all, c)
		}
	}
	return result.JoinLines(all)
}

// reached returns the scenarios for each site that was hit. It has none for one that ran for no scenario's object, as at a manager's start.
func (p *Plan) reached(scenarios []result.Scenario) map[string][]string {
	reached := map[string][]string{}
	environments, _ := os.ReadDir(p.Hits)
	for _, environment := range environments {
		text, _ := os.ReadFile(filepath.Join(p.Hits, environment.Name()))
		for line := range strings.Lines(string(text)) {
			var nanoseconds int64
			var namespace, name, site string
			if _, err := fmt.Sscanf(line, "%d %q %q %q", &nanoseconds, &namespace, &name, &site); err != nil {
				continue
			}
			at, owned := time.Unix(0, nanoseconds), false
			for _, s := range scenarios {
				if !owns(s, environment.Name(), namespace, name) {
					continue
				}
				// What runs while a scenario is cleaned up is not judged.
				if owned = true; !at.Before(s.Conduct.From) && !at.After(s.Conduct.To) && !slices.Contains(reached[site], s.Name) {
					reached[site] = append(reached[site], s.Name)
				}
			}
			if _, known := reached[site]; !owned && !known {
				reached[site] = nil
			}
		}
	}
	return reached
}

// owns reports whether an object of an environment is a scenario's. One whose clusters have moved has the name of its first environment, and a suffix.
func owns(s result.Scenario, environment, namespace, name string) bool {
	switch {
	case s.Conduct == nil:
		return false
	case namespace != "":
		return strings.HasPrefix(namespace, s.Namespace)
	}
	return strings.Contains(name, s.Namespace) || strings.HasPrefix(s.Environment+"-", environment+"-") && slices.Contains(s.Conduct.ClusterScoped, name)
}
