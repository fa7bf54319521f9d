package judge

import (
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestAProviderThatDoesRightPassesEveryRule(t *testing.T) {
	outcome := play(t, func(r *run) {
		r.web()
		r.addMachine("m", "east", "east")
		r.create(zone("west"), "")
		r.listAfter(2*time.Second, "east", "west")
		r.expect(domains("web", "east", "west"), bounds{})
	})
	if outcome.Status != result.Passed || len(outcome.Rules) != len(Rules()) {
		t.Fatal(textOf(outcome))
	}
	for i, rule := range Rules() {
		if outcome.Rules[i] != (result.Rule{Name: rule.Name, Status: result.Passed}) {
			t.Errorf("got %+v for %s", outcome.Rules[i], rule.Name)
		}
	}
	if got := *outcome.Steps[4].ConvergenceSeconds; got < 1.99 || got > 2.01 {
		t.Errorf("it converged in %gs, want 2", got)
	}
	// Reports show the objects as they were before a rule deleted them.
	if len(outcome.Placement) != 1 || outcome.Placement[0].Fit != result.FitInside || len(outcome.Lives[0].Phases) != 2 {
		t.Errorf("got the placement %+v and the lives %+v", outcome.Placement, outcome.Lives)
	}
}

// flicker has the provider publish a wrong list for a moment.
func (r *run) flicker(name string, zones ...string) {
	r.list(name, zones...)
	r.sleep(time.Second)
	r.list(name, "east")
}

func TestRulesAboutLists(t *testing.T) {
	const lost = "rule domains-stay is broken by ToyCluster web: it lost east"
	checkVerdicts(t, map[string]verdictCase{
		"a domain leaves": {byProvider, lost + ` & after "addCluster web" & add waive: {domains-stay`, func(r *run) { r.web(); r.flicker("web") }},
		"a lapse excuses one departure, however late": {passes, "domains-stay passed", func(r *run) {
			r.web()
			r.patch(zone("east"), "spec: {broken: true}")
			r.patch(zone("east"), "spec: {broken: false}")
			r.sleep(time.Minute)
			r.flicker("web")
		}},
		"but not two": {byProvider, lost, func(r *run) {
			r.web()
			r.patch(zone("east"), "spec: {broken: true}")
			r.patch(zone("east"), "spec: {broken: false}")
			r.flicker("web")
			r.flicker("web")
		}},
		"the zone's watch trails the list's": {passes, "domains-stay passed", func(r *run) {
			r.web()
			r.list("web")
			r.sleep(time.Second)
			r.patch(zone("east"), "spec: {broken: true}")
		}},
		"a gate takes the domain away before the manager is ready": {passes, "domains-stay passed", func(r *run) {
			r.web()
			r.stop(provider)
			r.list("web")
			r.sleep(5 * time.Second)
			r.start(provider, map[string]bool{"NoZones": true})
		}},
		"the gate of another manager": {byProvider, lost, func(r *run) {
			r.web()
			r.stop(core)
			r.list("web")
			r.start(core, map[string]bool{"NoZones": true})
		}},
		"a stranger enters": {byProvider, "rule domains-eligible is broken & it gained mars", func(r *run) { r.web(); r.flicker("web", "east", "mars") }},
		"a wrong flag": {byProvider, "rule control-plane-flag is broken & east with controlPlane: false", func(r *run) {
			r.web()
			r.set(infra("web"), "status: {failureDomains: [{name: east}]}")
			r.list("web", "east")
		}},
		"a step wrote the list": {passes, "domains-stay skipped: ToyCluster web: a step wrote the status", func(r *run) {
			r.web()
			r.patch(infra("web"), listOf())
			r.list("web", "east")
		}},
		"a step wrote another cluster's": {byProvider, lost, func(r *run) {
			r.web()
			r.another("db")
			r.patch(infra("db"), listOf("east"))
			r.flicker("web")
		}},
		"a step wrote another part of the status": {byProvider, lost, func(r *run) {
			r.web()
			r.patch(infra("web"), "status: {note: hello}")
			r.flicker("web")
		}},
		"a step wrote the list only later": {byProvider, lost, func(r *run) {
			r.web()
			r.flicker("web")
			r.sleep(5 * time.Second)
			r.patch(infra("web"), listOf("east"))
		}},
		"no model": {passes, "domains-stay skipped: " + noModel + " & status-settles skipped: " + noModel, func(r *run) {
			r.cloud.Model = nil
			r.web()
			r.flicker("web")
		}},
		"waived": {passes, "domains-stay skipped: waived: on purpose & the rule domains-stay is waived: on purpose", func(r *run) {
			r.header.Waive = map[string]string{"domains-stay": "on purpose\n"}
			r.web()
			r.flicker("web")
		}},
		"another rule is waived": {byProvider, lost, func(r *run) {
			r.header.Waive = map[string]string{"domains-eligible": "on purpose"}
			r.web()
			r.flicker("web")
		}},
	})
}

func TestZonesWatched(t *testing.T) {
	// polled has a zone come while a timer runs, with something before and after that.
	polled := func(before, after func(*run)) func(*run) {
		return func(r *run) {
			r.web()
			before(r)
			r.reconciled(infra("web"), 10*time.Second, "")
			r.after(10*time.Second, func() { r.list("web", "east", "west"); r.reconciled(infra("web"), 10*time.Second, "") })
			r.sleep(3 * time.Second)
			r.create(zone("west"), "")
			after(r)
			r.expect(domains("web", "east", "west"), bounds{Within: time.Minute})
		}
	}
	nothing := func(*run) {}
	// inCloud has a list change at a timer, after something other than a write to a Zone.
	inCloud := func(change func(*run)) func(*run) {
		return func(r *run) {
			r.header.Provider.ZoneKinds = []string{"Zone", history.ZoneKind}
			r.Add(history.Event{Type: history.Watching, Scope: &history.Scope{Kind: history.ZoneKind}})
			r.web()
			r.create(zone("west"), "")
			r.sleep(time.Second)
			r.reconciled(infra("web"), 10*time.Second, "")
			r.after(10*time.Second, func() { r.list("web", "east", "west"); r.reconciled(infra("web"), 10*time.Second, "") })
			r.sleep(3 * time.Second)
			change(r)
			r.expect(domains("web", "east", "west"), bounds{Within: time.Minute})
		}
	}
	fault := func(f history.Fault) func(*run) { return func(r *run) { r.fault(f, 1) } }
	const broken = "rule zones-watched is broken by ToyCluster web: it followed west only when its reconcile of every 10s came round"
	checkVerdicts(t, map[string]verdictCase{
		"only a timer": {byProvider, broken, polled(nothing, nothing)},
		"a watch": {passes, "zones-watched passed", polled(nothing, func(r *run) {
			r.after(100*time.Millisecond, func() { r.list("web", "east", "west"); r.reconciled(infra("web"), 10*time.Second, "") })
		})},
		"a stall until the timer": {passes, "zones-watched passed", polled(nothing, func(r *run) { r.stall(0, 7*time.Second) })},
		"another scenario had the workers": {passes, "zones-watched passed", polled(nothing, func(r *run) {
			run := history.Reconcile{Manager: provider, Foreign: true, Began: time.Now()}
			r.after(6900*time.Millisecond, func() { r.AddReconcile(run) })
		})},
		"its watch of zones was disturbed": {passes, "zones-watched skipped & because of the fault", polled(fault(history.Fault{Manager: provider, Watched: "Zone"}), (*run).clearFaults)},
		"its watch of another kind":        {byProvider, broken, polled(fault(history.Fault{Manager: provider, Watched: "Secret"}), (*run).clearFaults)},
		"the watch of another manager":     {byProvider, broken, polled(fault(history.Fault{Manager: core, Watched: "Zone"}), (*run).clearFaults)},
		"a fault of the cloud":             {byProvider, broken, polled(fault(history.Fault{}), (*run).clearFaults)},
		"a fault that ended long before": {byProvider, broken, polled(func(r *run) {
			r.fault(history.Fault{Manager: provider, Watched: "Zone"}, 1)
			r.clearFaults()
			r.sleep(2 * rewatch)
		}, nothing)},
		"it was stopped":              {passes, "zones-watched skipped & toy was stopped", polled(func(r *run) { r.stop(provider) }, func(r *run) { r.start(provider, nil) })},
		"it was restarted before":     {byProvider, broken, polled(func(r *run) { r.restart(provider) }, nothing)},
		"another manager was stopped": {byProvider, broken, polled(func(r *run) { r.stop(core) }, func(r *run) { r.start(core, nil) })},
		"a spec that only a timer reads": {byProvider, "rule zones-watched is broken by ToyCluster web: it followed west only when", inCloud(func(r *run) {
			r.patch(infra("web"), "metadata: {generation: 2}")
		})},
		"a zone of the cloud, which nothing could watch": {passes, "zones-watched passed", inCloud(func(r *run) {
			r.Put(history.Key{Kind: history.ZoneKind, Name: "west"}, history.CloudZone("west", true))
		})},
	})
}

func TestVMsPlaced(t *testing.T) {
	// rezone gives m, whose VM is in west, the zone east, after an extension has updated some Machine.
	rezone := func(from, updated string) func(*run) {
		return func(r *run) {
			r.web()
			r.addMachine("m", from, "west")
			r.Add(history.Event{Type: history.Call, Text: history.UpdateMachine, Target: machine(updated).Namespace + "/" + updated})
			r.set(machine("m"), "spec: {failureDomain: east}")
		}
	}
	checkVerdicts(t, map[string]verdictCase{
		"given another zone in place":            {passes, "vms-placed skipped: Machine m: its failure domain was updated in place", rezone("west", "m")},
		"updated in place, and misplaced before": {byProvider, "rule vms-placed is broken by Machine m", rezone("east", "m")},
		"another Machine was updated":            {byProvider, "rule vms-placed is broken by Machine m", rezone("west", "n")},
		"elsewhere, and gone since": {byProvider, "rule vms-placed is broken by Machine m: the VM is not in east, which is place east", func(r *run) {
			r.web()
			r.addMachine("m", "east", "west")
			r.Put(machine("m"), nil)
			r.Put(vm("m"), nil)
		}},
		"without its zone's datastore": {byProvider, "the VM lacks its zone's datastore fast", func(r *run) {
			r.web()
			r.patch(zone("east"), "spec: {datastore: fast}")
			r.addMachine("m", "east", "east")
		}},
		"the zone changed afterwards": {passes, "vms-placed passed", func(r *run) {
			r.web()
			r.addMachine("m", "east", "east")
			r.patch(zone("east"), "spec: {datastore: fast}")
		}},
		"a cloud that knows zones only by name": {byProvider, "rule vms-placed is broken by Machine m: the VM is not in east", func(r *run) {
			r.cloud.Locate = nil
			r.web()
			r.addMachine("m", "east", "west")
		}},
		"a cloud without VMs": {passes, "vms-placed skipped: the provider has no cloud with VMs", func(r *run) { r.header.Provider.CloudKinds = nil; r.web() }},
	})
}

func TestRBACSuffices(t *testing.T) {
	role := history.Key{Kind: "ClusterRole", Name: "manager"}
	deny := func(r *run) { r.Add(history.Event{Type: history.Denied, Text: "toy: cannot list zones."}) }
	refuse := func(r *run) {
		r.Add(history.Event{Type: history.Wrote, Write: &history.Write{Verb: history.Refuse, Key: role}})
	}
	const broken, setAside = "rule rbac-suffices is broken by a manager: toy: cannot list zones", "rbac-suffices skipped: a manager: a step changed ClusterRole manager"
	checkVerdicts(t, map[string]verdictCase{
		"refused":                        {byProvider, broken, func(r *run) { r.web(); deny(r) }},
		"after a step changed its role":  {passes, setAside, func(r *run) { r.patch(role, ""); deny(r) }},
		"before that":                    {byProvider, broken, func(r *run) { deny(r); r.patch(role, "") }},
		"the role is the step's own":     {byProvider, broken, func(r *run) { r.create(role, ""); r.remove(role); deny(r) }},
		"an object that is named so":     {byProvider, broken, func(r *run) { r.patch(named("ConfigMap", "ClusterRole"), ""); deny(r) }},
		"a write that was refused":       {byProvider, broken, func(r *run) { refuse(r); r.web(); deny(r) }},
		"a refused write, then a change": {passes, setAside, func(r *run) { refuse(r); r.patch(role, ""); deny(r) }},
	})
}

func TestClaimsLast(t *testing.T) {
	flag := named("Flag", "f")
	// undone meets an expectation, and lets the provider undo it.
	undone := func(before, between func(*run)) func(*run) {
		return func(r *run) {
			r.web()
			before(r)
			r.set(flag, "up: true")
			r.expect(satisfies(flag, "self.up"), bounds{Subject: "flag", Within: time.Minute})
			r.sleep(time.Second)
			r.set(flag, "up: false")
			between(r)
		}
	}
	nothing := func(*run) {}
	const broken = "rule claims-last is broken by Flag f & is no longer true"
	checkVerdicts(t, map[string]verdictCase{
		"undone":                   {byProvider, broken, undone(nothing, nothing)},
		"a change came after it":   {passes, "claims-last passed", undone(nothing, func(r *run) { r.patch(zone("east"), "") })},
		"a later one replaces it":  {passes, "claims-last passed", undone(nothing, func(r *run) { r.expect(satisfies(flag, "!self.up"), bounds{Subject: "flag", Holds: time.Second}) })},
		"a state on the way":       {passes, "claims-last passed", undone(nothing, func(r *run) { r.called("A"); r.expect(Calls{{Method: "A"}}, bounds{Within: time.Minute}) })},
		"during a fault":           {passes, `claims-last skipped: Flag f: the fault "outage" was in progress`, undone(func(r *run) { r.fault(history.Fault{}, 1) }, nothing)},
		"after a fault":            {byProvider, broken, undone(func(r *run) { r.fault(history.Fault{}, 1); r.clearFaults() }, nothing)},
		"a fault that did nothing": {byProvider, broken, undone(func(r *run) { r.fault(history.Fault{Optional: true}, 0) }, nothing)},
		"the managers are at work": {passes, "claims-last skipped: Flag f: the managers were still at work", undone(nothing, func(r *run) { r.busy = true })},
		"a list, though they still work": {byProvider, "rule claims-last is broken by ToyCluster web & missing: east", func(r *run) {
			r.cloud.Model, r.busy = nil, true
			r.web()
			r.list("web")
		}},
		"it can no longer be evaluated": {byInput, "line 1: where cannot be evaluated", func(r *run) {
			r.set(flag, "up: false")
			r.expect(Absent{Choice{Scope: history.Scope(flag), Where: &Expression{Source: "self.up"}}}, bounds{})
			r.set(flag, "up: null")
		}},
	})
}

func TestStatusSettles(t *testing.T) {
	// behind adds a zone that the provider never lists, with something before and after that.
	behind := func(before, after func(*run)) func(*run) {
		return func(r *run) {
			r.web()
			r.reconciled(infra("web"), 0, "")
			before(r)
			r.create(zone("west"), "")
			after(r)
		}
	}
	nothing := func(*run) {}
	outage := func(r *run) { r.fault(history.Fault{}, 1) }
	fails := func(key history.Key) func(*run) {
		return func(r *run) { r.reconciled(key, time.Minute, "no route"); r.clearFaults() }
	}
	stale := func(r *run) { r.patch(infra("web"), "spec: {stale: true}") }
	const broken, skipped = "rule status-settles is broken by ToyCluster web: after  & , it records [east]", "status-settles skipped: Cluster web: "
	checkVerdicts(t, map[string]verdictCase{
		"never":                        {byProvider, broken + " & after 30s,", behind(nothing, nothing)},
		"in the end":                   {passes, "status-settles passed", behind(nothing, func(r *run) { r.listAfter(20*time.Second, "east", "west") })},
		"paused":                       {passes, "status-settles passed", behind(func(r *run) { r.patch(cluster("web"), "spec: {paused: true}") }, nothing)},
		"a known defect":               {passes, "status-settles known-bug: toy-stale & is broken by the known defect toy-stale", behind(stale, nothing)},
		"a defect said to be fixed":    {byProvider, "rule status-settles is broken by ToyCluster web", behind(stale, func(r *run) { r.header.Fixed = true })},
		"the provider is stopped":      {passes, skipped + "it is behind because toy was stopped", behind(func(r *run) { r.stop(provider) }, nothing)},
		"it was restarted":             {byProvider, broken, behind(func(r *run) { r.restart(provider) }, nothing)},
		"it is starting after a crash": {byProvider, broken, behind(nothing, func(r *run) { r.crash(history.Fault{}, 5*time.Second) })},
		"another manager is stopped":   {byProvider, broken, behind(func(r *run) { r.stop("kubeadm-bootstrap") }, nothing)},
		"a fault is ended for it":      {passes, "status-settles passed", behind(outage, func(r *run) { r.listAfter(80*time.Second, "east", "west") })},
		"behind even so":               {byProvider, broken + " & after 1m", behind(outage, nothing)},
		"events are still delayed": {passes, "status-settles passed", behind(func(r *run) { r.fault(history.Fault{Manager: provider, Watched: "Zone", Delay: 5 * time.Minute}, 1) }, func(r *run) {
			r.listAfter(5*time.Minute, "east", "west")
		})},
		"a provider that logs nothing backs off": {passes, "status-settles passed", func(r *run) {
			r.header.Provider.Manager = "silent"
			behind(outage, nothing)(r)
			r.sleep(5 * time.Minute)
			r.listAfter(5*time.Minute, "east", "west")
		}},
		"a fault that has to go on": {passes, "status-settles passed", func(r *run) {
			behind(outage, nothing)(r)
			r.judgeRules(false)
			r.clearFaults()
			r.listAfter(time.Second, "east", "west")
		}},
		"after a fault":            {byProvider, broken, behind(outage, (*run).clearFaults)},
		"a fault that did nothing": {byProvider, broken, behind(func(r *run) { r.fault(history.Fault{Optional: true}, 0) }, nothing)},
		"it backs off after a fault": {passes, "status-settles passed", behind(outage, func(r *run) {
			fails(infra("web"))(r)
			r.after(15*time.Minute, func() { r.reconciled(infra("web"), 0, "") })
			r.listAfter(15*time.Minute, "east", "west")
		})},
		"it never tries again": {byProvider, broken, behind(outage, fails(infra("web")))},
		"its next try mends nothing": {byProvider, broken, behind(outage, func(r *run) {
			fails(infra("web"))(r)
			r.after(time.Minute, func() { r.reconciled(infra("web"), 0, "") })
			r.listAfter(5*time.Minute, "east", "west")
		})},
		"its next try does harm": {byProvider, "rule domains-stay is broken", func(r *run) {
			r.web()
			outage(r)
			fails(infra("web"))(r)
			r.after(5*time.Minute, func() { r.reconciled(infra("web"), 0, "") })
			r.listAfter(5 * time.Minute)
		}},
		"a fault long ago":          {byProvider, broken + " & after 30s,", behind(func(r *run) { outage(r); r.clearFaults(); r.sleep(time.Hour) }, nothing)},
		"another cluster backs off": {byProvider, broken, behind(outage, fails(infra("db")))},
		"it goes on failing after a fault": {byProvider, broken + " & toy failed 2 times to reconcile ToyCluster web: a bug", behind(outage, func(r *run) {
			fails(infra("web"))(r)
			r.sleep(10 * time.Second)
			r.reconciled(infra("web"), time.Minute, "a bug")
		})},
		"it gave up before a restart of another": {byProvider, broken, behind(nothing, func(r *run) {
			r.reconciled(infra("web"), time.Minute, "a bug")
			r.sleep(10 * time.Second)
			r.restart(core)
		})},
		"a watch does not come back": {byProvider, broken, behind(func(r *run) { r.fault(history.Fault{Manager: provider, Watched: "Zone"}, 1) }, (*run).clearFaults)},
		"a step wrote the status":    {passes, skipped + "a step wrote the status", behind(nothing, func(r *run) { r.patch(cluster("web"), "status: {phase: odd}") })},
		"late for a stall": {byEnvironment, "rule status-settles: it took & status-settles error", behind(nothing, func(r *run) {
			r.stall(5*time.Second, 10*time.Second)
			r.listAfter(35*time.Second, "east", "west")
		})},
		"a simulator has a gap": {byEnvironment, "a simulator could not answer: no route", behind(nothing, func(r *run) { r.Add(history.Event{Type: history.Gap, Text: "no route"}) })},
	})
}

func TestWritesStop(t *testing.T) {
	// loops has the managers write to some objects for as long as those exist.
	loops := func(before func(*run), keys ...history.Key) func(*run) {
		return func(r *run) {
			r.web()
			before(r)
			r.busy = true
			r.every(1500*time.Millisecond, func() {
				for _, key := range keys {
					if r.get(key) != nil {
						r.set(key, "")
					}
				}
			})
		}
	}
	nothing := func(*run) {}
	withMachine := func(r *run) { r.addMachine("m", "east", "east") }
	const broken = "rule writes-stop is broken by ToyCluster web: after  & , it is still being written to & !observed Cluster web"
	checkVerdicts(t, map[string]verdictCase{
		"for ever":                   {byProvider, broken + " & after 30s,", loops(nothing, infra("web"))},
		"busy with something else":   {passes, "writes-stop passed", loops(nothing, zone("east"))},
		"a fault is ended for it":    {byProvider, broken, loops(func(r *run) { r.fault(history.Fault{}, 1) }, infra("web"))},
		"after a fault":              {byProvider, broken, loops(func(r *run) { r.fault(history.Fault{}, 1); r.clearFaults() }, infra("web"))},
		"a fault that did nothing":   {byProvider, broken, loops(func(r *run) { r.fault(history.Fault{Optional: true}, 0) }, infra("web"))},
		"after a restart":            {byProvider, broken, loops(func(r *run) { r.restart(provider) }, infra("web"))},
		"its Machines are changing":  {passes, "writes-stop skipped: Cluster web: its Machines were still changing", loops(withMachine, cluster("web"), machine("m"))},
		"they do not write the rest": {byProvider, broken, loops(withMachine, infra("web"), machine("m"))},
		"another cluster's Machines": {byProvider, "rule writes-stop is broken by Cluster db", loops(func(r *run) { r.another("db"); withMachine(r) }, cluster("db"), machine("m"))},
		"no cluster is settled":      {passes, "writes-stop passed", func(r *run) { r.busy = true; r.addCluster("web") }},
	})
}

func TestClusterAgrees(t *testing.T) {
	// differs has only the infrastructure cluster change, under a provider that has no model.
	differs := func(list string, then func(*run)) func(*run) {
		return func(r *run) {
			r.cloud.Model, r.header.Provider.Modelled = nil, false
			r.web()
			r.patch(zone("east"), "spec: {size: 2}")
			r.set(infra("web"), list)
			then(r)
		}
	}
	nothing, two := func(*run) {}, listOf("east", "west")
	const broken = "rule cluster-agrees is broken by Cluster web: after 30s, it lists [east], but ToyCluster web lists "
	checkVerdicts(t, map[string]verdictCase{
		"a zone":                 {byProvider, broken + "[east, west]", differs(two, nothing)},
		"a flag":                 {byProvider, broken + "[east (workers only)]", differs("status: {failureDomains: [{name: east}]}", nothing)},
		"in the end":             {passes, "cluster-agrees passed", differs(two, func(r *run) { r.listAfter(20*time.Second, "east", "west") })},
		"paused":                 {passes, "cluster-agrees passed", differs(two, func(r *run) { r.patch(cluster("web"), "spec: {paused: true}") })},
		"Cluster API is stopped": {passes, "cluster-agrees skipped: Cluster web: it is behind because capi was stopped", differs(two, func(r *run) { r.stop(core) })},
	})
}

func TestOptionalExpectations(t *testing.T) {
	wants := func(zones ...string) func(*run) {
		return func(r *run) {
			r.web()
			r.expect(domains("web", zones...), bounds{Within: 5 * time.Second, Optional: true})
			r.expect(domains("web", "east"), bounds{})
		}
	}
	checkVerdicts(t, map[string]verdictCase{
		"met":   {passes, "step 4 passed & !unmet", wants("east")},
		"unmet": {passes, "step 4 unmet & step 5 passed & deletions-finish passed", wants("west")},
		"unmet for a simulator's gap": {byEnvironment, "a simulator could not answer", func(r *run) {
			r.Add(history.Event{Type: history.Gap, Text: "no route"})
			wants("west")(r)
		}},
	})
}
