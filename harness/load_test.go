package harness_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness"
)

func scenario(name string) string {
	return "apiVersion: simctl/v1\nkind: Scenario\nname: " + name + "\nprovider: capv-supervisor\nsteps:\n" +
		"  - addCluster: {name: web}\n  - expect: {cluster: web, failureDomains: []}\n"
}

// tree makes a working folder with files, and with a link for each text that begins with an arrow.
func tree(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, link := strings.CutPrefix(text, "-> "); link {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func loaded(selection harness.Selection) string {
	scenarios, err := harness.Load(selection)
	if err != nil {
		return fmt.Sprintf("exit %d: %v", harness.ExitCode(err), err)
	}
	var names []string
	for _, s := range scenarios {
		names = append(names, s.Name)
	}
	slices.Sort(names)
	return fmt.Sprint(names)
}

func TestNothingInAFolderIsDroppedInSilence(t *testing.T) {
	const steps, pod = "  - expect: {cluster: web, failureDomains: [x]}\n", "{apiVersion: v1, kind: Pod, metadata: {name: p}}\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"steps after ---":    {map[string]string{"d/b.yaml": scenario("b") + "---\n" + steps}, "exit 2: d/b.yaml:9: this is not a scenario; if it belongs"},
		"a key after ---":    {map[string]string{"d/b.yaml": scenario("b") + "---\nlabels: [pr]\n"}, "exit 2: d/b.yaml:9:"},
		"a key before ---":   {map[string]string{"d/b.yaml": "featureGates: {}\n---\n" + scenario("b")}, "exit 2: d/b.yaml:1:"},
		"a manifest cut off": {map[string]string{"d/b.yaml": scenario("b") + "---\n" + pod}, "exit 2: d/b.yaml:9:"},
		"steps alone":        {map[string]string{"d/b.yaml": steps}, "exit 2: d/b.yaml:1:"},
		"other files":        {map[string]string{"d/pod.yaml": pod, "d/patch.yml": "- {op: remove, path: /a}", "d/.old/b.yaml": "steps: [", "d/README.md": "-> gone"}, "[a]"},
		"a linked folder":    {map[string]string{"d/more": "-> ../e", "e/b.yaml": scenario("b")}, "[a b]"},
		"loops":              {map[string]string{"d/self": "-> .", "d/e/up": "-> ..", "d/e/b.yaml": scenario("b")}, "[a b]"},
		"reached twice":      {map[string]string{"d/e/b.yaml": scenario("b"), "d/f": "-> e", "d/c.yaml": "-> a.yaml"}, "[a b]"},
		"a broken link":      {map[string]string{"d/more": "-> ../gone"}, "exit 2: d/more: cannot be read"},
		"a broken file link": {map[string]string{"d/b.yaml": "-> gone.yaml"}, "exit 2: d/b.yaml: cannot be read"},
		"a link to itself":   {map[string]string{"d/more": "-> more"}, "exit 2: d/more: cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["d/a.yaml"] = scenario("a")
			tree(t, c.files)
			if got := loaded(harness.Selection{Scenarios: []string{"d", "./d/a.yaml"}}); !strings.HasPrefix(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestARerunCommandSelectsItsScenarioAlone(t *testing.T) {
	definition, err := os.ReadFile("../examples/provider/provider.yaml")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SIMCTL_CACHE", t.TempDir())
	tree(t, map[string]string{
		"d/provider.yaml": string(definition), "d/one.yaml": strings.Replace(scenario("a"), "capv-supervisor", "example", 1),
		"d/two.yaml": scenario("b") + "---\n" + scenario(`"c ##[error]"`),
	})
	// A run that is interrupted from the start builds nothing, and still reports each scenario.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	report, err := harness.Run(ctx, harness.Selection{Scenarios: []string{"d"}}, harness.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"d/one.yaml --provider-file d/provider.yaml", "d/two.yaml --only b", "d/two.yaml --only 'c #''#[error]'"} {
		if got := report.Scenarios[i].Rerun; got != "simctl run scenario "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for only, want := range map[string]string{"b": "[b]", "bb": `exit 2: --only: the selection has no scenario "bb"`} {
		if got := loaded(harness.Selection{Scenarios: []string{"d/two.yaml"}, Only: []string{only}}); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
