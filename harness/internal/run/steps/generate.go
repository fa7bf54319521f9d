package steps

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

	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/template"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Generate runs clusterctl generate cluster on a template, and applies what it prints.
type Generate struct {
	Template
	Classes        map[string]string `json:"classes,omitempty" doc:"The ClusterClasses of the provider repository: for each name, a path like the template's own."`
	ClassNamespace string            `json:"classNamespace,omitempty" doc:"Written into the template's class reference before clusterctl reads it."`
	With           []string          `json:"with,omitempty" doc:"Kinds that clusterctl must generate."`
	Without        []string          `json:"without,omitempty" doc:"Kinds that clusterctl must not generate."`

	// ownClasses holds the text of each of Classes, unless the template is the provider's.
	ownClasses map[string][]byte
}

// Summary implements scenario.Action.
func (g *Generate) Summary() string { return "generate " + g.summary() }

// Validate implements scenario.Action.
func (g *Generate) Validate(v *scenario.Validator) {
	g.check(v)
	v.Needs.Clusterctl, g.ownClasses = true, map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(g.Classes)) {
		v.Name(g.At.Field("classes"), "class", name)
		if g.Path != "" {
			readsSource(v, g.At.Field("classes"), g.Classes[name])
		} else {
			g.ownClasses[name], _ = readOwn(v, g.At.Field("classes"), g.Classes[name])
		}
	}
	v.NamespaceAt(g.At.Field("classNamespace"), g.ClassNamespace)
	if g.ClassNamespace != "" && g.Cluster == "" {
		v.Addf(g.At.Field("classNamespace"), "classNamespace goes with cluster; use namespace to say where a class goes")
	}
	for _, kind := range g.With {
		if slices.Contains(g.Without, kind) {
			v.Addf(g.At.Field("without"), "%s is in both with and without; remove one", kind)
		}
	}
}

// Run implements Verb.
func (g *Generate) Run(ctx context.Context, c *Context) error {
	// The output is without any kind that is misspelt.
	for _, kind := range g.Without {
		if _, err := c.Objects.Resolve(ctx, "", kind); err != nil {
			return fmt.Errorf("without: %w", err)
		}
	}
	r, err := c.newRendering(ctx, &g.Template)
	if err != nil {
		return err
	}
	repository := template.Repository{Template: r.text, Classes: map[string][]byte{}, Variables: r.values}
	if g.ClassNamespace != "" {
		if repository.Template, err = template.WithClassNamespace(r.text, c.Objects.NamespaceOf(g.ClassNamespace)); err != nil {
			return result.Blamed(result.BlameInput, fmt.Errorf("reading %s: %w", g.source(), err))
		}
	}
	for name, path := range g.Classes {
		if g.Path == "" {
			repository.Classes[name] = g.ownClasses[name]
		} else if repository.Classes[name], err = os.ReadFile(filepath.Join(c.Objects.Release.Source.Dir, path)); err != nil {
			return result.Blamed(result.BlameInput, err)
		}
	}
	// clusterctl wants a cluster's name even for a template that has no Cluster.
	objects, err := c.clusterctl(ctx, repository, g.author(), "generate", "cluster", cmp.Or(g.Cluster, "unused"), "--target-namespace", r.namespace)
	if err != nil {
		return err
	}
	if err := template.CheckKinds(objects, g.With, g.Without); err != nil {
		return result.Blamed(result.BlameProvider, fmt.Errorf("clusterctl %w", err))
	}
	return c.applyRendered(ctx, r, objects)
}

// runClusterctl runs the real program against the environment, in a folder, and returns what it prints.
func (c *Context) runClusterctl(ctx context.Context, dir string, args ...string) ([]byte, error) {
	program, err := c.Tools.Clusterctl(ctx)
	if err != nil {
		return nil, err
	}
	return c.Tools.Cache.Group.Run(ctx, process.Spec{
		Path: program, Args: append(args, "--kubeconfig", c.Managers.Env.Kubeconfig), Dir: dir, Env: append(c.Managers.Env.ChildEnv(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true"),
	})
}

// clusterctl is runClusterctl with a local repository, and returns the objects that it prints.
func (c *Context) clusterctl(ctx context.Context, repository template.Repository, author result.Blame, args ...string) ([]scenario.Object, error) {
	dir, err := os.MkdirTemp(c.Managers.Env.Dir, "clusterctl-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	flags, err := repository.Write(dir)
	if err != nil {
		return nil, err
	}
	out, err := c.runClusterctl(ctx, dir, slices.Concat(args, flags)...)
	if failed := (*process.Error)(nil); errors.As(err, &failed) {
		if strings.Contains(failed.Output, "value for variables") {
			return nil, result.Blamed(result.BlameInput, fmt.Errorf("a variable has no value; add it to the step's variables: %w", err))
		}
		return nil, result.Blamed(author, err)
	} else if err != nil {
		return nil, err
	}
	objects, err := template.Objects(out)
	if err != nil {
		return nil, result.Blamed(result.BlameProvider, fmt.Errorf("reading what clusterctl printed: %w", err))
	}
	return objects, nil
}
