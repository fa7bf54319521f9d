package objects

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Targets returns the objects that a reference chooses now. It is an error if there is none.
func (s *Store) Targets(ctx context.Context, ref *scenario.ObjectRef) ([]Target, error) {
	resource, err := s.Resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return nil, err
	}
	namespace := resource.In(s.NamespaceOf(ref.Namespace))
	if ref.Name != "" && !ref.Narrowed() {
		return []Target{{resource, namespace, s.Variables().Text(ref.Name)}}, nil
	}
	objects, err := s.Chosen(ctx, ref)
	targets := make([]Target, len(objects))
	for i, object := range objects {
		targets[i] = Target{resource, namespace, object.Name()}
	}
	return targets, err
}

// Chosen is Targets, with the objects as they are recorded.
func (s *Store) Chosen(ctx context.Context, ref *scenario.ObjectRef) ([]history.Object, error) {
	choice, err := s.Choice(ctx, ref)
	if err == nil {
		err = s.CatchUp(ctx, choice.Scopes())
	}
	if err != nil {
		return nil, err
	}
	record := s.History.Record()
	objects, err := choice.Objects(record.Latest())
	if len(objects) == 0 && err == nil {
		return nil, s.ChoseNothing(ctx, ref)
	}
	return objects, result.Blamed(result.BlameInput, err)
}

// ChoseNothing describes a reference that had to choose something.
func (s *Store) ChoseNothing(ctx context.Context, ref *scenario.ObjectRef) error {
	choice, err := s.Choice(ctx, ref)
	if err == nil {
		err = s.CatchUp(ctx, []history.Scope{{Kind: choice.Scope.Kind, Namespace: choice.Scope.Namespace}})
	}
	if err != nil {
		return err
	}
	record := s.History.Record()
	return result.Blamed(result.BlameInput, cmp.Or(choice.Misspelling(record), errors.New("there is no such object; create it, or expect it first")))
}

// Choice starts recording what a reference can choose.
func (s *Store) Choice(ctx context.Context, ref *scenario.ObjectRef) (judge.Choice, error) {
	var scope history.Scope
	var err error
	if ref.Cluster != "" {
		scope = s.workloadScope(ref)
	} else if scope, err = s.Scope(ctx, ref.APIVersion, ref.Kind, s.NamespaceOf(ref.Namespace)); err != nil {
		return judge.Choice{}, err
	}
	variables := s.Variables()
	scope.Name = variables.Text(ref.Name)
	choice := judge.Choice{Scope: scope, Labels: map[string]string{}, Description: ref.String()}
	for name, value := range ref.Labels {
		choice.Labels[name] = variables.Text(value)
	}
	choice.Oldest, choice.Newest = ref.Pick == scenario.PickOldest, ref.Pick == scenario.PickNewest
	if ref.Where != "" {
		choice.Where = s.Expression(ref, string(ref.Where))
	}
	if ref.From != nil {
		from, err := s.Choice(ctx, &ref.From.Object)
		if err != nil {
			return choice, err
		}
		choice.From, choice.Path = &from, strings.Split(ref.From.Path, ".")
	}
	return choice, nil
}

// Expression returns CEL about the objects of a reference, whichever release wrote them.
func (s *Store) Expression(ref *scenario.ObjectRef, source string) *judge.Expression {
	e := &judge.Expression{Source: s.Variables().Text(source)}
	for _, r := range append(slices.Clip(s.former), s.Release) {
		for _, served := range slices.Sorted(maps.Values(r.Definition.APIVersions)) {
			if r.Views(ref.APIVersion, served) {
				e.AsV1Beta2 = append(e.AsV1Beta2, served)
			}
		}
	}
	return e
}
