// Package expression compiles and evaluates the CEL expressions of scenarios.
package expression

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

// An evaluation is stopped at either limit. The cost alone would not do, since counting it takes quadratic time in a long loop.
const (
	costLimit = 5_000_000
	timeLimit = 3 * time.Second
)

// ErrUnusable marks an expression that could not be true of any object.
var ErrUnusable = errors.New("the CEL expression cannot be used")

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
	// Reads are the fields of self that it names.
	Reads []Read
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
	program, err := env.Program(ast, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(16))
	if err != nil {
		return nil, err
	}
	p := &Predicate{program: program}
	p.follow(ast.NativeRep().Expr(), map[string][]string{"self": {}})
	return p, nil
}

// Eval reports whether the predicate is true of an object. It is false when it
// cannot be evaluated, as with a field that is not there, and the error says why.
func (p *Predicate) Eval(ctx context.Context, object map[string]any) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	value, _, err := p.program.ContextEval(ctx, map[string]any{"self": object})
	if err != nil && (ctx.Err() != nil || errors.As(err, new(interpreter.EvalCancelledError))) {
		return false, fmt.Errorf("%w: it costs too much; loop over less", ErrUnusable)
	} else if err != nil {
		return false, err
	}
	truth, ok := value.Value().(bool)
	if !ok {
		return false, fmt.Errorf("%w: it gives %s, not true or false; compare that with something", ErrUnusable, value.Type().TypeName())
	}
	return truth, nil
}
