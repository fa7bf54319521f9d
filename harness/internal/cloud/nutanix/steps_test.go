package nutanix

import (
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud/cloudtest"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// validateCloudStep validates a scenario whose last step is on line 8.
func validateCloudStep(t *testing.T, step string) yamlfile.Problems {
	t.Helper()
	_, problems := cloudtest.Validate(t, Plugin, scenario.Provider{ZoneKinds: []string{"NutanixFailureDomain"}},
		"addZones: {names: [pe-1], namespace: b}", "expect: {calls: [{method: CreateVM}]}", step)
	return problems
}

func TestValidateCloudSteps(t *testing.T) {
	for _, test := range []struct{ step, problem string }{
		{"prism: {removeElement: pe-1}", ""},
		{"prism: {removeElement: pe-2}", `"pe-1"`},
		{"prism: {}", "exactly one"},
		{"prism: {addSubnet: net, elements: [pe-1], uuid: 00000000-0000-4000-8000-00000000000a}", ""},
		{"prism: {addSubnet: net, elements: [pe-2]}", `"pe-1"`},
		{"prism: {addSubnet: net, uuid: a}", "not a UUID"},
		{"prism: {addElement: pe-2, elements: [pe-1]}", "goes with addSubnet"},
		{"fault: {prism: {route: CreateVM, status: 500, pending: 1s}}", "remove status or pending"},
	} {
		problems := validateCloudStep(t, test.step)
		if test.problem == "" && len(problems) == 0 {
			continue
		}
		if test.problem == "" || len(problems) != 1 || problems[0].At.Line != 8 || !strings.Contains(problems[0].Message, test.problem) {
			t.Errorf("%s: got %v, want %q", test.step, problems, test.problem)
		}
	}
}
