package harness

import (
	"fmt"
	"os"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/outdir"
	"github.com/capi-sim/simctl/harness/internal/report"
)

// ClearArtifacts removes the reports, logs and dumps that earlier runs wrote to a folder, and no other file, so
// that they cannot be taken for those of a run that writes none. Everything here that writes reports begins with it.
// A folder whose report is among those to be merged is left as it is.
func ClearArtifacts(dir string, merging ...string) error {
	if dir == "" {
		return nil
	}
	if slices.ContainsFunc(reportsIn(merging, dir), func(path string) bool { return isReportOf(dir, path) }) {
		return nil
	}
	return aboutArtifacts(outdir.Reports(dir).Clear())
}

// ClearExploration is ClearArtifacts for explore.json. The scenarios of earlier findings stay.
func ClearExploration(dir string) error {
	if dir == "" {
		return nil
	}
	return aboutArtifacts(outdir.Findings(dir).Remove("explore.json"))
}

// writeReports writes the report files, if there is a folder for them, and then prints the summary, if there is a terminal.
// The files come first, since the output may be a pipe that is full or closed.
func (o Options) writeReports(r *Report, terminal *report.Terminal) (err error) {
	var renamed []string
	if o.Artifacts != "" {
		err = report.Write(o.Artifacts, r)
		renamed = report.Renamed(o.Artifacts)
	}
	if terminal != nil {
		terminal.Summary(r)
	}
	for _, sentence := range renamed {
		printer(o.Output)(sentence)
	}
	return err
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
	return same(dir, path) || same(report.JSONPath(dir), path)
}
