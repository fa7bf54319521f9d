// Package cloudtest helps to test a cloud's plugin.
package cloudtest

import (
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	runsteps "github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
)

// Validate reads a scenario with these steps, the first on line 6, for a provider on the plugin's cloud.
func Validate(t *testing.T, plugin *cloud.Plugin, provider scenario.Provider, steps ...string) (scenario.Needs, yamlfile.Problems) {
	t.Helper()
	provider.Name, provider.Cloud, provider.CloudKinds = "p", plugin.Name, plugin.Kinds
	format := cloud.Format(runsteps.Vocabulary, []*cloud.Plugin{plugin})
	format.Providers = map[string]scenario.Provider{"p": provider}
	text := "apiVersion: simctl/v1\nkind: Scenario\nname: test\nprovider: p\nsteps:\n  - " + strings.Join(steps, "\n  - ")
	documents, problems := yamlfile.Parse("s.yaml", []byte(text), yamlfile.Authored)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var s scenario.Scenario
	problems = append(yamlfile.Decode(documents[0], &s, format.Keys()...), format.Validate(&s)...)
	return s.Needs, problems
}

// Start opens a scenario's cloud, which ends with the test.
func Start(t *testing.T, plugin *cloud.Plugin, driver cloud.Driver, namespace string, h *history.History) *cloud.Cloud {
	t.Helper()
	c, err := plugin.Start(t.Context(), driver, &sim.Session{Namespace: namespace, Dir: t.TempDir()}, cloud.Recording{History: h})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}
