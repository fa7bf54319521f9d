package nutanix

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/history"
)

func TestLocate(t *testing.T) {
	var versions []history.Version
	for _, text := range []string{
		"{kind: Cluster, metadata: {name: web}, spec: {infrastructureRef: {name: web-1}}}",
		"{kind: NutanixCluster, metadata: {name: web-1}, spec: {failureDomains: [{name: legacy, cluster: {name: far}}]}}",
		"{kind: NutanixFailureDomain, metadata: {name: legacy}, spec: {prismElementCluster: {name: pe}}}",
		"{kind: NutanixFailureDomain, metadata: {name: named}, spec: {prismElementCluster: {name: pe}, subnets: [{name: net}]}}",
		"{kind: NutanixFailureDomain, metadata: {name: uuid}, spec: {prismElementCluster: {uuid: e-1}, subnets: [{uuid: s-1}]}}",
		"{kind: NutanixFailureDomain, metadata: {name: pe}, spec: {prismElementCluster: {uuid: e-2}}}",
		"{kind: NutanixFailureDomain, metadata: {name: wider}, spec: {prismElementCluster: {name: pe}, subnets: [{name: net}, {name: more}]}}",
		"{kind: NutanixMetro, metadata: {name: near}, spec: {failureDomains: [{name: pe}, {name: wider}]}}",
		"{kind: NutanixMetro, metadata: {name: far}, spec: {failureDomains: [{name: pe}, {name: third}]}}",
		"{kind: NutanixFailureDomain, metadata: {name: third}, spec: {prismElementCluster: {name: e-3}}}",
		"{kind: NutanixMetroSite, metadata: {name: near}, spec: {metroRef: {name: far}}}",
	} {
		var object history.Object
		if err := yaml.Unmarshal([]byte(text), &object); err != nil {
			t.Fatal(err)
		}
		versions = append(versions, history.Version{Key: object.Key(), Object: object})
	}
	view, machine := history.NewRecord(time.Now(), versions).Latest(), history.Object{"spec": map[string]any{"clusterName": "web"}}
	vm := history.VM{Zone: "pe", Cluster: "pe", Networks: []string{"net"}, IDs: map[string]string{"pe": "e-1", "net": "s-1"}}
	for domain, want := range map[string]struct{ outside, lacks string }{
		"named": {}, "uuid": {}, "legacy": {outside: "Prism Element far"}, "pe": {outside: "Prism Element e-2"}, "wider": {lacks: "subnet more (it has net)"},
		"NutanixMetro/near": {lacks: "subnet more (it has net)"}, "NutanixMetroSite/near": {outside: "Prism Element e-2 or Prism Element e-3"},
	} {
		if got := locate(view, machine, domain, vm); !got.Known || got.Outside != want.outside || strings.Join(got.Lacks, "; ") != want.lacks {
			t.Errorf("%s: got %+v, want %+v", domain, got, want)
		}
	}
}
