package report

import (
	"net/url"
	"os"
	"path/filepath"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// FindLogs points a report that was read from a file or a folder at the logs that lie beside it, wherever they were written.
func FindLogs(r *result.Report, path string) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		path = filepath.Dir(path)
	}
	for _, s := range r.Scenarios {
		for i, log := range s.Logs {
			moved := filepath.Join(path, filepath.Base(filepath.Dir(log.Path)), filepath.Base(log.Path))
			if info, err := os.Stat(moved); err == nil && !info.IsDir() {
				s.Logs[i].Path = moved
			}
		}
	}
}

// link returns the address of a file as seen from a page in a folder, or "" if there is no such file.
func link(dir, file string) string {
	from, _ := filepath.Abs(dir)
	to, _ := filepath.Abs(file)
	relative, err := filepath.Rel(from, to)
	if info, missing := os.Stat(file); err != nil || missing != nil || info.IsDir() {
		return ""
	}
	return (&url.URL{Path: "./" + filepath.ToSlash(relative)}).String()
}
