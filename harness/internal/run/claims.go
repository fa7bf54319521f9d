package run

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
)

// claims makes the condition of each kind of expectation. A row is called at the
// scenario's start, so that recording begins then, and again at its step.
var claims = map[reflect.Type]func(*execution, context.Context, *scenario.Expect) (check.Condition, error){
	reflect.TypeFor[*scenario.FailureDomains](): (*execution).failureDomains,
	reflect.TypeFor[*scenario.CEL]():            (*execution).satisfies,
	reflect.TypeFor[*scenario.Absent]():         (*execution).absent,
	reflect.TypeFor[*scenario.Quiet]():          (*execution).quiet,
	reflect.TypeFor[*scenario.Subnets]():        (*execution).subnets,
	reflect.TypeFor[*scenario.Machines]():       (*execution).machines,
	reflect.TypeFor[*scenario.VMs]():            (*execution).vms,
	reflect.TypeFor[*scenario.Calls]():          (*execution).calls,
	reflect.TypeFor[*scenario.Contract]():       (*execution).contract,
}

// condition returns an expectation's condition, and starts recording all that it reads.
func (x *execution) condition(ctx context.Context, e *scenario.Expect) (check.Condition, error) {
	build := claims[reflect.TypeOf(e.Claim())]
	if build == nil {
		return nil, fmt.Errorf("the runner has no check for %T", e.Claim())
	}
	condition, err := build(x, ctx, e)
	if err != nil {
		return nil, err
	}
	for _, scope := range condition.Scopes() {
		if history.IsCloudKind(scope.Kind) || x.recorder.Watches(scope) {
			continue
		}
		if _, err := x.scope(ctx, "", scope.Kind, scope.Namespace); err != nil {
			return nil, err
		}
	}
	return condition, nil
}

func (x *execution) failureDomains(_ context.Context, e *scenario.Expect) (check.Condition, error) {
	c := check.FailureDomains{Namespace: x.namespaceOf(e.Namespace), Cluster: e.Cluster, InfrastructureKind: x.definition.InfrastructureKind(), Want: *e.FailureDomains}
	c.Generated = !slices.ContainsFunc(x.created, func(t target) bool {
		return t.name == c.Cluster && t.namespace == c.Namespace && t.resource.Kind == c.InfrastructureKind
	})
	return c, nil
}

func (x *execution) satisfies(ctx context.Context, e *scenario.Expect) (check.Condition, error) {
	predicate, err := expression.Compile(x.variables().Text(string(*e.CEL)))
	if err != nil {
		return nil, result.Blamed(result.BlameInput, err)
	}
	choice, err := x.choice(ctx, e.Object)
	c := check.Satisfies{Choice: choice, Predicate: predicate.Eval}
	if e.Count != nil {
		c.Count = *e.Count
	}
	return c, err
}

func (x *execution) absent(ctx context.Context, e *scenario.Expect) (check.Condition, error) {
	choice, err := x.choice(ctx, e.Object)
	return check.Absent{Choice: choice}, err
}

func (x *execution) quiet(ctx context.Context, e *scenario.Expect) (check.Condition, error) {
	choice, err := x.choice(ctx, e.Object)
	return check.Quiet{Choice: choice}, err
}

func (x *execution) calls(_ context.Context, e *scenario.Expect) (check.Condition, error) {
	var calls check.Calls
	for _, call := range *e.Calls {
		calls = append(calls, check.Call{Method: call.Method, Target: x.variables().Text(call.Target), User: call.User, Refused: call.Refused})
	}
	return calls, nil
}
