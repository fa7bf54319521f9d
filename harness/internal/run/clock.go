package run

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// whyRealClock returns why a scenario must run in real time, or "". Every program that it may start must be able to follow a simulated clock.
func (u *run) whyRealClock(ctx context.Context, s *scenario.Scenario, kubeadm bool) (string, error) {
	switch config := u.runner.config; {
	case config.RealClock != "", s.Needs.RealClock != "":
		return cmp.Or(config.RealClock, s.Needs.RealClock), nil
	case config.Backend != nil:
		return "the cluster is not simctl's own", nil
	case !build.ClockSupported:
		return fmt.Sprintf("time cannot be skipped on %s/%s", runtime.GOOS, runtime.GOARCH), nil
	}
	for _, name := range build.ControlPlanePrograms {
		if p, err := u.Tools.ControlPlane(ctx, name); err != nil || !follows(p.Agent) {
			return name + " was built without simctl's agent", err
		}
	}
	d, starts := u.Definitions[s.Provider], slices.Clone(s.Needs.Starts)
	for _, name := range d.Managers(kubeadm) {
		starts = append(starts, scenario.Start{Manager: name, Version: s.FirstVersion(name)})
	}
	for _, start := range starts {
		if m, err := u.Tools.Manager(ctx, d, start.Manager, start.Version); err != nil || !follows(m.Agent) {
			return start.Manager + " was built without simctl's agent", err
		}
	}
	return "", nil
}

// follows asks for the seal too, since only that tells of a call to a program that does not follow.
func follows(agent []build.AgentPart) bool {
	return slices.Contains(agent, build.Clock) && slices.Contains(agent, build.Seal)
}
