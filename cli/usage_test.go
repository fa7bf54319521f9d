package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadUsageExits2BeforeAnythingIsBuilt(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "cache")
	t.Setenv("SIMCTL_CACHE", cache)
	t.Setenv("ARTIFACTS", "")
	for line, want := range map[string]string{
		"frobnicate":                            "unknown command",
		"run":                                   "simctl init",
		"lint":                                  "no .simctl.yaml to check",
		"schema report":                         "invalid argument",
		"run --config none.yaml":                "none.yaml: cannot be read",
		"run --config none.yaml --no-config":    "either",
		"run zone-lifecycle --base=":            "--base is empty",
		"run zone-lifecycle --base HEAD":        "--base needs a checkout",
		"run zone-lifecycle --base HEAD --keep": "environments of its own",
		"run zone-lifecycle --base no-such-ref --provider capv=..":              "--base no-such-ref: it is",
		"run zone-lifecycle --base .. --provider capv=.. --coverage out":        "does not go with --coverage",
		"run zone-lifecycle --label-filter capx":                                "matches no scenario",
		"run zone-lifecyle":                                                     `did you mean "zone-lifecycle"`,
		"run pr":                                                                "simctl run suite pr",
		"run none.yaml":                                                         "none.yaml: cannot be read",
		"run suite nightly":                                                     "unknown suite",
		"run suite pr --label-filter !none":                                     "no scenario has the label",
		"run suite pr --label-filter (":                                         "is not valid",
		"run suite pr --shard 0/2":                                              "I from 1 to N",
		"run suite pr --shard 3/2":                                              "I from 1 to N",
		"run suite pr --parallel 0":                                             "at least 1",
		"run suite pr --provider capv":                                          "NAME=DIR",
		"run suite pr --provider capz=v1.0.0":                                   "unknown component",
		"run suite pr --provider capv=v1.16":                                    "nor a full version",
		"run suite pr --backend existing":                                       "go together",
		"run suite pr --backend knd":                                            `did you mean "kind"`,
		"run suite pr --coverage usage_test.go":                                 "--coverage: mkdir",
		"run suite pr --coverage out --keep":                                    "only when it ends",
		"run suite pr --label-filter capv --provider capx=v1.0.0":               "--provider capx=v1.0.0 has no effect",
		"run zone-lifecycle --provider-file ../examples/provider/provider.yaml": "provider.yaml has no effect",
		"run suite pr --fixed capv-unpause":                                     "--fixed capv-unpause has no effect",
		"run suite pr --label-filter capv --label-filter capx":                  "only once",
		"run suite pr --label-filter capx||zoens":                               `did you mean "zones"`,
		"run suite all --label-filter capx --only zone-lifecycle --only capx-class-vcpu-sockets": "no scenario \"zone-lifecycle\"",
		"lint ../examples/templates --provider capx=v1.0.0":                                      "has no effect",
		"explore --env capx --provider capv=v1.14.0":                                             "has no effect",
		"up --env capx --provider capv=v1.14.0":                                                  "has no effect",
		"up --env capx --feature-gates RuntimeSDK=true,RuntimeSDK=false":                         "both true and false",
		"setup capx --provider capv=v1.14.0":                                                     "has no effect",
		"up":                                                                                     "env",
		"up --env capv":                                                                          "unknown provider",
		"up --env capx --feature-gates NoSuchGate=true":                                          "NoSuchGate",
		"setup capz": "unknown component",
	} {
		var output bytes.Buffer
		if code := execute(t.Context(), strings.Fields(line), nil, &output, &output); code != 2 || !strings.Contains(output.String(), want) {
			t.Errorf("simctl %s: exit code %d, %q; want 2, %q", line, code, &output, want)
		}
	}
	if _, err := os.Stat(cache); err == nil {
		t.Error("the cache was touched")
	}
}
