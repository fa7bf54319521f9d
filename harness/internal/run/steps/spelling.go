package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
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
	for e := step.Expect(); e != nil && fields; e = e.Instead {
		err = cmp.Or(err, x.proofreadClaim(ctx, e))
	}
	return err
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

// proofreadClaim checks the fields that an expectation's CEL and references read.
func (x *Execution) proofreadClaim(ctx context.Context, e *scenario.Expect) error {
	for ref := e.Object; ref != nil && ref.From != nil; ref = &ref.From.Object {
		if err := x.checkReads(ctx, &ref.From.Object, []expression.Read{{Path: strings.Split(ref.From.Path, ".")}}); err != nil {
			return err
		}
	}
	source, ok := e.Claim().(*CEL)
	if !ok {
		return nil
	}
	predicate, err := expression.Compile(x.variables().Text(string(*source)))
	if err != nil {
		return result.Blamed(result.BlameInput, err)
	}
	return x.checkReads(ctx, e.Object, predicate.Reads)
}

// checkReads reports a field that a kind does not have. One that another version has may be read after a test with has().
func (x *Execution) checkReads(ctx context.Context, ref *scenario.ObjectRef, reads []expression.Read) error {
	if x.inCloud(ref.Kind) {
		return x.checkCloudReads(ref.Kind, reads)
	}
	resource, err := x.resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return err
	}
	return x.checkShape(ctx, resource, func(shapes map[string]*kube.Shape) error {
		shape := shapes[resource.Version]
		if x.Release.Views(ref.APIVersion, resource.APIVersion()) {
			shape = release.ViewShape(shape)
		}
		for _, read := range reads {
			err := shape.Lacks(read.Path)
			guarded := slices.ContainsFunc(reads, func(test expression.Read) bool {
				n := min(len(test.Path), len(read.Path))
				return test.Tested && slices.Equal(test.Path[:n], read.Path[:n]) && shape.Lacks(read.Path[:n]) != nil
			})
			elsewhere := slices.ContainsFunc(slices.Collect(maps.Values(shapes)), func(s *kube.Shape) bool { return s.Lacks(read.Path) == nil })
			if err != nil && (!guarded || !elsewhere) {
				return err
			}
		}
		return nil
	})
}

// checkCloudReads goes by the objects recorded so far, since a simulator's kinds have no schema.
func (x *Execution) checkCloudReads(kind string, reads []expression.Read) error {
	record, _ := x.history.Snapshot(history.Scope{Kind: kind})
	shape := &kube.Shape{Type: "object", Fields: map[string]*kube.Shape{}}
	for _, version := range record.Versions() {
		for field := range version.Object {
			shape.Fields[field] = nil
		}
	}
	for _, read := range reads {
		if err := shape.Lacks(read.Path); err != nil && len(shape.Fields) > 0 {
			return result.Blamed(result.BlameInput, fmt.Errorf("a %s %w", kind, err))
		}
	}
	return nil
}

// checkFields reports a field of a user's object or merge patch that its kind does not have, or has with another type.
func (x *Execution) checkFields(ctx context.Context, resource kube.Resource, object scenario.Object) error {
	return x.checkShape(ctx, resource, func(shapes map[string]*kube.Shape) error { return shapes[resource.Version].Refuses(object) })
}

// checkFieldsOf is checkFields for a patch to an object that is yet to be created, or for the object itself.
func (x *Execution) checkFieldsOf(ctx context.Context, object, patch scenario.Object) error {
	resource, err := x.resolve(ctx, history.Object(object).Text("apiVersion"), history.Object(object).Text("kind"))
	if err != nil {
		return err
	}
	return x.checkFields(ctx, resource, patch)
}

func (x *Execution) checkShape(ctx context.Context, resource kube.Resource, complain func(map[string]*kube.Shape) error) (err error) {
	for _, fresh := range []bool{false, true} {
		var shapes map[string]*kube.Shape
		if shapes, err = x.Client.Shapes(ctx, resource, fresh); err != nil {
			return err
		}
		if err = complain(shapes); err == nil {
			return nil
		}
	}
	return result.Blamed(result.BlameInput, fmt.Errorf("%s of %s %w", resource.Kind, resource.APIVersion(), err))
}
