package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func sample(name string, edits ...string) string {
	text := string(must(os.ReadFile("testdata/" + name)))
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			panic(name + " lacks " + edits[i])
		}
	}
	return strings.NewReplacer(edits...).Replace(text)
}

// racks has one cluster, whose failure domain is rack-1.
func racks(edits ...string) string { return sample("stray-file/cluster.yaml", edits...) }

type files = map[string]string

func fromFolder(t *testing.T, content files) Options {
	t.Helper()
	folder := t.TempDir()
	for name, text := range content {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return Options{Paths: []string{folder}}
}

const (
	listed  = "failure domains: rack-1\n"
	none    = "failure domains: none\n"
	unknown = "failure domains: cannot tell\n"
)

// says checks that the text has each part, or lacks it if it begins with !.
func says(t *testing.T, o Options, parts ...string) {
	t.Helper()
	text, _ := render(t, o)
	for _, part := range parts {
		if part, lacks := strings.CutPrefix(part, "!"); strings.Contains(text, part) == lacks {
			t.Errorf("want %q to be there: %t, in\n%s", part, !lacks, text)
		}
	}
}

func refuses(t *testing.T, o Options, want string) {
	t.Helper()
	if _, err := Run(t.Context(), capv, o); err == nil || !strings.Contains(err.Error(), want) || result.BlameOf(err) != result.BlameInput {
		t.Errorf("got %v, want bad input with %q", err, want)
	}
}

func TestKustomizationsAreBuilt(t *testing.T) {
	says(t, Options{Paths: []string{"testdata/kustomize"}}, listed, "!note")
	says(t, Options{Paths: []string{"testdata/kustomize/cluster.yaml", "testdata/kustomize/kustomization.yaml"}}, listed, "!note")

	overlay := sample("kustomize/kustomization.yaml", "cluster.yaml", "../base")
	repository := func(more files) Options {
		all := files{"base/kustomization.yaml": "resources: [cluster.yaml]", "base/cluster.yaml": sample("kustomize/cluster.yaml"), "prod/kustomization.yaml": overlay}
		maps.Copy(all, more)
		return fromFolder(t, all)
	}
	says(t, repository(nil), listed, "!note")
	says(t, repository(files{"prod/kustomization.yaml": overlay + "namespace: prod"}), "prod/web", listed, "!default/web")
	says(t, repository(files{"test/kustomization.yaml": "resources: [../base]"}), unknown, "comes from both")
	says(t, repository(files{"prod/forgotten.yaml": racks("rack-1", "rack-2")}), listed, "forgotten.yaml, which is no part of a kustomization")
	says(t, repository(files{"flux/kustomization.yaml": "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}}"}), listed, "!note")
	says(t, repository(files{"apps/kustomization.yaml": "resources: [absent.yaml]"}), listed, "cannot be built", "!could not be read")
	says(t, repository(files{"more/kustomization.yaml": "resources: [absent.yaml, z.yaml]", "more/z.yaml": racks("rack-1", "rack-2")}), unknown, "z.yaml could not be read")
	refuses(t, fromFolder(t, files{"kustomization.yaml": "resources: [absent.yaml]", "cluster.yaml": racks()}), "cannot be built")
}

func TestKustomizationsFetchNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("explain asked for %s", r.URL) }))
	defer server.Close()
	refuses(t, fromFolder(t, files{"kustomization.yaml": "resources: ['" + server.URL + "']"}), "fetches nothing")
	refuses(t, Options{Paths: []string{"testdata/aliases"}}, "c.yaml:9: aliases expand to more than the limit")
}

