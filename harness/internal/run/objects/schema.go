package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
	"github.com/capi-sim/simctl/harness/internal/schema"
)

// CheckRef checks the CEL and the paths of a reference against the schemas of their kinds.
func (s *Store) CheckRef(ctx context.Context, ref *scenario.ObjectRef) (err error) {
	if ref != nil && ref.Where != "" {
		err = s.CheckCEL(ctx, ref, string(ref.Where))
	}
	if ref == nil || ref.From == nil {
		return err
	}
	return cmp.Or(err, s.CheckRef(ctx, &ref.From.Object), s.checkReads(ctx, &ref.From.Object, func(self *spec.Schema, _ ...*spec.Schema) error {
		_, err := schema.Field(self, strings.Split(ref.From.Path, ".")...)
		return err
	}))
}

// CheckCEL checks an expression about the objects of a reference against the schema of their kind.
func (s *Store) CheckCEL(ctx context.Context, ref *scenario.ObjectRef, source string) error {
	predicate, err := expression.Compile(s.Variables().Text(source))
	if err != nil {
		return result.Blamed(result.BlameInput, err)
	}
	if predicate.NeverTrue(ctx) {
		return result.Blamed(result.BlameInput, errors.New("the CEL expression can never be true: "+source))
	}
	return s.checkReads(ctx, ref, predicate.Check)
}

// checkReads gives a check the schema of a reference's objects as steps read them, and those of the kind's other versions.
func (s *Store) checkReads(ctx context.Context, ref *scenario.ObjectRef, fits func(self *spec.Schema, others ...*spec.Schema) error) error {
	if s.InCloud(ref.Kind) {
		record := s.History.Record()
		var examples []map[string]any
		for _, version := range record.Latest().Past(history.Scope{Kind: ref.Kind}) {
			examples = append(examples, version.Object)
		}
		if err := fits(schema.OfExamples(examples)); err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("a %s %w", ref.Kind, err))
		}
		return nil
	}
	resource, err := s.Resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return err
	}
	return s.checkSchemas(ctx, resource, func(versions schema.Versions) error {
		self := versions[resource.Version]
		if s.Release.Views(ref.APIVersion, resource.APIVersion()) {
			self = release.ViewSchema(self)
		}
		var others []*spec.Schema
		for _, name := range slices.Sorted(maps.Keys(versions)) {
			others = append(others, versions[name])
		}
		return fits(self, others...)
	})
}

// CheckFields reports a field of a user's object or merge patch that its kind does not have, or has with another type.
func (s *Store) CheckFields(ctx context.Context, resource kube.Resource, object scenario.Object) error {
	return s.checkSchemas(ctx, resource, func(versions schema.Versions) error { return schema.Check(versions[resource.Version], object) })
}

// CheckFieldsOf is CheckFields for a patch to an object that is yet to be created, or for the object itself.
func (s *Store) CheckFieldsOf(ctx context.Context, object, patch scenario.Object) error {
	resource, err := s.Resolve(ctx, history.Object(object).Text("apiVersion"), history.Object(object).Text("kind"))
	if err != nil {
		return err
	}
	return s.CheckFields(ctx, resource, patch)
}

func (s *Store) checkSchemas(ctx context.Context, resource kube.Resource, complain func(schema.Versions) error) (err error) {
	for _, fresh := range []bool{false, true} {
		var versions schema.Versions
		if versions, err = s.Client.Schemas(ctx, resource, fresh); err != nil {
			return err
		}
		if err = complain(versions); err == nil {
			return nil
		}
	}
	return result.Blamed(result.BlameInput, fmt.Errorf("%s of %s %w", resource.Kind, resource.APIVersion(), err))
}
