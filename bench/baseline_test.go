package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness"
)

// In this repository the README's command is a script, and go does nothing.
func TestTheFirstRunIsEachReadmesOwnCommandInACleanCopy(t *testing.T) {
	t.Chdir(t.TempDir())
	tools := t.TempDir()
	if err := shell(t.Context(), "", `
		printf '#!/bin/sh\n' >"$1/go"; chmod +x "$1/go"
		readme() { printf '%ssh\nsh %s  # a comment\n' "$2" "$1" >README.md; }
		export GIT_CONFIG_GLOBAL=/dev/null
		git init -q; echo bin >.gitignore
		readme old.sh "$2"; echo 'test ! -e new.sh && echo old >>"$RAN" && echo "PASS  zone-lifecycle"' >old.sh
		git add .; git -c user.name=test -c user.email=test@example.invalid commit -qm baseline
		rm old.sh; mkdir bin
		readme new.sh "$2"; echo 'test ! -e bin && mkdir "$GOCACHE" "$SIMCTL_CACHE" && echo new >>"$RAN" && echo "$SAYS"' >new.sh`, tools, "```"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", tools+":"+os.Getenv("PATH"))
	t.Setenv("RAN", filepath.Join(tools, "ran"))
	t.Setenv("SAYS", "PASS  zone-lifecycle")
	b := &bench{dir: t.TempDir(), commit: "HEAD"}
	for b.round = range 2 {
		if _, err := b.firstRun(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if ran, _ := os.ReadFile(os.Getenv("RAN")); string(ran) != "new\nold\nold\nnew\n" {
		t.Errorf("ran %q", ran)
	}
	t.Setenv("SAYS", "nothing to be done")
	if _, err := b.firstRun(t.Context()); err == nil || !strings.Contains(err.Error(), "did not pass") {
		t.Errorf("a command that ran no scenario gave %v", err)
	}
}

func TestTheGateCountsOnlyTheSameScenariosWithRulesOn(t *testing.T) {
	report := func(scenarios string) (r *harness.Report) {
		if err := json.Unmarshal([]byte(`{"scenarios": [`+scenarios+`]}`), &r); err != nil {
			t.Fatal(err)
		}
		return r
	}
	const a, b = `{"name": "a", "rules": [{"status": "passed"}]}`, `{"name": "b", "rules": [{"status": "passed"}]}`
	for run, want := range map[string]bool{b + "," + a: true, a: false, a + `, {"name": "b", "rules": [{"status": "skipped"}]}`: false} {
		if err := sameWork(report(run), report(`{"name": "a"}, {"name": "b"}`)); (err == nil) != want {
			t.Errorf("%s gave %v", run, err)
		}
	}
}
