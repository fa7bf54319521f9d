package behaviour

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// A script has a line for each second: an object's next version, "gone KIND NAME", "call METHOD TARGET", "requeue KIND NAME"
// or "step", at which the scenario changes something. What is in capitals and brackets is drawn anew for each run.
const cluster = `
{kind: Infra, metadata: {name: web, uid: <UUID>, creationTimestamp: "<TIME>"}, spec: {server: "127.0.0.1:<N>", endpoint: {port: <N>}, variables: [{name: apiPort, value: <N>}]}, status: {conditions: [{type: Ready, status: "False", reason: NoZones}]}}
step
{kind: Infra, metadata: {name: web, finalizers: [<ORDER>], annotations: {seen: "at <TIME> in <NS>", hash: "<HEX>"}}, status: {conditions: [{type: Ready, status: "True", reason: Ready, message: <HEX>}]}}
{apiVersion: cluster.x-k8s.io/v1, kind: Machine, metadata: {name: web-<CP>, labels: {cluster.x-k8s.io/control-plane: ""}}, spec: {failureDomain: <ZONE>}}
{kind: InfraVM, metadata: {name: web-<CP>}, spec: {pool: pool-of-<ZONE>, providerID: "toy://<UUID>"}}
{kind: CloudVM, metadata: {name: <UUID>}, name: web-<CP>, zone: <ZONE>, ids: {moref: vm-<N>}}
{apiVersion: cluster.x-k8s.io/v1, kind: Machine, metadata: {name: web-md-<MD>}, spec: {failureDomain: east, providerID: "toy://<UUID>"}, status: {phase: Running}}
{kind: InfraVM, metadata: {name: web-md-<MD>, ownerReferences: [{kind: Machine, name: web-md-<MD>, uid: <UUID>}]}, spec: {cpus: 2}, status: {ready: true}}
{kind: CloudVM, metadata: {name: <UUID>}, name: web-md-<MD>, zone: east, mac: "00:50:56:<BYTE>:<BYTE>:<BYTE>"}
call Clone web-md-<MD>
call GetVM web-md-<MD>
step
gone InfraVM web-<CP>
gone InfraVM web-md-<MD>
gone Machine web-<CP>
gone Machine web-md-<MD>`

func play(t *testing.T, seed uint64, script string) result.Behaviour {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 8))
	name := func() (text string) {
		for range 5 {
			text += string("bcdfghjklmnpqrstvwxz2456789"[random.IntN(27)])
		}
		return text
	}
	namespace := "sim-toy-" + name()
	script = strings.NewReplacer("<NS>", namespace, "<CP>", name(), "<MD>", name()+"-"+name(), "<ZONE>", []string{"east", "west"}[random.IntN(2)]).Replace(script)
	for mark, draw := range map[string]func() string{
		"<N>": func() string { return fmt.Sprint(1 + random.IntN(30000)) }, "<BYTE>": func() string { return fmt.Sprintf("%02x", random.IntN(256)) },
		"<HEX>": func() string { return fmt.Sprintf("%016x", random.Uint64()) }, "<ORDER>": func() string { return []string{"a, b", "b, a"}[random.IntN(2)] },
		"<TIME>": func() string { return time.Unix(random.Int64N(1<<31), 0).UTC().Format(time.RFC3339) },
		"<UUID>": func() string { return fmt.Sprintf("%08x-aaaa-4bbb-8ccc-%012x", random.Uint32(), random.Uint32()) },
	} {
		for strings.Contains(script, mark) {
			script = strings.Replace(script, mark, draw(), 1)
		}
	}
	h := history.Header{Scenario: result.Scenario{Namespace: namespace}, Provider: history.Provider{Manager: "toy"}, Status: result.Passed}
	var versions []history.Version
	var events []history.Event
	var reconciles []history.Reconcile
	at := time.Unix(1, 0)
	for line := range strings.Lines(strings.TrimSpace(script)) {
		words := append(strings.Fields(line), "", "", "")
		key := history.Key{Kind: words[1], Namespace: namespace, Name: words[2]}
		switch at = at.Add(time.Second); words[0] {
		case "step":
			events = append(events, history.Event{At: at, Type: history.Baseline, Span: &history.Span{From: at, To: at}})
		case "call":
			events = append(events, history.Event{At: at, Type: history.Call, Text: words[1], Target: words[2]})
		case "requeue":
			reconciles = append(reconciles, history.Reconcile{Manager: "toy", Object: key, Ended: at, Again: time.Minute})
		case "gone":
			versions = append(versions, history.Version{Key: key, At: at})
		default:
			var o history.Object
			if err := yaml.Unmarshal([]byte(line), &o); err != nil {
				t.Fatal(line, err)
			}
			if key = o.Key(); key.Kind != history.VMKind {
				key.Namespace = namespace
			}
			versions = append(versions, history.Version{Key: key, At: at, Object: o})
		}
	}
	at = at.Add(time.Second)
	record := history.NewRecord(at, versions, append(events, history.Event{At: at, Type: history.RulesDue, Rules: &history.Rules{Last: true, Idle: true}})...)
	record.Reconciles = reconciles
	return Of(h, record, func(method string) bool { return !strings.HasPrefix(method, "Get") }, []string{"hunter22"})
}

func describe(changes []result.BehaviourChange) string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, fmt.Sprint(c.Kind, " ", c.Objects, " ", c.Field, " ", c.Before, c.After))
	}
	return strings.Join(lines, "; ")
}

