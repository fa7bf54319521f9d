package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/run/template"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Template is what the verbs that use a template have in common.
type Template struct {
	Path            string            `json:"path,omitempty" doc:"A template that the provider ships, relative to the root of its source."`
	File            string            `json:"file,omitempty" doc:"Your own template, or the folder of a kustomization, relative to the scenario's file."`
	Manifest        string            `json:"manifest,omitempty" doc:"Your own template, as text."`
	Namespace       string            `json:"namespace,omitempty" doc:"Every object goes here."`
	Cluster         string            `json:"cluster,omitempty" doc:"The Cluster that the template creates, if it has one. It becomes CLUSTER_NAME."`
	Variables       map[string]string `json:"variables,omitempty" doc:"They take precedence over the cloud's, and may use those."`
	Edits           []scenario.Edit   `json:"edits,omitempty" doc:"Changes to the objects, made in order before they are applied."`
	GenerateSecrets bool              `json:"generateSecrets,omitempty" doc:"Leaves the CA and kubeconfig Secrets to the control plane, which takes about 30s longer."`

	At yamlfile.Position `json:"-"`
	// own is the text of File or Manifest, which Validate reads, and outlined its objects as far as they are known then.
	own      []byte
	outlined []scenario.Object
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (t *Template) check(v *scenario.Validator) {
	v.Needs.Kubeadm = true
	if given := slices.DeleteFunc([]string{t.Path, t.File, t.Manifest}, func(s string) bool { return s == "" }); len(given) != 1 {
		v.Addf(t.At, "a template needs exactly one of path (in the provider's source), file (beside the scenario) and manifest")
	} else if t.Path != "" {
		readsSource(v, t.At.Field("path"), t.Path)
	} else {
		t.readOwn(v)
	}
	v.Namespace(t.At, t.Namespace)
	for _, name := range slices.Sorted(maps.Keys(t.Variables)) {
		switch at := t.At.Field("variables"); {
		case name == "NAMESPACE":
			v.Addf(at, "NAMESPACE comes from the step; set namespace instead")
		case name == "CLUSTER_NAME":
			v.Addf(at, "CLUSTER_NAME comes from the step; set cluster instead")
		case !variableName.MatchString(name):
			v.Addf(at, "%q is not a variable's name; use letters, digits and underscores", name)
		}
	}
	for i := range t.Edits {
		t.Edits[i].Validate(v)
	}
	if t.Cluster != "" {
		v.Name(t.At.Field("cluster"), "cluster", t.Cluster)
		v.Create(t.At.Field("cluster"), capi.ClusterKind, t.Namespace, t.Cluster)
		// Which pools it has is up to the template.
		delete(v.Created, v.PlaceOf(machinesKind(t.Cluster), t.Namespace))
	} else if t.GenerateSecrets {
		v.Addf(t.At.Field("generateSecrets"), "generateSecrets goes with cluster; remove it, or name the cluster")
	}
}

func (t *Template) summary() string {
	if t.Cluster == "" {
		return filepath.Base(t.source()) + scenario.In(t.Namespace)
	}
	return filepath.Base(t.source()) + " for " + t.Cluster + scenario.In(t.Namespace)
}

func (t *Template) source() string { return cmp.Or(t.Path, t.File, "manifest") }

// author is whose fault it is if the template cannot be rendered.
func (t *Template) author() result.Blame {
	if t.Path == "" {
		return result.BlameInput
	}
	return result.BlameProvider
}

func readsSource(v *scenario.Validator, at yamlfile.Position, path string) {
	v.Needs.Sources = append(v.Needs.Sources, scenario.Source{Path: path, At: at})
	if !filepath.IsLocal(path) {
		v.Addf(at, "%q is not a path inside the provider's source; write one such as templates/cluster-template.yaml, or use file for your own", path)
	}
}

// Traits implements Verb.
func (t *Template) Traits() Traits {
	traits := Traits{Objects: t.outlined, Shipped: t.Path, File: &t.File, Variables: templateVariableNames, NoIdleWait: t.Cluster != ""}
	if t.Cluster != "" {
		traits.Variables = slices.Concat(templateVariableNames, clusterVariableNames, []string{"CLUSTER_NAME", "CONTROL_PLANE_ENDPOINT_IP", "CONTROL_PLANE_ENDPOINT_HOST", "CONTROL_PLANE_ENDPOINT_PORT"})
	}
	return traits
}

// ApplyTemplate applies a template.
type ApplyTemplate struct{ Template }

// Summary implements scenario.Action.
func (a *ApplyTemplate) Summary() string { return "applyTemplate " + a.summary() }

// Validate implements scenario.Action.
func (a *ApplyTemplate) Validate(v *scenario.Validator) { a.check(v) }

// rendering is a template step under way.
type rendering struct {
	*Template
	namespace string
	text      []byte
	// variables are for the step's own values and edits, where NAMESPACE is the scenario's. values are for the template.
	variables cloud.Variables
	values    map[string]string
}

func (c *Context) newRendering(ctx context.Context, step *Template) (r *rendering, err error) {
	r = &rendering{Template: step, values: map[string]string{}, variables: cloud.Variables{
		"KUBERNETES_VERSION": kubeadm.Version, "CONTROL_PLANE_MACHINE_COUNT": int64(1), "WORKER_MACHINE_COUNT": int64(0),
	}}
	if r.text = step.own; step.Path != "" {
		if r.text, err = os.ReadFile(filepath.Join(c.Objects.Release.Source.Dir, step.Path)); err != nil {
			return nil, result.Blamed(result.BlameInput, err)
		}
	}
	if r.namespace, err = c.Objects.Namespace(ctx, step.Namespace); err != nil {
		return nil, err
	}
	if step.Cluster != "" {
		cluster, err := c.clusterVariables(ctx, r.namespace, &AddCluster{
			Name: step.Cluster, Namespace: step.Namespace, ControlPlane: &ControlPlane{Replicas: 1},
		})
		if err != nil {
			return nil, err
		}
		r.variables = r.variables.With(cluster, cloud.Variables{
			"CLUSTER_NAME": step.Cluster, "CONTROL_PLANE_ENDPOINT_IP": cluster["ENDPOINT_HOST"],
			"CONTROL_PLANE_ENDPOINT_HOST": cluster["ENDPOINT_HOST"], "CONTROL_PLANE_ENDPOINT_PORT": cluster["ENDPOINT_PORT"],
		})
	}
	r.variables = r.variables.With(c.Objects.Variables())
	for name, value := range r.variables {
		switch value.(type) {
		case string, int64, bool:
			r.values[name] = fmt.Sprint(value)
		}
	}
	for name, value := range step.Variables {
		r.values[name] = r.variables.Text(value)
	}
	r.values["NAMESPACE"] = r.namespace
	return r, nil
}

// Run implements Verb.
func (a *ApplyTemplate) Run(ctx context.Context, c *Context) error {
	r, err := c.newRendering(ctx, &a.Template)
	if err != nil {
		return err
	}
	text, err := template.Substitute(r.text, r.values)
	if errors.As(err, new(template.MissingError)) {
		return result.Blamed(result.BlameInput, err)
	}
	var objects []scenario.Object
	if err == nil {
		objects, err = template.Objects(text)
	}
	if err != nil {
		return result.Blamed(a.author(), fmt.Errorf("reading %s: %w", a.source(), err))
	}
	for _, object := range objects {
		(&unstructured.Unstructured{Object: object}).SetNamespace(r.namespace)
	}
	return c.applyRendered(ctx, r, objects)
}

// applyRendered edits and applies a template's objects.
func (c *Context) applyRendered(ctx context.Context, r *rendering, rendered []scenario.Object) error {
	rendered, err := template.Edit(rendered, r.Edits, r.variables)
	if err != nil {
		return result.Blamed(result.BlameInput, err)
	}
	if clusters := template.Names(rendered, capi.ClusterKind); strings.Join(clusters, " ") != r.Cluster {
		return result.Blamed(result.BlameInput, fmt.Errorf("the template creates the Clusters %q, and the step's cluster is %q; make them agree", clusters, r.Cluster))
	}
	if r.Cluster != "" && !r.GenerateSecrets {
		if err := c.supplySecrets(ctx, r.namespace, r.Cluster, r.variables); err != nil {
			return err
		}
	}
	for _, object := range rendered {
		edited := slices.ContainsFunc(r.Edits, func(edit scenario.Edit) bool { return template.Chooses(edit, object, r.variables) })
		if edited {
			if err := c.Objects.CheckFieldsOf(ctx, object, object); err != nil {
				return err
			}
		}
		if err := c.apply(ctx, r.namespace, object); err != nil {
			if write, ok := errors.AsType[*objects.WriteError](err); ok && write.Refusal != nil {
				write.Refusal.Shipped = r.Path != "" && !edited
			}
			return err
		}
	}
	return nil
}
