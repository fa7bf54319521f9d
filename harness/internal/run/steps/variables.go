package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// ValidateAtRuntime finds the mistakes in a step that only the running environment can show: in its variables and,
// with fields, in the fields that it reads. The fields that it writes are checked as it writes them.
func (c *Context) ValidateAtRuntime(ctx context.Context, step *scenario.Step, fields bool) error {
	known, traits := c.Objects.Variables(), VerbOf(step).Traits()
	for _, name := range traits.Variables {
		known[name] = nil
	}
	var tree any
	data, err := json.Marshal(step.Action())
	if err = cmp.Or(err, json.Unmarshal(data, &tree)); err != nil {
		return err
	}
	if _, zones := step.Action().(*AddZones); zones {
		// The cloud names a zone's variables only as it makes the zone, so the verb checks these.
		delete(tree.(map[string]any), "patches")
	}
	err = unknownVariable(known, tree, false)
	for _, use := range traits.Uses {
		if err == nil && fields {
			err = c.Objects.CheckRef(ctx, use.Ref)
		}
		if err == nil && fields && use.CEL != "" {
			err = c.Objects.CheckCEL(ctx, use.Ref, use.CEL)
		}
	}
	return err
}

// checkTemplates reports a misspelt variable in some of a definition's templates, which the provider would be blamed for.
func (c *Context) checkTemplates(known cloud.Variables, templates ...scenario.Object) error {
	for _, template := range templates {
		if err := unknownVariable(known, template, true); err != nil && !c.Objects.Definition.BuiltIn {
			return fmt.Errorf("%s: %w", c.Objects.Definition.At, err)
		}
	}
	return nil
}

// clusterVariableNames are those of a step that makes a cluster, and templateVariableNames those of one that renders a template.
var (
	clusterVariableNames  = []string{"NAME", "ENDPOINT_HOST", "ENDPOINT_PORT", "SELECTOR", "ZONES", "ZONE_REFS"}
	templateVariableNames = []string{"KUBERNETES_VERSION", "CONTROL_PLANE_MACHINE_COUNT", "WORKER_MACHINE_COUNT"}
)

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
