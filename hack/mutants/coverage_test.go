package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// profile is of program. The last block is there twice, as it is when two profiles are joined.
const profile = `mode: set
m/p.go:9.36,10.29 1 1
m/p.go:10.29,11.31 1 0
m/p.go:11.31,13.12 2 0
m/p.go:15.3,15.6 1 0
m/p.go:17.2,17.20 1 1
m/p.go:17.20,17.32 1 1
m/p.go:18.2,18.12 1 1
m/p.go:18.12,20.3 1 1
m/p.go:21.2,21.10 1 0
m/p.go:24.52,25.17 1 1
m/p.go:25.17,27.3 1 0
m/p.go:28.2,28.16 1 1
m/p.go:28.16,30.3 1 0
m/p.go:39.28,39.41 1 0
m/p.go:31.2,36.4 2 1
m/p.go:31.2,36.4 2 0
`

func TestCoverageCountsOnlyWhatTheTargetsName(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("p.go", program)
	write("c.out", profile)
	files := []file{{path: "p.go", whole: []string{"whole"}, partly: []string{"partly"}}, {path: role, resources: []string{"zones"}}}
	list, sources := []component{{name: "c", module: "m", files: files}, {name: "absent", files: files}}, map[string]source{"c": {dir: dir}}

	text, err := coverage(list, sources, dir)
	for _, want := range []string{
		"| `c/p.go` `whole` | 5 of 10 (50%) | 10-15, 21 |\n",
		"| `c/p.go` `partly` (partly) | 2 of 3 (66%) | 29 |\n",
		"| absent | no profile |\n| Total | 7 of 13 (53%) |\n",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if err == nil || !strings.Contains(err.Error(), "the total leaves out absent") {
		t.Errorf("a missing profile gives %v", err)
	}
	for text, want := range map[string]string{profile: "", "mode: set\n": "nothing of whole", "<html>\n": "not a coverage profile"} {
		write("c.out", text)
		if _, err := coverage(list[:1], sources, dir); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
