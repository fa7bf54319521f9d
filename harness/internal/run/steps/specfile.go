package steps

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/template"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const (
	specsKind = "Specs"
	// defaultFlavor is the file's name for the flavor that has none.
	defaultFlavor = "default"
	mostSpecZones = 9
)

// Specs is a file that says what one provider gives Cluster API's own specs.
type Specs struct {
	APIVersion   string            `json:"apiVersion"`
	Kind         string            `json:"kind"`
	Provider     string            `json:"provider"`
	FeatureGates map[string]bool   `json:"featureGates,omitempty"`
	Waive        map[string]string `json:"waive,omitempty"`
	Zones        int               `json:"zones"`
	Within       scenario.Duration `json:"within,omitzero"`
	Variables    map[string]string `json:"variables,omitempty"`
	Flavors      map[string][]Part `json:"flavors"`
	Classes      map[string][]Part `json:"classes,omitempty"`

	At yamlfile.Position `json:"-"`
	// sources are the paths of all the parts.
	sources []scenario.Source
}

// Part is some of the objects of a flavor or a class. Its fields are as in Template.
type Part struct {
	Path     string          `json:"path,omitempty"`
	File     string          `json:"file,omitempty"`
	Manifest string          `json:"manifest,omitempty"`
	Edits    []scenario.Edit `json:"edits,omitempty"`

	At yamlfile.Position `json:"-"`
	// own is the text of File or Manifest.
	own []byte
}

// ReadSpecs reads and validates a file.
func ReadSpecs(file string, format scenario.Format) (*Specs, yamlfile.Problems) {
	documents, problems := yamlfile.ReadFile(file, yamlfile.Authored)
	if problems == nil && (len(documents) != 1 || documents[0].Kind() != specsKind) {
		problems.Addf(yamlfile.Position{File: file, Line: 1}, "the file must hold one document, with kind: %s", specsKind)
	}
	if problems != nil {
		return nil, problems
	}
	s := &Specs{}
	if problems := yamlfile.Decode(documents[0], s); problems != nil {
		return nil, problems
	}
	return s, format.ValidateFragment(s.scenario(file, s))
}

func (s *Specs) scenario(name string, action scenario.Action) *scenario.Scenario {
	step := scenario.NewStep("spec", action)
	step.At, step.Immediately = s.At, true
	return &scenario.Scenario{
		APIVersion: s.APIVersion, Name: name, Provider: s.Provider, FeatureGates: s.FeatureGates, Waive: s.Waive, Steps: []scenario.Step{step}, At: s.At,
	}
}

// Summary implements scenario.Action.
func (*Specs) Summary() string { return specsKind }

// Validate implements scenario.Action.
func (s *Specs) Validate(v *scenario.Validator) {
	v.Supports(s.At.Field("provider"), v.Provider.Machines && v.Provider.VMs, "specs, which need a cloud with VMs")
	if s.Zones < 0 || s.Zones > mostSpecZones {
		v.Addf(s.At.Field("zones"), "zones is how many each spec gets; use 0 to %d", mostSpecZones)
	} else if s.Zones > 0 {
		v.Supports(s.At.Field("zones"), len(v.Provider.ZoneKinds) > 0, "zones")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		if name == "NAMESPACE" || name == "CLUSTER_NAME" {
			v.Addf(s.At.Field("variables"), "%s comes from the spec; remove it", name)
		} else if !variableName.MatchString(name) {
			v.Addf(s.At.Field("variables"), "%q is not a variable's name; use letters, digits and underscores", name)
		}
	}
	if len(s.Flavors) == 0 {
		v.Addf(s.At.Field("flavors"), "there is no flavor; add one named %s", defaultFlavor)
	}
	checkParts(v, s.At.Field("flavors"), "flavor", s.Flavors)
	checkParts(v, s.At.Field("classes"), "class", s.Classes)
	s.sources = v.Needs.Sources
}

func checkParts(v *scenario.Validator, at yamlfile.Position, what string, templates map[string][]Part) {
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		if v.Name(at, what, name); len(templates[name]) == 0 {
			v.Addf(at, "%s %q is empty; list its templates, such as [{path: templates/cluster-template.yaml}]", what, name)
		}
		for i := range templates[name] {
			templates[name][i].check(v)
		}
	}
}

func (p *Part) check(v *scenario.Validator) {
	switch given := slices.DeleteFunc([]string{p.Path, p.File, p.Manifest}, func(s string) bool { return s == "" }); {
	case len(given) != 1:
		v.Addf(p.At, "a template needs exactly one of path (in the provider's source), file (beside this one) and manifest")
	case p.Path != "":
		readsSource(v, p.At.Field("path"), p.Path)
	case p.File != "":
		p.own, _ = readOwn(v, p.At.Field("file"), p.File)
	default:
		p.own = []byte(p.Manifest)
	}
	for i := range p.Edits {
		p.Edits[i].Validate(v)
	}
}

// assemble returns the text of each template, whose variables are left for clusterctl.
func assemble(templates map[string][]Part, sourceDir string) (map[string][]byte, error) {
	texts := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		for _, part := range templates[name] {
			text, err := part.own, error(nil)
			if part.Path != "" {
				text, err = os.ReadFile(filepath.Join(sourceDir, part.Path))
			}
			if err == nil {
				text, err = template.EditUnrendered(text, part.Edits)
			}
			if err != nil && !errors.As(err, new(yamlfile.Problem)) {
				err = yamlfile.Problem{At: part.At, Message: "the template cannot be read: " + err.Error()}
			}
			if err != nil {
				return nil, result.Blamed(result.BlameInput, err)
			}
			texts[name] = slices.Concat(texts[name], text, []byte("\n---\n"))
		}
	}
	return texts, nil
}
