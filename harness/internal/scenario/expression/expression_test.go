package expression

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/schema"
)

func TestReads(t *testing.T) {
	for source, want := range map[string]string{
		"self.a.b == 1":                           "a a.b",
		"has(self.a.b) && self['c'][0].d":         "a a.b c c.[] c.[].d",
		"self.?a.orValue(self.b).size() == 1":     "b a",
		"self.l.exists(c, c.x.all(c, c.y))":       "l l.[] l.[].x l.[].x.[] l.[].x.[].y",
		"[self.a].exists(self, self.not_of_self)": "a",
		"self.m[self.k].v in ['a']":               "k m m.[] m.[].v",
	} {
		p, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, read := range p.Reads {
			got = append(got, strings.Join(read, "."))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reads %q", source, got)
		}
	}
}

func mustCompile(t *testing.T, source string) *Predicate {
	t.Helper()
	p, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBadLiteralsDoNotCompile(t *testing.T) {
	for _, source := range []string{
		"self.name.matches('*west')", "matches(self.name, '(')", "duration(self.age) > duration('1 hour')", "timestamp(self.at) > timestamp('today')",
	} {
		if _, err := Compile(source); err == nil {
			t.Errorf("%s compiles", source)
		}
	}
}

const crd = `{spec: {versions: [
  {name: v2, schema: {openAPIV3Schema: {type: object, properties: {
    spec: {type: object, properties: {paused: {type: boolean}, replicas: {type: integer}, mode: {type: string, enum: [Fast, Slow]},
      port: {x-kubernetes-int-or-string: true}, free: {type: object, x-kubernetes-preserve-unknown-fields: true}}},
    status: {type: object, properties: {conditions: {type: array, items: {type: object, properties: {
      type: {type: string}, status: {type: string}, lastTransitionTime: {type: string, format: date-time}}}}}}}}}},
  {name: v1, schema: {openAPIV3Schema: {type: object, properties: {
    status: {type: object, properties: {ready: {type: boolean}, old: {type: object, properties: {count: {type: integer}}}}}}}}}]}}`

func TestCheck(t *testing.T) {
	data, _ := yaml.YAMLToJSON([]byte(crd))
	versions, err := schema.OfCRD(data)
	if err != nil {
		t.Fatal(err)
	}
	const fits = "<nil>"
	for source, want := range map[string]string{
		"self.status.conditions.exists(c, c.type == 'Paused' && c.status == 'True')":                           fits,
		"self.metadata.namespace == 'a' && self.metadata.labels.tier == 'b'":                                   fits,
		"timestamp(self.metadata.creationTimestamp) < timestamp(self.status.conditions[0].lastTransitionTime)": fits,
		"self.spec.port == 1 || self.spec.free.any.thing == 'a'":                                               fits,
		"self.?spec.?paused.orValue(false) && 'mode' in dyn(self.spec)":                                        fits,
		"has(self.status.ready) && self.status.ready":                                                          fits,
		"has(self.status.old) && self.status.old.count > 1":                                                    fits,
		"!self.status.conditions.exists(c, c.type == 'Paused' && c.status == true)":                            "(string, bool)",
		"self.status.conditions.filter(c, c.type == 'a').all(c, c.status != 'false')":                          `never has "false" in status.conditions[].status; did you mean "False"`,
		"self.status.conditions.filter(c, c.type == 'a').all(c, !has(c.tpye))":                                 `no field status.conditions[].tpye; did you mean "type"`,
		"!(self.spec.mode in ['Fast', 'Solw'])":                                                                `never has "Solw"`,
		"self.spec.replicas != '3'":                                                                            "(int, string)",
		"self.metadata.labels['a'] != true":                                                                    "(string, bool)",
		"!(1 in self.metadata.finalizers)":                                                                     "(int, list(string))",
		"self.metadata.name":                                                                                   "it gives string",
		"self.status.ready":                                                                                    "no field status.ready",
		"!has(self.status.raedy)":                                                                              `did you mean "ready"`,
		"has(self.status.old) && self.status.old.count == 'a'":                                                 "(int, string)",
		"'mode' in self.spec":                                                                                  "wrap it in dyn()",
	} {
		if got := fmt.Sprint(mustCompile(t, source).Check(versions["v2"], versions["v1"])); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", source, got)
		}
	}
}

func TestEvalTellsWhatIsUnsetFromOtherErrors(t *testing.T) {
	object := map[string]any{"name": "a", "list": []any{}}
	for source, unset := range map[string]bool{
		"self.none": true, "self.list[0]": true, "self.name": false, "int(self.name) > 0": false, "'a'.matches('(' + self.name)": false,
	} {
		if truth, err := mustCompile(t, source).Eval(t.Context(), object); truth || err == nil || errors.Is(err, ErrUnset) != unset {
			t.Errorf("%s: got %t, %v", source, truth, err)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := mustCompile(t, "lists.range(100000).all(a, lists.range(100000).all(b, a+b >= 0))").Eval(ended, object); !errors.Is(err, ErrCost) {
		t.Errorf("a long loop gives %v", err)
	}
}

func TestNeverTrue(t *testing.T) {
	for source, want := range map[string]bool{"false": true, "1 == 2 && self.a": true, "true": false, "has(self.a)": false, "false || self.a": false} {
		if got := mustCompile(t, source).NeverTrue(t.Context()); got != want {
			t.Errorf("%s: got %t", source, got)
		}
	}
}

var web = map[string]any{
	"metadata": map[string]any{"name": "web", "labels": map[string]any{"a/b": "it's"}},
	"spec":     map[string]any{"replicas": int64(2)},
	"status":   map[string]any{"conditions": []any{map[string]any{"type": "Other"}, map[string]any{"type": "Ready", "status": "False"}}},
}

func TestAlwaysTrue(t *testing.T) {
	for source, want := range map[string]bool{
		"true": true, "1 == 1": true, "has(self.metadata)": true, "has(self.spec)": true, "self.metadata.name == 'web'": true, "self == self": true,
		"size(self.status.conditions) >= 0": true, "self.spec.replicas == 2 || self.spec.replicas != 2": true, "!has(self.spec.a) || has(self.spec.a)": true,

		"self.spec.replicas == 2": false, "self.spec.replicas != 3": false, "!has(self.status.ready)": false, "size(self.status.conditions) < 7": false,
		"has(self.metadata.deletionTimestamp)": false, "!('a' in self.metadata.labels)": false, "self.spec.zones != ['a', 'b']": false,
		"!self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True' && c.reason == 'Fine')": false,
	} {
		if got := mustCompile(t, source).AlwaysTrue(t.Context(), web); got != want {
			t.Errorf("%s: got %t", source, got)
		}
	}
}

func TestObservedIsTrueOfTheObject(t *testing.T) {
	for source, want := range map[string]string{
		"self.spec.replicas == 3 && self.status.ready":                              "self.spec.replicas == 2 && !has(self.status.ready)",
		"self.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')": "self.status.conditions.exists(x, x.type == 'Ready' && x.status == 'False')",
		"self.status.conditions.exists(c, c.type == 'Paused')":                      "size(self.status.conditions) == 2",
		"self.metadata.labels['a/b'] == self.metadata.labels['c/d']":                `self.metadata.labels['a/b'] == 'it\'s' && !('c/d' in self.metadata.labels)`,
	} {
		got := mustCompile(t, source).Observed(web)
		if truth, err := mustCompile(t, got).Eval(t.Context(), web); got != want || !truth {
			t.Errorf("%s: got %s, which gives %t, %v", source, got, truth, err)
		}
	}
}
