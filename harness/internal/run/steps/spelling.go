package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
	"github.com/capi-sim/simctl/harness/internal/schema"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// proofread finds the slips in a step that only the running environment can show: in its variables, and in the
// fields that it reads. The fields that it writes are checked as it writes them.
func (x *Execution) proofread(ctx context.Context, step *scenario.Step, fields bool) error {
	known := x.variables()
	if verb, ok := step.Action().(interface{ moreVariables() []string }); ok {
		for _, name := range verb.moreVariables() {
			known[name] = nil
		}
	}
	var tree any
	data, err := json.Marshal(step.Action())
	if err = cmp.Or(err, json.Unmarshal(data, &tree)); err != nil {
		return err
	}
	err = unknownVariable(known, tree, false)
	if !fields {
		return err
	}
	switch a := step.Action().(type) {
	case *Patch:
		return cmp.Or(err, x.proofreadChoice(ctx, &a.Object))
	case *Delete:
		return cmp.Or(err, x.proofreadChoice(ctx, &a.Object))
	}
	return cmp.Or(err, x.proofreadClaim(ctx, step.Expect()))
}

// clusterVariableNames are those of a step that makes a cluster, and templateVariableNames those of one that renders a template.
var (
	clusterVariableNames  = []string{"NAME", "ENDPOINT_HOST", "ENDPOINT_PORT", "SELECTOR", "ZONES", "ZONE_REFS"}
	templateVariableNames = []string{"KUBERNETES_VERSION", "CONTROL_PLANE_MACHINE_COUNT", "WORKER_MACHINE_COUNT"}
)

func (a *AddCluster) moreVariables() []string {
	if a.Class == nil {
		return nil
	}
	return clusterVariableNames
}

func (t *Template) moreVariables() []string {
	if t.Cluster == "" {
		return templateVariableNames
	}
	return slices.Concat(templateVariableNames, clusterVariableNames, []string{"CLUSTER_NAME", "CONTROL_PLANE_ENDPOINT_IP", "CONTROL_PLANE_ENDPOINT_HOST", "CONTROL_PLANE_ENDPOINT_PORT"})
}

// foreignText matches the keys and JSON pointers below which ${NAME} may be for a shell, or for some other reader.
var foreignText = regexp.MustCompile(`(?i)(^|/)(knownBug|\w*commands?|args|content|\w*manifest|data|stringData|template)(/(\d+|-))?$`)

// unknownVariable reports a ${NAME} that is no variable. In foreign text it reports only one that looks like a slip.
func unknownVariable(known cloud.Variables, tree any, foreign bool) (err error) {
	switch tree := tree.(type) {
	case map[string]any:
		// A JSON patch's value is whatever its path says.
		path, _ := tree["path"].(string)
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			_, text := tree[key].(string)
			below := foreign || foreignText.MatchString(key) && (text || key != "template") || key == "value" && foreignText.MatchString(path)
			err = cmp.Or(err, unknownVariable(known, key, foreign), unknownVariable(known, tree[key], below))
		}
	case []any:
		for _, item := range tree {
			err = cmp.Or(err, unknownVariable(known, item, foreign))
		}
	case string:
		for _, name := range known.Unknown(tree) {
			if names := slices.Collect(maps.Keys(known)); !foreign || yamlfile.NearMiss(name, names) != "" {
				return result.Blamed(result.BlameInput, fmt.Errorf("unknown variable ${%s} (write $${%[1]s} for that text); %s", name, yamlfile.Suggest(name, names)))
			}
		}
	}
	return err
}

// proofreadClaim checks the CEL and the references of an expectation, if there is one, and of its instead.
func (x *Execution) proofreadClaim(ctx context.Context, e *scenario.Expect) error {
	if e == nil {
		return nil
	}
	err := x.proofreadChoice(ctx, e.Object)
	if source, ok := e.Claim().(*CEL); ok {
		err = cmp.Or(err, x.checkCEL(ctx, e.Object, string(*source)))
	}
	return cmp.Or(err, x.proofreadClaim(ctx, e.Instead))
}

