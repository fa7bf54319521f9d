package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func writeShard(t *testing.T, dir string, index int, name string, seconds float64) {
	t.Helper()
	content := fmt.Sprintf(`{"apiVersion": "simctl/v1", "shard": {"index": %d, "count": 2, "selection": ["a", "b"]},
		"scenarios": [{"name": %q, "status": "passed", "steps": [{"summary": "web follows", "status": "passed", "convergenceSeconds": %g}]}]}`, index, name, seconds)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "report.json"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestReportCommands(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("ARTIFACTS", "")
	writeShard(t, "shards/1", 1, "a", 0.1)
	writeShard(t, "shards/2", 2, "b", 0.1)
	writeShard(t, "slow", 1, "a", 9)

	expectRun(t, 0, "2 passed", "report", "merge", "shards", "--artifacts", "merged")
	expectRun(t, 2, "missing shard 2/2", "report", "merge", "shards/1/report.json")
	expectRun(t, 2, "shard 1/2 is repeated", "report", "merge", "shards", "slow")
	expectRun(t, 2, "no such file", "report", "merge", "nowhere")

	expectRun(t, 0, "2 within noise", "report", "compare", "merged", "merged/report.json")
	expectRun(t, 1, "SLOWER", "report", "compare", "merged", "slow")
	expectRun(t, 0, "1 faster", "report", "compare", "slow", "merged")
	expectRun(t, 2, "no scenario ran in both", "report", "compare", "shards/1", "shards/2")
	expectRun(t, 2, "merge, compare or judge", "report")
}
