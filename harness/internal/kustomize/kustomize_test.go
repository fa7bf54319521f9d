package kustomize

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

type files = map[string]string

const (
	root      = "kustomization.yaml"
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
)

func write(t testing.TB, content files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o700) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return dir
}

func refuses(t *testing.T, content files, want string) {
	t.Helper()
	if _, _, err := Build(write(t, content), AnyFolder); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
		t.Errorf("%.300q: got %v, want %q", content[root], err, want)
	}
}

func plugin(kind, fields string) string {
	return "{apiVersion: builtin, kind: " + kind + ", metadata: {name: p}, " + fields + "}"
}

func TestNothingIsFetchedOrRun(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it asked for %s", r.URL) }))
	defer server.Close()
	tool := "#!/bin/sh\n: >\"$0.ran\"\n"
	tools := write(t, files{"git": tool, "helm": tool, "docker": tool})
	t.Setenv("PATH", tools)
	url := strings.Replace(server.URL, "//", "//me:secret@", 1) + "/a/b"
	here := strings.NewReplacer("URL", url, "BINARY", base64.StdEncoding.EncodeToString([]byte(url))).Replace
	patcher := plugin("PatchTransformer", "path: 'URL'")
	for _, kustomization := range []string{
		"resources: ['URL']", "Bases: ['git::URL']", "components: ['URL']", "resources: ['git@127.0.0.1:a/b']", "resources: ['file:///a/b']", "resources: [base]",
		"patches: [{path: 'URL'}]", "patchesStrategicMerge: ['URL']", "patchesJson6902: [{path: 'URL', target: {name: a}}]", "replacements: [{path: 'URL'}]",
		"configMapGenerator: [{name: a, files: ['a key=URL']}]", "configMapGenerator: [{name: a, env: 'URL'}]", "secretGenerator: [{name: a, envs: ['URL']}]",
		"commonAnnotations: {a: &a 'URL'}\ncrds: [*a]", "configurations: ['URL']", "openapi: {path: 'URL'}", "resources: [!!binary BINARY]", "re\u017fources: ['URL']",
		"generators: ['URL']", "validators: [plugin.yaml]", "transformers: [plugin.yaml]", "transformers: [plugins]", "transformers: [edited]",
		"transformers: [" + strconv.Quote(patcher) + "]",
		"transformers: [" + strconv.Quote("{apiVersion: v1, kind: List, items: ["+patcher+"]}") + "]",
		"transformers: [" + strconv.Quote(plugin("PatchTransformer", "PATH: !!binary BINARY")) + "]",
		"transformers: [" + strconv.Quote(plugin("ValueAddTransformer", "targetFilePath: 'URL'")) + "]",
		"helmCharts: [{name: a, repo: 'URL'}]", "helmChartInflationGenerator: [{chartName: a, chartRepoUrl: 'URL'}]",
	} {
		refuses(t, files{
			root: here(kustomization), "plugin.yaml": here(patcher), "base/Kustomization": here("resources: ['URL']"),
			"plugins/" + root: "resources: [p.yaml]", "plugins/p.yaml": here(patcher),
			"edited/" + root: here(`{resources: [p.yaml], patches: [{target: {name: p}, patch: '[{"op": "add", "path": "/path", "value": "URL"}]'}]}`),
			"edited/p.yaml":  plugin("PatchTransformer", "path: local.yaml"),
		}, "fetches nothing")
	}
	refuses(t, files{root: "generators: [p.yaml]", "p.yaml": plugin("HelmChartInflationGenerator", here("name: a, repo: 'URL'"))}, "helm")
	refuses(t, files{root: "generators: [p.yaml]", "p.yaml": "{apiVersion: a/v1, kind: A, metadata: {name: a, annotations: {config.kubernetes.io/function: 'exec: {path: git}'}}}"}, "plugins disabled")
	if ran, _ := filepath.Glob(filepath.Join(tools, "*.ran")); ran != nil {
		t.Error(ran)
	}
	if _, _, err := Build(write(t, files{root: here("{resources: [a.yaml], commonAnnotations: {path: 'URL'}}"), "a.yaml": here(configMap + "data: {path: 'URL'}")}), OwnFolder); err != nil {
		t.Errorf("a URL that is only data: %v", err)
	}
}

func TestWhatExpandsWithoutBoundIsRefused(t *testing.T) {
	aliases := func(levels int) string {
		text := "a0: &a0 [x,x,x,x,x,x,x,x,x]\n"
		for i := range levels {
			text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
		}
		return text
	}
	bomb := configMap + aliases(11)
	quoted := strconv.Quote(bomb)
	for _, kustomization := range []string{
		aliases(11), "resources: [bomb.yaml]", "resources: [later.yaml]", "resources: [many.yaml]", "resources: [itself.yaml]", "patches: [{path: bomb.yaml}]",
		"patchesStrategicMerge: [bomb.yaml]", "transformers: [bomb.yaml]", "crds: [bomb.yaml]", "openapi: {path: bomb.yaml}", "replacements: [{path: bomb.yaml}]",
		"patches: [{patch: " + quoted + "}]", "patchesStrategicMerge: [" + strings.ReplaceAll(quoted, "*", `\x2a`) + "]", "generators: [" + quoted + "]",
		"transformers: [" + strconv.Quote(plugin("PatchTransformer", "patch: "+quoted)) + "]",
	} {
		refuses(t, files{
			root: kustomization, "bomb.yaml": bomb, "later.yaml": "{apiVersion: v1, kind: A, metadata: {name: a}}\n]\n---\n" + bomb,
			"many.yaml": strings.Repeat(configMap+aliases(3)+"---\n", 20), "itself.yaml": configMap + "a: &a [*a]",
		}, "aliases expand to more than the limit of 100000")
	}
	doubling := files{root: "resources: ['0']", "40/" + root: "resources: [a.yaml]", "40/a.yaml": configMap}
	for i := range 40 {
		doubling[fmt.Sprint(i, "/", root)] = fmt.Sprintf("resources: [../%d, ../%[1]d]", i+1)
	}
	refuses(t, doubling, "more than the limit of 200000")
	refuses(t, files{root: "patches: [{path: /dev/zero}]"}, "not a regular file")
	refuses(t, files{root: "resources: [a]", "a/" + root: "resources: [..]"}, "cycle")
}

