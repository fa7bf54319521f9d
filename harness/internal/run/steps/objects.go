package steps

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Patch changes objects with a JSON merge patch.
type Patch struct {
	Object   scenario.ObjectRef `json:"object"`
	Merge    scenario.Object    `json:"merge" doc:"A JSON merge patch; null removes a field."`
	Rejected string             `json:"rejected,omitempty" doc:"The API server must refuse it with a message that contains this."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (p *Patch) Summary() string { return "patch " + p.Object.String() }

// Validate implements scenario.Action.
func (p *Patch) Validate(v *scenario.Validator) {
	if object := p.Object.Validate(v); object != nil {
		object.Patched = true
	}
	if _, ok := p.Merge[powerField].(bool); p.Object.Kind == history.VMKind && (!ok || len(p.Merge) > 1) {
		v.Addf(p.At.Field("merge"), "all that can be patched in a %s is its power; write {%s: false} or {%[2]s: true}", history.VMKind, powerField)
	}
	if ofCloud(&p.Object, v.Provider.CloudKinds) {
		checkCloudWrite(v, p.At.Field("merge"), p.Object.Kind, p.Merge)
	}
	changes(v, &p.Object, p.Rejected)
	writesFreely(v, p.Object.Kind)
	checkRejected(v, p.At, p.Rejected)
}

// Delete deletes objects, without waiting for them to go.
type Delete struct {
	Object   scenario.ObjectRef `json:"object"`
	Rejected string             `json:"rejected,omitempty" doc:"The API server must refuse it with a message that contains this."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (d *Delete) Summary() string { return "delete " + d.Object.String() }

// Validate implements scenario.Action.
func (d *Delete) Validate(v *scenario.Validator) {
	if object := d.Object.Validate(v); object != nil && d.Rejected == "" {
		object.Deleted = true
	}
	if ofCloud(&d.Object, v.Provider.CloudKinds) {
		checkCloudWrite(v, d.Object.At, d.Object.Kind, nil)
	}
	changes(v, &d.Object, d.Rejected)
	checkRejected(v, d.At, d.Rejected)
}

// changes notes a write to objects. If they are not clearly the scenario's
// own, no other scenario may use the environment, then or afterwards.
func changes(v *scenario.Validator, o *scenario.ObjectRef, refusal string) {
	if o.Kind == history.VMKind {
		v.Supports(o.At, v.Provider.VMs, history.VMKind)
	}
	if simulated(o, v.Provider.CloudKinds) && refusal != "" {
		v.Addf(o.At, "no webhook or schema judges a write to a simulator's object; remove rejected")
	}
	own := simulated(o, v.Provider.CloudKinds) || o.Name != "" && v.Created[v.PlaceOf(o.Kind, o.Namespace)][o.Name] != nil
	if !own && v.ClusterScoped(o.Kind) {
		v.Needs.Disposable = true
	}
}

func checkRejected(v *scenario.Validator, at yamlfile.Position, text string) {
	if at.Has("rejected") && strings.TrimSpace(text) == "" {
		v.Addf(at.Field("rejected"), "rejected is empty, so any refusal would do; quote part of the expected message")
	}
}

// Traits implements Verb.
func (p *Patch) Traits() Traits { return Traits{Uses: []Use{{Ref: &p.Object, Merge: p.Merge}}} }

// Run implements Verb.
func (p *Patch) Run(ctx context.Context, c *Context) error {
	merge := c.Objects.Variables().Object(p.Merge)
	if simulated(&p.Object, c.Objects.Definition.Plugin.Kinds) {
		return c.writeSimulated(ctx, &p.Object, merge)
	}
	return c.each(ctx, &p.Object, p.Rejected, "%s patched", func(t objects.Target) error {
		if p.Rejected == "" {
			if err := c.Objects.CheckFields(ctx, t.Resource, merge); err != nil {
				return err
			}
		}
		return c.Objects.Patch(ctx, t, merge)
	})
}

// Traits implements Verb.
func (d *Delete) Traits() Traits { return Traits{Uses: []Use{{Ref: &d.Object}}} }

// Run implements Verb.
func (d *Delete) Run(ctx context.Context, c *Context) error {
	if simulated(&d.Object, c.Objects.Definition.Plugin.Kinds) {
		return c.writeSimulated(ctx, &d.Object, nil)
	}
	return c.each(ctx, &d.Object, d.Rejected, "%s deleted", func(t objects.Target) error { return c.Objects.Remove(ctx, t) })
}

// each writes to every chosen object. If a refusal is expected, each write must get it.
func (c *Context) each(ctx context.Context, ref *scenario.ObjectRef, refusal, done string, write func(objects.Target) error) error {
	targets, err := c.Objects.Targets(ctx, ref)
	if err != nil {
		return err
	}
	for _, t := range targets {
		err := write(t)
		if t.Missing(err) && (ref.Name != "" || refusal != "") {
			return c.Objects.ChoseNothing(ctx, ref)
		} else if t.Missing(err) {
			continue // It has gone since it was chosen.
		}
		if err := rejected(refusal, err); err != nil {
			return err
		}
		if refusal == "" {
			c.History.Changef(done, t)
		}
	}
	return nil
}

// writesFreely notes a free-form write to an object. If the object can hold cloud
// names, they cannot be claimed one by one, so the whole account is.
func writesFreely(v *scenario.Validator, kind string) {
	if v.Cloud.ClaimCluster != nil && (slices.Contains(v.Provider.ClusterKinds, kind) || slices.Contains(v.Cloud.NamingKinds, kind)) {
		v.Needs.Exclusive = true
	}
}
func render(templates []scenario.Object, variables cloud.Variables) []scenario.Object {
	objects := make([]scenario.Object, len(templates))
	for i, template := range templates {
		objects[i] = variables.Object(template)
	}
	return objects
}

func addLabels(object scenario.Object, labels map[string]string) {
	for name, value := range labels {
		_ = unstructured.SetNestedField(object, value, "metadata", "labels", name)
	}
}