func TestStrayFilesArePassedOver(t *testing.T) {
	says(t, Options{Paths: []string{"testdata/stray-file"}}, listed, "chart-template.yaml, which looks like a Helm template", "!could not be read")
	refuses(t, Options{Paths: []string{"testdata/stray-file/chart-template.yaml"}}, "chart-template.yaml:3")
	refuses(t, fromFolder(t, files{"a.yaml": "kind: [", "b.yaml": "a: b"}), "a.yaml:1: not valid YAML")

	const duplicate = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {zone: b, zone: c}\n"
	says(t, fromText(duplicate+"---\n"+racks()), listed, "<stdin>:4: duplicate key")
	for name, text := range (files{
		"duplicate.yaml": duplicate,
		"comments.json":  "// Editor settings\n{\"zone\": 1, /* why */ \"a\": 2}",
		"latin1.yaml":    "name: caf\xe9",
		"database.yaml":  "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata:\n  name: {{ .Release.Name }}",
		"workload.yaml":  "apiVersion: apps/v1\nkind: Deployment\n{{- if .Values.x }}\nspec: {}\n{{- end }}",
	}) {
		says(t, fromFolder(t, files{"cluster.yaml": racks(), name: text}), listed, "Passed over", name, "!could not be read")
	}
	const zone = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nkind: VSphereDeploymentZone\nmetadata: {name: rack-2}\n"
	for name, text := range (files{
		"syntax.yaml":   zone + "spec: [",
		"ytt.yaml":      zone + "spec:\n  server: #@ data.values.server",
		"shape.yaml":    zone + "spec: {controlPlane: 'no'}",
		"joined.yaml":   duplicate + zone,
		"kindless.yaml": strings.Replace(zone, "kind:", "kin:", 1),
		"helm.yaml":     "{{- if .Values.zones }}\na: b\n---\n" + zone + "---\n{{- end }}",
		"comments.json": `/* A zone */ {"apiVersion":"infrastructure.cluster.x-k8s.io/v1beta1","kind":"VSphereDeploymentZone"}`,
	}) {
		says(t, fromFolder(t, files{"cluster.yaml": racks(), name: text}), unknown, name+" could not be read")
	}
	pool := "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineDeployment\nspec: ["
	says(t, fromFolder(t, files{"cluster.yaml": racks(), "pool.yaml": pool}), listed, "unsettled", "pool.yaml could not be read")
}

func TestVariables(t *testing.T) {
	t.Setenv("SET", "vcenter.example.invalid")
	t.Setenv("EMPTY", "")
	const zoneServer, selector = "server: vcenter.example.invalid\n  failureDomain:", "failureDomainSelector: {}"
	server := func(value string) Options { return fromText(racks(zoneServer, "server: "+value+"\n  failureDomain:")) }
	for _, value := range []string{"${SET}", "'${ SET }'", "${SET:=other}", "${SET:=${UNSET}}", "${UNSET:=${SET}}", "${UNSET=vcenter}.example.invalid", "${EMPTY:-vcenter.example.invalid}", "${SET}${EMPTY}"} {
		says(t, server(value), listed)
	}
	for _, value := range []string{"${UNSET}", "${UNSET}.invalid", "${OTHER:=${UNSET}}", "${UNSET/a/b}"} {
		says(t, server(value), unknown, "value of ${UNSET};", "!finding", "!fix")
	}
	says(t, server("${UNSET}.test"), none, "!depends")
	says(t, server(`"{{ .Values.server }}"`), unknown, "render the template")
	for _, edits := range [][]string{
		{selector, "failureDomainSelector: ${UNSET}"},
		{selector, "failureDomainSelector: {matchLabels: {a: ${UNSET}}}"},
		{selector, "failureDomainSelector: {matchLabels: {a: b}}", "Zone\nmetadata: {", "Zone\nmetadata: {labels: {a: ${UNSET}}, "},
		{selector, "${UNSET}\n  a: b"},
		{"  failureDomain:", "  controlPlane: ${UNSET}\n  failureDomain:"},
		{"rack-1", "${UNSET}"},
		{"VSphereCluster, name: web", "VSphereCluster, name: ${UNSET}"},
	} {
		says(t, fromText(racks(edits...)), unknown, "${UNSET}", "!finding")
	}
	// The answer is the same whatever these are.
	for _, edits := range [][]string{
		{"web", "${UNSET}"},
		{"vcenter.example.invalid", "${UNSET}"},
		{selector, selector + "\n  thumbprint: ${UNSET}\n  script: echo ${#a[@]} ${!b} $${c}"},
		{"Zone\nmetadata: {", "Zone\nmetadata: {labels: {a: ${UNSET}}, "},
	} {
		says(t, fromText(racks(edits...)), listed, "!depends")
	}
	t.Setenv("PASSWORD", `a"b`)
	says(t, fromText(racks()+"---\napiVersion: v1\nkind: Secret\nstringData: {password: \"${PASSWORD}\"}"), listed, `!a"b`)
}

