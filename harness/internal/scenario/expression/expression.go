// Package expression compiles and evaluates the CEL expressions of scenarios.
package expression

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

// An evaluation is stopped at either limit. The cost alone would not do, since counting it takes quadratic time in a long loop.
const (
	costLimit = 5_000_000
	timeLimit = 3 * time.Second
)

// ErrUnset marks an evaluation that read a field, a key or an item which the object does not have.
var ErrUnset = errors.New("it reads what is not set")

// ErrCost marks an expression that has hit a limit, and is not evaluated again.
var ErrCost = errors.New("it costs too much; loop over less")

// environment lacks self, whose type depends on the kind.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		ext.Strings(), ext.Lists(), ext.Sets(),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
})

var untyped = sync.OnceValues(func() (*cel.Env, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	return env.Extend(cel.Variable("self", cel.MapType(cel.StringType, cel.DynType)))
})

// Predicate is a compiled statement about the object named self.
type Predicate struct {
	// Reads are the paths of the fields of self that it names, with "[]" for any item of a list or value of a map.
	Reads [][]string

	source  string
	ast     *ast.AST
	program cel.Program
	// costly is set once an evaluation has hit a limit, so that a long history does not pay that for each version.
	costly atomic.Bool
}

// Compile checks that source is CEL that can give a boolean, for an object of any kind.
func Compile(source string) (*Predicate, error) {
	env, err := untyped()
	if err != nil {
		return nil, err
	}
	p := &Predicate{source: source}
	if p.ast, err = compile(env, source); err != nil {
		return nil, err
	}
	p.program, err = env.PlanProgram(p.ast, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(16), cel.OptimizeRegex(interpreter.MatchesRegexOptimization))
	if err != nil {
		return nil, err
	}
	p.follow(p.ast.Expr(), map[string][]string{"self": {}})
	return p, nil
}

func compile(env *cel.Env, source string) (*ast.AST, error) {
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("column %d: %s", first.Location.Column()+1, strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if t := checked.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it gives %s, not true or false", t)
	}
	return checked.NativeRep(), nil
}

// Eval reports whether the predicate is true of an object. An error means that it is neither true nor false.
func (p *Predicate) Eval(ctx context.Context, object map[string]any) (bool, error) {
	if p.costly.Load() {
		return false, ErrCost
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	value, _, err := p.program.ContextEval(ctx, map[string]any{"self": object})
	switch {
	case err == nil:
	case ctx.Err() != nil || errors.As(err, new(interpreter.EvalCancelledError)):
		p.costly.Store(true)
		return false, ErrCost
	// cel-go exports no type for these.
	case strings.HasPrefix(err.Error(), "no such key"), strings.HasPrefix(err.Error(), "index out of bounds"):
		return false, fmt.Errorf("%w: %w", ErrUnset, err)
	default:
		return false, err
	}
	truth, ok := value.Value().(bool)
	if !ok {
		return false, fmt.Errorf("it gives %s, not true or false; compare that with something", value.Type().TypeName())
	}
	return truth, nil
}

// NeverTrue reports whether the predicate is false before it has read anything of an object.
func (p *Predicate) NeverTrue(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	// Without self, reading it is an error, which && absorbs if its other side is false.
	value, _, err := p.program.ContextEval(ctx, cel.NoVars())
	return err == nil && value.Value() == false
}

// UnsetKey returns the field that an error of Eval says is not there, or "".
func UnsetKey(err error) string {
	_, key, _ := strings.Cut(err.Error(), "no such key: ")
	return key
}
