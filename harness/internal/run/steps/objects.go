package steps

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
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

func (p *Patch) perform(ctx context.Context, x *Execution) error {
	merge := x.variables().Object(p.Merge)
	if simulated(&p.Object, x.Definition.Plugin.Kinds) {
		return x.writeSimulated(ctx, &p.Object, merge)
	}
	return x.each(ctx, &p.Object, p.Rejected, "%s patched", func(t target) error {
		if p.Rejected == "" {
			if err := x.checkFields(ctx, t.resource, merge); err != nil {
				return err
			}
		}
		err := patchWhole(ctx, x.Client, t, merge)
		if _, ok := merge["status"]; ok && t.resource.HasStatus && err == nil {
			x.forged[t.key()] = true
		}
		return err
	})
}

// patchWhole sends a status to its subresource, since the API server would silently ignore one sent to the object itself.
func patchWhole(ctx context.Context, client *kube.Client, t target, merge scenario.Object) error {
	rest := maps.Clone(merge)
	if status, ok := merge["status"]; ok && t.resource.HasStatus {
		if err := sendPatch(ctx, client, t, scenario.Object{"status": status}, "status"); err != nil {
			return err
		}
		delete(rest, "status")
	}
	return sendPatch(ctx, client, t, rest)
}

func (d *Delete) perform(ctx context.Context, x *Execution) error {
	if simulated(&d.Object, x.Definition.Plugin.Kinds) {
		return x.writeSimulated(ctx, &d.Object, nil)
	}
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
	if ref.Name != "" && !ref.Narrowed() {
		return []target{{resource, namespace, x.variables().Text(ref.Name)}}, nil
	}
	objects, err := x.chosen(ctx, ref)
	targets := make([]target, len(objects))
	for i, object := range objects {
		targets[i] = target{resource, namespace, object.Name()}
	}
	return targets, err
}

// chosen is targets, with the objects as they are recorded.
func (x *Execution) chosen(ctx context.Context, ref *scenario.ObjectRef) ([]history.Object, error) {
	choice, err := x.choice(ctx, ref)
	if err == nil {
		err = x.catchUp(ctx, choice.Scopes())
	}
	if err != nil {
		return nil, err
	}
	record, _ := x.history.Snapshot(choice.Scopes()...)
	objects, err := choice.Objects(record.Latest())
	if len(objects) == 0 && err == nil {
		return nil, x.choseNothing(ctx, ref)
	}
	return objects, result.Blamed(result.BlameInput, err)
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
	var scope history.Scope
	var err error
	if ref.Cluster != "" {
		scope = x.workloadScope(ref)
	} else if scope, err = x.scope(ctx, ref.APIVersion, ref.Kind, x.namespaceOf(ref.Namespace)); err != nil {
		return check.Choice{}, err
	}
	variables := x.variables()
	scope.Name = variables.Text(ref.Name)
	choice := check.Choice{Scope: scope, Labels: map[string]string{}, Description: ref.String()}
	for name, value := range ref.Labels {
		choice.Labels[name] = variables.Text(value)
	}
	choice.Oldest, choice.Newest = ref.Pick == scenario.PickOldest, ref.Pick == scenario.PickNewest
	if ref.Where != "" {
		if choice.Where, err = x.predicate(ctx, ref, string(ref.Where)); err != nil {
			return choice, err
		}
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
