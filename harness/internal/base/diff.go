package base

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// Difference is how a checkout differs from its base.
type Difference struct {
	// Files are all of the checkout's, and Changes holds those that differ.
	Files   []string
	Changes map[string]Change
}

// Change is how a Go file differs. Lines are new or changed, and each of Gaps is a line below which code was only removed.
type Change struct{ Lines, Gaps []int }

// Diff compares a checkout, uncommitted changes included, with an unpacked base. A new file that git does not track counts only if it is Go,
// since the others may be a run's own reports.
func Diff(ctx context.Context, checkout, base string) (Difference, error) {
	files, tracked, err := list(ctx, checkout)
	d := Difference{Files: files, Changes: map[string]Change{}}
	for _, name := range files {
		is, unreadable := os.ReadFile(filepath.Join(checkout, name))
		was, missing := os.ReadFile(filepath.Join(base, name))
		switch {
		case unreadable != nil, missing == nil && bytes.Equal(was, is):
		case strings.HasSuffix(name, ".go"):
			d.Changes[name] = diffLines(string(was), string(is))
		case missing == nil || tracked[name]:
			d.Changes[name] = Change{}
		}
	}
	return d, err
}

// diffLines takes no notice of indentation and line ends.
func diffLines(was, is string) (change Change) {
	split := func(text string) (lines []string) {
		for line := range strings.Lines(text) {
			lines = append(lines, strings.TrimSpace(line))
		}
		return lines
	}
	before, after := split(was), split(is)
	for _, op := range difflib.NewMatcher(before, after).GetOpCodes() {
		if op.Tag == 'e' {
			continue
		}
		for line := op.J1; line < op.J2; line++ {
			change.Lines = append(change.Lines, line+1)
		}
		if slices.ContainsFunc(before[op.I1:op.I2], isCode) && !slices.ContainsFunc(after[op.J1:op.J2], isCode) {
			change.Gaps = append(change.Gaps, op.J2)
		}
	}
	return change
}

func isCode(line string) bool { return line != "" && !strings.HasPrefix(line, "//") }

// list returns the files of a folder that git does not ignore or, outside a repository, those that are not hidden.
func list(ctx context.Context, dir string) (files []string, tracked map[string]bool, err error) {
	tracked = map[string]bool{}
	out, _ := git(ctx, dir, nil, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	for entry := range strings.SplitSeq(out, "\x00") {
		if tag, name, ok := strings.Cut(entry, " "); ok {
			files, tracked[name] = append(files, name), tag != "?"
		}
	}
	if slices.Contains(files, "go.mod") {
		return slices.Compact(slices.Sorted(slices.Values(files))), tracked, nil
	}
	files = nil
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && entry.Type().IsRegular():
			files = append(files, name)
		}
		return nil
	})
	return files, nil, err
}

// Identity is the same for two bases only if their code is.
func (b *Base) Identity(ctx context.Context) (string, error) {
	if b.Commit != "" {
		return b.Commit + ":" + b.prefix, nil
	}
	files, _, err := list(ctx, b.dir)
	hash := sha256.New()
	for _, name := range files {
		text, _ := os.ReadFile(filepath.Join(b.dir, name))
		_, _ = fmt.Fprintf(hash, "%q %x\n", name, sha256.Sum256(text))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
