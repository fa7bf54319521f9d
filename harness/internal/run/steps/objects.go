package steps

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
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
	changes(v, &p.Object)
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
	changes(v, &d.Object)
	checkRejected(v, d.At, d.Rejected)
}

// changes notes a write to objects. If they are not clearly the scenario's
// own, no other scenario may use the environment, then or afterwards.
func changes(v *scenario.Validator, o *scenario.ObjectRef) {
	own := o.Name != "" && v.Created[v.PlaceOf(o.Kind, o.Namespace)][o.Name] != nil
	if !own && v.ClusterScoped(o.Kind) {
		v.Needs.Disposable = true
	}
}

func checkRejected(v *scenario.Validator, at yamlfile.Position, text string) {
	if at.Has("rejected") && strings.TrimSpace(text) == "" {
		v.Addf(at.Field("rejected"), "rejected is empty, so any refusal would do; quote part of the expected message")
	}
}

func (p *Patch) perform(ctx context.Context, x *Execution) error {
	merge := x.variables().Object(p.Merge)
	return x.each(ctx, &p.Object, p.Rejected, "%s patched", func(t target) error {
		if p.Rejected == "" {
			if err := x.checkFields(ctx, t.resource, merge); err != nil {
				return err
			}
		}
		// The API server would silently ignore a status sent to the object itself.
		rest := maps.Clone(merge)
		if status, ok := merge["status"]; ok && t.resource.HasStatus {
			if err := x.mergePatch(ctx, t, scenario.Object{"status": status}, "status"); err != nil {
				return err
			}
			x.forged[t.key()] = true
			delete(rest, "status")
		}
		return x.mergePatch(ctx, t, rest)
	})
}

func (d *Delete) perform(ctx context.Context, x *Execution) error {
	return x.each(ctx, &d.Object, d.Rejected, "%s deleted", func(t target) error { return x.remove(ctx, t) })
}

// each writes to every chosen object. If a refusal is expected, each write must get it.
func (x *Execution) each(ctx context.Context, ref *scenario.ObjectRef, refusal, done string, write func(target) error) error {
	targets, err := x.targets(ctx, ref)
	if err != nil {
		return err
	}
	for _, t := range targets {
		err := write(t)
		if t.missing(err) && (ref.Name != "" || refusal != "") {
			return x.choseNothing(ctx, ref)
		} else if t.missing(err) {
			continue // It has gone since it was chosen.
		}
		if err := rejected(refusal, err); err != nil {
			return err
		}
		if refusal == "" {
			x.changed(done, t)
		}
	}
	return nil
}

// targets returns the objects that a reference chooses now. It is an error if there is none.
func (x *Execution) targets(ctx context.Context, ref *scenario.ObjectRef) ([]target, error) {
	resource, err := x.resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return nil, err
	}
	namespace := resource.In(x.namespaceOf(ref.Namespace))
	if ref.Name != "" {
		return []target{{resource, namespace, x.variables().Text(ref.Name)}}, nil
	}
	choice, err := x.choice(ctx, ref)
	if err == nil {
		err = x.catchUp(ctx, choice.Scopes())
	}
	if err != nil {
		return nil, err
	}
	record, _ := x.history.Snapshot(choice.Scopes()...)
	objects, whole := choice.Objects(record.Latest())
	if len(objects) == 0 || !whole {
		return nil, x.choseNothing(ctx, ref)
	}
	targets := make([]target, len(objects))
	for i, object := range objects {
		targets[i] = target{resource, choice.Scope.Namespace, object.Name()}
	}
	return targets, nil
}

func (x *Execution) choseNothing(ctx context.Context, ref *scenario.ObjectRef) error {
	choice, err := x.choice(ctx, ref)
	if err == nil {
		err = x.catchUp(ctx, []history.Scope{{Kind: choice.Scope.Kind, Namespace: choice.Scope.Namespace}})
	}
	if err != nil {
		return err
	}
	record, _ := x.history.Snapshot()
	return result.Blamed(result.BlameInput, cmp.Or(misspeltChoice(choice, record), errors.New("there is no such object; create it, or expect it first")))
}

// choice starts recording what a reference can choose.
func (x *Execution) choice(ctx context.Context, ref *scenario.ObjectRef) (check.Choice, error) {
	scope, err := x.scope(ctx, ref.APIVersion, ref.Kind, x.namespaceOf(ref.Namespace))
	if err != nil {
		return check.Choice{}, err
	}
	variables := x.variables()
	scope.Name = variables.Text(ref.Name)
	choice := check.Choice{Scope: scope, Labels: map[string]string{}, Description: ref.String()}
	for name, value := range ref.Labels {
		choice.Labels[name] = variables.Text(value)
	}
	if ref.From != nil {
		from, err := x.choice(ctx, &ref.From.Object)
		if err != nil {
			return choice, err
		}
		choice.From, choice.Path = &from, strings.Split(ref.From.Path, ".")
	}
	return choice, nil
}

// writesFreely notes a free-form write to an object. If the object can hold cloud
// names, they cannot be claimed one by one, so the whole account is.
func writesFreely(v *scenario.Validator, kind string) {
	if v.Cloud.ClaimCluster != nil && slices.Contains(v.Provider.ClusterKinds, kind) {
		v.Needs.Exclusive = true
	}
}
