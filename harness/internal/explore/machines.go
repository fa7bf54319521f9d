package explore

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// A sequence with Machines has one cluster, with a control plane and perhaps a pool. To hold it is to delete
// it while a hook keeps its Machines from going, as a slow drain would.

const roll verb = "rollout"

const (
	// controlPlane and workers are numbers of Machines, by default one and no pool. pin is the number of the pool's zone.
	controlPlane property = "control-plane"
	workers      property = "workers"
	pin          property = "pin"

	zoneDown         fault = "zone-down"
	zoneDisconnected fault = "zone-disconnected"

	poolName     = "pool"
	deletionHook = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/hold"
	// toGrow bounds the start of Machines, and toGo their deletion. After a task that failed in an outage, CAPV
	// waits a minute, and then for its back-off, which may have grown as long again.
	toGrow = scenario.Duration(6 * time.Minute)
	toGo   = scenario.Duration(3 * time.Minute)
	// outage lets a deletion reach the cloud while its zone is down. Each reconcile of a control plane
	// that cannot be reached first waits ten seconds for it.
	outage = scenario.Duration(30 * time.Second)
)

var web = target{class: cluster, number: 1}

func (m mode) forMachines() *mode {
	m.withMachines, m.initial = true, map[class][]property{cluster: {controlPlane, workers}}
	return &m
}

// generateMachines is generate for a mode with Machines.
func generateMachines(m *mode, seed uint64, run int) sequence {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(run))), mode: m, state: newState(m), zones: 3}
	q := sequence{mode: m}
	try := func(op operation) bool {
		op.id, op.hurried = len(q.operations), g.oneIn(4)
		if g.oneIn(4) {
			op.fault = pick(g, []fault{zoneDown, zoneDisconnected})
		}
		if !g.state.allows(op) {
			op.fault = noFault
		}
		ok := g.state.step(op)
		if ok {
			q.operations = append(q.operations, op)
		}
		return ok
	}
	anyZone := func() target { return target{class: zone, number: 1 + g.IntN(g.zones)} }
	for n := range 1 + g.IntN(g.zones) {
		try(operation{verb: add, target: target{class: zone, number: n + 1}})
	}
	for !try(operation{verb: add, target: web, settings: pick(g, []settings{{}, {workers: "1"}, {workers: "1", pin: fmt.Sprint(anyZone().number)}})}) {
		continue
	}
	for draws, length := 0, len(q.operations)+g.IntN(4); len(q.operations) < length && draws < maxDraws; draws++ {
		try(pick(g, []operation{
			{verb: add, target: anyZone()}, {verb: remove, target: anyZone()},
			{verb: edit, target: web, settings: settings{controlPlane: pick(g, []string{"", "3"})}},
			{verb: edit, target: web, settings: settings{workers: pick(g, []string{"0", "1", "2"})}},
			{verb: roll, target: web}, {verb: roll, target: web, settings: settings{workers: on}},
		}))
	}
	held := g.oneIn(2) && try(operation{verb: hold, target: web})
	if !held {
		try(operation{verb: remove, target: web})
	}
	if !g.oneIn(3) {
		try(operation{verb: remove, target: anyZone()})
	}
	if held {
		try(operation{verb: release, target: web})
	}
	return q.with(q.operations)
}

// grows reports whether an operation makes Machines, and whether they are workers.
func (s *state) grows(op operation) (grows, pool bool) {
	_, pool = op.settings[workers]
	for p, value := range op.settings {
		grows = grows || value > s.settings[web][p]
	}
	return op.target == web && (grows || op.verb == add || op.verb == roll), pool
}

// allowsWithMachines keeps to what must succeed: no Machine is asked for in a zone that is down or may be going.
func (s *state) allowsWithMachines(op operation) bool {
	now, quiet := s.phases[op.target], s.phases[web] == settled && !s.growing
	grows, pool := s.grows(op)
	zones := 0
	for t := range s.phases {
		zones += oneIf(t.class == zone && s.exists(t))
	}
	number, _ := strconv.Atoi(cmp.Or(op.settings[pin], s.settings[web][pin]))
	switch {
	case op.fault != noFault && (!quiet || grows || op.verb == hold),
		grows && (zones == 0 || pool && number > 0 && !s.exists(target{class: zone, number: number})),
		op.verb != add && pool && s.settings[web][workers] == "":
		return false
	case op.verb == add:
		return s.settings[op.target] == nil
	case op.target.class == zone:
		return op.verb == remove && s.exists(op.target) && !s.growing
	case op.verb == edit:
		return (now == fresh || now == settled) && (pool && op.settings[workers] != s.settings[web][workers] || !pool && op.settings[controlPlane] != s.settings[web][controlPlane])
	case op.verb == roll:
		return quiet && (!pool || s.settings[web][workers] != "0")
	case op.verb == hold:
		return quiet
	case op.verb == release:
		return now == held
	}
	return now == settled
}

