package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness"
)

func TestTheExampleSpecsLoad(t *testing.T) {
	for file, provider := range map[string]string{"capv/govmomi.yaml": "capv-govmomi", "capv/supervisor.yaml": "capv-supervisor", "capx/capx.yaml": "capx"} {
		if specs, err := harness.LoadSpecs(filepath.Join("../examples/specs", file), harness.Selection{}); err != nil || specs.Provider != provider {
			t.Errorf("%s: got %q, %v", file, specs.Provider, err)
		}
	}
}

func TestSomeFileOfSpecsMustUseEachProvider(t *testing.T) {
	var files []harness.Specs
	for _, file := range []string{"capv/govmomi.yaml", "capx/capx.yaml"} {
		specs, err := harness.LoadSpecs(filepath.Join("../examples/specs", file), harness.Selection{Providers: map[string]string{"capx": "v1.10.0"}})
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, specs)
	}
	if err := harness.CheckSpecs(files[0]); harness.ExitCode(err) != 2 || !strings.Contains(err.Error(), "capx=v1.10.0 has no effect") {
		t.Errorf("with CAPV's file alone: got %v", err)
	}
	if err := harness.CheckSpecs(files...); err != nil {
		t.Errorf("with both files: %v", err)
	}
}

func TestBadSpecsAreRefusedWithTheirLine(t *testing.T) {
	const good = "apiVersion: simctl/v1\nkind: Specs\nprovider: capx\nzones: 3\nflavors:\n  default:\n    - path: templates/cluster-template.yaml\n"
	const part = "path: templates/cluster-template.yaml"
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		old, replacement string
		line             int
		want             string
	}{
		{"kind: Specs", "kind: Scenario", 1, "kind: Specs"},
		{"simctl/v1", "simctl/v2", 1, "simctl/v1"},
		{"capx", "cappx", 3, `"capx"`},
		{"capx", "capibm", 3, "VMs"},
		{"zones: 3\n", "", 1, "zones"},
		{"zones: 3", "zones: -1", 4, "use 0 to 9"},
		{"zones: 3", "zones: 3\nzone: 1", 5, "zones"},
		{"zones: 3", "zones: 3\nwithin: 0s", 5, "out of range"},
		{"zones: 3", "zones: 3\nvariables: {NAMESPACE: a}", 5, "comes from the spec"},
		{"zones: 3", "zones: 3\nvariables: {A-B: a}", 5, "not a variable's name"},
		{"zones: 3", "zones: 3\nwaive: {vms-plaecd: why}", 5, "vms-placed"},
		{"zones: 3", "zones: 3\nfeatureGates: {ClusterTopolgy: true}", 5, "ClusterTopology"},
		{"default", "../up", 5, "../up"},
		{"\n    - " + part, " []", 5, "is empty"},
		{"\n  default:\n    - " + part, " {}", 5, "there is no flavor"},
		{part, "path: ../outside.yaml", 7, "inside the provider's source"},
		{part, "file: missing.yaml", 7, "missing.yaml"},
		{part, "{path: a, file: b}", 7, "exactly one"},
		{part, "{path: a, edits: [{kind: Cluster}]}", 7, "merge"},
	} {
		if err := os.WriteFile("specs.yaml", []byte(strings.Replace(good, c.old, c.replacement, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := harness.LoadSpecs("specs.yaml", harness.Selection{})
		if harness.ExitCode(err) != 2 || !strings.HasPrefix(err.Error(), fmt.Sprintf("specs.yaml:%d:", c.line)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %q at line %d", c.replacement, err, c.want, c.line)
		}
	}
}
