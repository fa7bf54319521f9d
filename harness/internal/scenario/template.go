package scenario

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Template is what the verbs that use a provider's shipped template have in common.
type Template struct {
	Path            string            `json:"path" doc:"The template, relative to the root of the provider's source."`
	Namespace       string            `json:"namespace,omitempty" doc:"Every object goes here."`
	Cluster         string            `json:"cluster,omitempty" doc:"The Cluster that the template creates, if it has one. It becomes CLUSTER_NAME."`
	Variables       map[string]string `json:"variables,omitempty" doc:"They take precedence over the cloud's, and may use those."`
	Edits           []Edit            `json:"edits,omitempty" doc:"Changes to the objects, made in order before they are applied."`
	GenerateSecrets bool              `json:"generateSecrets,omitempty" doc:"Leaves the CA and kubeconfig Secrets to the control plane, which takes about 30s longer."`

	At yamlfile.Position `json:"-"`
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (t *Template) check(v *validator) {
	v.needs.Kubeadm = true
	v.sourcePath(t.At.Field("path"), t.Path)
	v.namespace(t.At, t.Namespace)
	for _, name := range slices.Sorted(maps.Keys(t.Variables)) {
		switch at := t.At.Field("variables"); {
		case name == "NAMESPACE":
			v.addf(at, "NAMESPACE comes from the step; set namespace instead")
		case name == "CLUSTER_NAME":
			v.addf(at, "CLUSTER_NAME comes from the step; set cluster instead")
		case !variableName.MatchString(name):
			v.addf(at, "%q is not a variable's name; use letters, digits and underscores", name)
		}
	}
	for i := range t.Edits {
		t.Edits[i].validate(v)
	}
	if t.Cluster != "" {
		v.name(t.At.Field("cluster"), "cluster", t.Cluster)
		v.create(t.At.Field("cluster"), clusterKind, t.Namespace, t.Cluster)
		// Which pools it has is up to the template.
		delete(v.created, v.placeOf(machinesKind(t.Cluster), t.Namespace))
	} else if t.GenerateSecrets {
		v.addf(t.At.Field("generateSecrets"), "generateSecrets goes with cluster; remove it, or name the cluster")
	}
}

func (t *Template) summary() string {
	if t.Cluster == "" {
		return filepath.Base(t.Path) + in(t.Namespace)
	}
	return filepath.Base(t.Path) + " for " + t.Cluster + in(t.Namespace)
}

func (v *validator) sourcePath(at yamlfile.Position, path string) {
	if !filepath.IsLocal(path) {
		v.addf(at, "%q is not a path inside the provider's source; write one such as templates/cluster-template.yaml", path)
	}
}

// ApplyTemplate applies a provider's shipped template.
type ApplyTemplate struct{ Template }

// Summary implements Action.
func (a *ApplyTemplate) Summary() string { return "applyTemplate " + a.summary() }

func (a *ApplyTemplate) validate(v *validator) { a.check(v) }

// Generate runs clusterctl generate cluster on a provider's shipped template, and applies what it prints.
type Generate struct {
	Template
	Classes        map[string]string `json:"classes,omitempty" doc:"The ClusterClasses of the provider repository: for each name, a path in the provider's source."`
	ClassNamespace string            `json:"classNamespace,omitempty" doc:"Written into the template's class reference before clusterctl reads it."`
	With           []string          `json:"with,omitempty" doc:"Kinds that clusterctl must generate."`
	Without        []string          `json:"without,omitempty" doc:"Kinds that clusterctl must not generate."`
}

// Summary implements Action.
func (g *Generate) Summary() string { return "generate " + g.summary() }

func (g *Generate) validate(v *validator) {
	g.check(v)
	v.needs.Clusterctl = true
	for _, name := range slices.Sorted(maps.Keys(g.Classes)) {
		v.name(g.At.Field("classes"), "class", name)
		v.sourcePath(g.At.Field("classes"), g.Classes[name])
	}
	v.namespaceAt(g.At.Field("classNamespace"), g.ClassNamespace)
	if g.ClassNamespace != "" && g.Cluster == "" {
		v.addf(g.At.Field("classNamespace"), "classNamespace goes with cluster; use namespace to say where a class goes")
	}
	for _, kind := range g.With {
		if slices.Contains(g.Without, kind) {
			v.addf(g.At.Field("without"), "%s is in both with and without; remove one", kind)
		}
	}
}

// namespaceAt checks a namespace that is not under the key "namespace".
func (v *validator) namespaceAt(at yamlfile.Position, namespace string) {
	v.namespace(yamlfile.Position{File: at.File, Line: at.Line}, namespace)
}

// SourceFiles returns the files of the provider's source that a step reads, with where it names each.
func (s *Step) SourceFiles() map[string]yamlfile.Position {
	files := map[string]yamlfile.Position{}
	if s.ApplyTemplate != nil {
		files[s.ApplyTemplate.Path] = s.ApplyTemplate.At.Field("path")
	}
	if g := s.Generate; g != nil {
		files[g.Path] = g.At.Field("path")
		for _, path := range g.Classes {
			files[path] = g.At.Field("classes")
		}
	}
	return files
}

// Edit changes the objects of one kind, or the one with a name.
type Edit struct {
	Kind  string      `json:"kind"`
	Name  string      `json:"name,omitempty" doc:"The default is every object of the kind."`
	Merge Object      `json:"merge,omitempty" doc:"A JSON merge patch; null removes a field."`
	JSON  []Operation `json:"json,omitempty" doc:"A JSON patch, for changing part of a list."`
	Omit  bool        `json:"omit,omitempty" doc:"Leaves the objects out."`

	At yamlfile.Position `json:"-"`
}

// Operation is one operation of a JSON patch (RFC 6902).
type Operation struct {
	Op    string `json:"op" jsonschema:"enum=add,enum=remove,enum=replace,enum=move,enum=copy,enum=test"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value any    `json:"value,omitempty"`

	At yamlfile.Position `json:"-"`
}

func (e *Edit) validate(v *validator) {
	ways := 0
	for _, used := range []bool{len(e.Merge) > 0, len(e.JSON) > 0, e.Omit} {
		if used {
			ways++
		}
	}
	if ways != 1 {
		v.addf(e.At, "an edit needs exactly one of merge, json and omit: true")
	}
	ops := []string{"add", "replace", "test", "move", "copy", "remove"}
	for _, o := range e.JSON {
		switch i := slices.Index(ops, o.Op); {
		case i < 0:
			v.addf(o.At.Field("op"), "unknown op %q; %s", o.Op, yamlfile.Suggest(o.Op, ops))
		case !strings.HasPrefix(o.Path, "/"):
			v.addf(o.At.Field("path"), "%q is not a JSON pointer; write one such as /spec/patches/0", o.Path)
		case (i < 3) != (o.Value != nil):
			v.addf(o.At, "add, replace and test need a value that is not null, and no other op takes one")
		case (i == 3 || i == 4) != strings.HasPrefix(o.From, "/"):
			v.addf(o.At, "move and copy need a JSON pointer in from, and no other op takes one")
		}
	}
}
