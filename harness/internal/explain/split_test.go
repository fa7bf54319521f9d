package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

// export is the objects of racks among others, which make it large and look like the marks that it is cut at.
func export(random *rand.Rand) (items []map[string]any) {
	for document := range strings.SplitSeq(racks(), "---\n") {
		var object map[string]any
		_ = yaml.Unmarshal([]byte(document), &object)
		items = append(items, object)
	}
	for i := range 8 {
		items = append(items, map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": fmt.Sprint("c", i)}, "data": map[string]any{
			"script": "---\nitems:\n- kind: VSphereCluster\n# a && b\n]}\"\n", "kind": "Zone", "filler": strings.Repeat("x", largeFile/8),
		}})
	}
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func asList(items []map[string]any) map[string]any {
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
}

func TestLargeFilesReadAsSmallOnesDo(t *testing.T) {
	want, _ := render(t, fromText(racks()))
	random := rand.New(rand.NewPCG(1, 1))
	for range 2 {
		items := export(random)
		var documents, values, typed []string
		for _, item := range items {
			documents, values = append(documents, string(must(yaml.Marshal(item)))), append(values, string(must(json.Marshal(item))))
			list := map[string]any{"apiVersion": item["apiVersion"], "kind": fmt.Sprint(item["kind"], "List"), "items": []any{
				map[string]any{"metadata": item["metadata"], "spec": item["spec"], "data": item["data"]},
			}}
			typed = append(typed, string(must(json.Marshal(list))))
		}
		list, array := string(must(yaml.Marshal(asList(items)))), string(must(yaml.Marshal(items)))
		for name, text := range map[string]string{
			"YAML list":     list,
			"indented list": "kind: List\napiVersion: v1\nitems: # all\n\n  " + strings.ReplaceAll(array, "\n", "\n  "),
			"two lists":     "apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Secret}\nkind: List\n---\n" + list,
			"anchors":       strings.Replace(strings.Replace(list, "server: vcenter.example.invalid", "server: *s", 2), "server: *s", "server: &s vcenter.example.invalid", 1),
			"YAML array":    array,
			"documents":     strings.Join(documents, "---\n"),
			"PowerShell":    must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(list, "\n", "\r\n"))),
			"JSON list":     string(must(json.MarshalIndent(asList(items), "", "    "))),
			"JSON line":     "\ufeff" + string(must(json.Marshal(asList(items)))),
			"JSON array":    string(must(json.Marshal(items))),
			"JSON stream":   strings.Join(values, "\n"),
			"JSON, marked":  strings.Join(values, "\n---\n"),
			"typed lists":   strings.Join(typed, ""),
		} {
			if got, _ := render(t, fromText(text)); got != want {
				t.Errorf("%s: got\n%s", name, got)
			}
		}
	}
}

func TestLargeFilesAreCheckedAndKeepTheirLines(t *testing.T) {
	list := asList(export(rand.New(rand.NewPCG(2, 2))))
	for _, data := range [][]byte{must(yaml.Marshal(list)), must(json.MarshalIndent(list, "", " "))} {
		before, after, _ := strings.Cut(string(data), "{}")
		refuses(t, fromText(before+"1"+after), fmt.Sprintf("<stdin>:%d: spec.failureDomainSelector must be", strings.Count(before, "\n")+1))
		refuses(t, fromText(string(data[:bytes.LastIndex(data, []byte("metadata"))])), "check that the file is whole")
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("a"), len(p))), nil }

func TestAnEndlessObjectIsRefused(t *testing.T) {
	refuses(t, Options{Paths: []string{"-"}, Stdin: endless{}}, "larger than the limit of 128 MiB")
}
