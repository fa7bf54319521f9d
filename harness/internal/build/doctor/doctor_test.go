package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachBrokenSettingIsFoundByItsCheckAlone(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for variable, want := range map[string]string{
		"UNRELATED": "", "PATH": "go", "SIMCTL_CACHE": "cache", "KUBEBUILDER_ASSETS": "control plane", "TMPDIR": "temporary folder",
	} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv("SIMCTL_CACHE", t.TempDir())
			t.Setenv("KUBEBUILDER_ASSETS", "")
			t.Setenv(variable, file)
			var problems []string
			for _, f := range Run(t.Context()) {
				if f.Level == Problem {
					problems = append(problems, f.Check)
				}
			}
			if got := strings.Join(problems, ", "); got != want {
				t.Errorf("the problems are %q, want %q", got, want)
			}
		})
	}
}

func TestJudgeGo(t *testing.T) {
	for settings, want := range map[goSettings]Level{
		{"go1.99.1 X:nodwarf5", "local", ""}: OK,
		{"go1.99.1", "auto", "off"}:          Warning,
		{"go1.22.0", "auto", ""}:             Warning,
		{"go1.22.0", "local", ""}:            Problem,
		{"go1.19", "", ""}:                   Problem,
	} {
		if got, detail := judgeGo(settings, neededGo()); got != want {
			t.Errorf("%v: got %s (%s), want %s", settings, got, detail, want)
		}
	}
}
