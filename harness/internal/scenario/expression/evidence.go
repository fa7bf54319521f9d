package expression

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/schema"
)

// identity holds the fields that say which object one is, and nothing of its state.
var identity = []string{"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.uid", "metadata.creationTimestamp", "metadata.resourceVersion"}

// literals returns the constants of the expression.
func (p *Predicate) literals() (values []any) {
	ast.PreOrderVisit(p.ast.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.LiteralKind {
			values = append(values, e.AsLiteral().Value())
		}
	}))
	return values
}

// below returns the steps that the expression takes from a path.
func (p *Predicate) below(path []string) (steps []string) {
	for _, read := range p.Reads {
		if len(read) == len(path)+1 && slices.Equal(read[:len(path)], path) && !slices.Contains(steps, read[len(path)]) {
			steps = append(steps, read[len(path)])
		}
	}
	return steps
}

// AlwaysTrue reports whether the predicate is true whatever the state of an object. It searches, with a fixed seed, for
// a state of which it is false, by filling the fields that it reads with its own constants and their neighbours.
func (p *Predicate) AlwaysTrue(ctx context.Context, object history.Object) bool {
	random := rand.New(rand.NewPCG(1, 1))
	values := []any{"", "other", true, false, []any{}}
	for _, literal := range p.literals() {
		values = append(values, literal, literal, []any{literal}, map[string]any{fmt.Sprint(literal): true})
		if n, ok := literal.(int64); ok {
			values = append(values, n-1, n+1, make([]any, min(max(n, 0), 100)), make([]any, min(max(n, 0), 100)+1))
		}
	}
	ast.PreOrderVisit(p.ast.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		var list []any
		for _, item := range e.AsList().Elements() {
			if item.Kind() == ast.LiteralKind {
				list = append(list, item.AsLiteral().Value())
			}
		}
		if list != nil {
			values = append(values, list)
		}
	}))
	var invent func(path []string) any
	invent = func(path []string) any {
		steps := p.below(path)
		switch {
		case slices.Contains(identity, schema.Dotted(path)):
			return object.Field(path...)
		case steps == nil && path != nil:
			return values[random.IntN(len(values))]
		case slices.Contains(steps, schema.Each):
			items := make([]any, random.IntN(4))
			for i := range items {
				items[i] = invent(append(slices.Clip(path), schema.Each))
			}
			return items
		}
		fields := map[string]any{}
		for _, step := range steps {
			// Every object has its identity, and soon a spec and a status.
			if next := append(slices.Clip(path), step); path == nil || slices.Contains(identity, schema.Dotted(next)) || random.IntN(5) > 0 {
				fields[step] = invent(next)
			}
		}
		return fields
	}
	evaluated := false
	for range 20_000 {
		truth, err := p.Eval(ctx, invent(nil).(map[string]any))
		if err == nil && !truth {
			return false
		}
		evaluated = evaluated || err == nil
	}
	return evaluated
}

// Observed returns an expression that states what an object has in the fields that this one reads. It is empty if there are none.
func (p *Predicate) Observed(object history.Object) string {
	return strings.Join(p.observed("self", nil, map[string]any(object)), " && ")
}

func (p *Predicate) observed(name string, path []string, value any) (facts []string) {
	steps := p.below(path)
	switch value := value.(type) {
	case string:
		return []string{name + " == '" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`).Replace(value) + "'"}
	case []any:
		// Of a list such as the conditions, the items that count are those that the expression names by a key.
		for _, item := range value {
			fields, _ := item.(map[string]any)
			if key := history.Object(fields).Text("type") + history.Object(fields).Text("name"); key != "" && slices.Contains(p.literals(), any(key)) {
				if stated := p.observed("x", append(slices.Clip(path), schema.Each), item); stated != nil {
					facts = append(facts, name+".exists(x, "+strings.Join(stated, " && ")+")")
				}
			}
		}
		if facts == nil {
			return []string{fmt.Sprintf("size(%s) == %d", name, len(value))}
		}
	case map[string]any:
		for _, step := range steps {
			field, lacking := name+"."+step, fmt.Sprintf("!has(%s.%s)", name, step)
			if strings.ContainsAny(step, "-./") {
				field, lacking = name+"['"+step+"']", fmt.Sprintf("!('%s' in %s)", step, name)
			}
			if inner, has := value[step]; has {
				facts = append(facts, p.observed(field, append(slices.Clip(path), step), inner)...)
			} else if step != schema.Each {
				facts = append(facts, lacking)
			}
		}
		if facts == nil && path != nil {
			return []string{fmt.Sprintf("size(dyn(%s)) == %d", name, len(value))}
		}
	default:
		return []string{fmt.Sprint(name, " == ", value)}
	}
	return facts
}
