package yamlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Position is a place in a file. Decode fills a struct's field of this type.
type Position struct {
	File string
	Line int
	// fields holds the line of each key of the mapping at this position.
	fields map[string]int
}

// Field returns the position of one of the mapping's keys, or of the mapping if it lacks that key.
func (p Position) Field(name string) Position {
	return Position{File: p.File, Line: cmp.Or(p.fields[name], p.Line)}
}

// Has reports whether the mapping at this position was written with the key.
func (p Position) Has(name string) bool { return p.fields[name] != 0 }

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem is one thing wrong with a file.
type Problem struct {
	At      Position
	Message string
}

func (p Problem) Error() string { return fmt.Sprintf("%s: %s", p.At, p.Message) }

// Problems collects everything wrong with some files, so that all can be reported at once.
type Problems []Problem

// Addf adds a problem.
func (ps *Problems) Addf(at Position, format string, args ...any) {
	*ps = append(*ps, Problem{At: at, Message: fmt.Sprintf(format, args...)})
}

// Err returns the problems as an error, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

// Error lists the problems by file and line, each on a line.
func (ps Problems) Error() string {
	sorted := slices.Clone(ps)
	slices.SortStableFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line))
	})
	lines := make([]string, len(sorted))
	for i, p := range sorted {
		lines[i] = p.Error()
	}
	return strings.Join(slices.Compact(lines), "\n")
}
