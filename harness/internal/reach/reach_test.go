package reach

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/capi-sim/simctl/harness/internal/base"
	"github.com/capi-sim/simctl/harness/internal/result"
)

const api = `package api
type Request struct{ Namespace, Name string }
type Named struct{ Namespace string }
func (n *Named) GetNamespace() string { return n.Namespace }
func (n *Named) GetName() string { return "x" }
type Object interface{ GetName() string }
type UpdateEvent struct{ ObjectNew Object }
`

// Each line of the manager that ends in a comment is changed, and the comment gives its fate.
func TestEachChangedLineIsToldWhoRanIt(t *testing.T) {
	text, err := os.ReadFile("testdata/manager.go.txt")
	if err != nil {
		t.Fatal(err)
	}
	fate := regexp.MustCompile(` // (a|b|a b|no|start|not measured)\n`)
	before := strings.Replace(fate.ReplaceAllString(string(text), "\n"), "REMOVED", "n--", 1)
	after := strings.Replace(string(text), "\t\tREMOVED\n", "", 1)
	tree := func(manager, other string) string {
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{
			"go.mod": {Data: []byte("module m\n\ngo 1.22\n")}, "main.go": {Data: []byte(manager)}, "api/api.go": {Data: []byte(api)},
			"tool/main.go": {Data: []byte("package main\nfunc main() { " + other + " }")}, "role.yaml": {Data: []byte(other)}, "main_test.go": {Data: []byte("package main\nfunc f() { " + other + " }")},
		}); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	checkout := tree(after, "println()")
	difference, err := base.Diff(t.Context(), checkout, tree(before, ""))
	plan, failed := New(checkout, difference, t.TempDir())
	if err := errors.Join(err, failed); err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	cmd := exec.CommandContext(t.Context(), "go", "run", "-overlay="+plan.Overlay, ".")
	cmd.Dir, cmd.Env = checkout, append(os.Environ(), "SIMCTL_HITS="+filepath.Join(plan.Hits, "env-1"))
	if output, err := cmd.CombinedOutput(); err != nil || string(output) != "1 2" {
		t.Fatalf("%v: %s", err, output)
	}
	scenario := func(name, environment string, to time.Time, zones ...string) result.Scenario {
		return result.Scenario{Name: name, Namespace: "sim-" + name, Environment: environment, Conduct: &result.Conduct{From: began, To: to, ClusterScoped: zones}}
	}
	got, files := map[int]string{}, ""
	for _, lines := range plan.Lines([]result.Scenario{
		scenario("a", "env-1", time.Now()), scenario("b", "env-1", time.Now(), "zone"), scenario("elsewhere", "env-12", time.Now(), "zone"), scenario("over", "env-1", began, "zone"),
	}) {
		if lines.File != "main.go" {
			files += lines.File + ": " + lines.NotMeasured + "; "
			continue
		}
		for n := lines.From; n <= lines.To; n++ {
			switch got[n] = strings.Join(lines.Scenarios, " "); {
			case lines.NotMeasured != "":
				got[n] = "not measured"
			case !lines.Ran:
				got[n] = "no"
			case got[n] == "":
				got[n] = "start"
			}
		}
	}
	for i, line := range strings.SplitAfter(after, "\n") {
		want := ""
		if match := fate.FindStringSubmatch(line); match != nil {
			want = match[1]
		} else if line == "\t\tn++\n" {
			// It stands for the line that was removed below it.
			want = "no"
		}
		if got[i+1] != want {
			t.Errorf("line %d, %q: got %q, want %q", i+1, line, got[i+1], want)
		}
	}
	if files != "role.yaml: it is not Go; tool/main.go: no manager that ran was built with it and its probes; " {
		t.Errorf("got %s", files)
	}
}

// Any Go that parses must still parse, on the same lines, whichever of them are changed.
func TestPropertyProbesMoveNoLine(t *testing.T) {
	files, _ := filepath.Glob("../*/*.go")
	for i, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		s, change := parse(file, text), base.Change{}
		for line := 1; line <= s.file.LineCount(); line += 1 + i%3 {
			change.Lines, change.Gaps = append(change.Lines, line), append(change.Gaps, line-1, line)
		}
		s.markEntries()
		s.markChanges(change)
		again := parse(file, s.rewritten("m/probe"))
		if again == nil {
			t.Fatalf("%s no longer parses:\n%s", file, s.rewritten("m/probe"))
		}
		for n, declaration := range s.tree.Decls {
			// The probe's import comes first.
			if s.line(declaration.End()) != again.line(again.tree.Decls[n+1].End()) {
				t.Fatalf("declaration %d of %s has moved", n, file)
			}
		}
	}
	if len(files) == 0 {
		t.Fatal("there are no files")
	}
}