func TestObjectsWithoutANamespace(t *testing.T) {
	t.Setenv("NAMESPACE", "")
	placed := func(namespace, flag string) Options {
		o := fromText(sample("class.yaml", "{name: web}", "{name: web, namespace: '"+namespace+"'}"))
		o.Namespace = flag
		return o
	}
	says(t, placed("team", "team"), "team/web", listed)
	says(t, placed("", "team"), "team/web", listed)
	says(t, placed("team", ""), unknown, "say where with -n", "!finding")
	for _, flag := range []string{"", "classes", "team"} {
		o := fromText(sample("class.yaml", "{name: web}", "{name: web, namespace: team}", "class: racks", "class: racks\n    classNamespace: classes"))
		o.Namespace = flag
		says(t, o, "team/web", map[string]string{"": "applied in classes; say where with -n", "classes": listed, "team": "but it is in team"}[flag])
	}
	says(t, placed("${NAMESPACE}", "team"), "team/web", listed)
	says(t, placed("${NAMESPACE}", ""), "default/web", listed)
	t.Setenv("NAMESPACE", "team")
	says(t, placed("${NAMESPACE}", ""), "team/web", listed)
	says(t, placed("", ""), "default/web", listed)
	says(t, Options{Paths: []string{"testdata/class-without-namespace.yaml"}, Namespace: "team"}, "VSphereClusterTemplate basic, which is not in the input", "!finding")
}

func TestClassPatches(t *testing.T) {
	const server = "{name: server, value: vcenter.example.invalid}"
	with := func(variable string) Options {
		return fromText(sample("class.yaml", server, server+"\n      - "+variable))
	}
	edited := func(edits ...string) Options { return fromText(sample("class.yaml", edits...)) }
	says(t, edited(), listed, "!finding")
	says(t, edited("v1beta1", "v1beta2", "ref:", "templateRef:", "class: racks", "classRef: {name: racks}"), listed, "!finding")
	says(t, with("{name: spread, value: no}"), none, "no failureDomainSelector", "!refuse")
	says(t, with("{name: match, value: {labels: {tier: silver}}}"), none, "asks for tier=silver")
	says(t, edited("v1beta1\n            kind", "v1beta2\n            kind"), none, "no failureDomainSelector")

	says(t, with("{name: sprad, value: false}"), listed, `defines no variable "sprad"`)
	says(t, with("{name: port, value: high}"), listed, "will refuse the Cluster", "must be of type integer")
	says(t, edited(server, "{name: port, value: 1}"), unknown, `required variable "server" must be set`, "patches of ClusterClass racks fail")

	const operation = "            - {op: add, path: /spec/template/spec/server"
	says(t, edited(operation, "            - {op: add, path: /spec/template/spec/controlPlaneEndpoint/host, value: a}\n"+operation), listed, "unless the API server fills in", "!finding")
	says(t, edited("spec/failureDomainSelector", "spec/failureDomainSelector/matchLabels"), unknown, "patches of ClusterClass racks fail")

	says(t, with("{name: port, value: ${UNSET}}"), listed, "!finding")
	says(t, with("{name: spread, value: ${UNSET}}"), unknown, "${UNSET}", "!finding")
	says(t, edited(server, "{name: server, value: ${UNSET}}"), unknown, "${UNSET}", "!finding")
	says(t, edited(server, "{name: server, value: ${UNSET}}", "variable: server", "template: '{{ b64enc .server }}'"), unknown, "${UNSET}")

	says(t, edited("  patches:\n", "  patches:\n    - {name: more, external: {generateExtension: g}}\n"), unknown, "patch more is external")
	says(t, edited("  patches:\n", "  patches:\n    - {name: more, external: {validateExtension: v}}\n"), listed)
}

