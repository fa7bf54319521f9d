package run

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/pool"
	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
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

// keep leaves a scenario as it is, with its cloud running, until the runner is
// closed. If it holds names or the whole environment, no other may use that.
func (r *Runner) keep(x *execution, lease *pool.Lease[*site]) {
	lease.Pin()
	if needs := x.scenario.Needs; needs.Exclusive || len(needs.Claims) > 0 {
		lease.Retire()
	}
	lease.Release(nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = append(r.kept, x)
}

// Kept returns how to reach each scenario and session that is kept.
func (r *Runner) Kept() []Access {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []Access
	for _, x := range r.kept {
		all = append(all, x.access(r.config.External))
	}
	return all
}

func (x *execution) access(external string) Access {
	a := Access{
		Environment: x.Name, Scenario: x.scenario.Name, Namespace: x.base,
		Settings: map[string]string{"KUBECONFIG": x.Kubeconfig}, Logs: filepath.Dir(x.LogPath(x.definition.Family)),
	}
	if x.cloud != nil {
		maps.Copy(a.Settings, x.cloud.Settings())
	}
	if spec, err := x.Spec(external); err == nil {
		command := x.Command(external)
		setting := append([]string{"env", "-i"}, command.Env...)
		a.Command = process.Quote(slices.Concat(setting, []string{command.Path}, command.Args)...)
		debugBinary := filepath.Join(x.Dir, external+"-debug")
		a.Debug = process.Quote("go", "-C", spec.Source.Dir, "build", "-gcflags=all=-N -l", "-o", debugBinary, "./"+spec.Main) + " && " +
			process.Quote(setting...) + ` "$(command -v dlv)" ` + process.Quote(slices.Concat([]string{"exec", debugBinary, "--"}, command.Args)...)
	}
	return a
}

// Session is a namespace and a cloud in an environment, for steps that are given one at a time.
type Session struct {
	x     *execution
	abort context.Context
}

// Open starts the environment that the request's one scenario needs, and keeps
// it until the runner is closed. The scenario has no steps; the caller sets its Needs.
func (r *Runner) Open(ctx context.Context, request Request) (*Session, error) {
	u := &run{Request: request, runner: r}
	t := u.newTask(request.Scenarios[0], 0)
	if err := u.plan(ctx, []*task{t}); err != nil {
		return nil, err
	}
	lease := r.pool.Enqueue(u.job(t))[0]
	s, err := lease.Wait(ctx)
	if err != nil {
		lease.Release(nil)
		return nil, err
	}
	session := &Session{x: u.newExecution(t, s)}
	session.abort, session.x.abort = context.WithCancelCause(context.WithoutCancel(ctx))
	err = session.x.open(ctx)
	r.keep(session.x, lease)
	return session, err
}

// Step performs a valid step.
func (s *Session) Step(ctx context.Context, step *scenario.Step) (result.Step, *result.Failure) {
	ctx, stop := s.x.Watch(ctx, s.x.Managers())
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.abort, func() { cancel(context.Cause(s.abort)) })()
	outcome := skippedStep(step)
	failure := s.x.step(ctx, step, &outcome)
	return outcome, failure
}

// Changed makes time bounds count from now, after a change that the caller made itself.
func (s *Session) Changed(summary string) {
	s.x.changed("%s", summary)
	s.x.last.summary, s.x.last.sent = summary, s.x.last.accepted
}

// Config returns the administrator's settings.
func (s *Session) Config() *rest.Config { return rest.CopyConfig(s.x.Client.Config) }

// Access returns how to reach the session.
func (s *Session) Access() Access { return s.x.access("") }

// Cloud returns the session's part of the simulated cloud.
func (s *Session) Cloud() cloud.Cloud { return s.x.cloud }