func (x *Execution) proofreadChoice(ctx context.Context, ref *scenario.ObjectRef) (err error) {
	if ref != nil && ref.Where != "" {
		err = x.checkCEL(ctx, ref, string(ref.Where))
	}
	if ref == nil || ref.From == nil {
		return err
	}
	return cmp.Or(err, x.proofreadChoice(ctx, &ref.From.Object), x.checkReads(ctx, &ref.From.Object, func(self *spec.Schema, _ ...*spec.Schema) error {
		_, err := schema.Field(self, strings.Split(ref.From.Path, ".")...)
		return err
	}))
}

func (x *Execution) compile(source string) (*expression.Predicate, error) {
	predicate, err := expression.Compile(x.variables().Text(source))
	return predicate, result.Blamed(result.BlameInput, err)
}

// predicate compiles CEL about the objects of a reference.
func (x *Execution) predicate(ctx context.Context, ref *scenario.ObjectRef, source string) (check.Predicate, error) {
	p, err := x.compile(source)
	return func(object history.Object) (bool, error) { return p.Eval(ctx, x.view(ref, object)) }, err
}

func (x *Execution) checkCEL(ctx context.Context, ref *scenario.ObjectRef, source string) error {
	predicate, err := x.compile(source)
	if err != nil {
		return err
	}
	if predicate.NeverTrue(ctx) {
		return result.Blamed(result.BlameInput, errors.New("the CEL expression can never be true: "+source))
	}
	return x.checkReads(ctx, ref, predicate.Check)
}

// checkReads gives a check the schema of a reference's objects as steps read them, and those of the kind's other versions.
func (x *Execution) checkReads(ctx context.Context, ref *scenario.ObjectRef, fits func(self *spec.Schema, others ...*spec.Schema) error) error {
	if x.inCloud(ref.Kind) {
		record, _ := x.history.Snapshot(history.Scope{Kind: ref.Kind})
		var examples []map[string]any
		for _, version := range record.Latest().Past(history.Scope{Kind: ref.Kind}) {
			examples = append(examples, version.Object)
		}
		if err := fits(schema.OfExamples(examples)); err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("a %s %w", ref.Kind, err))
		}
		return nil
	}
	resource, err := x.resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return err
	}
	return x.checkSchemas(ctx, resource, func(versions schema.Versions) error {
		self := versions[resource.Version]
		if x.Release.Views(ref.APIVersion, resource.APIVersion()) {
			self = release.ViewSchema(self)
		}
		var others []*spec.Schema
		for _, name := range slices.Sorted(maps.Keys(versions)) {
			others = append(others, versions[name])
		}
		return fits(self, others...)
	})
}

// checkFields reports a field of a user's object or merge patch that its kind does not have, or has with another type.
func (x *Execution) checkFields(ctx context.Context, resource kube.Resource, object scenario.Object) error {
	return x.checkSchemas(ctx, resource, func(versions schema.Versions) error { return schema.Check(versions[resource.Version], object) })
}

// checkFieldsOf is checkFields for a patch to an object that is yet to be created, or for the object itself.
func (x *Execution) checkFieldsOf(ctx context.Context, object, patch scenario.Object) error {
	resource, err := x.resolve(ctx, history.Object(object).Text("apiVersion"), history.Object(object).Text("kind"))
	if err != nil {
		return err
	}
	return x.checkFields(ctx, resource, patch)
}

func (x *Execution) checkSchemas(ctx context.Context, resource kube.Resource, complain func(schema.Versions) error) (err error) {
	for _, fresh := range []bool{false, true} {
		var versions schema.Versions
		if versions, err = x.Client.Schemas(ctx, resource, fresh); err != nil {
			return err
		}
		if err = complain(versions); err == nil {
			return nil
		}
	}
	return result.Blamed(result.BlameInput, fmt.Errorf("%s of %s %w", resource.Kind, resource.APIVersion(), err))
}