func TestFieldsAreReadByKindAndVersion(t *testing.T) {
	says(t, Options{Paths: []string{"testdata/old-api.yaml"}}, unknown, "v1alpha4", "!finding")
	says(t, fromText(racks("v1beta1\nkind: VSphereDeploymentZone", "v1alpha3\nkind: VSphereDeploymentZone")), unknown, "v1alpha3")
	says(t, fromText(racks("v1beta1", "v1", "failureDomainSelector: {}", "failureDomainSelector: [a]")), unknown)
	says(t, fromText(racks("failureDomainSelector: {}", "failureDomainSelector: {}\n  vpc: a\n  topology: b\n  failureDomains: {c: d}")), listed)

	const later = `{apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereCluster, metadata: {name: web},
 spec: {failureDomains: {controlPlane: {selector: {matchLabels: {role: main}}}}}}
---
{apiVersion: topology.tanzu.vmware.com/v1alpha1, kind: Zone, metadata: {name: a, labels: {role: main}}}
---
{apiVersion: topology.tanzu.vmware.com/v1alpha1, kind: Zone, metadata: {name: b}}`
	says(t, fromText(later), unknown, "needs the feature gate")
	o := fromText(later)
	o.FeatureGates = map[string]bool{"NamespaceScopedZones": true}
	if zones := must(Run(t.Context(), capv, o)).Clusters[0].Zones; !zones[0].ControlPlane || !zones[1].Included || zones[1].ControlPlane {
		t.Errorf("got %+v", zones)
	}
}

func TestZonesOfOtherClustersAreCounted(t *testing.T) {
	others := func(n int, server string) (text string) {
		for i := range n {
			text += fmt.Sprintf("---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereDeploymentZone, metadata: {name: z%d, labels: {far: x}}, spec: {server: %s}}\n", i, server)
		}
		return text
	}
	says(t, fromText(racks()+others(30, "far.invalid")), listed, "left out   30 more", "!z1")
	says(t, fromText(sample("kustomize/cluster.yaml")+others(30, "far.invalid")), none, "left out   30 more", "!z1")
	says(t, fromText(racks("example.invalid\n  failureDomain:", "test\n  failureDomain:")), none, `rack-1: its server is "vcenter.test"`)
	says(t, fromText(racks("{}", "{matchExpressions: [{key: far, operator: DoesNotExist}]}")+others(100, "vcenter.example.invalid")), listed, "left out   80 more", "z0: the selector")
	o := fromText(racks() + others(30, "far.invalid"))
	o.Zones = []string{"z29"}
	says(t, o, `z29: its server is "far.invalid"`)
}

func TestExitCodeIsZeroOnlyForWhatItCanVouchFor(t *testing.T) {
	zone := func(metadata, spec string) string {
		return racks() + "---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereDeploymentZone, metadata: {name: z" + metadata + "}, spec: {" + spec + "}}\n"
	}
	gold := strings.NewReplacer("Selector: {}", "Selector: {matchLabels: {tier: gold}}", "Zone\nmetadata: {", "Zone\nmetadata: {labels: {tier: gold}, ").Replace
	beside := func(more files) Options {
		more["cluster.yaml"] = racks()
		return fromFolder(t, more)
	}
	linked := func(name, target string) Options {
		o := beside(files{"inside/values.yaml": "a: b"})
		if err := os.Symlink(target, filepath.Join(o.Paths[0], name)); err != nil {
			t.Fatal(err)
		}
		return o
	}
	about := func(o Options, zone string) Options {
		o.Zones = []string{zone}
		return o
	}
	const supervisor = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: web}, spec: {infrastructureRef: {apiGroup: vmware.infrastructure.cluster.x-k8s.io, kind: VSphereCluster, name: web}}}
