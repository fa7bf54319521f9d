package env

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/env/apiproxy"
	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

// Managers names the environment's managers.
func (e *Environment) Managers() []string {
	var names []string
	for _, m := range e.all() {
		names = append(names, m.name)
	}
	return names
}

// Spec returns how a manager was last started.
func (e *Environment) Spec(name string) (ManagerSpec, error) {
	m := e.find(name)
	if m == nil {
		return ManagerSpec{}, fmt.Errorf("environment %s has no manager %s", e.Name, name)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spec, nil
}

// StopManager ends a manager, with SIGTERM if gracefully and otherwise with SIGKILL. Update starts it again.
func (e *Environment) StopManager(ctx context.Context, name string, gracefully bool) error {
	spec, err := e.Spec(name)
	if err != nil {
		return err
	}
	if spec.External {
		return fmt.Errorf("simctl cannot stop %s, which it did not start", name)
	}
	e.find(name).stop(ctx, gracefully)
	return nil
}

// InjectAPIFault begins a fault in front of a manager whose spec is Proxied, and returns what ends it.
func (e *Environment) InjectAPIFault(name string, fault apiproxy.Fault) (end func(), err error) {
	m := e.find(name)
	if m == nil || m.proxy == nil {
		return nil, fmt.Errorf("manager %s has no fault proxy", name)
	}
	return m.proxy.Inject(fault), nil
}

// Command returns the environment variables and arguments that run a manager, and its binary.
func (e *Environment) Command(name string) process.Spec {
	m := e.find(name)
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.command
}

// Printable returns a shell command for a manager. If it holds a credential, that is one which runs it from a file.
func (e *Environment) Printable(manager, command string) string {
	spec, _ := e.Spec(manager)
	redacted := spec.redact(command)
	if redacted == command {
		return command
	}
	script := filepath.Join(e.Dir, manager+"-"+build.Digest(command)+".sh")
	if err := os.WriteFile(script, []byte(command+"\n"), 0o600); err != nil {
		return redacted
	}
	return plain.Command("bash", script)
}

// CheckExternal reports a manager that was left for the user to start, and is not answering.
func (e *Environment) CheckExternal(ctx context.Context) error {
	for _, m := range e.all() {
		if !m.spec.External {
			continue
		}
		if err := m.probe(ctx); err != nil {
			return fmt.Errorf("the %s manager was left for you to start, and it is not ready: %w", m.name, err)
		}
	}
	return nil
}

// Differences lists each way that the managers' arguments and variables differ from the shipped ones.
func (e *Environment) Differences() []string {
	var out []string
	for _, m := range e.all() {
		m.mu.Lock()
		for _, line := range append(differences(m.name, m.spec.Config.Args, m.command.Args), m.spec.replacedVariables(m.command.Env)...) {
			out = append(out, m.spec.redact(line))
		}
		m.mu.Unlock()
	}
	return out
}

// Sibling starts another environment, with the same cloud and with managers that run as these last did. It is
// envtest's on any backend, since an existing cluster has no second. The caller stops it.
func (e *Environment) Sibling(ctx context.Context) (sibling *Environment, err error) {
	spec := e.spec
	spec.Name, spec.Managers = e.Name+"-next", nil
	for _, name := range e.Managers() {
		manager, _ := e.Spec(name)
		if manager.External {
			return nil, result.Unfit(errors.New("a second management cluster needs managers that simctl starts"))
		}
		spec.Managers = append(spec.Managers, manager)
	}
	if spec.Backend, err = NewEnvtest(ctx, e.cache.ControlPlane); err != nil {
		return nil, err
	}
	return Start(ctx, e.cache, spec)
}

// await repeats a probe until it succeeds. Only start-up waits this way; checks never do.
func await(ctx context.Context, what string, probe func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var last error
	for pause := 10 * time.Millisecond; ; pause = min(pause+pause/16, 250*time.Millisecond) {
		err := probe(bounded)
		if err == nil {
			return nil
		}
		if bounded.Err() == nil {
			last = err
		}
		select {
		case <-time.After(pause):
		case <-bounded.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return fmt.Errorf("waited %s for %s: %w", startTimeout, what, last)
		}
	}
}
