package judge

import (
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

const ms = time.Millisecond

func TestAStallExplainsLateness(t *testing.T) {
	// late has a zone listed after some time, with a bound of 5s.
	late := func(listed time.Duration, machine func(*run)) func(*run) {
		return misses(func(r *run) { machine(r); r.listAfter(listed, "east", "west") })
	}
	stall := func(after, length time.Duration) func(*run) { return func(r *run) { r.stall(after, length) } }
	starved := func(r *run) {
		r.load = history.Sync{Busy: 4 * time.Second, Running: time.Second, Runnable: 9 * time.Second}
	}
	checkVerdicts(t, map[string]verdictCase{
		"in time despite it":         {passes, "step 5 passed in 4s", late(4*time.Second, stall(0, 3*time.Second))},
		"late by no more":            {byEnvironment, "it took 7.0s, but kube-apiserver did not answer for 3.0s", late(7*time.Second, stall(time.Second, 3*time.Second))},
		"late by more":               {byProvider, "step 5 failed in 8s", late(9*time.Second, stall(time.Second, 3*time.Second))},
		"too short to matter":        {byProvider, "step 5 failed in 5s", late(5200*ms, stall(time.Second, 250*ms))},
		"over the deadline":          {byEnvironment, "it took 9.0s", late(9*time.Second, stall(4*time.Second, 5*time.Second))},
		"before the change":          {byProvider, "missing: west", late(7*time.Second, func(r *run) { r.stall(0, 9*time.Second); r.sleep(9 * time.Second) })},
		"another one in overtime":    {byEnvironment, "it took 9.0s", late(9*time.Second, func(r *run) { r.stall(0, 2*time.Second); r.stall(6*time.Second, 3*time.Second) })},
		"longer than is looked into": {byEnvironment, "kube-apiserver did not answer for 120.0s & !it took", late(time.Hour, stall(0, 2*time.Minute))},
		"waiting for a core":         {byEnvironment, "the machine is overloaded", late(7*time.Second, starved)},
		"and wrong all the same":     {byProvider, "missing: west", late(time.Hour, starved)},
		"a crash gives more time":    {passes, "step 5 passed in 20s", late(20*time.Second, func(r *run) { r.crash(history.Fault{}, time.Second) })},
		"a restart does not":         {byProvider, "missing: west", late(20*time.Second, func(r *run) { r.restart(provider) })},
	})
}

func TestAStallDoesNotExcuseAWrongState(t *testing.T) {
	// held has a list go wrong for a moment, some time after a change.
	held := func(e bounds, wrong time.Duration, machine func(*run)) func(*run) {
		return func(r *run) {
			r.cloud.Model = nil
			r.web()
			r.patch(zone("east"), "")
			machine(r)
			r.listAfter(wrong)
			r.listAfter(wrong+10*ms, "east")
			r.expect(domains("web", "east"), e)
		}
	}
	stall := func(after, length time.Duration) func(*run) { return func(r *run) { r.stall(after, length) } }
	hold := bounds{Holds: 5 * time.Second}
	const broke = "it had been true, and stopped being so"
	checkVerdicts(t, map[string]verdictCase{
		"it breaks":                          {byProvider, "for 5s & +3.0s " + broke + " & step 5 failed in 3s", held(hold, 3*time.Second, func(*run) {})},
		"after a stall":                      {byProvider, broke, held(hold, 3*time.Second, stall(time.Second, 1700*ms))},
		"in a stall":                         {byProvider, broke, held(hold, 2*time.Second, stall(time.Second, 1700*ms))},
		"in time that only a stall added":    {byEnvironment, "kube-apiserver did not answer for 1.7s", held(hold, 6*time.Second, stall(time.Second, 1700*ms))},
		"long after that":                    {byProvider, broke, held(hold, 6100*ms, stall(time.Second, 400*ms))},
		"a stall after it broke":             {byProvider, broke, held(bounds{Within: time.Second, Holds: 5 * time.Second}, 3*time.Second, stall(3020*ms, 9*time.Second))},
		"once the managers react":            {byProvider, "missing: east", held(bounds{Within: 100 * ms}, 500*ms, func(*run) {})},
		"a hold beside a fault ends on time": {passes, "step 6 passed in 5s", held(hold, 5500*ms, func(r *run) { r.fault(history.Fault{}, 1) })},
		"false from the start":               {byProvider, "it was false when the hold began", func(r *run) { r.web(); r.expect(domains("web"), hold) }},
		"a step that begins too late":        {byProvider, "when its deadline had passed", func(r *run) { r.web(); r.expect(domains("web"), bounds{}) }},
		"a write breaks a quiet": {byProvider, "a write broke the hold", func(r *run) {
			r.web()
			r.after(time.Second, func() { r.set(infra("web"), "") })
			r.expect(Quiet{choose(infra("web"))}, hold)
		}},
	})
}

func TestWhatCanNoLongerComeTrueFailsAtOnce(t *testing.T) {
	waits := func(c Condition, happens func(*run)) func(*run) {
		return func(r *run) {
			r.web()
			r.patch(zone("east"), "")
			r.after(2*time.Second, func() { happens(r) })
			r.expect(c, bounds{Within: time.Minute})
		}
	}
	order := Calls{{Method: "Create"}, {Method: "PowerOn"}}
	const atOnce = "it could no longer come true & step 5 failed in 2s"
	checkVerdicts(t, map[string]verdictCase{
		"calls in the wrong order": {byProvider, atOnce + " & too early: before Create", waits(order, func(r *run) { r.called("PowerOn"); r.called("Create") })},
		"the second alone":         {byProvider, atOnce, waits(order, func(r *run) { r.called("PowerOn") })},
		"whatever stalled":         {byProvider, "too early", waits(order, func(r *run) { r.called("PowerOn"); r.stall(0, 5*time.Minute) })},
		"the first alone may do":   {byProvider, "step 5 failed in 60s", waits(order, func(r *run) { r.called("Create") })},
		"in the right order":       {passes, "step 5 passed in 2s", waits(order, func(r *run) { r.called("Create"); r.called("PowerOn") })},
		"the cluster is gone":      {byProvider, atOnce, waits(domains("web"), func(r *run) { r.Put(cluster("web"), nil) })},
		"a Machine has strayed": {byProvider, atOnce, waits(Machines{Namespace: namespace, Cluster: "web", Count: 3, OnlyEverIn: []string{"east"}}, func(r *run) {
			r.addMachine("m", "west", "west")
		})},
	})
}

func TestAlways(t *testing.T) {
	always := func(then func(*run)) func(*run) {
		return func(r *run) {
			r.web()
			r.expect(VMs{}, bounds{Always: true})
			then(r)
		}
	}
	blip := func(r *run) { r.Put(vm("m"), history.VM{ID: "m"}.Object()); r.Put(vm("m"), nil) }
	const broke = "it should be so at every moment since line 4"
	checkVerdicts(t, map[string]verdictCase{
		"kept":             {passes, "step 5 passed", always(func(r *run) { r.patch(zone("east"), "") })},
		"broken by a step": {byProvider, broke + `; it broke after "blip" & step 5 failed`, always(func(r *run) { r.change("blip", func() { blip(r) }) })},
		"after the last":   {byProvider, "line 4: " + broke, always(blip)},
		"even in a stall":  {byProvider, broke, always(func(r *run) { r.stall(0, time.Minute); r.sleep(time.Second); blip(r) })},
		"it ends a wait": {byProvider, broke + " & step 5 failed in 2s", always(func(r *run) {
			r.after(2*time.Second, func() { blip(r) })
			r.expect(domains("web"), bounds{Within: time.Minute})
		})},
		"not by the rule that deletes": {passes, "deletions-finish passed", func(r *run) { r.web(); r.expect(domains("web", "east"), bounds{Always: true}) }},
		"of a name that is misspelt":   {byInput, `line 1: there has been no Zone "eats"`, func(r *run) { r.expect(Absent{choose(zone("eats"))}, bounds{Always: true}); r.web() }},
		"whose CEL goes wrong": {byInput, "cannot be evaluated", func(r *run) {
			r.create(zone("east"), "spec: {size: big}")
			r.expect(satisfies(zone("east"), "self.spec.size > 'a'"), bounds{Always: true})
			r.patch(zone("east"), "spec: {size: true}")
		}},
	})
}

func TestAContractNamesWhatLastsToTheDeadline(t *testing.T) {
	contract := Contract{Clusters: []history.Key{cluster("web")}, Zones: []history.Key{zone("east"), zone("west")}, InfrastructureKind: "ToyCluster"}
	follows := func(zones ...string) func(*run) {
		return func(r *run) {
			r.web()
			r.create(zone("west"), "")
			r.listAfter(time.Second, "east", "west")
			r.listAfter(2*time.Second, zones...)
			r.expect(contract, bounds{Within: 5 * time.Second, Holds: 2 * time.Second})
		}
	}
	checkVerdicts(t, map[string]verdictCase{
		"kept":   {passes, "\nSelected", follows("east", "west")},
		"broken": {byProvider, "west should be listed & +5.0s deadline", follows("east")},
	})
}