---
{apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereCluster, metadata: {name: web}}
---
{apiVersion: topology.tanzu.vmware.com/v1alpha1, kind: AvailabilityZone, metadata: {name: a}}
`
	gateOff := func(text string) Options {
		o := fromText(text)
		o.FeatureGates = map[string]bool{"NamespaceScopedZones": false, "Other": true}
		return o
	}
	for want, cases := range []map[string]Options{{
		"sound":                      fromText(racks()),
		"files that are no manifest": beside(files{"values.yaml": "a: b", "README.md": "[", ".tool.yaml": "["}),
		"a link within the folder":   linked("link", "inside"),
		"a zone of another server":   fromText(zone("", "server: other.invalid")),
		"a zone with other labels":   fromText(gold(zone(", labels: {tier: silver}", "server: 'https://vcenter.example.invalid'"))),
		"a known gate":               gateOff(supervisor),
	}, {
		"no selector":                fromText(sample("kustomize/cluster.yaml")),
		"a difference":               fromText(racks() + "status: {ready: true, failureDomains: {gone: {}}}"),
		"two zones lost":             {Paths: []string{"testdata/two-zones-lost.yaml"}},
		"a label on the wrong kind":  fromText(sample("two-zones-lost.yaml", "https://", "")),
		"a misspelt label":           fromText(gold(zone(", labels: {teir: gold}", "server: vcenter.example.invalid"))),
		"a label in another case":    fromText(gold(zone(", labels: {tier: Gold}", "server: vcenter.example.invalid"))),
		"a hidden file":              beside(files{".z.yaml": zone("", "server: vcenter")}),
		"a port":                     fromText(zone("", "server: 'vcenter.example.invalid:443'")),
		"a short name, not asked of": about(fromText(zone("", "server: vcenter")), "rack-1"),
		"a zone that is not ready":   fromText(zone("", "server: vcenter.example.invalid, failureDomain: rack-1}, status: {ready: false")),
		"a Zone with the gate off":   gateOff(supervisor + "---\n{apiVersion: topology.tanzu.vmware.com/v1alpha1, kind: Zone, metadata: {name: b}}"),
	}, {
		"a tab":                   {Paths: []string{"testdata/tab"}},
		"another kind's syntax":   fromText(racks() + "---\n{apiVersion: v1, kind: Secret, a: 1, a: 2}"),
		"a Helm template":         {Paths: []string{"testdata/stray-file"}},
		"a broken overlay":        beside(files{"a/kustomization.yaml": "resources: [absent.yaml]"}),
		"overlays in a cycle":     beside(files{"a/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [../a]"}),
		"a file left unlisted":    beside(files{"kustomization.yaml": "resources: [cluster.yaml]", "z.yaml": racks("rack-1", "rack-2")}),
		"a link out":              linked("link", t.TempDir()),
		"a link to nothing":       linked("zone.yaml", "absent"),
		"two definitions":         beside(files{"z.yaml": racks("Resources", "Other")}),
		"cannot tell":             fromText(sample("unset-variable.yaml")),
		"an unknown version":      {Paths: []string{"testdata/old-api.yaml"}},
		"an unknown gate":         fromText(supervisor),
		"no cluster":              fromText("{apiVersion: v1, kind: Secret}"),
		"a zone that is not here": about(fromText(racks()), "rack-9"),
	}} {
		for name, o := range cases {
			if report, err := Run(t.Context(), capv, o); err != nil || report.ExitCode() != want {
				t.Errorf("%s: want %d for %+v, %v", name, want, report, err)
			}
		}
	}
	refuses(t, fromText(strings.Replace(zone("", ""), "Zone, ", "Zonee, ", 1)), `did you mean "VSphereDeploymentZone"?`)
	refuses(t, fromText(strings.Replace(zone("", ""), "x-k8s.io/v1beta1, kind: VSphereDeploymentZone", "k8s.io/v1beta1, kind: VSphereDeploymentZone", 1)), "did you mean the group")
	refuses(t, fromText(zone(", lables: {tier: gold}", "")), `did you mean "labels"?`)
}

func TestJSONIsAsIfEncodedAtOnce(t *testing.T) {
	for _, text := range []string{fleet(3), "{apiVersion: v1, kind: Secret}"} {
		report := must(Run(t.Context(), capv, fromText(text)))
		var got bytes.Buffer
		if want := string(must(json.MarshalIndent(report, "", "  "))) + "\n"; report.WriteJSON(&got) != nil || got.String() != want {
			t.Errorf("got\n%s\nwant\n%s", &got, want)
		}
	}
}
