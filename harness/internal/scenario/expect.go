package scenario

import (
	"cmp"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// DefaultWithin bounds an expectation that has neither within nor holds.
const DefaultWithin = 30 * time.Second

// Expect states one claim, and when it must be true.
type Expect struct {
	Cluster   string         `json:"cluster,omitempty"`
	Namespace string         `json:"namespace,omitempty"`
	Object    *ObjectRef     `json:"object,omitempty"`
	Fields    yamlfile.Added `json:"+expect,omitzero"`
	Claims    yamlfile.Added `json:"+claim,omitzero"`

	Within   Duration `json:"within,omitzero" doc:"True no later than this after the last change."`
	Holds    Duration `json:"holds,omitzero" doc:"True in every version for this long."`
	Always   bool     `json:"always,omitempty" doc:"True at every moment until the scenario ends, while later steps run: from now or, with within, once it is true."`
	Optional bool     `json:"optional,omitempty" doc:"Only reports whether it came true. If not, the step is unmet and the scenario goes on."`
	KnownBug string   `json:"knownBug,omitempty" doc:"The pinned provider fails this expectation, for this reason."`
	Instead  *Expect  `json:"instead,omitempty" doc:"With knownBug: a claim that states the wrong result, and that only the bug makes true. No other failure is excused."`

	At yamlfile.Position `json:"-"`
	// OfRefused is set by validation if the subject is one that an earlier step failed to create, as it meant to.
	OfRefused bool `json:"-"`
}

// Claim is what an expectation says is true.
type Claim interface {
	// Describe reads like "web should have failure domains [a b]".
	Describe(e *Expect) string
	Validate(v *Validator, e *Expect)
}

// Claim returns the claim of a valid expectation.
func (e *Expect) Claim() Claim { return yamlfile.Find[Claim](e.Claims) }

// Summary implements Action.
func (e *Expect) Summary() string {
	if e.Always {
		return "from here on, " + e.Claim().Describe(e)
	}
	return e.Claim().Describe(e)
}

// Bounds returns the time bounds with the default filled in. Both are zero only with Always, which then begins now.
func (e *Expect) Bounds() (within, holds time.Duration) {
	if e.Within == 0 && e.Holds == 0 && !e.Always {
		return DefaultWithin, 0
	}
	return time.Duration(e.Within), time.Duration(e.Holds)
}

// Validate implements Action.
func (e *Expect) Validate(v *Validator) {
	v.Namespace(e.At, e.Namespace)
	if e.At.Has("knownBug") && strings.TrimSpace(e.KnownBug) == "" {
		v.Addf(e.At.Field("knownBug"), "knownBug is empty; say what the provider does wrong")
	}
	if e.Optional && (e.Always || e.KnownBug != "") {
		v.Addf(e.At.Field("optional"), "optional goes with neither always nor knownBug; remove one")
	}
	switch steps := v.Scenario.Steps; {
	case !e.Always:
	case e.KnownBug != "" || e.Holds != 0:
		v.Addf(e.At.Field("always"), "always goes with neither knownBug nor holds; remove one")
	case steps[len(steps)-1].Expect() == e && !v.Unsure:
		v.Addf(e.At.Field("always"), "always is about the steps that follow, and none does; move it before them")
	}
	if v.Added(e.At, ExpectFields, e.Fields) && v.One(e.At, Claims, e.Claims, "an expectation", "claim") {
		if e.Claim().Validate(v, e); e.Instead != nil {
			e.validateInstead(v)
		}
	}
}

// validateInstead gives the wrong result the expectation's subject, unless it has its own.
func (e *Expect) validateInstead(v *Validator) {
	wrong := e.Instead
	if e.KnownBug == "" || wrong.KnownBug != "" || wrong.Within != 0 || wrong.Holds != 0 || wrong.Always || wrong.Optional || wrong.Instead != nil {
		v.Addf(e.At.Field("instead"), "instead goes with knownBug, and holds one claim with no bounds, such as {failureDomains: [a]}")
		return
	}
	same := wrong.At.Has(e.Claims[0].Key)
	if wrong.Cluster == "" && wrong.Object == nil && (same || e.Object != nil) {
		wrong.Cluster, wrong.Object = e.Cluster, e.Object
		if same && wrong.Fields == nil {
			wrong.Fields = e.Fields
		}
	}
	if wrong.Cluster != "" || wrong.Object != nil {
		wrong.Namespace = cmp.Or(wrong.Namespace, e.Namespace)
	}
	wrong.Validate(v)
}

// AboutCluster checks an expectation whose claim, named by key, is about one cluster.
func (e *Expect) AboutCluster(v *Validator, key string) {
	if e.Object != nil || e.Cluster == "" {
		v.Addf(e.At.Field(key), "%s needs cluster, and no object", key)
		return
	}
	v.Cluster(e.At.Field("cluster"), e.Namespace, e.Cluster)
}

// AboutObject checks an expectation whose claim, named by key, is about objects.
// With mayBeRefused, they may be ones that an earlier step failed to create, as it meant to.
func (e *Expect) AboutObject(v *Validator, key string, mayBeRefused bool) {
	if e.Object == nil || e.Cluster != "" {
		v.Addf(e.At.Field(key), "%s needs object, such as {kind: Cluster, name: web}, and no cluster", key)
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
	if !mayBeRefused || !v.wasRefused(e.Object) {
		e.Object.Validate(v)
	}
}
