package scenario

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// DefaultWithin bounds an expectation that has neither within nor holds.
const DefaultWithin = 30 * time.Second

// Expect states one claim, and when it must be true.
type Expect struct {
	Cluster   string     `json:"cluster,omitempty"`
	Namespace string     `json:"namespace,omitempty"`
	Object    *ObjectRef `json:"object,omitempty"`
	VPC       string     `json:"vpc,omitempty" doc:"With subnets: an IBM Cloud VPC, in place of cluster."`
	Count     *int       `json:"count,omitempty" doc:"With cel: how many objects must be chosen. The default is at least one."`

	FailureDomains *FailureDomains `json:"failureDomains,omitempty" doc:"The provisioned infrastructure cluster and the Cluster both list exactly these."`
	CEL            *CEL            `json:"cel,omitempty" doc:"A CEL expression over self, true of every chosen object."`
	Absent         *Absent         `json:"absent,omitempty" doc:"The object does not exist."`
	Quiet          *Quiet          `json:"quiet,omitempty" doc:"The object exists and nothing writes to it. Needs holds."`
	Machines       *Machines       `json:"machines,omitempty" doc:"The cluster's Machines run, each where it claims to, and are shared among the zones like this."`
	VMs            *VMs            `json:"vms,omitempty" doc:"The cloud holds this many virtual machines."`
	Subnets        *Subnets        `json:"subnets,omitempty" doc:"The provisioned cluster, or the VPC, has exactly these subnets in the cloud, and no two overlap."`
	Calls          *Calls          `json:"calls,omitempty" doc:"A simulator got these calls, in this order."`
	Contract       *Contract       `json:"contract,omitempty" doc:"Every cluster of the scenario is as the failure-domain contract says. With holds, nothing writes to them or their zones."`

	Within   Duration `json:"within,omitzero" doc:"True no later than this after the last change."`
	Holds    Duration `json:"holds,omitzero" doc:"True in every version for this long."`
	KnownBug string   `json:"knownBug,omitempty" doc:"The pinned provider fails this expectation, for this reason."`

	At yamlfile.Position `json:"-"`
}

// Claim is what an expectation says is true.
type Claim interface {
	// describe reads like "web should have failure domains [a b]".
	describe(e *Expect) string
	validateIn(v *validator, e *Expect)
}

// Claim returns the claim of a valid expectation.
func (e *Expect) Claim() Claim { return setFields[Claim](e)[0].value }

// Summary implements Action.
func (e *Expect) Summary() string { return e.Claim().describe(e) }

// Bounds returns the time bounds with the default filled in. Either may be zero, not both.
func (e *Expect) Bounds() (within, holds time.Duration) {
	if e.Within == 0 && e.Holds == 0 {
		return DefaultWithin, 0
	}
	return time.Duration(e.Within), time.Duration(e.Holds)
}

func (e *Expect) validate(v *validator) {
	v.namespace(e.At, e.Namespace)
	if e.At.Has("knownBug") && strings.TrimSpace(e.KnownBug) == "" {
		v.addf(e.At.Field("knownBug"), "knownBug is empty; say what the provider does wrong")
	}
	if e.Count != nil && (e.CEL == nil || *e.Count < 1) {
		v.addf(e.At.Field("count"), "count goes with cel, and is at least 1; use absent: true for none")
	}
	if e.VPC != "" && e.Subnets == nil {
		v.addf(e.At.Field("vpc"), "vpc goes with subnets; remove it, or add subnets")
	}
	switch claims := setFields[Claim](e); len(claims) {
	case 0:
		v.addf(e.At, "expect states nothing; add one of: %s", fieldNames[Expect, Claim]())
	case 1:
		claims[0].value.validateIn(v, e)
	default:
		v.addf(e.At.Field(claims[1].name), "an expectation has one claim, and this has %s and %s; give each a step", claims[0].name, claims[1].name)
	}
}

// aboutCluster checks an expectation whose claim, named by key, is about one cluster.
func (e *Expect) aboutCluster(v *validator, key string) {
	if e.Object != nil || e.Cluster == "" {
		v.addf(e.At.Field(key), "%s needs cluster, and no object", key)
		return
	}
	v.cluster(e.At.Field("cluster"), e.Namespace, e.Cluster)
}