func cluster(name string) string {
	return "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: " + name + "}\nspec: {paused: false}\n"
}

// fleet has n clusters in one file, n with a file each, and n with an overlay each.
func fleet(n int) files {
	all := files{"one/" + root: "resources: [c.yaml]", "one/c.yaml": cluster("web"), "base/app.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: app}\n" +
		"spec: {volumes: [{name: v, configMap: {name: a}}, {name: w, secret: {secretName: made}}]}\n"}
	resources := []string{"all.yaml", "app.yaml"}
	for i := range n {
		all["base/all.yaml"] += cluster(fmt.Sprint("listed-", i)) + "---\n"
		all[fmt.Sprintf("base/%d.yaml", i)] = cluster(fmt.Sprint("filed-", i))
		all[fmt.Sprint("o", i, "/", root)] = fmt.Sprintf("{resources: [../one], nameSuffix: '-%d'}", i)
		resources = append(resources, fmt.Sprintf("%d.yaml", i), fmt.Sprint("../o", i))
	}
	all["base/all.yaml"] += "apiVersion: v1\nkind: List\nitems:\n"
	for _, item := range []string{configMap, cluster("item-1"), cluster("item-2")} {
		all["base/all.yaml"] += "- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n"
	}
	all["base/"+root] = "secretGenerator: [{name: made, literals: [a=b]}]\nresources: [" + strings.Join(resources, ", ") + "]"
	return all
}

var edits = []string{
	"namespace: prod", "namePrefix: p-", "commonLabels: {a: b}", "labels: [{pairs: {c: d}}]", "configMapGenerator: [{name: a, behavior: merge, literals: [c=d]}]",
	"patchesStrategicMerge: [" + strconv.Quote(strings.Replace(cluster("listed-7"), "false", "true", 1)) + "]",
	`patches: [{target: {kind: Cluster, name: 'filed-1.*'}, patch: '[{"op": "add", "path": "/spec/a", "value": 1}]'}]`,
	`patchesJson6902: [{target: {kind: Cluster, name: web-3}, patch: '[{"op": "add", "path": "/metadata/namespace", "value": "own"}]'}]`,
	"transformers: [" + strconv.Quote(plugin("ReplacementTransformer",
		"replacements: [{source: {name: filed-5, fieldPath: metadata.name}, targets: [{select: {kind: Cluster}, fieldPaths: [spec.b], options: {create: true}}]}]")) + "]",
}

func sorted(text []byte) []string {
	return slices.Sorted(strings.SplitSeq(string(text), "---\n"))
}

func TestBatchesGiveWhatKustomizeGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 3 {
		content := fleet(batchSize + 1)
		chosen := slices.DeleteFunc(slices.Clone(edits), func(string) bool { return round > 0 && random.IntN(2) == 0 })
		content[root] = "resources: [base]\n" + strings.Join(chosen, "\n")
		dir := write(t, content)
		whole, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := whole.AsYaml()
		if got, read, err := Build(dir, OwnFolder); err != nil || !slices.Equal(sorted(got), sorted(want)) || len(read) != len(content) {
			t.Errorf("with %q: got %d bytes from %d files and %v, want %d from %d", chosen, len(got), len(read), err, len(want), len(content))
		}
		tree := newTree(dir, OwnFolder)
		top, _ := tree.load(dir, false)
		shared, _, _, _ := tree.buildShared(tree.units(top, map[*part]bool{}))
		if _, ok := tree.inBatches(top); !ok || len(shared) > 10 {
			t.Errorf("with %q: built in batches: %t, with %d units in each", chosen, ok, len(shared))
		}
	}
}

func TestErrorsAreFoundAcrossBatches(t *testing.T) {
	for want, change := range map[string]files{
		"already registered": {"base/99.yaml": cluster("listed-1")},
		"no matches":         {root: "{resources: [base], patchesStrategicMerge: [p.yaml]}", "p.yaml": cluster("absent")},
		"MalformedYAML":      {"base/50.yaml": "a: ["},
	} {
		content := fleet(batchSize)
		content[root] = "resources: [base]"
		maps.Copy(content, change)
		refuses(t, content, want)
	}
}

func TestDeprecatedFieldsPrintNoWarning(t *testing.T) {
	if dir := os.Getenv("KUSTOMIZATION"); dir != "" {
		if _, _, err := Build(dir, OwnFolder); err != nil {
			t.Fatal(err)
		}
		return
	}
	content := fleet(8)
	content[root] = "bases: [base]\n" + strings.Join(edits, "\n")
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "KUSTOMIZATION="+write(t, content))
	if output, err := cmd.CombinedOutput(); err != nil || bytes.Contains(output, []byte("Warning")) {
		t.Errorf("%v:\n%s", err, output)
	}
}

// BenchmarkBuild's ns/cluster should not grow with the fleet.
func BenchmarkBuild(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint("clusters=", 3*n), func(b *testing.B) {
			content := fleet(n)
			content[root] = "resources: [base]\n" + strings.Join(edits, "\n")
			dir := write(b, content)
			for b.Loop() {
				if _, _, err := Build(dir, OwnFolder); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*3*n), "ns/cluster")
		})
	}
}
