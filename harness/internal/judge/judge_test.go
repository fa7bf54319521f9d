package judge

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestASessionGoesOnAfterAFailure(t *testing.T) {
	// do is a call of the Go API's Do, which must add some number of failures.
	do := func(r *run, failures int, steps func()) {
		r.goesOn = true
		before := len(r.engine().Failures())
		if steps(); len(r.engine().Failures()) == before {
			r.judgeRules(false)
		}
		if got := r.engine().Failures()[before:]; len(got) != failures {
			r.t.Errorf("the call that ends with step %d has the failures %+v, want %d", r.line(), got, failures)
		}
	}
	checkVerdicts(t, map[string]verdictCase{
		"it is stopped with its objects in use": {passes, "deletions-finish skipped: the scenario's objects were still in use", func(r *run) {
			do(r, 0, r.web)
			r.finished = true
		}},
		"an expectation": {byProvider, "line 4: & step 4 failed & step 6 passed & deletions-finish passed", func(r *run) {
			do(r, 0, r.web)
			do(r, 1, func() { r.expect(domains("web"), bounds{}) })
			do(r, 0, func() { r.patch(zone("east"), ""); r.expect(domains("web", "east"), bounds{}) })
		}},
		"an error": {byInput, "line 1: a typo & step 4 passed", func(r *run) {
			do(r, 1, func() {
				r.step("apply", func() { r.fail(history.Problem{Origin: result.BlameInput, Message: "a typo"}) })
			})
			do(r, 0, r.web)
		}},
		"a breach fails one call, and its rule for good": {byProvider, "domains-stay failed & deletions-finish passed", func(r *run) {
			do(r, 1, func() { r.web(); r.flicker("web") })
			do(r, 0, func() { r.patch(zone("east"), "") })
			do(r, 1, func() { r.flicker("web") })
		}},
		"a breach that shows only later": {byProvider, "rule vms-placed is broken", func(r *run) {
			do(r, 0, func() {
				r.web()
				r.set(machine("m"), "spec: {clusterName: web, failureDomain: east}")
				r.Put(vm("m"), history.VM{ID: "m", Zone: "west", PoweredOn: true}.Object())
			})
			do(r, 1, func() { r.set(machine("m"), "spec: {providerID: 'toy://m'}") })
		}},
		"a fault that never took effect": {byInput, "never took effect", func(r *run) {
			do(r, 1, func() { r.fault(history.Fault{}, 0) })
			do(r, 0, r.clearFaults)
		}},
		"an always that the last step breaks": {byProvider, "at every moment since line 1", func(r *run) {
			do(r, 0, func() { r.expect(Absent{choose(zone("east"))}, bounds{Always: true}) })
			do(r, 1, func() { r.create(zone("east"), "") })
			do(r, 0, func() { r.patch(zone("east"), "") })
		}},
	})
}

func TestSpecs(t *testing.T) {
	spec := func(due history.Rules, runs func(*run)) func(*run) {
		return func(r *run) {
			r.web()
			r.step("spec", func() {
				runs(r)
				due.InSpec = true
				r.await(history.Event{Type: history.RulesDue, Rules: &due})
			})
		}
	}
	controlPlane := func(claim string) func(*run) {
		return func(r *run) {
			r.set(machine("m"), "metadata: {labels: {cluster.x-k8s.io/control-plane: ''}}")
			r.addMachine("m", claim, "east")
		}
	}
	behind := func(r *run) { controlPlane("east")(r); r.set(zone("west"), "") }
	zoned := history.Rules{NeedZones: true, Only: []string{StatusSettles}}
	checkVerdicts(t, map[string]verdictCase{
		"it passes":           {passes, "step 4 passed & deletions-finish passed", spec(zoned, controlPlane("east"))},
		"it makes no Machine": {byInput, "line 4: the spec made no Machine", spec(history.Rules{}, func(*run) {})},
		"no failure domain":   {byProvider, "the control-plane Machine m has no spec.failureDomain", spec(zoned, controlPlane(""))},
		"and none is needed":  {passes, "step 4 passed", spec(history.Rules{}, controlPlane(""))},
		"or none is offered": {byInput, "the flavor uses none of the zones", spec(zoned, func(r *run) {
			r.set(zone("east"), "spec: {workersOnly: true}")
			controlPlane("")(r)
		})},
		"a rule that is due":     {byProvider, "line 4: rule status-settles is broken & step 4 failed", spec(zoned, behind)},
		"the rest are due later": {byProvider, "rule status-settles is broken & step 4 passed", spec(history.Rules{}, behind)},
		"its rules are not the end": {byEnvironment, "the record ends before its verdict", func(r *run) {
			spec(zoned, controlPlane("east"))(r)
			r.finished = true
		}},
	})
}

