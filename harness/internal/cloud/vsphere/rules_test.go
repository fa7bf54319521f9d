package vsphere

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
)

var (
	webCluster = history.Key{Kind: "Cluster", Namespace: "ns", Name: "web"}
	webInfra   = history.Key{Kind: "VSphereCluster", Namespace: "ns", Name: "web"}
)

func moment(seconds float64) time.Time {
	return time.Unix(1000, 0).Add(time.Duration(seconds * float64(time.Second)))
}

// supervisorPast reads a word every ten seconds: +a and -a add and delete a Zone, and =ab lists a and b, a capital being for workers only.
// A word that ends in ! comes a tenth of a second before the next.
func supervisorPast(script string) judge.Past {
	object := func(key history.Key, apiVersion string, more history.Object) history.Object {
		more["apiVersion"], more["kind"], more["metadata"] = apiVersion, key.Kind, map[string]any{"namespace": key.Namespace, "name": key.Name, "uid": "u"}
		return more
	}
	versions := []history.Version{{Key: webCluster, At: moment(0), Object: object(webCluster, "cluster.x-k8s.io/v1beta2", history.Object{
		"spec": map[string]any{"infrastructureRef": map[string]any{"apiGroup": supervisorKind.Group, "kind": webInfra.Kind, "name": "web"}},
	})}}
	at := 0.0
	for _, word := range strings.Fields("= " + script) {
		word, hurried := strings.CutSuffix(word, "!")
		version := history.Version{Key: history.Key{Kind: "Zone", Namespace: "ns", Name: word[1:]}, At: moment(at)}
		switch word[0] {
		case '+':
			version.Object = object(version.Key, topologyGroup+"/v1alpha1", history.Object{})
		case '=':
			var domains []any
			for _, letter := range word[1:] {
				domains = append(domains, map[string]any{"name": string(unicode.ToLower(letter)), "controlPlane": unicode.IsLower(letter)})
			}
			version.Key, version.Object = webInfra, object(webInfra, supervisorKind.Group+"/v1beta2", history.Object{"status": map[string]any{"failureDomains": domains}})
		}
		versions, at = append(versions, version), at+map[bool]float64{true: 0.1, false: 10}[hurried]
	}
	return judge.Past{
		Record: history.NewRecord(moment(at), versions), Model: capv, InfrastructureKind: webInfra.Kind, Zones: []history.Scope{{Kind: "Zone", Namespace: "ns"}},
		Gates: func(time.Time) map[string]bool { return map[string]bool{zonesGate: true} },
	}
}

func notes(breaches ...[]judge.Breach) string {
	var all []string
	for _, b := range slices.Concat(breaches...) {
		all = append(all, b.Note)
	}
	return strings.Join(all, "; ")
}

func TestRulesOfTheLists(t *testing.T) {
	for script, want := range map[string]string{
		"+a =a +b =ab -a =b":       "",
		"+a =a -a +a = =a":         "",
		"+a =a -a +a -a +a = =a =": "",
		"=a! +a =! -a":             "",
		"+a =a +b =! =ab":          "it lost a, which had stayed eligible",
		"+a +b =ab -b =":           "it lost a, which had stayed eligible",
		"+a =a -a = +a =a =":       "it lost a, which had stayed eligible",
		"+a =ab! =a":               "it gained b, which had never been eligible",
		"=b +b":                    "it gained b, which had never been eligible",
		"+a =A! =a":                "it has a with controlPlane: false",
	} {
		p := supervisorPast(script)
		if got := notes(p.DomainsStay(), p.DomainsEligible(), p.ControlPlaneFlags()); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

// A provider that lists the zones as they were at some earlier moment, and never goes back in time, breaks no rule.
func TestPropertyALaggingProviderIsNotBlamed(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 300 {
		states, seen, script := []string{""}, 0, ""
		for range 14 {
			now := states[len(states)-1]
			switch zone := string(rune('a' + random.IntN(3))); {
			case random.IntN(2) == 0:
				seen += random.IntN(len(states) - seen)
				script += " =" + states[seen]
			case strings.Contains(now, zone):
				states, script = append(states, strings.ReplaceAll(now, zone, "")), script+" -"+zone
			default:
				states, script = append(states, now+zone), script+" +"+zone
			}
		}
		p := supervisorPast(script)
		if got := notes(p.DomainsStay(), p.DomainsEligible(), p.ControlPlaneFlags()); got != "" {
			t.Fatalf("%s: %s", script, got)
		}
	}
}

func TestAListThatFollowsATimerIsPolled(t *testing.T) {
	// The zone comes at 10s, and is listed at 20s.
	p := supervisorPast("+a =a")
	run := func(began float64, again time.Duration) history.Reconcile {
		return history.Reconcile{Object: history.Key{Kind: "VSphereCluster", Namespace: "ns", Name: "web"}, Began: moment(began), Ended: moment(began), Again: again}
	}
	other := func(began float64) history.Reconcile {
		r := run(began, 0)
		r.Controller = "discovery"
		return r
	}
	// neighbours are the reconciles of other clusters, one after another, each taking a part of the time until the next.
	neighbours := func(every, part float64) (runs []history.Reconcile) {
		for at := 10.01; at < 19.85; at += every {
			runs = append(runs, history.Reconcile{Object: history.Key{Kind: "VSphereCluster", Namespace: "ns", Name: "db"}, Began: moment(at), Ended: moment(at + every*part)})
		}
		return runs
	}
	const period = 11 * time.Second
	timed := []history.Reconcile{run(8.9, period), run(19.9, period)}
	for name, c := range map[string]struct {
		runs    []history.Reconcile
		crowded history.Spans
		polled  bool
	}{
		"a timer":                   {timed, nil, true},
		"a timer and a watch":       {[]history.Reconcile{run(8.9, period), run(10.1, period)}, nil, false},
		"beside another controller": {[]history.Reconcile{run(8.9, period), other(9), run(19.9, period), other(19.95)}, nil, true},
		"a slow watch":              {[]history.Reconcile{run(8.9, 0), run(19.9, 0)}, nil, false},
		"a single requeue":          {[]history.Reconcile{run(8.9, period), run(19.9, 0)}, nil, false},
		"a queue of other clusters": {slices.Insert(slices.Clone(timed), 1, neighbours(0.04, 0.5)...), nil, false},
		"a few other clusters":      {slices.Insert(slices.Clone(timed), 1, neighbours(1, 0.1)...), nil, true},
		"no free worker":            {timed, history.Spans{{From: moment(9), To: moment(19.8)}}, false},
	} {
		if got := p.Polled(c.runs, c.crowded, func(time.Time) string { return "" }); (got != nil) != c.polled {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestASettledClusterHasItsZones(t *testing.T) {
	for script, want := range map[string]bool{"+a =a": true, "+a =a +b": false, "+a =A": false} {
		p := supervisorPast(script)
		if got := p.Settled().Eval(p.Latest()); got.OK != want {
			t.Errorf("%s: got %+v", script, got)
		}
	}
}
