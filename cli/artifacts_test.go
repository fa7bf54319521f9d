package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness"
)

// passOnce leaves a passed run's reports in a folder.
func passOnce(t *testing.T, dir string) {
	t.Helper()
	writeShard(t, "shards/1", 1, "a", 0.1)
	writeShard(t, "shards/2", 2, "b", 0.1)
	expectRun(t, 0, "2 passed", "report", "merge", "shards", "--artifacts", dir)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func expectFiles(t *testing.T, after, dir string, want ...string) {
	t.Helper()
	got, _ := filepath.Glob(dir + "/*")
	for i := range got {
		got[i] = filepath.Base(got[i])
	}
	got = slices.DeleteFunc(got, func(name string) bool { return strings.HasPrefix(name, ".simctl-") })
	if !slices.Equal(got, want) {
		t.Errorf("after %s, %s holds %q, want %q", after, dir, got, want)
	}
}

func TestARefusedRunLeavesNoEarlierPass(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("SIMCTL_CACHE", t.TempDir())
	t.Setenv("ARTIFACTS", "")
	for line, code := range map[string]int{
		"run none.yaml --artifacts out":                  2,
		"run --artifacts out":                            2,
		"run suite pr --bogus --artifacts out":           2,
		"run suite pr --repeat many --artifacts=out":     2,
		"run suite pr --parallel 0 --artifacts out":      2,
		"run suite pr --backend knd --artifacts out":     2,
		"run none.yaml --keep --artifacts out":           2,
		"run zone-lifecycle --reuse --artifacts out":     3,
		"report merge nowhere --artifacts out":           2,
		"report merge shards --bogus --artifacts out":    2,
		"report merge shards/1 shards/1 --artifacts out": 2,
	} {
		passOnce(t, "out")
		writeFile(t, "out/notes.md", "mine")
		expectRun(t, code, "", strings.Fields(line)...)
		expectFiles(t, line, "out", "notes.md")
	}

	passOnce(t, "out")
	writeFile(t, "out/junit.xml", `<testsuites name="another tool"/>`)
	t.Setenv("ARTIFACTS", "out")
	expectRun(t, 0, "Usage", "run", "--help")
	expectRun(t, 2, "unknown flag", "list", "--bogus")
	expectFiles(t, "other commands", "out", "junit.xml", "notes.md", "report.html", "report.json", "summary.md")
	expectRun(t, 2, "unknown flag", "run", "--bogus")
	expectFiles(t, "a bad flag", "out", "junit.xml", "notes.md")

	for _, line := range []string{"explore", "explore --env nothing", "explore --bogus"} {
		if err := (&harness.Exploration{Passed: 1}).Save("out"); err != nil {
			t.Fatal(err)
		}
		expectRun(t, 2, "", strings.Fields(line)...)
		expectFiles(t, line, "out", "junit.xml", "notes.md")
	}
}

func TestReportsGiveWayToTheUsersFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	// The user has edited one of simctl's reports, and has a copy of another.
	passOnce(t, "out")
	edited, _ := os.ReadFile("out/summary.md")
	mine := map[string]string{"out/summary.md": string(edited) + "My notes\n", "out/junit.xml": `<testsuites name="simctl"/>`, "out/report.json": "{}"}
	for path, text := range mine {
		writeFile(t, path, text)
	}
	for range 2 {
		expectRun(t, 0, "that report is in out/junit.simctl.xml", "report", "merge", "shards", "--artifacts", "out")
	}
	expectFiles(t, "two merges", "out", "junit.simctl.xml", "junit.xml", "report.html", "report.json", "report.simctl.json", "summary.md", "summary.simctl.md")
	expectRun(t, 0, "2 within noise", "report", "compare", "out", "out")
	expectRun(t, 2, "", "run", "--bogus", "--artifacts", "out")
	expectFiles(t, "a refused run", "out", "junit.xml", "report.json", "summary.md")
	for path, text := range mine {
		if got, _ := os.ReadFile(path); string(got) != text {
			t.Errorf("%s now holds %q", path, got)
		}
	}
}

func TestAGoRunnerThatRanNothingLeavesNoEarlierPass(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("SIMCTL_CACHE", t.TempDir())
	passOnce(t, "out")
	runner, err := harness.NewRunner(harness.Options{Artifacts: "out"})
	if err != nil {
		t.Fatal(err)
	}
	expectFiles(t, "NewRunner", "out")
	if err := runner.Close(); err != nil {
		t.Error(err)
	}
}

func TestAMergeKeepsItsInputsAndCanBeRepeated(t *testing.T) {
	for _, dir := range []string{"shards", "shards/merged"} {
		t.Chdir(t.TempDir())
		passOnce(t, dir)
		passOnce(t, dir)
		for _, line := range []string{"shards/1 nowhere", "--bogus shards/1", "shards/1/report.json nowhere"} {
			expectRun(t, 2, "", strings.Fields("report merge --artifacts shards/1 "+line)...)
			expectFiles(t, line, "shards/1", "report.json")
		}
	}
}

func TestErrorsPassOnNoEscapesOrLogCommands(t *testing.T) {
	expectRun(t, 2, "# #[error]red.yaml: cannot be read", "lint", "##[error]\x1b[31mred.yaml")
}