func TestARecordThatIsCutShortNeverPasses(t *testing.T) {
	var r *run
	if whole := play(t, func(played *run) {
		r = played
		r.web()
		r.expect(domains("web", "east"), bounds{Holds: time.Second, Always: true})
	}); whole.Status != result.Passed {
		t.Fatal(textOf(whole))
	}
	record := r.Record()
	moments := momentsOf(record)
	for _, at := range moments[:len(moments)-1] {
		cut := record.Cut(at)
		outcome, passed := New(&r.header, r.cloud).Outcome(cut), 0
		for _, step := range outcome.Steps {
			if step.Status.OK() {
				passed++
			}
		}
		if outcome.Status != result.Error || passed > len(cut.Latest().Events(history.StepEnded)) {
			t.Fatalf("cut after %s, it is %s:\n%s", at.Sub(r.header.Began), outcome.Status, textOf(outcome))
		}
	}
}

func TestARecordThatMakesNoSenseIsAnError(t *testing.T) {
	expects := func(conditionType, fields string) func(*run) {
		return func(r *run) {
			r.step("expect", func() {
				r.await(history.Event{Type: history.Expecting, Expectation: &history.Expectation{Type: conditionType, Condition: []byte(fields)}})
			})
		}
	}
	checkVerdicts(t, map[string]verdictCase{
		"an unknown condition": {byEnvironment, `no condition of the type "Later"`, expects("Later", "{}")},
		"of another shape":     {byEnvironment, "reading the condition", expects("VMs", "[]")},
		"with no expression":   {byEnvironment, "has no expression", expects("Satisfies", "{}")},
		"decided before it began": {byEnvironment, "the record ends before its verdict", func(r *run) {
			r.web()
			r.step("expect", func() {
				r.Add(history.Event{Type: history.Expecting, Expectation: r.expectation(VMs{Count: 1}, bounds{})})
				r.await(history.Event{Type: history.Decided, Span: &history.Span{}})
			})
		}},
	})
}

func TestARedactedRecordMustAgreeWithItsRun(t *testing.T) {
	var r *run
	play(t, func(played *run) { r = played; r.web() })
	r.header.Redacted = true
	for was, want := range map[result.Status]result.Status{result.Passed: result.Passed, result.Failed: result.Error} {
		r.header.Status = was
		if got := New(&r.header, r.cloud).Outcome(r.Record()); got.Status != want {
			t.Errorf("the run gave %s, and its record %s", was, got.Status)
		}
	}
}

// play judges each record as it grew, whole, at every moment and at some moments.
func TestPropertyTheOutcomeDoesNotDependOnHowOftenItIsJudged(t *testing.T) {
	seen := map[result.Status]bool{}
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			seen[play(t, func(r *run) { randomScript(r, rand.New(rand.NewPCG(seed, 23))) }).Status] = true
		})
	}
	if len(seen) < 3 && !t.Failed() {
		t.Errorf("the scripts reach only %v", seen)
	}
}

func randomScript(r *run, random *rand.Rand) {
	some := func() time.Duration { return time.Duration(random.IntN(60)) * 100 * ms }
	zones := []string{"east"}
	actions := []func(){
		func() {
			zones = append(zones, fmt.Sprint("zone-", len(zones)))
			r.create(zone(zones[len(zones)-1]), "")
			r.listAfter(some(), zones...)
		},
		func() { r.expect(domains("web", zones...), bounds{Within: some() * 3, Holds: some() / 2}) },
		func() { r.expect(domains("web", zones...), bounds{Holds: some()}) },
		func() { r.expect(NoCalls{Calls: []Call{{Method: "Destroy"}}, FromNow: true}, bounds{Always: true}) },
		func() { r.after(some(), func() { r.called("Destroy") }) },
		func() { r.after(some(), func() { r.reconciled(infra("web"), time.Second, "no route") }) },
		func() { r.listAfter(some(), zones[1:]...) },
		func() { r.stall(some(), some()) },
		func() { r.after(some(), func() { r.crash(history.Fault{}, time.Second) }) },
		func() { r.fault(history.Fault{}, random.IntN(3)) },
		func() {
			r.step("apply", func() { r.fail(history.Problem{Origin: result.BlameProvider, Unanswered: true}) })
		},
		func() { r.judgeRules(false) },
		func() { r.stuck[infra("web")] = true },
		r.clearFaults,
	}
	r.goesOn = random.IntN(2) == 0
	r.web()
	for range 2 + random.IntN(8) {
		actions[random.IntN(len(actions))]()
	}
}
