package env

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// ExitError is the end of a manager that was meant to be running. It always comes marked with whose fault it is.
type ExitError struct {
	Manager string
	// Status is nil if it exited with 0.
	Status error
	// Log is the end of its log.
	Log string
}

func (e *ExitError) Error() string {
	status := "exit status 0"
	if e.Status != nil {
		status = e.Status.Error()
	}
	return fmt.Sprintf("the %s manager exited (%s):\n%s", e.Manager, status, e.Log)
}

// exited says why a manager has ended, and whose fault that is.
func (m *manager) exited(status error) error {
	m.mu.Lock()
	spec, hints := m.spec, m.hints
	m.mu.Unlock()
	exit := &ExitError{Manager: m.name, Status: status, Log: m.env.logTail(m.name)}
	return blameExit(exit, spec, hints, m.env.LongStall(m.env.Clock.Now().Add(-time.Second), nil))
}

// blameExit is given the stall of the API server, if any, in which the manager ended.
func blameExit(exit *ExitError, spec ManagerSpec, hints logHints, stall string) error {
	environment := func(cause string) error {
		return result.Blamed(result.BlameEnvironment, fmt.Errorf("%s: %w", cause, exit))
	}
	switch {
	case hints.refusedFlag != "" && slices.ContainsFunc(spec.Flags, func(flag string) bool { return flagName(flag) == hints.refusedFlag }):
		exit.Log = spec.redact(hints.refusal)
		return result.Blamed(spec.FlagsBlame, fmt.Errorf("%s: the definition gives the flag --%s, which its manager does not accept: %w", spec.FlagsAt, hints.refusedFlag, exit))
	// A manager that catches SIGTERM or SIGINT shuts down in good order, and exits with 0.
	case build.KilledFromOutside(exit.Status), exit.Status == nil && hints.shuttingDown, hints.quit:
		return environment("something outside simctl, such as a user or the kernel's out-of-memory killer, ended a manager")
	case build.CouldNotRun(exit.Status):
		return environment("a manager's program cannot be run here")
	// A manager gives up on an API server that does not answer while it starts.
	case stall != "" && !strings.HasPrefix(exit.Log, "panic"):
		return environment(stall)
	case strings.Contains(exit.Log, "address already in use"):
		return environment("a port is taken; if the manager has a fixed one, turn it off in its definition's flags, or pass --parallel 1")
	}
	return result.Crashed(exit)
}
