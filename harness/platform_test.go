package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud/ibm"
)

func TestAProviderThatCannotRunHereIsSkippedWithItsReasonAndNotBuilt(t *testing.T) {
	defer func(was string) { ibm.Plugin.Unsupported = was }(ibm.Plugin.Unsupported)
	ibm.Plugin.Unsupported = "it needs Plan 9"
	t.Setenv("SIMCTL_CACHE", t.TempDir())
	t.Setenv("PATH", "")
	var output strings.Builder
	artifacts := t.TempDir()
	report, err := Run(t.Context(), Selection{Suite: "pr", LabelFilter: "capibm"}, Options{Output: &output, Artifacts: artifacts})
	if err != nil || report.Failure != nil || len(report.Components) > 0 || report.ExitCode() != 3 {
		t.Fatalf("got %v after:\n%s", err, &output)
	}
	texts := map[string]string{"the output": output.String()}
	for _, name := range []string{"junit.xml", "summary.md", "report.html"} {
		text, _ := os.ReadFile(filepath.Join(artifacts, name))
		texts[name] = string(text)
	}
	for name, text := range texts {
		if strings.Count(text, "it needs Plan 9") < len(report.Scenarios) {
			t.Errorf("%s does not give the reason for each scenario:\n%s", name, text)
		}
	}
	report.Scenarios[0].Status, report.Scenarios[0].Unsupported = "passed", false
	if code := report.ExitCode(); code != 0 {
		t.Errorf("beside a scenario that passed, they give exit code %d", code)
	}
}
