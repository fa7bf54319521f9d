package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
)

// mutant is one small fault.
type mutant struct {
	// ID stays the same for as long as the pin does.
	ID string `json:"id"`
	// Diff shows the fault, without what only keeps the file compiling.
	Diff string `json:"diff"`

	component, filter string
	// fault, scenario and missed are those of a reversal.
	fault, scenario, missed string
	// texts are the whole files with the fault in them, by path.
	texts func() (map[string][]byte, error)
}

// generate returns every mutant of a file, in the order of its source.
func generate(component string, f file, source []byte) (mutants []mutant, err error) {
	if f.resources != nil {
		mutants, err = dropVerbs(f, source)
	} else {
		mutants, err = mutateGo(f, source)
	}
	for i := range mutants {
		m := &mutants[i]
		m.ID, m.component, m.filter = component+"/"+f.path+":"+m.ID, component, f.filter
	}
	return mutants, err
}

var (
	mentionsZone = regexp.MustCompile(`(?i)zone|failureDomain|topologyLabels|\bfdName\b`)
	onlyLogs     = regexp.MustCompile(`^(log\b|ctrl\.LoggerFrom\(|ctx = ctrl\.LoggerInto\()`)
)

// goFile collects the mutants of a Go file.
type goFile struct {
	source  string
	tokens  *token.File
	tree    *ast.File
	mutants []mutant
	// taken are the statements that the mutants change.
	taken []ast.Stmt
}

func parseGo(path string, source []byte) (*goFile, error) {
	set := token.NewFileSet()
	tree, err := parser.ParseFile(set, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return &goFile{source: string(source), tokens: set.File(tree.Pos()), tree: tree}, nil
}

// functions returns the first function of each name, in the order of the source, and the names that have none.
func (g *goFile) functions(names ...string) (found []*ast.FuncDecl, missing []string) {
	missing = slices.Clone(names)
	for _, declaration := range g.tree.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && slices.Contains(missing, function.Name.Name) {
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == function.Name.Name })
			found = append(found, function)
		}
	}
	return found, missing
}

// targets parses a file, and finds the functions that targets.go names in it.
func targets(f file, source []byte) (*goFile, []*ast.FuncDecl, error) {
	g, err := parseGo(f.path, source)
	if err != nil {
		return nil, nil, err
	}
	functions, missing := g.functions(slices.Concat(f.whole, f.partly)...)
	if len(missing) > 0 {
		return nil, nil, fmt.Errorf("%s has no function %s; correct targets.go", f.path, strings.Join(missing, " or "))
	}
	return g, functions, nil
}

func mutateGo(f file, source []byte) ([]mutant, error) {
	g, functions, err := targets(f, source)
	if err != nil {
		return nil, err
	}
	for _, function := range functions {
		g.walk(function.Body, slices.Contains(f.whole, function.Name.Name))
	}
	return g.mutants, nil
}

// walk mutates all below a node or, unless all is set, what mentions a zone and what is inside an if or a range that does.
func (g *goFile) walk(root ast.Node, all bool) {
	counts := func(from, to token.Pos) bool { return all || mentionsZone.MatchString(g.between(from, to)) }
	ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
		switch n := node.(type) {
		case *ast.IfStmt:
			if !all && counts(n.Pos(), n.Body.Pos()) {
				g.walk(n, true)
				return false
			} else if all {
				g.taken = append(g.taken, n)
				g.negate(n.Cond)
			}
		case *ast.RangeStmt:
			if !all && counts(n.Pos(), n.Body.Pos()) {
				g.walk(n, true)
				return false
			}
		case *ast.CallExpr:
			if method, ok := n.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Watches" && counts(n.Lparen, n.End()) {
				if statement := innermost(stack); !slices.Contains(g.taken, statement) {
					g.taken = append(g.taken, statement)
				}
				g.dropWatch(n, method)
			}
		case ast.Stmt:
			if droppable(n, stack) && counts(n.Pos(), n.End()) && !onlyLogs.MatchString(g.between(n.Pos(), n.End())) {
				g.taken = append(g.taken, n)
				g.drop(n)
			}
		}
		return true
	})
}

func innermost(stack []ast.Node) (statement ast.Stmt) {
	for _, node := range stack {
		if s, ok := node.(ast.Stmt); ok {
			statement = s
		}
	}
	return statement
}

