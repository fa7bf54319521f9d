package judge

import (
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestKnownBugs(t *testing.T) {
	// marked expects a new zone to be listed, with a known bug under which something else is true.
	marked := func(instead Condition, meanwhile ...func(*run)) func(*run) {
		return func(r *run) {
			r.header.Waive = map[string]string{StatusSettles: "not the point"}
			r.web()
			r.create(zone("west"), "")
			for _, happen := range meanwhile {
				happen(r)
			}
			r.expect(domains("web", "east", "west"), bounds{KnownBug: "no watch", Instead: r.expectation(instead, bounds{})})
			r.patch(zone("east"), "")
		}
	}
	old := domains("web", "east")
	works := func(r *run) { r.listAfter(time.Second, "east", "west") }
	supplied := func(r *run) { r.header.Supplied = true }
	fixed := func(r *run) { r.header.Fixed = true }
	const known = string(result.KnownBug)
	checkVerdicts(t, map[string]verdictCase{
		"it shows, and the scenario goes on": {known, "step 5 known-bug in 5s & step 6 passed", marked(old)},
		"stated in CEL":                      {known, "step 5 known-bug", marked(satisfies(infra("web"), "size(self.status.failureDomains) == 1"))},
		"on a checkout":                      {known, "step 5 known-bug", marked(old, supplied)},
		"another failure":                    {byProvider, "This is not the known bug & step 6 skipped", marked(old, func(r *run) { r.list("web") })},
		"only late, for a stall": {byEnvironment, "it took 7.0s", marked(old, func(r *run) {
			r.stall(0, 4*time.Second)
			r.listAfter(7*time.Second, "east", "west")
		})},
		"stale":                               {byProvider, `The marker "no watch" is stale`, marked(old, works)},
		"fixed by a checkout":                 {string(result.Fixed), "step 5 fixed", marked(old, works, supplied)},
		"said to be fixed":                    {string(result.Fixed), "step 5 fixed", marked(old, works, fixed)},
		"and back":                            {byProvider, "This known bug is listed as fixed, and it is back: no watch", marked(old, fixed)},
		"cured by a crash that explore added": {passes, "step 5 passed", marked(old, works, func(r *run) { r.crash(history.Fault{Optional: true}, 0) })},
		"not by one of the scenario's own":    {byProvider, "is stale", marked(old, works, func(r *run) { r.crash(history.Fault{}, 0) })},
		"an instead that is misspelt":         {byInput, `no zone "eats"`, marked(domains("web", "eats"))},
		"an instead in error":                 {byInput, "instead: the CEL expression cannot be evaluated", marked(satisfies(infra("web"), "self.kind > 1"))},
		"an instead that says nothing":        {byInput, "its instead is true whatever the state", marked(satisfies(infra("web"), "true"))},
		"an instead about something else":     {byInput, `its instead was already true before "create Zone west"`, marked(VMs{})},
	})
}

func TestAKnownBugWithoutAnInsteadIsToldWhatToWrite(t *testing.T) {
	bare := func(c Condition) func(*run) {
		return func(r *run) {
			r.web()
			r.addMachine("m", "east", "east")
			r.called("Create")
			r.patch(zone("east"), "spec: {size: big}")
			r.expect(c, bounds{KnownBug: "it is wrong"})
		}
	}
	const write = "the knownBug excuses nothing, since it has no instead; if this failure is the bug, write instead: "
	checkVerdicts(t, map[string]verdictCase{
		"a list":           {byInput, write + `{failureDomains: ["east"]}`, bare(domains("web"))},
		"no such cluster":  {byInput, write + `{object: {kind: Cluster, name: "db"}, absent: true}`, bare(domains("db"))},
		"CEL":              {byInput, write + `{cel: "self.spec.size == `, bare(satisfies(zone("east"), "self.spec.size == 'small'"))},
		"CEL of no object": {byInput, write + "{absent: true}", bare(satisfies(zone("north"), "true"))},
		"a count":          {byInput, write + `{cel: "true", count: 1}`, bare(Satisfies{Choice: choose(zone("")), Expression: &Expression{Source: "true"}, Count: 2})},
		"an absence":       {byInput, write + "{cel: & finalizers", bare(Absent{choose(infra("web"))})},
		"VMs":              {byInput, write + "{vms: {count: 1}}", bare(VMs{})},
		"VMs by zone":      {byInput, write + `{vms: {zones: {"east":1}}}`, bare(VMs{Count: 2, Zones: map[string]int{"east": 2}})},
		"calls":            {byInput, write + `{noCalls: [{"method":"PowerOn"}]}`, bare(Calls{{Method: "Create"}, {Method: "PowerOn"}})},
		"no calls":         {byInput, write + `{calls: [{"method":"Create"}]}`, bare(NoCalls{Calls: []Call{{Method: "Create"}}})},
		"Machines":         {byInput, write + "a claim that is true only of this: their VMs", bare(Machines{Namespace: namespace, Cluster: "web", Count: 2})},
	})
}
