package judge

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/history"
)

const keptContract = `
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: web, namespace: a},
 spec: {paused: false, infrastructureRef: {apiGroup: toy.example, kind: ToyCluster, name: web}},
 status: {initialization: {infrastructureProvisioned: true}, failureDomains: [{controlPlane: true, name: z1}]}}
---
{apiVersion: toy.example/v1beta2, kind: ToyCluster, metadata: {name: web, namespace: a},
 status: {initialization: {provisioned: true}, failureDomains: [{name: z1, controlPlane: true}]}}
---
{apiVersion: toy.example/v1beta2, kind: Zone, metadata: {namespace: a, name: z1}}
---
{apiVersion: toy.example/v1beta2, kind: Zone, metadata: {namespace: b, name: z2}}`

func TestContractNamesTheBrokenGuarantee(t *testing.T) {
	zone := func(namespace, name string) history.Key {
		return history.Key{Kind: "Zone", Namespace: namespace, Name: name}
	}
	condition := Contract{
		Model:    toyModel,
		Clusters: []history.Key{{Kind: "Cluster", Namespace: "a", Name: "web"}}, InfrastructureKind: "ToyCluster",
		Zones: []history.Key{zone("a", "z1"), zone("a", "z2"), zone("b", "z2")}, Gone: []history.Key{zone("b", "old")},
	}
	for _, c := range []struct {
		edits []string
		want  string
	}{
		{nil, ""},
		{[]string{"namespace: b", "namespace: a"}, DomainsConverge},
		{[]string{"namespace: b", "namespace: a", "paused: false", "paused: true"}, ""},
		{[]string{"true, name: z1", "true, name: z9"}, ClusterAgrees},
		{[]string{"infrastructureProvisioned: true", ""}, ClusterAgrees},
		{[]string{"failureDomains: [", "failureDomains: [{name: z2, controlPlane: true}, "}, NamespacesIsolated},
		{[]string{"{provisioned: true}", "{}"}, ClustersProvision},
		{[]string{"{provisioned: true}", "{provisioned: true}, conditions: [{type: Paused, status: 'True'}]"}, ConditionsAgree},
		{[]string{"name: z2", "name: old"}, DeletionsFinish},
		{[]string{"kind: Cluster,", "kind: Other,"}, ClustersProvision},
		{[]string{"kind: ToyCluster, metadata", "kind: Other, metadata"}, ClustersProvision},
		{[]string{"namespace: a", "namespace: c"}, ClustersProvision},
	} {
		var versions []history.Version
		for text := range strings.SplitSeq(strings.NewReplacer(c.edits...).Replace(keptContract), "---") {
			var object history.Object
			if err := yaml.Unmarshal([]byte(text), &object); err != nil {
				t.Fatal(err)
			}
			versions = append(versions, history.Version{Key: object.Key(), Object: object})
		}
		finding := condition.Eval(history.NewRecord(time.Time{}, versions).Latest())
		if got := finding.Rows[0]; finding.OK != (c.want == "") || got.Guarantee != c.want {
			t.Errorf("with %q: got %+v, want %q", c.edits, finding, c.want)
		}
	}
	if (Contract{}).Eval(history.NewRecord(time.Time{}, nil).Latest()).OK {
		t.Error("a contract about nothing holds")
	}
}
