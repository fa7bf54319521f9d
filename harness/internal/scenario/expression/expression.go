// Package expression compiles and evaluates the CEL expressions of scenarios.
package expression

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
)

// costLimit stops an expression that would run for more than about a second.
const costLimit = 5_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("self", cel.MapType(cel.StringType, cel.DynType)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		ext.Strings(), ext.Lists(), ext.Sets(),
	)
})

// Predicate is a compiled statement about the object named self.
type Predicate struct {
	program cel.Program
}

// Compile checks that source is CEL that can give a boolean.
func Compile(source string) (*Predicate, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("column %d: %s", first.Location.Column()+1, strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if t := ast.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it gives %s, not true or false", t)
	}
	program, err := env.Program(ast, cel.CostLimit(costLimit))
	if err != nil {
		return nil, err
	}
	return &Predicate{program: program}, nil
}

// Eval reports whether the predicate is true of an object. It is false when it
// cannot be evaluated, as with a field that is not there, and the error says why.
func (p *Predicate) Eval(object map[string]any) (bool, error) {
	value, _, err := p.program.Eval(map[string]any{"self": object})
	if err != nil {
		return false, err
	}
	truth, ok := value.Value().(bool)
	if !ok {
		return false, errors.New("it gives " + value.Type().TypeName() + ", not true or false")
	}
	return truth, nil
}
