package release_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

const (
	older, newer = "infra.example/v1beta1", "infra.example/v1beta2"
	oldStatus    = `{ready: {type: boolean}, conditions: {type: array, items: {type: string}}, failureDomains: {type: object, additionalProperties: {type: object, properties: {controlPlane: {type: boolean}}}}}`
)

// source returns a release whose Infra is stored as the first of some versions, and whose definition falls back on v1beta1.
func source(t *testing.T, versions ...string) *release.Release {
	t.Helper()
	text := "spec:\n  group: infra.example\n  names: {kind: Infra}\n  versions:\n"
	for i, v := range versions {
		text += fmt.Sprintf("  - {name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {status: {type: object, properties: %s}}}}}\n", v, i == 0, oldStatus)
	}
	crd, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, code := range map[string]string{"gates.go": `const g = "InCode"`, "gates_test.go": `const g = "InTests"`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(code), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	d := &cloud.Definition{Variants: []cloud.Variant{{Without: &scenario.Feature{APIVersion: newer, Kind: "Infra"}, APIVersions: map[string]string{newer: older}}}}
	config := &build.Config{Args: []string{"--feature-gates=First=true,Shipped=false"}, Objects: []build.Object{{Kind: build.CRDKind, JSON: crd}}}
	return release.New(&build.Source{Dir: dir}, d, nil, config)
}

func TestLacks(t *testing.T) {
	r := source(t, "v1beta1")
	for feature, want := range map[*scenario.Feature]string{
		{Gate: "First"}: "", {Gate: "Shipped"}: "", {Gate: "InCode"}: "", {Gate: "InTests"}: "feature gate InTests", {Gate: "Ship"}: "feature gate Ship",
		{Path: "gates.go"}: "", {Path: "cmd"}: "file cmd",
		{Kind: "Infra", APIVersion: newer}: "", {Kind: "Infra", APIVersion: "infra.example/v1"}: "Infra of infra.example/v1", {Kind: "Inf"}: "kind Inf",

		{Kind: "Infra", Field: "status.failureDomains[].name"}:         "",
		{Kind: "Infra", Field: "status.deprecated.v1beta1.conditions"}: "",
		{Kind: "Infra", Field: "status.conditions", APIVersion: older}: "",
		{Kind: "Infra", Field: "status.conditions[].reason"}:           "field status.conditions of Infra",
	} {
		if got := r.Lacks(release.Of(*feature)); got != want {
			t.Errorf("%+v: got %q, want %q", *feature, got, want)
		}
	}
}

func TestOnlyAReleaseWithoutTheVersionIsSentAnother(t *testing.T) {
	for want, r := range map[string]*release.Release{older: source(t, "v1beta1"), newer: source(t, "v1beta2", "v1beta1")} {
		object := func(apiVersion string) scenario.Object {
			return scenario.Object{"apiVersion": apiVersion, "note": newer, "refs": []any{scenario.Object{"apiVersion": apiVersion}, scenario.Object{"apiVersion": "v1"}}}
		}
		got := object(newer)
		if r.Rewrite(got); !reflect.DeepEqual(got, object(want)) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestADowngradeStrandsWhatIsStored(t *testing.T) {
	old, next := source(t, "v1beta1"), source(t, "v1beta2", "v1beta1")
	if up, down := old.Strands(next), next.Strands(old); up != "" || down != "Infra.infra.example as v1beta2" {
		t.Errorf("got %q and %q", up, down)
	}
}

func TestPropertyAViewMovesValuesAndMakesNoneUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		domains, ready := scenario.Object{}, random.IntN(2) == 0
		for range random.IntN(5) {
			domains[fmt.Sprint(random.IntN(9))] = []scenario.Object{{}, {"controlPlane": true}}[random.IntN(2)]
		}
		status := scenario.Object{"ready": ready, "failureDomains": domains, "conditions": "old"}
		if random.IntN(2) == 0 {
			status["v1beta2"] = scenario.Object{"conditions": "new"}
		}
		object := history.Object{"status": status}
		before, view := fmt.Sprint(object), capi.AsV1Beta2(object)
		items := view.Items("status", "failureDomains")
		right := fmt.Sprint(object) == before && len(items) == len(domains) && view.Bool("status", "initialization", "provisioned") == ready &&
			view.Text("status", "conditions") == object.Text("status", "v1beta2", "conditions") && view.Text("status", "deprecated", "v1beta1", "conditions") == "old"
		for i, item := range items {
			name := item.Text("name")
			right = right && (i == 0 || items[i-1].Text("name") < name) && item.Bool("controlPlane") == object.Bool("status", "failureDomains", name, "controlPlane")
		}
		if !right {
			t.Fatalf("%s became %v", before, view)
		}
	}
}

// checkoutOf is source for a checkout whose metadata.yaml ends with the release line v1.MINOR.
func checkoutOf(t *testing.T, minor int, versions ...string) *release.Release {
	t.Helper()
	r := source(t, versions...)
	r.Source.Provenance = build.Checkout
	metadata := fmt.Sprintf("releaseSeries: [{major: 1, minor: %d}, {major: 1, minor: 9}]", minor)
	if err := os.WriteFile(filepath.Join(r.Source.Dir, "metadata.yaml"), []byte(metadata), 0o600); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestACheckoutMayLackOnlyWhatItsLineIsKnownToLack(t *testing.T) {
	pin, published, commit := source(t, "v1beta2"), source(t, "v1beta2"), source(t, "v1beta2")
	pin.Source.Version, published.Source.Version, commit.Source.Version = "v1.16.1", "v1.14.0", "v1.14.1-0.20260101000000-abcdefabcdef"
	features := []scenario.Feature{{Gate: "First", Since: "v1.14"}, {Kind: "Infra", Field: "status", Until: "v1.16"}, {Gate: "Future", Since: "v1.17"}}
	ready := scenario.Feature{Kind: "Infra", Field: "status.ready"}
	for i, c := range []struct {
		*release.Release
		lacks scenario.Feature
		want  release.Gap
	}{
		{checkoutOf(t, 13), scenario.Feature{Gate: "First"}, release.Known},
		{checkoutOf(t, 14), scenario.Feature{Gate: "First"}, release.Lost},
		{checkoutOf(t, 13), scenario.Feature{Gate: "Shipped"}, release.Lost},
		{checkoutOf(t, 16), scenario.Feature{Path: "gates.go"}, release.Lost},
		{checkoutOf(t, 16), ready, release.Lost},
		{checkoutOf(t, 17), ready, release.Known},
		{checkoutOf(t, 17), scenario.Feature{Kind: "Infra"}, release.Lost},
		{checkoutOf(t, 17), scenario.Feature{Gate: "Future"}, release.Lost},
		{pin, scenario.Feature{Gate: "Future"}, release.Known},
		{published, scenario.Feature{Gate: "Shipped"}, release.Known},
		{commit, scenario.Feature{Gate: "Shipped"}, release.Lost},
		{pin, scenario.Feature{Gate: "Frist"}, release.Unheard},
		{published, scenario.Feature{Kind: "Infra", Field: "stauts"}, release.Unheard},
		{checkoutOf(t, 13), scenario.Feature{Kind: "Infra", APIVersion: "infra.example/v1beta9"}, release.Unheard},
	} {
		if got := c.Gap(release.Of(c.lacks), pin, features); got != c.want {
			t.Errorf("case %d, %+v: got %d, want %d", i, c.lacks, got, c.want)
		}
	}
	if old, current := checkoutOf(t, 15, "v1beta1").LostVariant(pin), checkoutOf(t, 16, "v1beta1").LostVariant(pin); old != "" || current != "Infra of "+newer {
		t.Errorf("without the newer API version, an older line has lost %q, and the pin's %q", old, current)
	}
}
