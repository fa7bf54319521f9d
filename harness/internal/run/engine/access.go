package engine

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/capi-sim/simctl/internal/plain"
)

// Access is how a user reaches an environment that is kept running.
type Access struct {
	Environment string `json:"environment"`
	// Scenario is the one whose namespace and cloud these are.
	Scenario  string `json:"scenario"`
	Namespace string `json:"namespace"`
	// Settings are environment variables: KUBECONFIG, and those of the cloud's own tool.
	Settings map[string]string `json:"settings"`
	// Logs is the folder of the managers' logs.
	Logs string `json:"logs"`
	// Command starts the manager that was left to the user, and Debug does so under Delve.
	Command string `json:"command,omitempty"`
	Debug   string `json:"debug,omitempty"`
}

// Access returns how to reach the execution. external names a manager that is left to the user, if one is.
func (x *Execution) Access(external string) Access {
	c, e := &x.verbs, x.verbs.Managers.Env
	a := Access{
		Environment: e.Name, Scenario: x.scenario.Name, Namespace: c.Objects.Base,
		Settings: map[string]string{"KUBECONFIG": e.Kubeconfig}, Logs: filepath.Dir(e.LogPath(c.Managers.Provider())),
	}
	if c.Cloud != nil {
		maps.Copy(a.Settings, c.Cloud.Settings())
	}
	if spec, err := e.Spec(external); err == nil {
		command := e.Command(external)
		setting := append([]string{"env", "-i"}, command.Env...)
		a.Command = plain.Command(slices.Concat(setting, []string{command.Path}, command.Args)...)
		debugBinary := filepath.Join(e.Dir, external+"-debug")
		a.Debug = plain.Command("go", "-C", spec.Source.Dir, "build", "-gcflags=all=-N -l", "-o", debugBinary, "./"+spec.Main) + " && " +
			plain.Command(setting...) + ` "$(command -v dlv)" ` + plain.Command(slices.Concat([]string{"exec", debugBinary, "--"}, command.Args)...)
		a.Command, a.Debug = e.Printable(external, a.Command), e.Printable(external, a.Debug)
	}
	return a
}
