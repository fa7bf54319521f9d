package main

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// point is a line and a column.
type point [2]int

func (p point) compare(q point) int { return slices.Compare(p[:], q[:]) }

// block is some statements that run together, as a line of a coverage profile has them.
type block struct {
	from, to   point
	statements int
	reached    bool
}

// readProfile returns the blocks of each file, in order, by its module's path and its own.
func readProfile(path string) (map[string][]block, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	files := map[string][]block{}
	for line := range strings.Lines(string(data)) {
		name, numbers, _ := strings.Cut(line, ":")
		if name == "mode" {
			continue
		}
		var b block
		var count int
		if _, err := fmt.Sscanf(numbers, "%d.%d,%d.%d %d %d", &b.from[0], &b.from[1], &b.to[0], &b.to[1], &b.statements, &count); err != nil {
			return nil, fmt.Errorf("%s is not a coverage profile: %q: %w", path, line, err)
		}
		b.reached = count > 0
		// Profiles that are joined repeat their blocks.
		if i, repeated := slices.BinarySearchFunc(files[name], b, func(a, b block) int {
			return cmp.Or(a.from.compare(b.from), a.to.compare(b.to))
		}); repeated {
			files[name][i].reached = files[name][i].reached || b.reached
		} else {
			files[name] = slices.Insert(files[name], i, b)
		}
	}
	return files, nil
}

// coverage renders, as Markdown, how much of the components' functions the profiles in a folder reach.
// It fails if a component has no profile, and still renders the others.
func coverage(components []component, sources map[string]source, dir string) (text string, missing error) {
	text = "| Function | Statements reached | Lines not reached |\n|---|---|---|\n"
	var all []block
	var totals string
	for _, c := range components {
		profile, err := readProfile(filepath.Join(dir, c.name+".out"))
		if errors.Is(err, fs.ErrNotExist) {
			missing = errors.Join(missing, fmt.Errorf("the total leaves out %s: %w", c.name, err))
			totals += "| " + c.name + " | no profile |\n"
			continue
		} else if err != nil {
			return "", err
		}
		var own []block
		for _, f := range c.files {
			if f.resources != nil {
				continue
			}
			rows, counted, err := coverFile(c.name, f, sources[c.name], profile[c.module+"/"+f.path])
			if err != nil {
				return "", fmt.Errorf("%s: %w", c.name, err)
			}
			text, own = text+rows, append(own, counted...)
		}
		all, totals = append(all, own...), totals+"| "+c.name+" | "+share(own)+" |\n"
	}
	return text + "\nOf a function that is marked (partly), only the statements that would be mutated count.\n\n" +
		"| Component | Statements reached |\n|---|---|\n" + totals + "| Total | " + share(all) + " |\n", missing
}

// coverFile returns a row for each of a file's functions, and the blocks that count.
func coverFile(component string, f file, s source, blocks []block) (rows string, all []block, err error) {
	text, err := s.read(f.path)
	if err != nil {
		return "", nil, err
	}
	g, functions, err := targets(f, text)
	if err != nil {
		return "", nil, err
	}
	for _, function := range functions {
		name, from, to := "`"+component+"/"+f.path+"` `"+function.Name.Name+"`", g.point(function.Pos()), g.point(function.End())
		counted := slices.DeleteFunc(slices.Clone(blocks), func(b block) bool {
			return b.statements == 0 || b.from.compare(from) < 0 || b.to.compare(to) > 0
		})
		if len(counted) == 0 {
			return "", nil, fmt.Errorf("the profile has nothing of %s in %s; it must be of the pinned release", function.Name.Name, f.path)
		}
		if slices.Contains(f.partly, function.Name.Name) {
			name, counted = name+" (partly)", g.narrow(function, counted)
		}
		rows, all = rows+"| "+name+" | "+share(counted)+" | "+gaps(counted)+" |\n", append(all, counted...)
	}
	return rows, all, nil
}

// narrow returns a block for each statement of a function that mentions a zone and would be mutated.
func (g *goFile) narrow(function *ast.FuncDecl, blocks []block) (narrowed []block) {
	g.taken = nil
	g.walk(function.Body, false)
	for _, statement := range g.taken {
		at := g.point(statement.Pos())
		narrowed = append(narrowed, block{from: at, to: at, statements: 1, reached: slices.ContainsFunc(blocks, func(b block) bool {
			return b.reached && b.from.compare(at) <= 0 && at.compare(b.to) < 0
		})})
	}
	return narrowed
}

func (g *goFile) point(at token.Pos) point {
	position := g.tokens.Position(at)
	return point{position.Line, position.Column}
}

func share(blocks []block) string {
	var reached, total int
	for _, b := range blocks {
		if total += b.statements; b.reached {
			reached += b.statements
		}
	}
	if total == 0 {
		return "0 of 0"
	}
	return fmt.Sprintf("%d of %d (%d%%)", reached, total, 100*reached/total)
}

// gaps lists the lines of the blocks that were not reached, and joins those that have no reached block between them.
func gaps(blocks []block) string {
	var ranges []string
	for i := 0; i < len(blocks); i++ {
		if blocks[i].reached {
			continue
		}
		first := blocks[i].from[0]
		for i+1 < len(blocks) && !blocks[i+1].reached {
			i++
		}
		if last := blocks[i].to[0]; last > first {
			ranges = append(ranges, fmt.Sprintf("%d-%d", first, last))
		} else {
			ranges = append(ranges, fmt.Sprint(first))
		}
	}
	return strings.Join(ranges, ", ")
}
