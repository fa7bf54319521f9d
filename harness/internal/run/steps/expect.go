package steps

import (
	"context"
	"fmt"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// expect is the verb of an expectation. It only records that; the judge says when it is over.
type expect struct{ *scenario.Expect }

func (e expect) Traits() Traits {
	traits := Traits{NoIdleWait: true, NoTimeout: true}
	for each := e.Expect; each != nil; each = each.Instead {
		if use := (Use{Ref: each.Object}); use.Ref != nil {
			if source, ok := each.Claim().(*CEL); ok {
				use.CEL = string(*source)
			}
			traits.Uses = append(traits.Uses, use)
		}
	}
	return traits
}

func (e expect) Run(ctx context.Context, c *Context) error {
	expectation, scopes, err := c.Expectation(ctx, e.Expect)
	if err == nil {
		err = c.Objects.CatchUp(ctx, scopes)
	}
	if err != nil {
		return err
	}
	return c.Judge.Await(ctx, history.Event{Type: history.Expecting, Expectation: expectation})
}

// Expectation returns one as it is recorded, with the scopes of its condition. It starts recording all that it reads.
func (c *Context) Expectation(ctx context.Context, e *scenario.Expect) (*history.Expectation, []history.Scope, error) {
	condition, err := c.condition(ctx, e)
	if err == nil {
		err = c.Objects.Watch(ctx, condition.Scopes())
	}
	if err != nil {
		return nil, nil, err
	}
	out := &history.Expectation{
		Summary: e.Summary(), Statement: e.Claim().Describe(e), Line: e.At.Line, Always: e.Always, Optional: e.Optional, KnownBug: e.KnownBug,
		Subject: fmt.Sprint(e.Claims[0].Key, e.Cluster, e.Namespace),
	}
	if out.Within, out.Holds = e.Bounds(); e.Object != nil {
		out.Subject = e.Object.String()
	} else if e.Cluster != "" {
		out.Cluster = history.Key{Kind: capi.ClusterKind, Namespace: c.Objects.NamespaceOf(e.Namespace), Name: e.Cluster}
	}
	if out.Type, out.Condition, err = judge.Encode(condition); err == nil && e.Instead != nil {
		out.Instead, _, err = c.Expectation(ctx, e.Instead)
	}
	return out, condition.Scopes(), err
}

func (c *Context) condition(ctx context.Context, e *scenario.Expect) (judge.Condition, error) {
	switch claim := e.Claim().(type) {
	case claim:
		return claim.condition(ctx, c, e)
	case cloud.Claim:
		condition, err := claim.Condition(e, history.Key{Kind: c.Objects.Definition.InfrastructureKind(), Namespace: c.Objects.NamespaceOf(e.Namespace), Name: e.Cluster})
		return condition, result.Blamed(result.BlameInput, err)
	}
	return nil, fmt.Errorf("%T has no condition", e.Claim())
}
