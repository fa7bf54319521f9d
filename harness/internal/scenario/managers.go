package scenario

import (
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// The names of Cluster API's own managers. A provider's has the name of its family.
const (
	CoreManager         = "capi"
	BootstrapManager    = "kubeadm-bootstrap"
	ControlPlaneManager = "kubeadm-control-plane"
)

// manager checks the name of a manager that a step disturbs.
func (v *validator) manager(at yamlfile.Position, name string) {
	v.needs.Disposable = true
	names := []string{v.provider.Family, CoreManager, BootstrapManager, ControlPlaneManager}
	if v.provider.Name != "" && !slices.Contains(names, name) {
		v.addf(at, "unknown manager %q; %s", name, yamlfile.Suggest(name, names))
	}
	if name == BootstrapManager || name == ControlPlaneManager {
		v.needs.Kubeadm = true
	}
}

// running checks that a manager is running or not, as a step needs, and notes what it is afterwards.
func (v *validator) running(at yamlfile.Position, name string, before, after bool) {
	v.manager(at.Field("name"), name)
	switch {
	case v.unsure:
	case before && v.stopped[name]:
		v.addf(at, "manager %s is not running; use startManager first", name)
	case !before && !v.stopped[name]:
		v.addf(at, "manager %s is running; use restartManager, or stop it first", name)
	}
	v.stopped[name] = !after
}

// StopManager ends a manager with SIGTERM.
type StopManager struct {
	Name string `json:"name" doc:"capi, kubeadm-bootstrap, kubeadm-control-plane, or the provider's family, such as capv."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (m *StopManager) Summary() string { return "stopManager " + m.Name }

func (m *StopManager) validate(v *validator) { v.running(m.At, m.Name, true, false) }

// KillManager ends a manager with SIGKILL.
type KillManager StopManager

// Summary implements Action.
func (m *KillManager) Summary() string { return "killManager " + m.Name }

func (m *KillManager) validate(v *validator) { v.running(m.At, m.Name, true, false) }

// StartManager starts a manager again, over the same etcd.
type StartManager struct {
	Name         string          `json:"name" doc:"capi, kubeadm-bootstrap, kubeadm-control-plane, or the provider's family, such as capv."`
	FeatureGates map[string]bool `json:"featureGates,omitempty" doc:"Gates to change. The others stay as they were."`
	Version      string          `json:"version,omitempty" doc:"Another release to install and run. Without it, the one under test."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (m *StartManager) Summary() string { return "startManager " + m.Name }

func (m *StartManager) validate(v *validator) {
	v.running(m.At, m.Name, false, true)
	m.validateChanges(v)
}

func (m *StartManager) validateChanges(v *validator) {
	if m.Version == "" {
		v.gates(m.At.Field("featureGates"), m.FeatureGates)
	} else if semver.Canonical(m.Version) != m.Version {
		v.addf(m.At.Field("version"), "%q is not a version; write it in full, such as v1.16.1", m.Version)
	}
}

// RestartManager stops a manager and starts it again.
type RestartManager StartManager

// Summary implements Action.
func (m *RestartManager) Summary() string { return "restartManager " + m.Name }

func (m *RestartManager) validate(v *validator) {
	v.running(m.At, m.Name, true, true)
	(*StartManager)(m).validateChanges(v)
}

// Start returns the step's fields if it starts a manager, and nil otherwise.
func (s *Step) Start() *StartManager {
	if s.RestartManager != nil {
		return (*StartManager)(s.RestartManager)
	}
	return s.StartManager
}
