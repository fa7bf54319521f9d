package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInitWritesAConfigThatLintsAndReplacesNone(t *testing.T) {
	definition, err := os.ReadFile("../examples/provider/provider.yaml")
	if err != nil {
		t.Fatal(err)
	}
	scenario, err := os.ReadFile("../examples/provider/zones.yaml")
	if err != nil {
		t.Fatal(err)
	}
	own := strings.Replace(string(definition), "{module: sigs.k8s.io/cluster-api-provider-vsphere, version: v1.16.1}", "{checkout: ../..}", 1)
	for want, files := range map[string]map[string]string{
		"provider: capv\nsuite: pr\n": {"go.mod": "module example.com/fork/cluster-api-provider-vsphere", "test/go.mod": "module example.com/fork/cluster-api-provider-vsphere/test"},
		"provider: capi\n":            {"go.mod": "module sigs.k8s.io/cluster-api", "test/README": ""},
		"provider: example\nsuite: conformance\n & \nscenarios: [\"test/simctl\"]": {"go.mod": "module example.com/mine", "test/simctl/p.yaml": own, "test/simctl/s.yaml": string(scenario),
			"config/supervisor/kustomization.yaml": "", "config/deployments/integration-tests/crds/a.yaml": "",
		},
		"": {"go.mod": "module example.com/mine", "test/README": ""},
	} {
		dir := t.TempDir()
		files[".git/HEAD"] = ""
		for name, text := range files {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700); err != nil || os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) != nil {
				t.Fatal(name, err)
			}
		}
		t.Chdir(filepath.Join(dir, "test"))
		simctl := func(code int, says string, args ...string) {
			t.Helper()
			var output bytes.Buffer
			if got := execute(t.Context(), args, nil, &output, &output); got != code || !strings.Contains(output.String(), says) {
				t.Fatalf("simctl %v: exit code %d, %q; want %d, %q", args, got, &output, code, says)
			}
		}
		if want == "" {
			simctl(2, "no definition is of the module example.com/mine", "init")
			continue
		}
		simctl(0, "wrote ../.simctl.yaml", "init")
		written, _ := os.ReadFile("../.simctl.yaml")
		for part := range strings.SplitSeq(want, " & ") {
			if !strings.Contains(string(written), part) {
				t.Errorf("no %q in:\n%s", part, written)
			}
		}
		if simctl(0, "ok: ", "lint"); files["test/simctl/s.yaml"] != "" {
			simctl(0, "provider: example", "show", "simctl/s.yaml:3")
		}
		edited := string(written) + "accept: []\nfixd: []\n"
		if err := os.WriteFile("../.simctl.yaml", []byte(edited), 0o600); err != nil {
			t.Fatal(err)
		}
		simctl(2, "exists", "init")
		simctl(2, `unknown key "fixd"`, "lint", "--no-config", "../.simctl.yaml")
		simctl(0, `"waive"`, "schema", "config")
		if kept, _ := os.ReadFile("../.simctl.yaml"); string(kept) != edited {
			t.Errorf("it now holds:\n%s", kept)
		}
	}
}
