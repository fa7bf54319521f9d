package steps

import (
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

func validateWithClasses(t *testing.T, gates, step string) (*scenario.Scenario, yamlfile.Problems) {
	t.Helper()
	documents, problems := yamlfile.Parse("s.yaml", []byte(`apiVersion: simctl/v1
kind: Scenario
name: test
provider: p
featureGates: {`+gates+`}
steps:
  - applyTemplate: {path: t.yaml, cluster: web, namespace: team}
  - expect: {cluster: web, namespace: team, failureDomains: []}
  - `+step), yamlfile.Authored)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var s scenario.Scenario
	format := scenario.Format{Vocabularies: []scenario.Vocabulary{Vocabulary}, Providers: map[string]scenario.Provider{"p": {Name: "p", AnyGate: true, Selector: true, ClusterKinds: []string{"Infra"}}}}
	return &s, append(yamlfile.Decode(documents[0], &s, format.Keys()...), format.Validate(&s)...)
}

func TestValidateClasses(t *testing.T) {
	const cluster = "addCluster: {name: db, controlPlane: {replicas: 1}, "
	const edit = "applyTemplate: {path: t, edits: [{kind: K, "
	for _, test := range []struct{ step, problem string }{
		{cluster + "class: {name: c, variables: {a: {b: 1}}}, workers: [{name: a, class: w, replicas: 1}]}", ""},
		{cluster + "class: {name: c}, workers: [{name: a, replicas: 1}]}", "needs class"},
		{cluster + "class: {name: c}, selector: {}}", "would do nothing"},
		{cluster + "class: {name: c}, patches: {Infra: {}}}", "creates no Infra"},
		{cluster + "class: {name: c, namespace: A}}", "not a valid namespace"},
		{"addCluster: {name: db, class: {name: c}}", "has a control plane"},
		{"scale: {cluster: web, namespace: team, pool: md-0, replicas: 2}", ""},
		{"rollout: {cluster: web}", "another namespace"},
		{"applyTemplate: {path: ../t}", "inside the provider's source"},
		{"applyTemplate: {path: /t}", "inside the provider's source"},
		{"applyTemplate: {path: t, variables: {CLUSTER_NAME: a}}", "set cluster instead"},
		{"applyTemplate: {path: t, variables: {a-b: a}}", "not a variable's name"},
		{"applyTemplate: {path: t, generateSecrets: true}", "goes with cluster"},
		{edit + "json: [{op: add, path: /a, value: false}, {op: move, path: /a, from: /b}]}]}", ""},
		{edit + "name: n}]}", "exactly one of"},
		{edit + "omit: true, merge: {a: 1}}]}", "exactly one of"},
		{edit + "json: [{op: remov, path: /a}]}]}", `"remove"`},
		{edit + "json: [{op: remove, path: a.b}]}]}", "JSON pointer"},
		{edit + "json: [{op: add, path: /a}]}]}", "need a value"},
		{edit + "json: [{op: copy, path: /a}]}]}", "in from"},
		{"generate: {path: t, with: [A], without: [A]}", "both with and without"},
		{"generate: {path: t, classNamespace: a}", "goes with cluster"},
		{"generate: {path: t, classes: {a/b: t}}", "not a valid class name"},
		{"addExtension: {name: a.b}", "not a valid extension name"},
		{"addExtension: {name: a, namespaces: []}", "namespaces is empty"},
		{"addExtension: {name: a, edits: [{kind: K, omit: true}]}", "cannot leave"},
		{"fault: {extension: {name: a, blocks: BeforeClusterCreate}}", "no earlier step creates extension"},
		{"{addExtension: {name: a}}\n  - fault: {extension: {name: a, blocks: AfterClusterUpgrade}}", "not a hook that can block"},
	} {
		_, problems := validateWithClasses(t, "ClusterTopology: true, RuntimeSDK: true", test.step)
		if test.problem == "" && len(problems) == 0 {
			continue
		}
		line := 9 + strings.Count(test.step, "\n")
		if test.problem == "" || len(problems) != 1 || problems[0].At.Line != line || !strings.Contains(problems[0].Message, test.problem) {
			t.Errorf("%s: got %v, want %q", test.step, problems, test.problem)
		}
	}
}

func TestClassesNeedTheirGates(t *testing.T) {
	for gate, step := range map[string]string{
		"ClusterTopology": "addCluster: {name: db, controlPlane: {replicas: 1}, class: {name: c}}",
		"RuntimeSDK":      "addExtension: {name: a}",
	} {
		if _, problems := validateWithClasses(t, "", step); len(problems) != 1 || !strings.Contains(problems[0].Message, gate) {
			t.Errorf("%s: got %v, want a hint of %s", step, problems, gate)
		}
	}
}

func TestGenerateNeedsClusterctlAndItsFiles(t *testing.T) {
	s, problems := validateWithClasses(t, "", "generate: {path: a, classes: {c: b}}")
	if len(problems) > 0 || !s.Needs.Clusterctl || !s.Needs.Kubeadm || s.Needs.Exclusive {
		t.Errorf("got %v and %+v", problems, s.Needs)
	}
	if files := s.Needs.Sources[1:]; len(files) != 2 || files[0].Path != "a" || files[1].Path != "b" || files[1].At.Line != 9 {
		t.Errorf("got files %v", files)
	}
}
