// Package docs_test keeps the pages true to the code.
package docs_test

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var repository = os.DirFS("..")

// find returns the first group of each match in a file.
func find(t *testing.T, file, pattern string) (found []string) {
	t.Helper()
	text, err := fs.ReadFile(repository, file)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		found = append(found, string(match[1]))
	}
	return found
}

func goFiles(t *testing.T) (files []string) {
	t.Helper()
	if err := fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && file != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if strings.HasSuffix(file, ".go") {
			files = append(files, file)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

func expectSame(t *testing.T, page string, listed []string, exist map[string]bool) {
	t.Helper()
	if len(exist) == 0 {
		t.Fatalf("found nothing for %s to list", page)
	}
	for _, name := range slices.Sorted(maps.Keys(exist)) {
		if !slices.Contains(listed, name) {
			t.Errorf("%s does not list %s", page, name)
		}
	}
	for _, name := range listed {
		if !exist[name] {
			t.Errorf("%s lists %s, which does not exist", page, name)
		}
	}
}

func TestTheDesignShowsEveryPackage(t *testing.T) {
	const page = "docs/design.md"
	packages := map[string]bool{}
	for _, file := range goFiles(t) {
		packages[strings.TrimPrefix(path.Dir(file), "harness/internal/")] = true
	}
	var listed []string
	for _, cell := range find(t, page, "(?m)^\\| `([a-z0-9/]+(?:`, `[a-z0-9/]+)*)` \\|") {
		listed = append(listed, strings.Split(cell, "`, `")...)
	}
	expectSame(t, page, listed, packages)
}

func TestKnownBugsGiveEveryID(t *testing.T) {
	const page = "docs/known-bugs.md"
	ids := map[string]bool{}
	for _, file := range goFiles(t) {
		if !strings.HasSuffix(file, "_test.go") {
			for _, id := range find(t, file, `\bDefect\{\s*ID:\s*"([^"]+)"`) {
				ids[id] = true
			}
		}
	}
	expectSame(t, page, find(t, page, "(?m)\\| `([a-z0-9-]+)` \\|$"), ids)
}
