package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/template"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// sourcePath returns where a file of the provider under test is.
func (b *blueprint) sourcePath(path string) string {
	return filepath.Join(b.managers[1].Source.Dir, path)
}

// checkSourceFiles reports the templates that a step names and the provider's source lacks.
func (b *blueprint) checkSourceFiles(step *scenario.Step, problems *yamlfile.Problems) {
	files := step.SourceFiles()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if info, err := os.Stat(b.sourcePath(path)); err == nil && !info.IsDir() {
			continue
		}
		hint := "the path is relative to the source's root"
		entries, _ := os.ReadDir(b.sourcePath(filepath.Dir(path)))
		var names []string
		for _, entry := range entries {
			if !entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
		if names != nil {
			hint = yamlfile.Suggest(filepath.Base(path), names)
		}
		problems.Addf(files[path], "the source of %s has no file %s; %s", b.definition.Family, path, hint)
	}
}

// rendering is a template step under way.
type rendering struct {
	*scenario.Template
	namespace string
	text      []byte
	// variables are for the step's own values and edits, where NAMESPACE is the scenario's. values are for the template.
	variables cloud.Variables
	values    map[string]string
}

func (x *execution) newRendering(ctx context.Context, step *scenario.Template) (r *rendering, err error) {
	r = &rendering{Template: step, values: map[string]string{}, variables: cloud.Variables{
		"KUBERNETES_VERSION": kubeadm.Version, "CONTROL_PLANE_MACHINE_COUNT": int64(1), "WORKER_MACHINE_COUNT": int64(0),
	}}
	if r.text, err = os.ReadFile(x.sourcePath(step.Path)); err != nil {
		return nil, result.Blamed(result.BlameInput, err)
	}
	if r.namespace, err = x.namespace(ctx, step.Namespace); err != nil {
		return nil, err
	}
	if step.Cluster != "" {
		cluster, err := x.clusterVariables(ctx, r.namespace, &scenario.AddCluster{
			Name: step.Cluster, Namespace: step.Namespace, ControlPlane: &scenario.ControlPlane{Replicas: 1},
		})
		if err != nil {
			return nil, err
		}
		r.variables = r.variables.With(cluster, cloud.Variables{
			"CLUSTER_NAME": step.Cluster, "CONTROL_PLANE_ENDPOINT_IP": cluster["ENDPOINT_HOST"],
			"CONTROL_PLANE_ENDPOINT_HOST": cluster["ENDPOINT_HOST"], "CONTROL_PLANE_ENDPOINT_PORT": cluster["ENDPOINT_PORT"],
		})
	}
	r.variables = r.variables.With(x.variables())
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

func (x *execution) applyTemplate(ctx context.Context, step *scenario.ApplyTemplate) error {
	r, err := x.newRendering(ctx, &step.Template)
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
		return result.Blamed(result.BlameProvider, fmt.Errorf("reading %s: %w", step.Path, err))
	}
	for _, object := range objects {
		(&unstructured.Unstructured{Object: object}).SetNamespace(r.namespace)
	}
	return x.applyRendered(ctx, r, objects)
}

// applyRendered edits and applies a template's objects.
func (x *execution) applyRendered(ctx context.Context, r *rendering, objects []scenario.Object) error {
	objects, err := template.Edit(objects, r.Edits, r.variables)
	if err != nil {
		return result.Blamed(result.BlameInput, err)
	}
	if clusters := template.Names(objects, capi.ClusterKind); strings.Join(clusters, " ") != r.Cluster {
		return result.Blamed(result.BlameInput, fmt.Errorf("the template creates the Clusters %q, and the step's cluster is %q; make them agree", clusters, r.Cluster))
	}
	if r.Cluster != "" && !r.GenerateSecrets {
		if err := x.supplySecrets(ctx, r.namespace, r.Cluster, r.variables); err != nil {
			return err
		}
	}
	for _, object := range objects {
		if err := x.applyObject(ctx, r.namespace, object); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) generate(ctx context.Context, step *scenario.Generate) error {
	r, err := x.newRendering(ctx, &step.Template)
	if err != nil {
		return err
	}
	repository := template.Repository{Template: r.text, Classes: map[string][]byte{}, Variables: r.values}
	if step.ClassNamespace != "" {
		if repository.Template, err = template.WithClassNamespace(r.text, x.namespaceOf(step.ClassNamespace)); err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("reading %s: %w", step.Path, err))
		}
	}
	for name, path := range step.Classes {
		if repository.Classes[name], err = os.ReadFile(x.sourcePath(path)); err != nil {
			return result.Blamed(result.BlameInput, err)
		}
	}
	// clusterctl wants a cluster's name even for a template that has no Cluster.
	objects, err := x.clusterctl(ctx, repository, "generate", "cluster", cmp.Or(step.Cluster, "unused"), "--target-namespace", r.namespace)
	if err != nil {
		return err
	}
	if err := template.CheckKinds(objects, step.With, step.Without); err != nil {
		return result.Blamed(result.BlameProvider, fmt.Errorf("clusterctl %w", err))
	}
	return x.applyRendered(ctx, r, objects)
}

// clusterctl runs the real program against the environment and a local repository, and returns the objects that it prints.
func (x *execution) clusterctl(ctx context.Context, repository template.Repository, args ...string) ([]scenario.Object, error) {
	program, err := x.tools.Clusterctl(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(x.Dir, "clusterctl-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	flags, err := repository.Write(dir)
	if err != nil {
		return nil, err
	}
	out, err := x.tools.Cache.Group.Run(ctx, process.Spec{
		Path: program, Args: slices.Concat(args, flags, []string{"--kubeconfig", x.Kubeconfig}), Dir: dir,
		Env: append(x.ChildEnv(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true"),
	})
	if failed := (*process.Error)(nil); errors.As(err, &failed) {
		if strings.Contains(failed.Output, "value for variables") {
			return nil, result.Blamed(result.BlameInput, fmt.Errorf("a variable has no value; add it to the step's variables: %w", err))
		}
		return nil, result.Blamed(result.BlameProvider, err)
	} else if err != nil {
		return nil, err
	}
	objects, err := template.Objects(out)
	if err != nil {
		return nil, result.Blamed(result.BlameProvider, fmt.Errorf("reading what clusterctl printed: %w", err))
	}
	return objects, nil
}
