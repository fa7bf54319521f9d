package harness

import (
	"io"
	"os"
	"path/filepath"

	"github.com/capi-sim/simctl/harness/internal/report"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
)

// MergeReports joins the reports of a run's shards. Each path is a report.json,
// its folder, or a folder of such folders. Of the options it uses Artifacts,
// Output and Verbose. A missing shard shows in the report's ExitCode; a repeated
// or foreign one is an error.
func MergeReports(paths []string, options Options) (*Report, error) {
	if err := ClearArtifacts(options.Artifacts, paths...); err != nil {
		return nil, err
	}
	var parts []report.Part
	for _, path := range reportsIn(paths, options.Artifacts) {
		r, err := report.Read(path)
		if err != nil {
			return nil, err
		}
		report.FindLogs(r, path)
		parts = append(parts, report.Part{Name: path, Report: r})
	}
	merged, err := report.Merge(parts)
	if err == nil {
		err = options.check()
	}
	if err != nil {
		return nil, err
	}
	return merged, options.writeReports(merged, options.terminal())
}

// reportsIn returns the reports one level below each folder that has none of its own, and otherwise the path itself.
// What an earlier merge wrote to the output folder does not count.
func reportsIn(paths []string, output string) (all []string) {
	has := func(dir string) bool {
		if isReportOf(output, dir) {
			r, _ := report.Read(dir)
			return r != nil && r.Shard != nil
		}
		_, err := os.Stat(report.JSONPath(dir))
		return err == nil
	}
	for _, path := range paths {
		var below []string
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if dir := filepath.Join(path, entry.Name()); has(dir) {
				below = append(below, dir)
			}
		}
		if has(path) || below == nil {
			below = []string{path}
		}
		all = append(all, below...)
	}
	return all
}

// Redact returns a text, such as an error's, without whatever looks like a credential.
func Redact(text string) string { return redact.Text(text, nil) }

// CompareReports writes how a later run differs from an earlier one, given the
// path of each report.json or its folder. It reports whether a step's
// convergence got slower beyond noise, or a verdict got worse or is missing.
func CompareReports(before, after string, output io.Writer) (regressed bool, err error) {
	earlier, err := report.Read(before)
	if err != nil {
		return false, err
	}
	later, err := report.Read(after)
	if err != nil {
		return false, err
	}
	comparison, err := report.Compare(earlier, later)
	if err != nil {
		return false, err
	}
	_, err = io.WriteString(output, comparison.String())
	return comparison.Regressed(), err
}
