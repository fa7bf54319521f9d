package steps

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi/kubeadm"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/template"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

const (
	// upgradeFrom is the minor version before kubeadm.Version.
	upgradeFrom = "v1.34.0"
	specWithin  = 5 * time.Minute
)

// Spec is the one step of a scenario in which a test that runs elsewhere makes the changes. It serves that test's
// calls until End. They may come from any goroutine, and return ErrOver once the context has ended.
type Spec struct {
	file  *Specs
	zones []string
	alone bool
	calls chan func(context.Context, *Context)

	// These belong to the step's goroutine.
	adopted []string
	failure error
	ended   bool
}

// ErrOver says that a Spec's scenario has ended.
var ErrOver = errors.New("the spec's scenario is over")

// NewSpec returns a step, and the scenario that holds it, which has yet to be validated. With alone it gets an environment to itself.
func (s *Specs) NewSpec(name string, alone bool) (*Spec, *scenario.Scenario) {
	spec := &Spec{file: s, alone: alone, calls: make(chan func(context.Context, *Context))}
	// Specs can share an environment only if their cluster-scoped zones have different names.
	suffix := strings.ToLower(rand.Text()[:5])
	for i := range s.Zones {
		spec.zones = append(spec.zones, fmt.Sprintf("zone-%d-%s", i+1, suffix))
	}
	return spec, s.scenario(name, spec)
}

// Summary implements scenario.Action.
func (*Spec) Summary() string { return "spec" }

// Validate implements scenario.Action.
func (s *Spec) Validate(v *scenario.Validator) {
	v.Needs.Kubeadm, v.Needs.Disposable, v.Needs.Sources = true, s.alone, s.file.sources
	if s.zones != nil {
		(&AddZones{Names: s.zones}).Validate(v)
	}
}

// Traits implements Verb.
func (*Spec) Traits() Traits { return Traits{NoTimeout: true} }

