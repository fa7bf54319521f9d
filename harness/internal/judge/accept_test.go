package judge

import (
	"fmt"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

func accepting(a result.Acceptance, script func(*run)) func(*run) {
	return func(r *run) {
		a.At = "c.yaml:7"
		r.header.Scenario.Accepted = []result.Acceptance{a}
		script(r)
	}
}

func works(r *run)      { r.web() }
func breaksRule(r *run) { r.web(); r.flicker("web") }
func missesZone(r *run) {
	r.web()
	r.create(zone("west"), "")
	r.expect(domains("web", "east", "west"), bounds{})
}

func TestWhatIsAcceptedMustFailAndNothingElseMay(t *testing.T) {
	const accepted, needless = string(result.Accepted), "c.yaml:7: this item of accept is no longer needed"
	skip, waiver := result.Acceptance{}, result.Acceptance{Waive: "domains-stay"}
	briefly := func(r *run) {
		r.web()
		r.list("web")
		r.sleep(time.Second)
		r.patch(zone("east"), "spec: {broken: true}")
	}
	checkVerdicts(t, map[string]verdictCase{
		"a skip of a failure":     {accepted, "!" + needless, accepting(skip, missesZone)},
		"a skip of a broken rule": {accepted, "!" + needless, accepting(skip, breaksRule)},
		"a replacement":           {accepted, "!" + needless, accepting(result.Acceptance{Replace: "a.yaml"}, missesZone)},
		"a skip of a stall": {byEnvironment, "did not answer", accepting(skip, func(r *run) {
			r.web()
			r.create(zone("west"), "")
			r.stall(0, time.Hour)
			r.expect(domains("web", "east", "west"), bounds{})
		})},
		"a skip of a pass":                     {byInput, needless, accepting(skip, works)},
		"a base need not fail":                 {passes, "!" + needless, accepting(result.Acceptance{Optional: true}, works)},
		"a waiver":                             {passes, "domains-stay accepted: ToyCluster web: it lost east & deletions-finish passed", accepting(waiver, breaksRule)},
		"a waiver of a kept rule":              {byInput, needless + " & does not break the rule domains-stay", accepting(waiver, works)},
		"a waiver of another rule":             {byProvider, "rule domains-stay is broken", accepting(result.Acceptance{Waive: "claims-last"}, breaksRule)},
		"a waiver excuses no step":             {byProvider, "!" + needless, accepting(waiver, missesZone)},
		"a brief breach needs it":              {passes, "domains-stay accepted", accepting(waiver, briefly)},
		"but fails nothing without":            {passes, "domains-stay passed", briefly},
		"a built-in scenario cannot be edited": {byProvider, "!add waive", func(r *run) { r.header.BuiltIn = true; breaksRule(r) }},
	})
}

func TestAWaiverOfARuleThatWasNotJudgedMayBeNeeded(t *testing.T) {
	for reason, want := range map[string]bool{"the manager was stopped": true, waivedPrefix + "on purpose": false} {
		s := result.Scenario{
			Status: result.Passed, Accepted: []result.Acceptance{{Waive: "writes-stop"}},
			Rules: []result.Rule{{Name: "writes-stop", Status: result.Skipped, Reason: reason}},
		}
		if Accept(&s, false); s.Status.OK() != want {
			t.Errorf("%s: got %s", reason, s.Status)
		}
	}
}

func TestASkipExcusesNoCrashAndNoBrokenMachine(t *testing.T) {
	for _, problem := range []history.Problem{{Origin: result.BlameProvider, Crashed: true}, {Origin: result.BlameEnvironment}, {Origin: result.BlameInput}} {
		s := result.Scenario{Status: problem.Origin.Status(), Accepted: []result.Acceptance{{}}, Failure: &result.Failure{Blame: problem.Origin, Crashed: problem.Crashed}}
		if Accept(&s, true); s.Status.OK() || s.ToAccept != nil {
			t.Errorf("%+v gave %+v", problem, s)
		}
	}
}

func TestAFailureOnACheckoutSaysWhatWouldAcceptIt(t *testing.T) {
	for want, script := range map[string]func(*run){"domains-stay": breaksRule, "": missesZone} {
		if got := play(t, script).ToAccept; got != nil {
			t.Errorf("without a checkout: %+v", got)
		}
		got := play(t, func(r *run) { r.header.Acceptable = true; script(r) }).ToAccept
		if got == nil || got.Waive != want {
			t.Fatalf("got %+v, want %q", got, want)
		}
		if again := play(t, accepting(*got, script)); !again.Status.OK() {
			t.Errorf("%+v does not accept it: %s", got, textOf(again))
		}
	}
}

func TestACuredDefectExcusesNoRule(t *testing.T) {
	stale := func(cured string, then func(*run)) func(*run) {
		return func(r *run) {
			r.header.Cured = []string{cured}
			r.web()
			r.patch(infra("web"), "spec: {stale: true}")
			r.create(zone("west"), "")
			then(r)
		}
	}
	checkVerdicts(t, map[string]verdictCase{
		"it is back":       {byProvider, "rule status-settles is broken & toy-stale, which .simctl.yaml lists as fixed", stale("toy-stale", func(*run) {})},
		"another is cured": {passes, "status-settles known-bug: toy-stale", stale("other", func(*run) {})},
		"it was only slow": {passes, "status-settles passed", stale("toy-stale", func(r *run) { r.listAfter(20*time.Second, "east", "west") })},
	})
}

func TestOneCauseReadsTheSameInAnyScenario(t *testing.T) {
	cause := func(name, text string) string {
		return play(t, func(r *run) {
			r.web()
			r.create(zone(name), "")
			r.list("web", "east", "bogus")
			r.reconciled(infra("web"), time.Second, fmt.Sprintf("%s zone %s in %s at port 20%d", text, name, namespace, len(name)))
			r.expect(domains("web", "east", name), bounds{})
		}).Failure.Cause
	}
	if a, b, c := cause("west", "cannot get"), cause("north", "cannot get"), cause("west", "cannot tag"); a == "" || a != b || a == c {
		t.Errorf("got %q, %q and %q", a, b, c)
	}
}
