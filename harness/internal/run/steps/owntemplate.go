package steps

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/kustomize"
	"github.com/capi-sim/simctl/harness/internal/run/template"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// readOwn returns the text of a user's template or kustomization, and where that begins. A kustomization
// is built before its variables are substituted, as a provider's flavors are.
func readOwn(v *scenario.Validator, at yamlfile.Position, file string) ([]byte, yamlfile.Position) {
	path := beside(at, file)
	if kustomize.IsKustomization(path) {
		path = filepath.Dir(path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		text, _, err := kustomize.Build(path, kustomize.AnyFolder)
		if err != nil {
			v.Addf(at, "kustomize cannot build %s: %v", file, err)
		}
		return text, yamlfile.Position{File: path + " (as built)", Line: 1}
	}
	v.Needs.Manifests = append(v.Needs.Manifests, path)
	text, problems := yamlfile.Load(path, yamlfile.Authored)
	if problems != nil {
		v.Addf(at, "%v; the path is relative to this file", problems)
		return nil, at
	}
	if len(text) > yamlfile.Authored.Bytes {
		v.Addf(at, "%s is larger than the limit of %d MiB; split it", file, yamlfile.Authored.Bytes>>20)
		return nil, at
	}
	text, problems = yamlfile.Text(path, text)
	v.Problems = append(v.Problems, problems...)
	return text, yamlfile.Position{File: path, Line: 1}
}

// readOwn reads the user's template, and notes what it creates, so that later steps can name that.
func (t *Template) readOwn(v *scenario.Validator) {
	before, start := len(v.Problems), t.At.Field("manifest")
	if t.own = []byte(t.Manifest); t.File != "" {
		t.own, start = readOwn(v, t.At.Field("file"), t.File)
	} else if strings.Contains(t.Manifest, "\n") {
		start.Line++
	}
	var clusters []string
	if len(v.Problems) == before {
		t.outlined = t.outline(v, start)
		for _, object := range t.outlined {
			kind, _, name := identify(object)
			if kind == capi.ClusterKind {
				clusters = append(clusters, name)
			}
			// The step puts every object in its own namespace.
			applies(v, scenario.Object{"apiVersion": object["apiVersion"], "kind": kind, "metadata": scenario.Object{"name": name}})
			if kind != capi.ClusterKind {
				v.Create(t.At, kind, t.Namespace, name)
			}
		}
	}
	if len(v.Problems) == before && t.Cluster == "" && clusters != nil && t.Edits == nil {
		v.Addf(t.At, "the template has a Cluster; give its name as cluster")
	}
	v.Unsure = v.Unsure || len(v.Problems) > before
}

// outline returns the template's objects, with ${NAME} for each value that only a running environment has.
func (t *Template) outline(v *scenario.Validator, start yamlfile.Position) []scenario.Object {
	values := map[string]string{"NAMESPACE": hide(scenario.NamespaceVariable)}
	if t.Cluster != "" {
		values["CLUSTER_NAME"] = t.Cluster
	}
	for name, value := range t.Variables {
		values[name] = hide(value)
	}
	text, err := template.Substitute(t.own, values)
	if missing := (template.MissingError{}); errors.As(err, &missing) {
		for _, name := range missing {
			values[name] = hide("${" + name + "}")
		}
		text, err = template.Substitute(t.own, values)
	}
	if err != nil {
		v.Addf(t.At, "the variables of %s cannot be substituted: %v; write $$ for a dollar sign", t.source(), err)
		return nil
	}
	at := func(line int) yamlfile.Position {
		return yamlfile.Position{File: start.File, Line: start.Line + line - 1}
	}
	documents, problems := parseManifest(start.File, text)
	for _, p := range problems {
		v.Addf(at(p.At.Line), "%s", p.Message)
	}
	if len(documents) == 0 && problems == nil {
		v.Addf(t.At, "%s has no objects; add some, or remove the step", t.source())
	}
	var objects []scenario.Object
	for _, d := range documents {
		object, _ := yamlfile.Value(d.Root).(scenario.Object)
		if kind, _, name := identify(object); object["apiVersion"] == nil || kind == "" || name == "" {
			v.Addf(at(d.Root.Line), "an object needs apiVersion, kind and metadata.name; add what is missing")
		} else {
			objects = append(objects, object)
		}
	}
	return objects
}
