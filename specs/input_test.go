package specs

import (
	"strings"
	"testing"

	"sigs.k8s.io/cluster-api/test/e2e"
)

func refusal[Input any](input Input) string {
	if _, err := check(input); err != nil {
		return err.Error()
	}
	return ""
}

func TestAnInputThatCannotRunIsRefused(t *testing.T) {
	for want, got := range map[string]string{
		"set SkipConformanceTests":           refusal(e2e.ClusterUpgradeConformanceSpecInput{}),
		"remove ExtensionServiceName":        refusal(e2e.QuickStartSpecInput{ExtensionServiceName: "test-extension"}),
		"no struct":                          refusal(&e2e.QuickStartSpecInput{}),
		"has no field E2EConfig":             refusal(struct{ E2EConfig string }{}),
		"has no field BootstrapClusterProxy": refusal(struct{}{}),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// An optional field that upstream renames would otherwise be passed over in silence.
func TestTheScaleSpecsHookIsFound(t *testing.T) {
	if f, err := check(e2e.ScaleSpecInput{}); err != nil || f.postScale == nil {
		t.Errorf("got %v, %v", f.postScale, err)
	}
}
