package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/cloud/vsphere"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
)

const fixture = "testdata/label-on-failure-domain.yaml"

var capv = vsphere.Plugin.Model

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fromText(text string) Options {
	return Options{Paths: []string{"-"}, Stdin: strings.NewReader(text)}
}

func render(t *testing.T, o Options) (text, asJSON string) {
	t.Helper()
	report, err := Run(t.Context(), capv, o)
	if err != nil {
		t.Fatal(err)
	}
	var a, b bytes.Buffer
	if report.WriteText(&a) != nil || report.WriteJSON(&b) != nil {
		t.Fatal("cannot write the report")
	}
	return a.String(), b.String()
}

func TestMisplacedLabel(t *testing.T) {
	text, asJSON := render(t, Options{Paths: []string{fixture}})
	for _, want := range []string{
		"team-a/web", "failure domains: none",
		"left out   rack-1: the label tier=gold is on VSphereFailureDomain rack-1, but the selector is matched against the labels of the VSphereDeploymentZone.",
		"kubectl label --overwrite vspheredeploymentzone rack-1 tier=gold\n",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the text lacks %q:\n%s", want, text)
		}
	}
	compact := strings.Join(strings.Fields(asJSON), "")
	for _, want := range []string{`"namespace":"team-a","name":"web"`, `"failureDomains":[]`, `"included":false`, `"reason":"LabelOnWrongKind"`} {
		if !strings.Contains(compact, want) {
			t.Errorf("the JSON lacks %s:\n%s", want, asJSON)
		}
	}
}