func TestPropertyWhatIsGeneratedOrPickedIsNoChange(t *testing.T) {
	for seed := range uint64(50) {
		if got := describe(Diff("s", play(t, seed, cluster), play(t, seed+100, cluster))); got != "" {
			t.Fatalf("seed %d: %s", seed, got)
		}
	}
}

func TestAChangeIsToldWithItsObjectAndField(t *testing.T) {
	for want, edit := range map[string][2]string{
		"Infra [web] status.conditions.Ready.reason [Ready] [Fine]":    {"reason: Ready", "reason: Fine"},
		"Infra [web] status.conditions.Ready.reason [NoZones] [Empty]": {"NoZones", "Empty"},
		"Infra [web] status.conditions.New [] [True]":                  {"message: <HEX>}", "message: <HEX>}, {type: New, status: 'True'}"},
		"InfraVM [web-md-*-*] metadata.annotations.team [] [a]":        {"ownerReferences:", "annotations: {team: a}, ownerReferences:"},
		"InfraVM [web-md-*-*] spec.cpus [2] [4]":                       {"cpus: 2", "cpus: 4"},
		"InfraVM [web-md-*-*] spec.note [] [[redacted]]":               {"cpus: 2", "cpus: 2, note: hunter22"},
		"CloudVM [web-md-*-*] zone [east] [west]":                      {"zone: east", "zone: west"},
		"CloudVM [all web-md-*-*] count [1] [2]":                       {"call Clone", "{kind: CloudVM, metadata: {name: <UUID>}, name: web-md-<MD>, zone: east}\ncall Clone"},
		"Extra [web] exists [] [yes]":                                  {"call Clone", "{kind: Extra, metadata: {name: web}}\ncall Clone"},
		"calls [to the cloud] Tag [] [web-md-*-*]":                     {"call GetVM", "call Tag"},
		"": {"call GetVM", "call GetOther\ncall CreateToken\ncall Clone"},
	} {
		for seed := range uint64(4) {
			if got := describe(Diff("s", play(t, seed, cluster), play(t, seed+100, strings.Replace(cluster, edit[0], edit[1], 1)))); got != want {
				t.Errorf("seed %d: got %q, want %q", seed, got, want)
			}
		}
	}
}

func TestARunThatGotFurtherByLuckIsNoChange(t *testing.T) {
	const (
		waiting = "{kind: Infra, metadata: {name: web}, status: {conditions: [{type: Ready, status: 'False', reason: Waiting}]}}\nstep\n"
		ready   = "call Create net\n{kind: Net, metadata: {name: net}}\n{kind: Infra, metadata: {name: web}, spec: {net: net}, status: {conditions: [{type: Ready, status: 'True', reason: Ready}]}}\n"
		requeue = "requeue Infra web"
	)
	if got := describe(Diff("s", play(t, 1, waiting+requeue), play(t, 2, waiting+ready))); got != "" {
		t.Errorf("while the provider meant to go on: %s", got)
	}
	const vm = "{kind: InfraVM, metadata: {name: vm}, status: {ready: true}}\n"
	probed := strings.Replace(vm, "status", "spec: {probe: tcp}, status", 1)
	for want, further := range map[string]string{"": vm + waiting + ready + probed, "InfraVM [vm] spec.probe [] [tcp]": probed + waiting + ready} {
		if got := describe(Diff("s", play(t, 1, vm+waiting+requeue), play(t, 2, further))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	changes := Diff("s", play(t, 1, waiting), play(t, 2, waiting+ready))
	if !slices.ContainsFunc(changes, func(c result.BehaviourChange) bool { return c.Field == "status.conditions.Ready" }) {
		t.Errorf("when it had given up: %s", describe(changes))
	}
	if got := describe(Diff("s", play(t, 1, waiting+requeue), play(t, 2, strings.Replace(waiting, "Waiting", "Pending", 1)+requeue))); !strings.HasSuffix(got, "[Waiting] [Pending]") {
		t.Errorf("another reason for waiting gave %q", got)
	}
}

func TestTheCallsForAMachineThatWasDeletedHalfMadeAreNoChange(t *testing.T) {
	const (
		asked   = "{apiVersion: cluster.x-k8s.io/v1, kind: Machine, metadata: {name: one}, spec: {failureDomain: east}}\ncall Clone one\n"
		made    = "{apiVersion: cluster.x-k8s.io/v1, kind: Machine, metadata: {name: one}, spec: {failureDomain: east, providerID: vm}}\n"
		deleted = "call Destroy one\ngone Machine one"
		powered = "call PowerOn one\n"
	)
	for _, c := range []struct{ before, after, want string }{
		{asked, asked + powered, ""},
		{asked, asked + powered + made, ""},
		{asked + powered + made, asked, ""},
		{asked + made, asked + powered + made, "calls [to the cloud] PowerOn [] [one]"},
		{asked, asked + "call PowerOn other\n", "calls [to the cloud] PowerOn [] [other]"},
	} {
		changes := Diff("s", play(t, 1, c.before+deleted), play(t, 2, c.after+deleted))
		if got := describe(slices.DeleteFunc(changes, func(c result.BehaviourChange) bool { return c.Kind != callsKind })); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestARecordThatEndsInAStepHasNoBehaviour(t *testing.T) {
	if got := Of(history.Header{}, history.NewRecord(time.Unix(1, 0), nil), nil, nil); got != nil {
		t.Errorf("got %v", got)
	}
}
