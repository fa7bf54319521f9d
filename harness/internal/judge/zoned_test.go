package judge

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/history"
)

const zonedMachine = `
{apiVersion: toy.example/v1beta2, kind: Zone, metadata: {namespace: a, name: z1}}
---
{apiVersion: toy.example/v1beta2, kind: ToyCluster, metadata: {name: web, namespace: a}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: web, namespace: a},
 spec: {infrastructureRef: {apiGroup: toy.example, kind: ToyCluster, name: web}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: m, namespace: a, labels: {cluster.x-k8s.io/control-plane: ""}},
 spec: {clusterName: web, failureDomain: z1}, status: {failureDomain: z1}}`

func TestAControlPlaneMachineWithNoDomainIsFoundAfterItHasGone(t *testing.T) {
	const given, notGiven = "web, failureDomain: z1", "web"
	for name, c := range map[string]struct {
		edits             []string
		breaches, unasked int
	}{
		"given a domain":   {},
		"only reports one": {edits: []string{given, notGiven}, breaches: 1},
		"a worker":         {edits: []string{given, notGiven, "x-k8s.io/control-plane", "x-k8s.io/other"}},
		"none to offer":    {edits: []string{given, notGiven, "namespace: a, name: z1", "namespace: b, name: z1"}, unasked: 1},
	} {
		var h history.History
		var keys []history.Key
		for document := range strings.SplitSeq(strings.NewReplacer(c.edits...).Replace(zonedMachine), "---") {
			var object history.Object
			if err := yaml.Unmarshal([]byte(document), &object); err != nil {
				t.Fatal(err)
			}
			h.Put(object.Key(), object)
			keys = append(keys, object.Key())
		}
		for _, key := range keys {
			h.Put(key, nil)
		}
		record, _ := h.Snapshot()
		breaches, unasked := Past{
			Record: record, Model: toyModel, InfrastructureKind: "ToyCluster", Zones: []history.Scope{{Kind: "Zone", Namespace: "a"}},
			Gates: func(time.Time) map[string]bool { return nil },
		}.Unzoned()
		if len(breaches) != c.breaches || len(unasked) != c.unasked {
			t.Errorf("%s: got the breaches %v and the unasked %v", name, breaches, unasked)
		}
	}
}
