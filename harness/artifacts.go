package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/report"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
)

// ClearArtifacts removes the reports, logs and dumps that earlier runs wrote to a folder, and no other file, so
// that they cannot be taken for those of a run that writes none. Everything here that writes reports begins with it.
// A folder whose report is among those to be merged is left as it is.
func ClearArtifacts(dir string, merging ...string) error {
	if info, _ := os.Stat(dir); info == nil || !info.IsDir() {
		return nil
	}
	if slices.ContainsFunc(reportsIn(merging, dir), func(path string) bool { return isReportOf(dir, path) }) {
		return nil
	}
	return aboutArtifacts(errors.Join(report.Clear(dir), artifact.Clear(dir)))
}

// ClearExploration is ClearArtifacts for explore.json. The scenarios of earlier findings stay.
func ClearExploration(dir string) error {
	if dir == "" {
		return nil
	}
	return aboutArtifacts(report.ClearJSON(filepath.Join(dir, "explore.json")))
}

func aboutArtifacts(err error) error {
	if err == nil {
		return nil
	}
	return badInput(fmt.Errorf("--artifacts: %w", err))
}

// isReportOf reports whether a path is a folder, or that folder's report.json.
func isReportOf(dir, path string) bool {
	same := func(a, b string) bool {
		x, _ := os.Stat(a)
		y, _ := os.Stat(b)
		return os.SameFile(x, y)
	}
	return same(dir, path) || same(filepath.Join(dir, report.JSONName), path)
}
