package judge

import (
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// misses adds a zone that the provider does not list, and expects it to.
func misses(before func(*run)) func(*run) {
	return func(r *run) {
		r.web()
		before(r)
		r.create(zone("west"), "")
		r.expect(domains("web", "east", "west"), bounds{})
	}
}

func TestBlameForAFailedExpectation(t *testing.T) {
	const missed = `expect FailureDomains within 5s of "create Zone west" & missing: west`
	copies := func(r *run) { r.after(time.Second, func() { r.set(infra("web"), listOf("east", "west")) }) }
	checkVerdicts(t, map[string]verdictCase{
		"the provider's": {
			byProvider, "line 5: " + missed + " & west should be listed & toy did not react: look at its watch on Zone & +5.0s deadline; nothing wrote to ToyCluster web",
			misses(func(*run) {}),
		},
		"it has no watch": {byProvider, "toy has started no watch on Zone", misses(func(r *run) { r.load.Unwatched = []string{"Zone"} })},
		"it was refused":  {byProvider, "cannot list zones", misses(func(r *run) { r.Add(history.Event{Type: history.Denied, Text: "cannot list zones"}) })},
		"it complains": {byProvider, "ToyCluster web has Ready=False: no quota", misses(func(r *run) {
			r.set(infra("web"), "status: {conditions: [{type: Ready, status: 'False', message: no quota}]}")
		})},
		"zones in a cloud": {byProvider, "no watch tells toy of those & !look at its watch", func(r *run) {
			r.header.Provider.OfferKinds, r.header.Provider.CloudKinds = []string{history.ZoneKind}, []string{history.ZoneKind}
			misses(func(r *run) {
				r.Put(history.Key{Kind: history.ZoneKind, Name: "west"}, history.CloudZone("west", true))
			})(r)
		}},
		"a simulator's gap": {byEnvironment, "a simulator could not answer: no route & " + missed, misses(func(r *run) { r.Add(history.Event{Type: history.Gap, Text: "no route"}) })},

		"the provider is left stopped":       {byInput, "the scenario has stopped toy, and not started it again", misses(func(r *run) { r.stop(provider) })},
		"it was started again":               {byProvider, missed, misses(func(r *run) { r.restart(provider) })},
		"it has just crashed":                {byProvider, missed, misses(func(r *run) { r.crash(history.Fault{}, time.Hour) })},
		"Cluster API is stopped, to no harm": {byProvider, missed, misses(func(r *run) { r.stop(core) })},
		"it would have copied the list":      {byInput, "the scenario has stopped capi", misses(func(r *run) { r.stop(core); copies(r) })},
		"a manager that has no part in it":   {byProvider, missed, misses(func(r *run) { r.stop("kubeadm-bootstrap"); copies(r) })},
		"a wrong call before the stop": {byProvider, "the first was Destroy", func(r *run) {
			r.called("Destroy")
			r.stop(provider)
			r.expect(NoCalls{Calls: []Call{{Method: "Destroy"}}}, bounds{})
		}},

		"a fault that did nothing":   {byInput, `the fault "outage" never took effect & ` + missed, misses(func(r *run) { r.fault(history.Fault{}, 0) })},
		"a fault that did":           {byProvider, missed, misses(func(r *run) { r.fault(history.Fault{}, 3) })},
		"CEL that is in error":       {byInput, "the CEL expression cannot be evaluated", func(r *run) { r.web(); r.expect(satisfies(infra("web"), "self.kind > 1"), bounds{}) }},
		"CEL of a field not yet set": {byProvider, "observed ToyCluster web: false", func(r *run) { r.web(); r.expect(satisfies(infra("web"), "self.status.up"), bounds{}) }},
		"a verb's own wait":          {byProvider, "line 4: expect Gone\n", func(r *run) { r.web(); r.expect(Gone{history.Scope(zone("east"))}, bounds{OfVerb: true}) }},
		"which counts from its start": {passes, "step 4 passed in 3s", func(r *run) {
			r.web()
			r.after(3*time.Second, func() { r.called("A") })
			r.expect(Calls{{Method: "A"}}, bounds{OfVerb: true})
		}},
	})
}

func TestAFailureQuotesTheReconcileError(t *testing.T) {
	fails := func(then func(*run)) func(*run) {
		return misses(func(r *run) {
			for range 15 {
				r.reconciled(infra("web"), time.Second, "no such datacenter")
			}
			then(r)
		})
	}
	const quoted = "toy failed 15 times to reconcile ToyCluster web: no such datacenter"
	other := func(theirs history.Reconcile) func(*run) {
		return func(r *run) {
			theirs.Began, theirs.Object, theirs.Error = time.Now(), cluster("web"), "its own trouble"
			for range 20 {
				r.AddReconcile(theirs)
			}
		}
	}
	checkVerdicts(t, map[string]verdictCase{
		"it keeps failing":           {byProvider, quoted, fails(func(*run) {})},
		"the rate limit put one off": {byProvider, quoted, fails(func(r *run) { r.reconciled(infra("web"), time.Second, "") })},
		"it has succeeded since":     {byProvider, "!no such datacenter", fails(func(r *run) { r.reconciled(infra("web"), 0, "") })},
		"the provider's comes first": {byProvider, quoted + "\ncapi failed 20 times", fails(other(history.Reconcile{Manager: core}))},
		"never another scenario's":   {byProvider, quoted + " & !its own trouble", fails(other(history.Reconcile{Manager: provider, Foreign: true}))},
	})
}

func TestBlameForAnError(t *testing.T) {
	ends := func(p history.Problem, meanwhile ...func(*run)) func(*run) {
		return func(r *run) {
			r.web()
			r.step("apply", func() {
				for _, happen := range meanwhile {
					happen(r)
				}
				p.Message = "it went wrong"
				r.fail(p)
			})
		}
	}
	refused := func(refusal history.Refusal) history.Problem {
		return history.Problem{Origin: result.BlameProvider, Refusal: &refusal}
	}
	stalls := func(d time.Duration) func(*run) { return func(r *run) { r.stall(0, d); r.sleep(d) } }
	stops := func(r *run) { r.Add(history.Event{Type: history.ManagerStopped, Source: provider}) }
	supplied := func(r *run) { r.header.BuiltIn, r.header.Supplied = true, true }
	unanswered, input := history.Problem{Origin: result.BlameProvider, Unanswered: true}, history.Problem{Origin: result.BlameInput}
	const plain = "line 4: it went wrong"
	checkVerdicts(t, map[string]verdictCase{
		"the environment's":           {byEnvironment, plain + " & step 4 error", ends(history.Problem{Origin: result.BlameEnvironment})},
		"the input's":                 {byInput, plain, ends(input)},
		"a crash, even in a stall":    {byProvider, plain + " & step 4 failed", ends(history.Problem{Origin: result.BlameProvider, Crashed: true}, stalls(time.Minute))},
		"Kubernetes refuses a kind":   {byInput, plain, ends(refused(history.Refusal{}))},
		"Kubernetes refuses a label":  {byInput, plain, ends(refused(history.Refusal{Custom: true, Fields: []string{"metadata.labels"}}))},
		"the name is taken":           {byInput, plain, ends(refused(history.Refusal{Custom: true, Exists: true}))},
		"a CRD refuses":               {byProvider, plain, ends(refused(history.Refusal{Custom: true, Fields: []string{"spec.metadata.labels"}}), stalls(time.Minute))},
		"a webhook refuses":           {byProvider, plain, ends(refused(history.Refusal{ByWebhook: true, Fields: []string{"metadata.name"}}))},
		"the provider's own template": {byProvider, plain, ends(refused(history.Refusal{Shipped: true}))},
		"a webhook is down":           {byProvider, plain, ends(unanswered, stalls(time.Second))},
		"in a long stall":             {byEnvironment, "kube-apiserver did not answer for 12s: it went wrong", ends(unanswered, stalls(12*time.Second))},
		"its manager is left stopped": {byInput, "the scenario has stopped toy", ends(unanswered, stops)},
		"a simulator's gap":           {byEnvironment, "a simulator could not answer", ends(unanswered, func(r *run) { r.Add(history.Event{Type: history.Gap, Text: "no route"}) })},
		"a stall of an earlier step":  {byProvider, "it went wrong", func(r *run) { stalls(time.Minute)(r); ends(unanswered)(r) }},
		"a built-in scenario":         {byInput, plain, ends(input, func(r *run) { r.header.BuiltIn = true })},
		"on a checkout":               {byProvider, "works on the pinned provider", ends(input, supplied)},
		"that no provider could pass": {byInput, plain, ends(history.Problem{Origin: result.BlameInput, Unfit: true}, supplied)},
		"before any step": {byInput, "line 7: a typo & step 1 skipped", func(r *run) {
			r.fail(history.Problem{Origin: result.BlameInput, Line: 7, Message: "a typo"})
			r.web()
		}},
		"it ends a wait, which gets no verdict": {byEnvironment, "line 1: killed & !observed", func(r *run) {
			r.step("expect", func() {
				r.Add(history.Event{Type: history.Expecting, Expectation: r.expectation(VMs{Count: 1}, bounds{})})
				r.sleep(time.Minute)
				r.fail(history.Problem{Origin: result.BlameEnvironment, Message: "killed"})
			})
		}},
	})
}

func TestAFaultMustTakeEffect(t *testing.T) {
	watch := history.Fault{Manager: provider, Watched: "Zone"}
	crashPoint := func(f history.Fault, effects int) func(*run) {
		return func(r *run) {
			r.step("crash", func() {
				f.Summary, f.Line = "CreateVM", 1
				r.Add(history.Event{Type: history.CrashSet, Fault: &f})
				r.Add(history.Event{Type: history.Effects, Count: effects})
			})
			r.web()
		}
	}
	const unused = `the fault "outage" never took effect`
	checkVerdicts(t, map[string]verdictCase{
		"to the end":       {byInput, "line 1: " + unused, func(r *run) { r.fault(history.Fault{}, 0); r.web() }},
		"when it is ended": {byInput, unused + " & step 2 error", func(r *run) { r.fault(history.Fault{}, 0); r.clearFaults() }},
		"optional":         {passes, "step 2 passed", func(r *run) { r.fault(history.Fault{Optional: true}, 0); r.clearFaults() }},
		"on a watch":       {byInput, unused, func(r *run) { r.fault(watch, 0) }},
		"that is lacking":  {byProvider, "toy has started no watch on Zone", func(r *run) { r.load.Unwatched = []string{"Zone"}; r.fault(watch, 0) }},
		"beside a known bug": {byInput, unused + " & step 6 known-bug", func(r *run) {
			r.web()
			r.fault(history.Fault{}, 0)
			r.create(zone("west"), "")
			r.expect(domains("web", "east", "west"), bounds{KnownBug: "no watch", Instead: r.expectation(domains("web", "east"), bounds{})})
			r.list("web", "east", "west")
		}},
		"a crash point":    {byInput, `line 1: the manager never reached the crash point "CreateVM"`, crashPoint(history.Fault{}, 0)},
		"that was reached": {passes, "step 1 passed", crashPoint(history.Fault{}, 1)},
		"that need not be": {passes, "step 1 passed", crashPoint(history.Fault{Optional: true}, 0)},
		"reached only afterwards": {byInput, "never reached", func(r *run) {
			crashPoint(history.Fault{}, 0)(r)
			r.finish()
			r.Add(history.Event{Type: history.Effects, Count: 1})
		}},
	})
}

func TestAMisspellingIsBadInput(t *testing.T) {
	expects := func(c Condition) func(*run) {
		return func(r *run) {
			r.web()
			r.Add(history.Event{Type: history.NamespaceAdded, Target: namespace + "-team"})
			r.patch(zone("east"), "metadata: {labels: {tier: gold}}")
			r.called("CreateVM")
			r.expect(c, bounds{})
		}
	}
	labelled := func(key, value string) Choice {
		return Choice{Scope: history.Scope(zone("")), Labels: map[string]string{key: value}, Description: "such a Zone"}
	}
	elsewhere := func(suffix string) Choice {
		return choose(history.Key{Kind: "Zone", Namespace: namespace + suffix, Name: "east"})
	}
	checkVerdicts(t, map[string]verdictCase{
		"a zone":                {byInput, `there has been no zone "eats"; did you mean "east"?`, expects(domains("web", "eats"))},
		"no near miss":          {byProvider, "missing: north", expects(domains("web", "north"))},
		"a cluster":             {byInput, `no cluster "wbe"`, expects(domains("wbe", "east"))},
		"a zone of Machines":    {byInput, `no zone "East"`, expects(Machines{Namespace: namespace, Cluster: "web", Count: 1, In: []string{"East"}})},
		"a zone of VMs":         {byInput, `no zone "East"`, expects(VMs{Count: 1, Zones: map[string]int{"East": 1}})},
		"a method":              {byInput, `no call of "CreateVm"`, expects(Calls{{Method: "CreateVm"}})},
		"a target":              {byInput, `no call about "wbe"`, expects(Calls{{Target: "wbe"}})},
		"an object":             {byInput, `no Zone "eats"`, expects(satisfies(zone("eats"), "true"))},
		"a label":               {byInput, `no label "teir"`, expects(Quiet{labelled("teir", "gold")})},
		"an absent one's value": {byInput, `no tier of "glod"`, expects(Absent{labelled("tier", "glod")})},
		"a namespace":           {byInput, `no namespace "taem"`, expects(Absent{elsewhere("-taem")})},
		"a silent user":         {byInput, `no call by "amdin"`, expects(NoCalls{Calls: []Call{{User: "amdin"}}})},
		"what never existed":    {passes, "such a Zone never existed", expects(Absent{labelled("tier", "silver")})},
		"a contrast":            {passes, "!never existed", expects(Absent{elsewhere("-team")})},
		"who never called":      {passes, "guest made no call at all & no call at all acted on db", expects(NoCalls{Calls: []Call{{User: "guest", Target: "db"}}})},
		"in addCluster": {byInput, `the addCluster on line 2: there has been no ClusterClass "quikc-start"`, misses(func(r *run) {
			r.create(named("ClusterClass", "quick-start"), "")
			r.Add(history.Event{Type: history.Mentioned, Mention: &history.Mention{Cluster: cluster("web"), Line: 2, Class: "quikc-start"}})
		})},
		"in that of another cluster": {byProvider, "missing: west", misses(func(r *run) {
			r.Add(history.Event{Type: history.Mentioned, Mention: &history.Mention{Cluster: cluster("db"), Zones: []string{"eats"}}})
		})},
	})
}