// aboutObject checks an expectation whose claim, named by key, is about objects.
func (e *Expect) aboutObject(v *validator, key string) {
	if e.Object == nil || e.Cluster != "" {
		v.addf(e.At.Field(key), "%s needs object, such as {kind: Cluster, name: web}, and no cluster", key)
		return
	}
	for o := e.Object; ; o = &o.From.Object {
		if o.Namespace == "" {
			o.Namespace = e.Namespace
		}
		if o.From == nil {
			break
		}
	}
	if e.Absent == nil || !v.wasRefused(e.Object) {
		e.Object.validate(v)
	}
}

// FailureDomains claims that a cluster lists exactly these names, in any order.
type FailureDomains []string

func (f *FailureDomains) describe(e *Expect) string {
	return fmt.Sprintf("%s%s should have failure domains %v", e.Cluster, in(e.Namespace), []string(*f))
}

func (f *FailureDomains) validateIn(v *validator, e *Expect) {
	e.aboutCluster(v, "failureDomains")
	if len(slices.Compact(slices.Sorted(slices.Values(*f)))) != len(*f) {
		v.addf(e.At.Field("failureDomains"), "failureDomains names a zone twice; remove one")
	}
}

// CEL claims that an expression is true of every chosen object.
type CEL string

func (c *CEL) describe(e *Expect) string {
	return fmt.Sprintf("%s should satisfy %s", e.Object, strings.Join(strings.Fields(string(*c)), " "))
}

func (c *CEL) validateIn(v *validator, e *Expect) {
	e.aboutObject(v, "cel")
	c.compile(v, e)
}

func (c *CEL) compile(v *validator, e *Expect) {
	if _, err := expression.Compile(string(*c)); err != nil {
		v.addf(e.At.Field("cel"), "bad CEL expression: %v; write a test of self, such as has(self.status.ready)", err)
	}
}

// Absent claims that no object is chosen.
type Absent bool

func (*Absent) describe(e *Expect) string { return e.Object.String() + " should not exist" }

func (a *Absent) validateIn(v *validator, e *Expect) {
	e.aboutObject(v, "absent")
	if !*a {
		v.addf(e.At.Field("absent"), "absent can only be true; use cel: \"true\" to say that an object exists")
	}
	if e.Object != nil && e.Object.From != nil {
		v.addf(e.At.Field("absent"), "absent would be true of any mistaken reference; choose the object by name or labels")
	}
}

// Quiet claims that the chosen objects exist and that nothing writes to them.
type Quiet bool

func (*Quiet) describe(e *Expect) string { return e.Object.String() + " should get no writes" }

func (q *Quiet) validateIn(v *validator, e *Expect) {
	e.aboutObject(v, "quiet")
	if !*q {
		v.addf(e.At.Field("quiet"), "quiet can only be true; remove the step otherwise")
	}
	if e.Holds == 0 {
		v.addf(e.At.Field("quiet"), "quiet needs holds, such as holds: 2s")
	}
}

// Calls claims that simulators got calls, in order, with any others between them.
type Calls []Call

// Call describes a call to a simulator or to the runtime extension.
type Call struct {
	Method  string `json:"method" doc:"A vCenter method, a route or a hook, as the report's timeline shows it."`
	Target  string `json:"target,omitempty" doc:"What the call acted on begins with this."`
	User    string `json:"user,omitempty" doc:"The login that made the call."`
	Refused bool   `json:"refused,omitempty" doc:"The call was refused. Without this, it succeeded."`
}

func (c *Calls) describe(*Expect) string {
	methods := make([]string, len(*c))
	for i, call := range *c {
		methods[i] = call.Method
	}
	return "the calls should include " + strings.Join(methods, ", then ")
}

func (c *Calls) validateIn(v *validator, e *Expect) {
	if len(*c) == 0 || e.Cluster != "" || e.Object != nil {
		v.addf(e.At.Field("calls"), "calls needs at least one call, and neither cluster nor object")
	}
}
