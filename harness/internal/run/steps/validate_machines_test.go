package steps

import (
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

func TestValidateMachines(t *testing.T) {
	const header = `apiVersion: simctl/v1
kind: Scenario
name: test
provider: p
steps:
  - addCluster: {name: bare}
  - addCluster: {name: web, controlPlane: {replicas: 1}, workers: [{name: batch, replicas: 0}], patches: {Template: {}, MachineDeployment: {}}}
  - expect: {vms: {count: 0}}
  - `
	format := scenario.Format{Vocabularies: []scenario.Vocabulary{Vocabulary}, Providers: map[string]scenario.Provider{"p": {Name: "p", Cloud: "c", Machines: true, VMs: true, MachineTemplateKind: "Template", ZoneKinds: []string{"Zone"}}}}
	for _, test := range []struct{ step, problem string }{
		{"scale: {cluster: web, pool: batch, replicas: 0}", ""},
		{"expect: {cluster: web, machines: {pool: batch, zones: {a: 1, b: 0}, maxSkew: 1, replaced: true}}", ""},
		{"addCluster: {name: db, workers: [{name: a, replicas: 1}]}", "need a control plane"},
		{"addCluster: {name: db, controlPlane: {replicas: 2}}", "odd number"},
		{"addCluster: {name: db, controlPlane: {replicas: 1}, workers: [{name: a, replicas: 1}, {name: a, replicas: 1}]}", "two pools"},
		{"addCluster: {name: db, controlPlane: {replicas: 1}, workers: [{name: A, replicas: 1}]}", "not a valid pool name"},
		{"addCluster: {name: db, patches: {KubeadmControlPlane: {}}}", "creates no KubeadmControlPlane"},
		{"scale: {cluster: web, replicas: 0}", "odd number"},
		{"addCluster: {name: db, controlPlane: {replicas: 1}, healthCheck: 5s, patches: {MachineHealthCheck: {}}}", ""},
		{"addCluster: {name: db, controlPlane: {replicas: 1}, healthCheck: 1500ms}", "whole seconds"},
		{"addCluster: {name: db, healthCheck: 5s}", "goes with controlPlane"},
		{"fault: {outage: {zones: [a]}}", "no earlier step creates zone"},
		{"fault: {outage: {zones: []}}", "zones is empty"},
		{"expect: {cluster: web, machines: {atLeast: 1, maxSkew: 1}}", ""},
		{"expect: {cluster: web, machines: {atLeast: 0}}", "below 1"},
		{"expect: {cluster: web, machines: {atLeast: 1, count: 1}}", "exactly one of"},
		{"expect: {cluster: web, machines: {atLeast: 1}, always: true}", "steps that follow"},
		{"expect: {cluster: web, machines: {atLeast: 1}, always: true, holds: 1s}", "neither knownBug nor holds"},
		{"expect: {noCalls: [{user: red}]}", ""},
		{"expect: {noCalls: [{}]}", "at least one call"},
		{"expect: {noCalls: [{zone: a}]}", "no earlier step creates zone"},
		{"delete: {object: {kind: Machine, where: self.spec.failureDomain == 'a', pick: oldest}}", ""},
		{"delete: {object: {kind: Machine, pick: olddest}}", `"oldest"`},
		{"delete: {object: {kind: Machine}}", "exactly one of"},
		{"delete: {object: {kind: Pod, cluster: web, name: kube-system/etcd}}", ""},
		{"delete: {object: {kind: Nodes, cluster: web, pick: oldest}}", `"Node"`},
		{"delete: {object: {kind: Node, cluster: wbe, pick: oldest}}", `"web"`},
		{"delete: {object: {kind: CloudVM, pick: oldest}, rejected: never}", "remove rejected"},
		{"patch: {object: {kind: CloudVM, pick: oldest}, merge: {poweredOn: false}}", ""},
		{"patch: {object: {kind: CloudVM, pick: oldest}, merge: {zone: a}}", "its power"},
		{"scale: {cluster: web, pool: batch, replicas: -1}", "negative"},
		{"rollout: {cluster: web, pool: bach}", `"batch"`},
		{"rollout: {cluster: bare}", "has no Machines"},
		{"expect: {cluster: web, machines: {pool: bach, count: 0}}", `"batch"`},
		{"expect: {cluster: web, machines: {in: [a]}}", "must say how many"},
		{"expect: {cluster: web, machines: {count: 1, spread: [1]}}", "exactly one of"},
		{"expect: {cluster: web, machines: {zones: {}}}", "count above 0"},
		{"expect: {cluster: web, machines: {spread: [1, 0]}}", "numbers from 1"},
		{"expect: {cluster: web, machines: {count: 1, in: []}}", "in is empty"},
		{"expect: {cluster: web, machines: {count: 1, role: workers}}", `"worker"`},
		{"expect: {cluster: web, machines: {count: 1, role: controlPlane, pool: batch}}", "holds workers"},
		{"expect: {machines: {count: 1}}", "needs cluster"},
		{"expect: {cluster: web, vms: {count: 1}}", "all the VMs"},
	} {
		documents, problems := yamlfile.Parse("s.yaml", []byte(header+test.step), yamlfile.Authored)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		var s scenario.Scenario
		problems = append(yamlfile.Decode(documents[0], &s, format.Keys()...), format.Validate(&s)...)
		if test.problem == "" && len(problems) == 0 && s.Needs.Kubeadm {
			continue
		}
		if test.problem == "" || len(problems) != 1 || problems[0].At.Line != 9 || !strings.Contains(problems[0].Message, test.problem) {
			t.Errorf("%s: got %v, want %q", test.step, problems, test.problem)
		}
	}
}