// Run implements Verb.
func (s *Spec) Run(ctx context.Context, c *Context) error {
	for !s.ended {
		select {
		case call := <-s.calls:
			call(ctx, c)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if s.failure != nil {
		return s.failure
	}
	return s.judge(ctx, c)
}

// call has the step do some work. Its error is the scenario's too, but only at End: a test that has failed still needs its cloud to clean up.
func (s *Spec) call(ctx context.Context, work func(context.Context, *Context) error) error {
	done := make(chan error, 1)
	select {
	case s.calls <- func(ctx context.Context, c *Context) {
		ctx, cancel := context.WithTimeout(ctx, Timeout)
		defer cancel()
		err := work(ctx, c)
		if err != nil && s.failure == nil {
			// The report shows the objects as they were then.
			s.failure = err
			c.Judge.Fail(ctx, fmt.Errorf("%s: %w", s.Summary(), err))
		}
		done <- err
	}:
		return <-done
	case <-ctx.Done():
		return ErrOver
	}
}

// SpecSettings is what a spec needs before it has a namespace.
type SpecSettings struct {
	Kubeconfig string
	// ClusterctlConfig names a local repository, in which InfrastructureProvider has the flavors and classes.
	ClusterctlConfig, InfrastructureProvider string
	// Variables are those of ClusterctlConfig. clusterctl prefers an environment variable of the same name.
	Variables map[string]string
	// Within bounds each of the spec's waits.
	Within time.Duration
}

// Begin waits for the scenario to start, reserves an endpoint and lays out the repository.
func (s *Spec) Begin(ctx context.Context) (settings SpecSettings, err error) {
	err = s.call(ctx, func(ctx context.Context, c *Context) error {
		variables := map[string]string{
			"KUBERNETES_VERSION_UPGRADE_FROM": upgradeFrom, "KUBERNETES_VERSION_UPGRADE_TO": kubeadm.Version, "CLUSTER_CLASS_NAMESPACE": c.Objects.Base,
		}
		for i, zone := range s.zones {
			variables[fmt.Sprintf("ZONE_%d", i+1)] = zone
		}
		maps.Copy(variables, s.file.Variables)
		// clusterctl replaces the name and the namespace with the spec's.
		r, err := c.newRendering(ctx, &Template{Cluster: "unused", Variables: variables})
		if err != nil {
			return err
		}
		repository := template.Repository{Variables: r.values}
		if repository.Flavors, err = assemble(s.file.Flavors, c.Objects.Release.Source.Dir); err != nil {
			return err
		}
		if repository.Classes, err = assemble(s.file.Classes, c.Objects.Release.Source.Dir); err != nil {
			return err
		}
		repository.Template = repository.Flavors[defaultFlavor]
		dir, err := os.MkdirTemp(c.Managers.Env.Dir, "clusterctl-")
		if err != nil {
			return err
		}
		settings = SpecSettings{
			Kubeconfig: c.Managers.Env.Kubeconfig, ClusterctlConfig: template.ConfigIn(dir), InfrastructureProvider: template.Provider,
			Variables: r.values, Within: cmp.Or(time.Duration(s.file.Within), specWithin),
		}
		if _, err := repository.Write(dir); err != nil {
			return err
		}
		// The owner graph, which some specs read, has only the kinds that clusterctl takes for its own.
		return c.labelCRDs(ctx)
	})
	return settings, err
}

// Adopt records a namespace that the spec has made, and gives it the cloud and the zones.
// The first becomes the scenario's own, and the names of others must begin with it and a dash.
func (s *Spec) Adopt(ctx context.Context, namespace string) error {
	return s.call(ctx, func(ctx context.Context, c *Context) error {
		if slices.Contains(s.adopted, namespace) {
			return nil
		}
		first := s.adopted == nil
		if first {
			c.Objects.Base = namespace
			c.Managers.Claim(history.Key{Namespace: namespace})
		}
		suffix, ok := strings.CutPrefix(namespace+"-", c.Objects.Base+"-")
		if !ok {
			return result.Blamed(result.BlameInput, fmt.Errorf("the namespace %s cannot be adopted, since it does not begin with %s-", namespace, c.Objects.Base))
		}
		suffix, s.adopted = strings.TrimSuffix(suffix, "-"), append(s.adopted, namespace)
		if _, err := c.Objects.Namespace(ctx, suffix); err != nil || s.zones == nil || !first && c.Objects.Definition.ZonesClusterScoped() {
			return err
		}
		return (&AddZones{Names: s.zones, Namespace: suffix}).Run(ctx, c)
	})
}

// Reserve returns the port of one more endpoint, on the host of the first.
func (s *Spec) Reserve(ctx context.Context) (port int, err error) {
	err = s.call(ctx, func(_ context.Context, c *Context) error {
		endpoint, err := c.Cloud.Guests.Reserve()
		port = endpoint.Port
		return err
	})
	return port, err
}

// Ran takes the spec's failure, if it has one, before it cleans up. Without one it judges the rule that needs the clusters to exist.
func (s *Spec) Ran(ctx context.Context, failure string) error {
	return s.call(ctx, func(ctx context.Context, c *Context) error {
		if failure != "" {
			return cmp.Or(c.Objects.CatchUp(ctx, c.Objects.Recorded()), specError(failure))
		}
		return s.judge(ctx, c, judge.StatusSettles)
	})
}

// End takes the spec's failure, if it has one, after it has cleaned up, and ends the step.
func (s *Spec) End(ctx context.Context, failure string) error {
	return s.call(ctx, func(context.Context, *Context) error {
		s.ended = true
		return specError(failure)
	})
}

// unrenderable matches what clusterctl says of a missing variable, flavor or class.
var unrenderable = regexp.MustCompile(`value for variables \[|failed to read "cluster(class)?-`)

// specError returns a spec's failure as an error, if it has one.
func specError(failure string) error {
	switch {
	case failure == "":
		return nil
	case unrenderable.MatchString(failure):
		return result.Blamed(result.BlameInput, fmt.Errorf("the file lacks a variable, a flavor or a class: %s", failure))
	}
	return result.Blamed(result.BlameProvider, errors.New(failure))
}

// judge has the rules judged that cannot wait for the end.
func (s *Spec) judge(ctx context.Context, c *Context, rules ...string) error {
	if err := c.Objects.CatchUp(ctx, c.Objects.Recorded()); err != nil {
		return err
	}
	return c.Judge.Await(ctx, history.Event{Type: history.RulesDue, Rules: &history.Rules{InSpec: true, Only: rules, NeedZones: s.zones != nil}})
}
