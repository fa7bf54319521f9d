package expression

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
)

// follow notes the fields that an expression reads, and returns the path of its own value, or nil if that is no part of self.
func (p *Predicate) follow(e ast.Expr, variables map[string][]string) []string {
	step := func(path []string, name string) []string {
		if path != nil {
			path = append(slices.Clip(path), name)
			p.Reads = append(p.Reads, path)
		}
		return path
	}
	var parts []ast.Expr
	switch e.Kind() {
	case ast.IdentKind:
		return variables[e.AsIdent()]
	case ast.SelectKind:
		return step(p.follow(e.AsSelect().Operand(), variables), e.AsSelect().FieldName())
	case ast.CallKind:
		call := e.AsCall()
		parts = call.Args()
		switch call.FunctionName() {
		case operators.Index, operators.OptIndex, operators.OptSelect:
			p.follow(parts[1], variables)
			return step(p.follow(parts[0], variables), keyOf(parts[1]))
		}
		if call.IsMemberFunction() {
			parts = append(slices.Clip(parts), call.Target())
		}
	case ast.ListKind:
		parts = e.AsList().Elements()
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		item := step(p.follow(loop.IterRange(), variables), "[]")
		variables = maps.Clone(variables)
		variables[loop.IterVar()], variables[loop.AccuVar()] = item, nil
		parts = []ast.Expr{loop.LoopStep(), loop.Result()}
	default:
	}
	for _, part := range parts {
		p.follow(part, variables)
	}
	return nil
}

func keyOf(index ast.Expr) string {
	if index.Kind() == ast.LiteralKind {
		if key, ok := index.AsLiteral().Value().(string); ok {
			return key
		}
	}
	return "[]"
}
