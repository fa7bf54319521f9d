package steps

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/mod/semver"

	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// disturbs checks the name of a manager that a step disturbs.
func disturbs(v *scenario.Validator, at yamlfile.Position, name string) {
	v.Needs.Disposable = true
	names := []string{v.Provider.Family, scenario.CoreManager, scenario.BootstrapManager, scenario.ControlPlaneManager}
	if v.Provider.Name != "" && !slices.Contains(names, name) {
		v.Addf(at, "unknown manager %q; %s", name, yamlfile.Suggest(name, names))
	}
	if name == scenario.BootstrapManager || name == scenario.ControlPlaneManager {
		v.Needs.Kubeadm = true
	}
}

// checkRunning checks that a manager is running or not, as a step needs, and notes what it is afterwards.
func checkRunning(v *scenario.Validator, at yamlfile.Position, name string, before, after bool) {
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
	Name string `json:"name" doc:"capi, kubeadm-bootstrap, kubeadm-control-plane, or the provider's family, such as capv."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (m *StopManager) Summary() string { return "stopManager " + m.Name }

// Validate implements scenario.Action.
func (m *StopManager) Validate(v *scenario.Validator) { checkRunning(v, m.At, m.Name, true, false) }

// KillManager ends a manager with SIGKILL.
type KillManager StopManager

// Summary implements scenario.Action.
func (m *KillManager) Summary() string { return "killManager " + m.Name }

// Validate implements scenario.Action.
func (m *KillManager) Validate(v *scenario.Validator) { checkRunning(v, m.At, m.Name, true, false) }

// StartManager starts a manager again, over the same etcd.
type StartManager struct {
	Name         string          `json:"name" doc:"capi, kubeadm-bootstrap, kubeadm-control-plane, or the provider's family, such as capv."`
	FeatureGates map[string]bool `json:"featureGates,omitempty" doc:"Gates to change. The others stay as they were."`
	Version      string          `json:"version,omitempty" doc:"Another release to install and run. Without it, the one under test."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (m *StartManager) Summary() string { return "startManager " + m.Name }

// Validate implements scenario.Action.
func (m *StartManager) Validate(v *scenario.Validator) {
	checkRunning(v, m.At, m.Name, false, true)
	m.validateChanges(v)
}

// Start returns what the step starts.
func (m *StartManager) Start() scenario.Start {
	return scenario.Start{Manager: m.Name, Version: m.Version, Gates: m.FeatureGates, At: m.At}
}

// Start returns what the step starts.
func (m *RestartManager) Start() scenario.Start { return (*StartManager)(m).Start() }

func (m *StartManager) validateChanges(v *scenario.Validator) {
	v.Needs.Starts = append(v.Needs.Starts, m.Start())
	if m.Version == "" {
		v.Gates(m.At.Field("featureGates"), m.FeatureGates)
	} else if semver.Canonical(m.Version) != m.Version {
		v.Addf(m.At.Field("version"), "%q is not a version; write it in full, such as v1.16.1", m.Version)
	}
}

// RestartManager stops a manager and starts it again.
type RestartManager StartManager

// Summary implements scenario.Action.
func (m *RestartManager) Summary() string { return "restartManager " + m.Name }

// Validate implements scenario.Action.
func (m *RestartManager) Validate(v *scenario.Validator) {
	checkRunning(v, m.At, m.Name, true, true)
	(*StartManager)(m).validateChanges(v)
}

func (m *StopManager) perform(ctx context.Context, x *Execution) error {
	return x.faulted(x.StopManager(ctx, m.Name, true), "manager "+m.Name+" stopped")
}

func (m *KillManager) perform(ctx context.Context, x *Execution) error {
	return x.faulted(x.StopManager(ctx, m.Name, false), "manager "+m.Name+" killed")
}

func (m *RestartManager) perform(ctx context.Context, x *Execution) error {
	if err := (&StopManager{Name: m.Name}).perform(ctx, x); err != nil {
		return err
	}
	return (*StartManager)(m).perform(ctx, x)
}

func (m *StartManager) perform(ctx context.Context, x *Execution) error {
	spec, err := x.Spec(m.Name)
	if err != nil {
		return err
	}
	old := spec.Source
	if spec.Manager, err = x.Tools.Manager(ctx, x.Original, m.Name, m.Version); err != nil {
		return err
	}
	gates := map[string]bool{}
	maps.Copy(gates, spec.Gates)
	maps.Copy(gates, m.FeatureGates)
	spec.Gates, x.oldGates = gates, append(x.oldGates, gatesUntil{x.gates(), time.Now()})
	if spec.Source.Dir == old.Dir {
		err = x.Update(ctx, []env.ManagerSpec{spec})
	} else {
		err = x.switchRelease(ctx, spec, m.Version)
	}
	return x.faulted(err, "manager "+m.Name+" started, version "+spec.Source.Version)
}
