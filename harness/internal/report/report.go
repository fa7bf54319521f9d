// Package report presents the result of a run: on a terminal and as JSON, JUnit,
// HTML and Markdown. It also merges the reports of shards and compares runs.
package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/capi-sim/simctl/harness/internal/outdir"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// JSONName is the file that Read reads from a folder.
const JSONName = "report.json"

var formats = []struct {
	file string
	// write is given the folder too.
	write func(io.Writer, *result.Report, string) error
}{{JSONName, writeJSON}, {"junit.xml", writeJUnit}, {"report.html", writeHTML}, {"summary.md", writeMarkdown}}

// Write writes report.json, junit.xml, report.html and summary.md into dir, which it creates.
// One that cannot be written does not stop the others.
func Write(dir string, r *result.Report) error {
	var errs []error
	for _, format := range formats {
		var content bytes.Buffer
		err := format.write(&content, r, dir)
		if err == nil {
			_, err = outdir.Reports(dir).Write(format.file, content.Bytes())
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("write %s: %w", filepath.Join(dir, format.file), err))
		}
	}
	return errors.Join(errs...)
}

// Renamed returns a sentence for each report in dir that Write had to give another name.
func Renamed(dir string) (sentences []string) {
	for _, format := range formats {
		if usual, path := filepath.Join(dir, format.file), outdir.Reports(dir).Find(format.file); path != usual {
			sentences = append(sentences, fmt.Sprintf("%s is not simctl's, so that report is in %s", usual, path))
		}
	}
	return sentences
}

// JSONPath returns where a folder has its report.json.
func JSONPath(dir string) string { return outdir.Reports(dir).Find(JSONName) }

func writeJSON(w io.Writer, r *result.Report, _ string) error {
	// Repeats is derived on each write and never read, so that it cannot go stale in a merge.
	file := struct {
		result.Report
		Repeats []repeated `json:"repeats,omitempty"`
	}{*r, repeats(r)}
	file.APIVersion = result.APIVersion
	// Readers get empty lists, never null.
	file.Components = append([]result.Component{}, r.Components...)
	file.Scenarios = append([]result.Scenario{}, r.Scenarios...)
	for i, s := range file.Scenarios {
		if s.Steps == nil {
			file.Scenarios[i].Steps = []result.Step{}
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(file)
}

// Read reads a report.json, given its path or that of its folder. Its errors are blamed on the input.
func Read(path string) (*result.Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = JSONPath(path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, result.Blamed(result.BlameInput, err)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var r result.Report
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, badInput("%s:%d: not a simctl report: %w; name a %s or its folder", path, errorLine(data, err), err, JSONName)
	}
	if r.APIVersion != result.APIVersion || r.Scenarios == nil {
		return nil, badInput("%s:1: not a simctl report: it needs apiVersion %q and a list of scenarios; name a %s or its folder", path, result.APIVersion, JSONName)
	}
	return &r, nil
}

func errorLine(data []byte, err error) int {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	}
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}

func badInput(format string, args ...any) error {
	return result.Blamed(result.BlameInput, fmt.Errorf(format, args...))
}
