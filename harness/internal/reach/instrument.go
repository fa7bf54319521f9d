package reach

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/base"
)

// probeName is that under which a file imports the probe.
const probeName = "simctlprobe"

// unit is a statement, a branch or a function: the least that can be seen to run.
type unit struct {
	function string
	// at is where a statement can go that runs just before it. An else-if needs braces for that, which close at end.
	at, end token.Pos
}

// changedLine is a line of code, and those up to last that are changed too and hold none. Its site is empty outside any function.
type changedLine struct {
	first, last    int
	function, site string
}

type insertion struct {
	at   token.Pos
	text string
}

// source is one Go file.
type source struct {
	name       string
	text       []byte
	file       *token.File
	tree       *ast.File
	insertions []insertion
}

// parse returns nil for a file that does not parse, which the compiler will report.
func parse(name string, text []byte) *source {
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, name, text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	return &source{name: name, text: text, file: files.File(tree.Package), tree: tree}
}

func (s *source) line(p token.Pos) int { return s.file.PositionFor(p, false).Line }

var (
	webhookMethod = regexp.MustCompile(`^(Default|Validate(Create|Update|Delete))$`)
	eventType     = regexp.MustCompile(`^(Typed)?(Create|Update|Delete|Generic)Event$`)
	// mayHaveEntries spares most files their parsing.
	mayHaveEntries = []byte(`"sigs.k8s.io/controller-runtime`)
)

// markEntries makes each function through which controller-runtime calls the provider say which object it was called for.
func (s *source) markEntries() {
	ast.Inspect(s.tree, func(node ast.Node) bool {
		var argument string
		var body *ast.BlockStmt
		switch f := node.(type) {
		case *ast.FuncDecl:
			argument, body = subjectOf(f.Type, f.Recv != nil && webhookMethod.MatchString(f.Name.Name)), f.Body
		case *ast.FuncLit:
			argument, body = subjectOf(f.Type, false), f.Body
		}
		if argument != "" && argument != "_" && body != nil {
			s.insertions = append(s.insertions, insertion{body.Lbrace + 1, fmt.Sprintf(" defer %s.Enter(%s)();", probeName, argument)})
		}
		return true
	})
}

// subjectOf names the parameter that is a request or an event. Of a webhook, or a function that maps an object to requests, it is the last.
func subjectOf(f *ast.FuncType, webhook bool) (last string) {
	for _, parameter := range f.Params.List {
		if last = ""; parameter.Names != nil {
			last = parameter.Names[len(parameter.Names)-1].Name
		}
		if name := typeName(parameter.Type); name == "Request" || eventType.MatchString(name) {
			return last
		}
	}
	if f.Results.NumFields() == 1 {
		if list, ok := f.Results.List[0].Type.(*ast.ArrayType); ok && typeName(list.Elt) == "Request" {
			return last
		}
	}
	if webhook {
		return last
	}
	return ""
}

// typeName returns that of a type of another package, or "".
func typeName(t ast.Expr) string {
	switch t := t.(type) {
	case *ast.SelectorExpr:
		return t.Sel.Name
	case *ast.IndexExpr:
		return typeName(t.X)
	}
	return ""
}

// units returns the innermost unit of each line that has one.
func (s *source) units() map[int]*unit {
	units := map[int]*unit{}
	for _, declaration := range s.tree.Decls {
		function := ""
		own := func(node ast.Node, at, end token.Pos) {
			u := &unit{function, at, end}
			for line := s.line(node.Pos()); line <= s.line(node.End()); line++ {
				units[line] = u
			}
		}
		statements := func(list []ast.Stmt) {
			for _, statement := range list {
				switch clause := statement.(type) {
				case *ast.CaseClause:
					own(clause, clause.Colon+1, 0)
				case *ast.CommClause:
					own(clause, clause.Colon+1, 0)
				default:
					own(statement, statement.Pos(), 0)
				}
			}
		}
		// A node comes before those inside it.
		ast.Inspect(declaration, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if function = functionName(node); node.Body != nil {
					own(node, node.Body.Lbrace+1, 0)
				}
			case *ast.BlockStmt:
				statements(node.List)
			case *ast.CaseClause:
				statements(node.Body)
			case *ast.CommClause:
				statements(node.Body)
			case *ast.IfStmt:
				if block, ok := node.Else.(*ast.BlockStmt); ok {
					own(block, block.Lbrace+1, 0)
				} else if node.Else != nil {
					own(node.Else, node.Else.Pos(), node.Else.End())
				}
			}
			return true
		})
	}
	return units
}

