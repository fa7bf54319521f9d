package harness_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness"
)

// The records are of a CAPV that breaks one standing rule in each. `make records` makes them again.
func TestSavedRecordsBreakTheirRules(t *testing.T) {
	files, _ := filepath.Glob("testdata/records/*.jsonl.gz")
	if len(files) == 0 {
		t.Fatal("there are no records")
	}
	for _, file := range files {
		rule, dir := strings.TrimSuffix(filepath.Base(file), ".jsonl.gz"), t.TempDir()
		var output bytes.Buffer
		report, err := harness.JudgeRecords(file, harness.Options{Output: &output, Artifacts: dir})
		if err != nil {
			t.Fatal(err)
		}
		want, code := "rule "+rule+" is broken by", 1
		if rule == "waived" {
			want, code = "not judged: status-settles", 0
		}
		if report.ExitCode() != code || !strings.Contains(output.String(), want) {
			t.Errorf("%s gives exit code %d:\n%s", file, report.ExitCode(), &output)
		}
		for _, name := range []string{"junit.xml", "summary.md", "report.html"} {
			if text, _ := os.ReadFile(filepath.Join(dir, name)); !bytes.Contains(text, []byte(want)) {
				t.Errorf("%s of %s lacks %q", name, file, want)
			}
		}
	}
}

func TestWhatHasNoWholeRecordIsNotJudged(t *testing.T) {
	whole, err := os.ReadFile("testdata/records/waived.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	for want, files := range map[string]map[string]string{
		"cut short":          {"record.jsonl.gz": string(whole[:len(whole)/2])},
		"not a record":       {"record.jsonl.gz": "{}"},
		"has no record of a": {"report.json": `{"apiVersion": "simctl/v1", "scenarios": [{"name": "a", "status": "passed"}]}`},
		"report.json":        {},
	} {
		dir := t.TempDir()
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := harness.JudgeRecords(dir, harness.Options{}); harness.ExitCode(err) != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
