package steps

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// disturbs checks the name of a manager that a step disturbs.
func disturbs(v *scenario.Validator, at yamlfile.Position, name string) {
	v.Needs.Disposable = true
	names := append([]string{v.Provider.Family, scenario.CoreManager, scenario.BootstrapManager, scenario.ControlPlaneManager}, v.Provider.Others...)
	if v.Provider.Name != "" && !slices.Contains(names, name) {
		v.Addf(at, "unknown manager %q; %s", name, yamlfile.Suggest(name, names))
	}
	if name == scenario.BootstrapManager || name == scenario.ControlPlaneManager {
		v.Needs.Kubeadm = true
	}
}

// checkRunning checks that a manager is running or not, as a step needs, and notes what it is afterwards. With no name it is the provider's.
func checkRunning(v *scenario.Validator, at yamlfile.Position, given *string, before, after bool) {
	if !at.Has("name") {
		*given = cmp.Or(*given, v.Provider.Family)
	}
	name := *given
	disturbs(v, at.Field("name"), name)
	switch {
	case v.Unsure:
	case before && v.Stopped[name]:
		v.Addf(at, "manager %s is not running; use startManager first", name)
	case !before && !v.Stopped[name]:
		v.Addf(at, "manager %s is running; use restartManager, or stop it first", name)
	}
	v.Stopped[name] = !after
}

// StopManager ends a manager with SIGTERM.
type StopManager struct {
	Name string `json:"name,omitempty" doc:"capi, kubeadm-bootstrap, kubeadm-control-plane, one of the definition's managers or, by default, the provider's family, such as capv."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (m *StopManager) Summary() string { return "stopManager " + m.Name }

// Validate implements scenario.Action.
func (m *StopManager) Validate(v *scenario.Validator) { checkRunning(v, m.At, &m.Name, true, false) }

// KillManager ends a manager with SIGKILL.
type KillManager StopManager

// Summary implements scenario.Action.
func (m *KillManager) Summary() string { return "killManager " + m.Name }

// Validate implements scenario.Action.
func (m *KillManager) Validate(v *scenario.Validator) { checkRunning(v, m.At, &m.Name, true, false) }

// StartManager starts a manager again, over the same etcd.
type StartManager struct {
	Name         string          `json:"name,omitempty" doc:"capi, kubeadm-bootstrap, kubeadm-control-plane, one of the definition's managers or, by default, the provider's family, such as capv."`
	FeatureGates map[string]bool `json:"featureGates,omitempty" doc:"Gates to change. The others stay as they were."`
	Version      string          `json:"version,omitempty" doc:"Another release to install and run. Without it, the one under test."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (m *StartManager) Summary() string { return "startManager " + m.Name }

// Validate implements scenario.Action.
func (m *StartManager) Validate(v *scenario.Validator) {
	checkRunning(v, m.At, &m.Name, false, true)
	m.validateChanges(v)
}

func (m *StartManager) start() scenario.Start {
	return scenario.Start{Manager: m.Name, Version: m.Version, Gates: m.FeatureGates, At: m.At}
}

func (m *StartManager) validateChanges(v *scenario.Validator) {
	v.Needs.Starts = append(v.Needs.Starts, m.start())
	switch {
	case m.Version == "":
		v.Gates(m.At.Field("featureGates"), m.FeatureGates)
	case slices.Contains(v.Provider.Others, m.Name):
		v.Addf(m.At.Field("version"), "only the provider and Cluster API can change their release; remove version")
	case semver.Canonical(m.Version) != m.Version:
		v.Addf(m.At.Field("version"), "%q is not a version; write it in full, such as v1.16.1", m.Version)
	}
}

// RestartManager stops a manager and starts it again.
type RestartManager StartManager

// Summary implements scenario.Action.
func (m *RestartManager) Summary() string { return "restartManager " + m.Name }

// Validate implements scenario.Action.
func (m *RestartManager) Validate(v *scenario.Validator) {
	checkRunning(v, m.At, &m.Name, true, true)
	(*StartManager)(m).validateChanges(v)
}

// Traits implements Verb.
func (*StopManager) Traits() Traits { return Traits{} }

// Run implements Verb.
func (m *StopManager) Run(ctx context.Context, c *Context) error {
	return c.Managers.Stop(ctx, m.Name, true)
}

// Traits implements Verb.
func (*KillManager) Traits() Traits { return Traits{} }

// Run implements Verb.
func (m *KillManager) Run(ctx context.Context, c *Context) error {
	return c.Managers.Stop(ctx, m.Name, false)
}

// Traits implements Verb.
func (m *RestartManager) Traits() Traits { return (*StartManager)(m).Traits() }

// Run implements Verb.
func (m *RestartManager) Run(ctx context.Context, c *Context) error {
	if err := (&StopManager{Name: m.Name}).Run(ctx, c); err != nil {
		return err
	}
	return (*StartManager)(m).Run(ctx, c)
}

// Traits implements Verb.
func (m *StartManager) Traits() Traits { return Traits{Starts: new(m.start())} }

// Run implements Verb.
func (m *StartManager) Run(ctx context.Context, c *Context) error {
	spec, err := c.Managers.Env.Spec(m.Name)
	if err != nil {
		return err
	}
	old := spec.Source
	if spec.Manager, err = c.Tools.Manager(ctx, c.Original, m.Name, m.Version); err != nil {
		return err
	}
	gates := map[string]bool{}
	maps.Copy(gates, spec.Gates)
	maps.Copy(gates, m.FeatureGates)
	spec.Gates = gates
	if spec.Source.Dir == old.Dir {
		err = c.Managers.Env.Update(ctx, []env.ManagerSpec{spec})
	} else {
		err = c.switchRelease(ctx, spec, m.Version)
	}
	if err == nil {
		c.Managers.Started(spec)
	}
	return err
}

// switchRelease starts a stopped manager from another source, with its CRDs, webhooks and RBAC.
func (c *Context) switchRelease(ctx context.Context, spec env.ManagerSpec, version string) (err error) {
	r := c.Objects.Release
	if spec.Name == c.Managers.Provider() {
		if r, err = c.Tools.Release(ctx, c.Original, version); err != nil {
			return err
		}
		spec.Flags = r.Definition.Flags
	}
	return c.Objects.Upgrade(ctx, r, func() error { return c.Managers.Env.Upgrade(ctx, spec, r.Extra) })
}
