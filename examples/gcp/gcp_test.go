package gcp_test

import (
	"os"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/examples/gcp"
	"github.com/capi-sim/simctl/harness"
)

func TestMain(m *testing.M) {
	harness.Register(gcp.Plugin)
	os.Exit(m.Run())
}

func TestConformance(t *testing.T) {
	scenarios, err := harness.Load(harness.Selection{Suite: "conformance", ProviderFiles: []string{"capg.yaml"}})
	if err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	runner, err := harness.NewRunner(harness.Options{Output: &output, Artifacts: os.Getenv("ARTIFACTS")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
		// A rule that was set aside, a route that the mock lacks and a call to a metadata service would each leave a line.
		if text := output.String(); strings.Contains(text, "not judged") || strings.Contains(text, "warning") {
			t.Error("something was not checked, or was refused")
		}
		t.Log(output.String())
	})
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			if err := runner.Run(t.Context(), s); err != nil {
				t.Error(err)
			}
		})
	}
}
