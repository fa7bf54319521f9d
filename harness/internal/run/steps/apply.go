package steps

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Apply creates or updates any objects.
type Apply struct {
	Manifest string `json:"manifest,omitempty" doc:"YAML text. ${NAMESPACE} is the scenario's namespace."`
	File     string `json:"file,omitempty" doc:"A manifest's path, relative to the scenario's file."`
	Rejected string `json:"rejected,omitempty" doc:"The API server must refuse the objects with a message that contains this."`

	At yamlfile.Position `json:"-"`
	// Objects is read from the manifest by Validate.
	Objects []scenario.Object `json:"-"`
}

// Summary implements scenario.Action.
func (a *Apply) Summary() string {
	const most = 3
	var names []string
	for _, object := range a.Objects[:min(most, len(a.Objects))] {
		kind, _, name := identify(object)
		names = append(names, kind+" "+name)
	}
	if len(a.Objects) > most {
		names = append(names, "...")
	}
	return "apply " + strings.Join(names, ", ")
}

func identify(object scenario.Object) (kind, namespace, name string) {
	kind, _ = object["kind"].(string)
	metadata, _ := object["metadata"].(scenario.Object)
	namespace, _ = metadata["namespace"].(string)
	name, _ = metadata["name"].(string)
	return kind, namespace, name
}

// beside returns where a file is that the step at a position names.
func beside(at yamlfile.Position, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(filepath.Dir(at.File), file)
}

// Validate implements scenario.Action.
func (a *Apply) Validate(v *scenario.Validator) {
	checkRejected(v, a.At, a.Rejected)
	a.Objects = nil
	if (a.Manifest == "") == (a.File == "") {
		v.Addf(a.At, "apply needs exactly one of manifest and file")
		return
	}
	// A manifest is nearly always a block, whose text begins on the line after its key.
	file, offset, text := a.At.File, a.At.Field("manifest").Line, []byte(a.Manifest)
	if !strings.Contains(a.Manifest, "\n") {
		offset--
	}
	if a.File != "" {
		var problems yamlfile.Problems
		file, offset = beside(a.At, a.File), 0
		v.Needs.Manifests = append(v.Needs.Manifests, file)
		if text, problems = yamlfile.Load(file, yamlfile.Authored); problems != nil {
			v.Addf(a.At.Field("file"), "%v; the path is relative to this file", problems)
			v.Unsure = true
			return
		}
	}
	documents, problems := parseManifest(file, text)
	for _, p := range problems {
		v.Addf(yamlfile.Position{File: file, Line: p.At.Line + offset}, "%s", p.Message)
		v.Unsure = true
	}
	if len(documents) == 0 && problems == nil {
		v.Addf(a.At, "the manifest has no objects; add some, or remove the step")
	}
	for _, d := range documents {
		nodes := []*yaml.Node{d.Root}
		if items := yamlfile.Child(d.Root, "items"); d.Kind() == "List" && items != nil {
			nodes = items.Content
		}
		for _, node := range nodes {
			a.add(v, yamlfile.Position{File: file, Line: node.Line + offset}, node)
		}
	}
}

func (a *Apply) add(v *scenario.Validator, at yamlfile.Position, node *yaml.Node) {
	object, _ := yamlfile.Value(node).(scenario.Object)
	kind, namespace, name := identify(object)
	if apiVersion, _ := object["apiVersion"].(string); apiVersion == "" || kind == "" || name == "" {
		v.Addf(at, "an object needs apiVersion, kind and metadata.name; add what is missing")
		v.Unsure = true
		return
	}
	a.Objects = append(a.Objects, object)
	if a.Rejected != "" && v.Tracks(kind) && v.ClusterScoped(kind) {
		// A zone that is refused disturbs no other scenario.
		v.Claim("zone", name)
	} else {
		applies(v, object)
	}
	if a.Rejected == "" {
		v.Create(at, kind, namespace, name)
	} else {
		v.Refuse(kind, namespace, name)
	}
}