// machineSteps returns the change of an operation on the cluster.
func (s *script) machineSteps(op operation) []scenario.Step {
	name, pool := s.name(web), ""
	if _, ok := op.settings[workers]; ok {
		pool = poolName
	}
	hook := func(value any) scenario.Step {
		return scenario.NewStep("patch", &steps.Patch{
			Object: scenario.ObjectRef{Kind: capi.MachineKind, Labels: map[string]string{}}, Merge: scenario.At([]string{"metadata", "annotations", deletionHook}, value),
		})
	}
	deletion := scenario.NewStep("delete", &steps.Delete{Object: scenario.ObjectRef{Kind: capi.ClusterKind, Name: name}})
	switch op.verb {
	case add:
		step := &steps.AddCluster{Name: name, ControlPlane: &steps.ControlPlane{Replicas: s.replicas("")}}
		if s.sequence.mode.Selector {
			step.Selector = selectors["all"]
		}
		if pool != "" {
			step.Workers = []steps.WorkerPool{{Name: pool, Replicas: s.replicas(pool)}}
			if op.settings[pin] != "" {
				step.Workers[0].FailureDomain = s.listed(op.settings[pin])[0]
			}
		}
		return []scenario.Step{scenario.NewStep("addCluster", step)}
	case edit:
		return []scenario.Step{scenario.NewStep("scale", &steps.Scale{Cluster: name, Pool: pool, Replicas: s.replicas(pool)})}
	case roll:
		return []scenario.Step{scenario.NewStep("rollout", &steps.Rollout{Cluster: name, Pool: pool})}
	case hold:
		return []scenario.Step{hook(""), deletion}
	case release:
		return []scenario.Step{hook(nil)}
	}
	return []scenario.Step{deletion}
}

func (s *script) replicas(pool string) int {
	text := cmp.Or(s.state.settings[web][controlPlane], "1")
	if pool != "" {
		text = s.state.settings[web][workers]
	}
	n, _ := strconv.Atoi(text)
	return n
}

// machineChecks returns what must be true after an operation. Where the Machines are is left to that claim, and to the standing rules.
func (s *script) machineChecks(op operation) []scenario.Step {
	expect := func(e scenario.Expect, key string, claim scenario.Claim) scenario.Step {
		e.Claims = yamlfile.Added{{Key: key, Value: claim}}
		return scenario.NewStep("expect", &e)
	}
	switch s.state.phases[web] {
	case held:
		deleting := &scenario.ObjectRef{Kind: capi.MachineKind, Where: "has(self.metadata.deletionTimestamp)"}
		return []scenario.Step{expect(scenario.Expect{Object: deleting, Within: toGo, Holds: quietPeriod}, "cel", new(steps.CEL("true")))}
	case absent:
		return []scenario.Step{
			expect(scenario.Expect{Object: &scenario.ObjectRef{Kind: capi.ClusterKind, Name: s.name(web)}, Within: toGo}, "absent", new(steps.Absent(true))),
			expect(scenario.Expect{Within: toGo}, "vms", &steps.VMs{Count: new(0)}),
		}
	}
	_, pool := op.settings[workers]
	of := scenario.Expect{Cluster: s.name(web), Within: toGrow}
	checks := []scenario.Step{expect(of, "machines", &steps.Machines{Role: steps.RoleControlPlane, Count: new(s.replicas("")), Replaced: op.verb == roll && !pool})}
	if s.state.settings[web][workers] != "" {
		checks = append(checks, expect(of, "machines", &steps.Machines{Pool: poolName, Count: new(s.replicas(poolName)), Replaced: op.verb == roll && pool}))
	}
	return append(checks, expect(scenario.Expect{Within: toGrow, Holds: quietPeriod}, "vms", &steps.VMs{Count: new(s.replicas("") + s.replicas(poolName))}))
}