func functionName(f *ast.FuncDecl) (name string) {
	if f.Recv.NumFields() > 0 {
		ast.Inspect(f.Recv.List[0].Type, func(node ast.Node) bool {
			if ident, ok := node.(*ast.Ident); ok && name == "" {
				name = ident.Name + "."
			}
			return true
		})
	}
	return name + f.Name.Name
}

// code returns the lines that hold more than comments, imports and closing brackets.
func (s *source) code() map[int]bool {
	header := s.tree.Name.End()
	for _, declaration := range s.tree.Decls {
		if d, ok := declaration.(*ast.GenDecl); ok && d.Tok == token.IMPORT {
			header = d.End()
		}
	}
	var tokens scanner.Scanner
	lines, file := map[int]bool{}, token.NewFileSet().AddFile(s.name, s.file.Base(), len(s.text))
	tokens.Init(file, s.text, nil, 0)
	for at, kind, text := tokens.Scan(); kind != token.EOF; at, kind, text = tokens.Scan() {
		if at < header || slices.Contains([]token.Token{token.RBRACE, token.RPAREN, token.RBRACK, token.COMMA, token.SEMICOLON}, kind) {
			continue
		}
		for i := range strings.Count(text, "\n") + 1 {
			lines[s.line(at)+i] = true
		}
	}
	return lines
}

// markChanges puts a hit before the unit of each changed line of code. Where code was only removed from a function, a line beside that stands for it.
func (s *source) markChanges(change base.Change) (changed []changedLine) {
	units, code, lines := s.units(), s.code(), slices.Clone(change.Lines)
	for _, gap := range change.Gaps {
		if above, below := units[gap], units[gap+1]; above == nil || below == nil || above.function != below.function {
			continue
		}
		// After the last statement of a block, only what comes before it tells of that block.
		line, step := gap+1, 1
		for !code[line] && units[line] != nil && !s.closes(line) {
			line++
		}
		if !code[line] || s.closes(line) {
			line, step = gap, -1
		}
		for !code[line] && units[line] != nil {
			line += step
		}
		lines = append(lines, line)
	}
	sites := map[*unit]string{}
	for _, line := range slices.Compact(slices.Sorted(slices.Values(lines))) {
		u := units[line]
		switch last := len(changed) - 1; {
		case !code[line]:
			if last >= 0 && changed[last].last == line-1 && (u != nil) == (changed[last].site != "") {
				changed[last].last = line
			}
			continue
		case u == nil:
			changed = append(changed, changedLine{first: line, last: line})
			continue
		case sites[u] == "":
			sites[u] = fmt.Sprintf("%s:%d", s.name, line)
			hit := fmt.Sprintf(" %s.Hit(%q); ", probeName, sites[u])
			if u.end.IsValid() {
				hit, s.insertions = "{"+hit, append(s.insertions, insertion{u.end, "}"})
			}
			s.insertions = append(s.insertions, insertion{u.at, hit})
		}
		changed = append(changed, changedLine{line, line, u.function, sites[u]})
	}
	if len(sites) > 0 {
		// This tells a file that never ran from one that is in no manager.
		s.insertions = append(s.insertions, insertion{token.Pos(s.file.Base() + len(s.text)), fmt.Sprintf("\nfunc init() { %s.Hit(%q) }\n", probeName, s.name)})
	}
	return changed
}

var blockEnd = regexp.MustCompile(`^[ \t]*(\}|case\b|default:)`)

// closes reports whether a line ends the block above it.
func (s *source) closes(line int) bool {
	return line > s.file.LineCount() || blockEnd.Match(s.text[s.file.Offset(s.file.LineStart(line)):])
}

// rewritten returns the file with its insertions, none of which moves a line.
func (s *source) rewritten(probePath string) []byte {
	all := append([]insertion{{s.tree.Name.End(), fmt.Sprintf("; import %s %q", probeName, probePath)}}, s.insertions...)
	slices.SortStableFunc(all, func(a, b insertion) int { return int(a.at - b.at) })
	var out bytes.Buffer
	done := 0
	for _, i := range all {
		out.Write(s.text[done:s.file.Offset(i.at)])
		out.WriteString(i.text)
		done = s.file.Offset(i.at)
	}
	out.Write(s.text[done:])
	return out.Bytes()
}