// applies works out what creating an object asks of the environment.
func applies(v *scenario.Validator, object scenario.Object) {
	kind, namespace, name := identify(object)
	writesFreely(v, kind)
	v.Needs.Machines = v.Needs.Machines || kind == capi.MachineKind
	if apiVersion, _ := object["apiVersion"].(string); strings.HasPrefix(kind, "Kubeadm") || kind == "ClusterClass" || strings.HasPrefix(apiVersion, "controlplane.") {
		v.Needs.Kubeadm = true
	}
	switch {
	case kind == "Namespace" && strings.HasPrefix(name, scenario.NamespaceVariable):
	case v.Tracks(kind) && v.ClusterScoped(kind):
		v.Needs.Exclusive = true
	case v.Private(kind) && strings.Contains(name, scenario.NamespaceVariable):
	case v.ClusterScoped(kind), namespace != "" && !strings.HasPrefix(namespace, scenario.NamespaceVariable):
		v.Needs.Disposable = true
	}
}

var (
	variable = regexp.MustCompile(`\$\{(\w+)\}`)
	hidden   = regexp.MustCompile(`__simctl_open__(\w+?)__simctl_close__`)
)

// hide disguises each ${NAME} as a plain word, which parseManifest turns back.
func hide(text string) string {
	return variable.ReplaceAllString(text, "__simctl_open__${1}__simctl_close__")
}

// parseManifest parses YAML in which ${NAME} may stand anywhere, even inside
// {a: b}, where its braces would otherwise be syntax.
func parseManifest(file string, text []byte) ([]yamlfile.Document, yamlfile.Problems) {
	text, problems := yamlfile.Text(file, text)
	if problems != nil {
		return nil, problems
	}
	documents, problems := yamlfile.Parse(file, []byte(hide(string(text))), yamlfile.Authored)
	var restore func(*yaml.Node)
	restore = func(node *yaml.Node) {
		node.Value = hidden.ReplaceAllString(node.Value, "$${${1}}")
		for _, child := range node.Content {
			restore(child)
		}
	}
	for _, d := range documents {
		restore(d.Root)
	}
	return documents, problems
}

// Traits implements Verb.
func (a *Apply) Traits() Traits { return Traits{Objects: a.Objects, File: &a.File} }

// Run implements Verb.
func (a *Apply) Run(ctx context.Context, c *Context) error {
	for i, object := range render(a.Objects, c.Objects.Variables()) {
		err := unknownVariable(c.Objects.Variables(), a.Objects[i], true)
		if err == nil && a.Rejected == "" {
			err = c.Objects.CheckFieldsOf(ctx, object, object)
		}
		if err != nil {
			return err
		}
		// The first refusal settles the step: a manifest may hold what its refused object needs.
		if err := c.apply(ctx, c.Objects.Base, object); err != nil {
			return rejected(a.Rejected, err)
		}
	}
	return rejected(a.Rejected, nil)
}

// apply creates or updates an object, and waits for a CRD to be served.
func (c *Context) apply(ctx context.Context, namespace string, object scenario.Object) error {
	t, err := c.Objects.Apply(ctx, namespace, object)
	if err == nil && t.Resource.Kind == build.CRDKind {
		return c.Managers.Env.AwaitCRD(ctx, t.Name)
	}
	return err
}

// rejected turns the outcome of a write into that of a step which may expect a refusal containing some text.
func rejected(text string, err error) error {
	switch {
	case text == "":
		return err
	case err == nil:
		return result.Blamed(result.BlameProvider, fmt.Errorf("the API server accepted it, and should have refused it with %q", text))
	case !kube.Refused(err), result.BlameOf(err) == result.BlameInput:
		return err
	case !strings.Contains(kube.Message(err), text):
		return fmt.Errorf("the refusal should contain %q: %w", text, err)
	}
	return nil
}
