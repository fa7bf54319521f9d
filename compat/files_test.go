// Package compat holds simctl to what its release promised. Everything in
// testdata comes from commit 4a1a734, and is never edited to make a test pass.
package compat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/capi-sim/simctl/harness"
)

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// frozenScenarios reads the scenario files as plain YAML.
func frozenScenarios(t *testing.T) (documents []any) {
	t.Helper()
	files, _ := filepath.Glob("testdata/scenarios/*.yaml")
	for _, file := range files {
		for decoder := yaml.NewDecoder(bytes.NewReader(read(t, file))); ; {
			var document any
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			documents = append(documents, document)
		}
	}
	return documents
}

func TestScenariosAndTheDefinitionLoad(t *testing.T) {
	scenarios, definitions, err := harness.Lint(harness.Selection{Scenarios: []string{"testdata/scenarios", "testdata/provider"}})
	if want := len(frozenScenarios(t)) + 1; err != nil || scenarios != want || definitions != 1 {
		t.Errorf("loaded %d of %d scenarios and %d of 1 definition: %v", scenarios, want, definitions, err)
	}
}

func TestScenariosUseEveryVerbFaultAndExpectation(t *testing.T) {
	root := decode[*schema](t, read(t, "testdata/schema.json"))
	used := map[*schema]bool{}
	var visit func(*schema, any)
	visit = func(s *schema, value any) {
		if s == nil {
			return
		}
		used[s], s = true, root.resolve(s)
		switch value := value.(type) {
		case map[string]any:
			for name, field := range value {
				visit(s.Properties[name], field)
			}
		case []any:
			for _, item := range value {
				visit(s.Items, item)
			}
		}
	}
	for _, document := range frozenScenarios(t) {
		visit(root, document)
	}
	for _, definition := range []string{"Step", "Expect", "Fault", "APIFault", "VCenterFault", "VCenter", "Prism"} {
		for name, property := range root.Defs[definition].Properties {
			if !used[property] {
				t.Errorf("no scenario uses %s of %s", name, definition)
			}
		}
	}
}

func TestScenarioNamesExist(t *testing.T) {
	names := strings.Fields(string(read(t, "testdata/names.txt")))
	// One may go only with an upgrade step.
	changelog := string(read(t, "../CHANGELOG.md"))
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(changelog, "| `"+name+"` | `conformance-") })
	if found, err := harness.Load(harness.Selection{Scenarios: names}); err != nil || len(found) != len(names) {
		t.Errorf("found %d of %d: %v", len(found), len(names), err)
	}
}

func TestTheReportOpensWhole(t *testing.T) {
	const file = "testdata/report.json"
	dir := t.TempDir()
	merged, err := harness.MergeReports([]string{file}, harness.Options{Artifacts: dir})
	if err != nil || merged.ExitCode() != 1 {
		t.Fatalf("want a report with a failure, got %+v, %v", merged, err)
	}
	if regressed, err := harness.CompareReports(file, dir, io.Discard); regressed || err != nil {
		t.Errorf("it differs from itself: %v", err)
	}
	again, err := json.Marshal(decode[harness.Report](t, read(t, file)))
	if err != nil {
		t.Fatal(err)
	}
	expectKept(t, "report", decode[any](t, read(t, file)), decode[any](t, again))
}

// expectKept checks that a JSON value has all that an older one had.
func expectKept(t *testing.T, path string, old, got any) {
	t.Helper()
	switch old := old.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range old {
			expectKept(t, path+"."+name, value, fields[name])
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(old) {
			t.Errorf("%s has %d items, and had %d", path, len(items), len(old))
			return
		}
		for i := range old {
			expectKept(t, fmt.Sprintf("%s[%d]", path, i), old[i], items[i])
		}
	default:
		if got != old {
			t.Errorf("%s is %v, and was %v", path, got, old)
		}
	}
}