func TestEveryInputFormGivesOneAnswer(t *testing.T) {
	source := string(must(os.ReadFile(fixture)))
	documents := strings.Split(source, "---\n")
	folder := t.TempDir()
	var items, typedLists []string
	files := map[string]string{"values.yaml": "replicas: 3", "README.md": "# [", ".git/x.yaml": "["}
	for i, d := range documents {
		item := string(must(yaml.YAMLToJSON([]byte(d))))
		items, files[fmt.Sprintf("a/b/%d.%s", i, []string{"yaml", "YML", "json"}[i])] = append(items, item), item
		head, rest, _ := strings.Cut(item, `","metadata"`)
		typedLists = append(typedLists, head+`List","items":[{"metadata"`+rest+"]}")
	}
	for name, content := range files {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	jsonList := `{"apiVersion":"v1","items":[` + strings.Join(items, ",") + `],"kind":"List"}`
	var tabbed bytes.Buffer
	if err := json.Indent(&tabbed, []byte(jsonList), "", "\t"); err != nil {
		t.Fatal(err)
	}
	windows := "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	wantText, wantJSON := render(t, Options{Paths: []string{fixture}})
	for name, o := range map[string]Options{
		"stdin":         fromText(source),
		"folder":        {Paths: []string{folder}},
		"twice":         {Paths: []string{fixture, folder}},
		"JSON list":     fromText(jsonList),
		"tabs":          fromText(tabbed.String()),
		"YAML list":     fromText(string(must(yaml.JSONToYAML([]byte(jsonList))))),
		"JSON array":    fromText("[" + strings.Join(items, ",") + "]"),
		"JSON stream":   fromText(strings.Join(items, "\n") + "\n"),
		"typed lists":   fromText(strings.Join(typedLists, "\n")),
		"escaped emoji": fromText(strings.Replace(jsonList, `"name":"web"`, `"annotations":{"a":"\ud83d\ude00 \\ud83d"},"name":"web"`, 1)),
		"v1beta2":       fromText(strings.ReplaceAll(source, "v1beta1", "v1beta2")),
		"Notepad":       fromText(windows),
		"PowerShell":    fromText(string(wide)),
		"other kinds":   fromText(source + "---\n{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db}}\n---\n{apiVersion: apps/v1, kind: Deployment}\n---\n"),
	} {
		t.Run(name, func(t *testing.T) {
			if text, asJSON := render(t, o); text != wantText || asJSON != wantJSON {
				t.Errorf("got\n%s\nwant\n%s", text, wantText)
			}
		})
	}
}

func TestBadInputNamesFileAndLine(t *testing.T) {
	source := string(must(os.ReadFile(fixture)))
	edit := func(old, replacement string) Options { return fromText(strings.Replace(source, old, replacement, 1)) }
	for want, o := range map[string]Options{
		"<stdin>:1: there is no Kubernetes object":           fromText(""),
		"<stdin>:2: not valid YAML":                          fromText("kind: Zone\n\tname: a\n"),
		"<stdin>:19: spec.controlPlane must be true or":      edit("controlPlane: true", `controlPlane: "false"`),
		"<stdin>:5: metadata.labels must be a mapping":       edit("labels:\n    tier: gold", "labels: tier=gold"),
		"<stdin>:1: the object has no kind":                  edit("kind: VSphereFailureDomain\n", ""),
		"<stdin>:1: the object has no metadata.name":         edit("  name: rack-1\n", ""),
		"<stdin>:1: the VSphereFailureDomain has no apiVers": edit("apiVersion", "apiversion"),
		`<stdin>:23: unknown kind "VsphereCluster"`:          edit("VSphereCluster", "VsphereCluster"),
		"absent.yaml: cannot be read":                        {Paths: []string{"absent.yaml"}},
		"absent.conf: cannot be used as a kubeconfig":        {Kubeconfig: "absent.conf"},
		"give either manifests":                              {},
		`did you mean "NamespaceScopedZones"?`:               {Paths: []string{fixture}, FeatureGates: map[string]bool{"NamespacedScopedZone": true}},
		`did you mean "team-a/web"?`:                         {Paths: []string{fixture}, Namespace: "team-a", Cluster: "wbe"},
	} {
		_, err := Run(t.Context(), capv, o)
		if err == nil || !strings.Contains(err.Error(), want) || result.BlameOf(err) != result.BlameInput {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
}

func TestBooleansAreReadAsKubectlReadsThem(t *testing.T) {
	source := strings.NewReplacer("controlPlane: true", "controlPlane: no", "matchLabels:\n      tier: gold", "{}").Replace(string(must(os.ReadFile(fixture))))
	if zone := must(Run(t.Context(), capv, fromText(source))).Clusters[0].Zones[0]; zone.Reason != model.WorkersOnly {
		t.Errorf("got %+v", zone)
	}
}

func TestRedefinitionIsNotedAndControlCharactersAreRemoved(t *testing.T) {
	const cluster = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: "a\e[2J"}, spec: {paused: %t}}` + "\n---\n"
	text, _ := render(t, fromText(fmt.Sprintf(cluster+cluster, false, true)))
	if strings.Contains(text, "\x1b") || !strings.Contains(text, "<stdin>:1 and differently at <stdin>:3") || !strings.Contains(text, "is paused") || !strings.Contains(text, "would refuse the name") {
		t.Errorf("got %q", text)
	}
}

// fleet has a namespace or a vCenter, with three zones, for each of n clusters.
func fleet(n int) string {
	var b strings.Builder
	for i := range n {
		group := []string{"vmware.infrastructure", "infrastructure"}[i%2]
		fmt.Fprintf(&b, `---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: web, namespace: n%[1]d},
 spec: {infrastructureRef: {apiGroup: %[2]s.cluster.x-k8s.io, kind: VSphereCluster, name: web}}}
---
{apiVersion: %[2]s.cluster.x-k8s.io/v1beta2, kind: VSphereCluster, metadata: {name: web, namespace: n%[1]d},
 spec: {server: vc%[1]d.invalid, failureDomainSelector: {}}}
`, i, group)
		for z := range 3 {
			fmt.Fprintf(&b, []string{
				"---\n{apiVersion: topology.tanzu.vmware.com/v1alpha1, kind: Zone, metadata: {name: z%[1]d-%[2]d, namespace: n%[1]d}}\n",
				"---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereDeploymentZone, metadata: {name: z%[1]d-%[2]d}, spec: {server: vc%[1]d.invalid}}\n",
			}[i%2], i, z)
		}
	}
	return b.String()
}

// BenchmarkExplain reads, judges and prints a fleet. Its ns/cluster should not grow with the fleet.
func BenchmarkExplain(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprintf("clusters=%d", n), func(b *testing.B) {
			source := fleet(n)
			b.ReportAllocs()
			for b.Loop() {
				o := fromText(source)
				o.FeatureGates = map[string]bool{"NamespaceScopedZones": true}
				report := must(Run(b.Context(), capv, o))
				if len(report.Clusters) != n || len(report.Clusters[n-1].FailureDomains) != 3 || report.WriteText(io.Discard) != nil {
					b.Fatalf("wrong answer: %+v", report.Clusters[0])
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/cluster")
		})
	}
}
