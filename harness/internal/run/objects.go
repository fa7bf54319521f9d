package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func (x *execution) apply(ctx context.Context, step *scenario.Apply) error {
	for _, object := range render(step.Objects, x.variables()) {
		// The first refusal settles the step: a manifest may hold what its refused object needs.
		if err := x.applyObject(ctx, x.base, object); err != nil {
			return rejected(step.Rejected, err)
		}
	}
	return rejected(step.Rejected, nil)
}

func (x *execution) patch(ctx context.Context, step *scenario.Patch) error {
	merge := x.variables().Object(step.Merge)
	return x.each(ctx, &step.Object, step.Rejected, "%s patched", func(t target) error {
		// The API server would silently ignore a status sent to the object itself.
		rest := maps.Clone(merge)
		if status, ok := merge["status"]; ok && t.resource.HasStatus {
			if err := x.mergePatch(ctx, t, scenario.Object{"status": status}, "status"); err != nil {
				return err
			}
			delete(rest, "status")
		}
		return x.mergePatch(ctx, t, rest)
	})
}

func (x *execution) delete(ctx context.Context, step *scenario.Delete) error {
	return x.each(ctx, &step.Object, step.Rejected, "%s deleted", func(t target) error { return x.remove(ctx, t) })
}

// each writes to every chosen object. If a refusal is expected, each write must get it.
func (x *execution) each(ctx context.Context, ref *scenario.ObjectRef, refusal, done string, write func(target) error) error {
	targets, err := x.targets(ctx, ref)
	if err != nil {
		return err
	}
	for _, t := range targets {
		if err := rejected(refusal, write(t)); err != nil {
			return err
		}
		if refusal == "" {
			x.changed(done, t)
		}
	}
	return nil
}

// targets returns the objects that a reference chooses now. It is an error if there is none.
func (x *execution) targets(ctx context.Context, ref *scenario.ObjectRef) ([]target, error) {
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
		return nil, result.Blamed(result.BlameProvider, errors.New("there is no such object; expect it first"))
	}
	targets := make([]target, len(objects))
	for i, object := range objects {
		targets[i] = target{resource, choice.Scope.Namespace, object.Name()}
	}
	return targets, nil
}

// choice starts recording what a reference can choose.
func (x *execution) choice(ctx context.Context, ref *scenario.ObjectRef) (check.Choice, error) {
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
	if err := substituted(choice); err != nil {
		return choice, err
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

// substituted reports a variable that is left in a choice. It would choose nothing, and so pass for absent.
func substituted(choice check.Choice) error {
	for _, text := range append(slices.Sorted(maps.Values(choice.Labels)), choice.Scope.Name) {
		if strings.Contains(text, "${") {
			return result.Blamed(result.BlameInput, fmt.Errorf("%q has an unknown variable; the scenario's namespace is %s", text, scenario.NamespaceVariable))
		}
	}
	return nil
}