// droppable leaves out what would not compile without the statement: a declaration, a clause of an if or a for, and a function's last return.
func droppable(statement ast.Stmt, stack []ast.Node) bool {
	if len(stack) == 0 {
		return false
	}
	switch stack[len(stack)-1].(type) {
	case *ast.BlockStmt, *ast.CaseClause:
	default:
		return false
	}
	switch s := statement.(type) {
	case *ast.ExprStmt, *ast.IncDecStmt, *ast.BranchStmt:
		return true
	case *ast.AssignStmt:
		return s.Tok != token.DEFINE
	case *ast.ReturnStmt:
		if len(stack) > 1 {
			_, last := stack[len(stack)-2].(*ast.FuncLit)
			return !last
		}
	}
	return false
}

func (g *goFile) negate(condition ast.Expr) {
	old := g.between(condition.Pos(), condition.End())
	g.add("negate", condition.Pos(), marked("-", "if "+old)+marked("+", "if !("+old+")"), condition, "!("+old+")", "")
}

// drop leaves the statement in a dead branch, so that no variable or import becomes unused.
func (g *goFile) drop(statement ast.Stmt) {
	old := g.between(statement.Pos(), statement.End())
	g.add("drop", statement.Pos(), marked("-", old), statement, "if false { "+old+" }", "")
}

// dropWatch hands the call's arguments to a function that ignores them, for the same reason.
func (g *goFile) dropWatch(call *ast.CallExpr, method *ast.SelectorExpr) {
	replacement := "withoutWatch(" + g.between(method.X.Pos(), method.X.End()) + ", " + g.between(call.Lparen+1, call.End())
	g.add("unwatch", method.Sel.Pos(), marked("-", g.between(method.Sel.Pos(), call.End())), call, replacement,
		"\nfunc withoutWatch[B any](builder B, _ ...any) B { return builder }\n")
}

func (g *goFile) add(operator string, at token.Pos, diff string, node ast.Node, replacement, appendix string) {
	position := g.tokens.Position(at)
	g.mutants = append(g.mutants, mutant{
		ID: fmt.Sprintf("%d:%d:%s", position.Line, position.Column, operator), Diff: diff,
		texts: func() (map[string][]byte, error) {
			text := g.source[:g.tokens.Offset(node.Pos())] + replacement + g.source[g.tokens.Offset(node.End()):] + appendix
			return map[string][]byte{g.tokens.Name(): []byte(text)}, nil
		},
	})
}

func (g *goFile) between(from, to token.Pos) string {
	return g.source[g.tokens.Offset(from):g.tokens.Offset(to)]
}

func marked(sign, text string) (lines string) {
	for line := range strings.Lines(text) {
		lines += sign + " " + strings.TrimSpace(line) + "\n"
	}
	return lines
}

// dropVerbs takes one verb from one resource, and leaves it to the others of the same rule.
func dropVerbs(f file, source []byte) (mutants []mutant, err error) {
	var role rbacv1.ClusterRole
	if err := yaml.Unmarshal(source, &role); err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	without := func(list []string, item string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return s == item })
	}
	for _, resource := range f.resources {
		i := slices.IndexFunc(role.Rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.Resources, resource) })
		if i < 0 {
			return nil, fmt.Errorf("%s has no rule for %s; correct targets.go", f.path, resource)
		}
		rule := role.Rules[i]
		for _, verb := range rule.Verbs {
			mutants = append(mutants, mutant{ID: resource + ":" + verb + ":forbid", Diff: marked("-", verb+" "+resource), texts: func() (map[string][]byte, error) {
				others, own, changed := rule, rule, role
				others.Resources, own.Resources, own.Verbs = without(rule.Resources, resource), []string{resource}, without(rule.Verbs, verb)
				changed.Rules = slices.DeleteFunc(slices.Concat(role.Rules[:i], []rbacv1.PolicyRule{others, own}, role.Rules[i+1:]),
					func(r rbacv1.PolicyRule) bool {
						return len(r.Verbs) == 0 || len(r.Resources)+len(r.NonResourceURLs) == 0
					})
				text, err := yaml.Marshal(changed)
				return map[string][]byte{f.path: text}, err
			}})
		}
	}
	return mutants, nil
}
