package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// FailureDomains claims that a cluster lists exactly these names, in any order.
type FailureDomains []string

// Describe implements scenario.Claim.
func (f *FailureDomains) Describe(e *scenario.Expect) string {
	return fmt.Sprintf("%s%s should have failure domains %v", e.Cluster, scenario.In(e.Namespace), []string(*f))
}

// Validate implements scenario.Claim.
func (f *FailureDomains) Validate(v *scenario.Validator, e *scenario.Expect) {
	e.AboutCluster(v, "failureDomains")
	if len(slices.Compact(slices.Sorted(slices.Values(*f)))) != len(*f) {
		v.Addf(e.At.Field("failureDomains"), "failureDomains names a zone twice; remove one")
	}
}

func (f *FailureDomains) condition(_ context.Context, c *Context, e *scenario.Expect) (judge.Condition, error) {
	want := judge.FailureDomains{Namespace: c.Objects.NamespaceOf(e.Namespace), Cluster: e.Cluster, InfrastructureKind: c.Objects.Definition.InfrastructureKind(), Want: *f}
	infrastructure := history.Key{Kind: want.InfrastructureKind, Namespace: want.Namespace, Name: want.Cluster}
	want.Generated = !slices.ContainsFunc(c.Objects.Created, func(t objects.Target) bool { return t.Key() == infrastructure })
	return want, nil
}

// CEL claims that an expression is true of every chosen object.
type CEL string

// UnmarshalText checks that the expression compiles.
func (c *CEL) UnmarshalText(text []byte) error {
	*c = CEL(text)
	if _, err := expression.Compile(string(text)); err != nil {
		return fmt.Errorf("bad CEL expression: %w; write a test of self, such as has(self.status.ready)", err)
	}
	return nil
}

// Describe implements scenario.Claim.
func (c *CEL) Describe(e *scenario.Expect) string {
	return fmt.Sprintf("%s should satisfy %s", e.Object, strings.Join(strings.Fields(string(*c)), " "))
}

// Validate implements scenario.Claim.
func (*CEL) Validate(v *scenario.Validator, e *scenario.Expect) {
	e.AboutObject(v, "cel", false)
}

func (c *CEL) condition(ctx context.Context, in *Context, e *scenario.Expect) (judge.Condition, error) {
	choice, err := in.Objects.Choice(ctx, e.Object)
	s := judge.Satisfies{Choice: choice, Expression: in.Objects.Expression(e.Object, string(*c))}
	if count := yamlfile.Find[*Count](e.Fields); count != nil {
		s.Count = int(*count)
	}
	return s, err
}

// Count is how many objects a CEL claim must choose.
type Count int

// ValidateField implements scenario.Field.
func (c *Count) ValidateField(v *scenario.Validator, at yamlfile.Position) {
	if !at.Has("cel") || *c < 1 {
		v.Addf(at.Field("count"), "count goes with cel, and is at least 1; use absent: true for none")
	}
}

// Absent claims that no object is chosen.
type Absent bool

// Describe implements scenario.Claim.
func (*Absent) Describe(e *scenario.Expect) string { return e.Object.String() + " should not exist" }

// Validate implements scenario.Claim.
func (a *Absent) Validate(v *scenario.Validator, e *scenario.Expect) {
	e.AboutObject(v, "absent", true)
	if !*a {
		v.Addf(e.At.Field("absent"), "absent can only be true; use cel: \"true\" to say that an object exists")
	}
	if e.Object != nil && e.Object.From != nil {
		v.Addf(e.At.Field("absent"), "absent would be true of any mistaken reference; choose the object by name or labels")
	}
}

func (*Absent) condition(ctx context.Context, c *Context, e *scenario.Expect) (judge.Condition, error) {
	choice, err := c.Objects.Choice(ctx, e.Object)
	return judge.Absent{Choice: choice}, err
}

// Quiet claims that the chosen objects exist and that nothing writes to them.
type Quiet bool

// Describe implements scenario.Claim.
func (*Quiet) Describe(e *scenario.Expect) string { return e.Object.String() + " should get no writes" }

// Validate implements scenario.Claim.
func (q *Quiet) Validate(v *scenario.Validator, e *scenario.Expect) {
	e.AboutObject(v, "quiet", false)
	if !*q {
		v.Addf(e.At.Field("quiet"), "quiet can only be true; remove the step otherwise")
	}
	if e.Holds == 0 {
		v.Addf(e.At.Field("quiet"), "quiet needs holds, such as holds: 2s")
	}
}

func (*Quiet) condition(ctx context.Context, c *Context, e *scenario.Expect) (judge.Condition, error) {
	choice, err := c.Objects.Choice(ctx, e.Object)
	return judge.Quiet{Choice: choice}, err
}
