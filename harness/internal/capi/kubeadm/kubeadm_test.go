package kubeadm

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func parse(t *testing.T, text string) history.Object {
	t.Helper()
	var o history.Object
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "'", `"`)), &o); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestEveryReferenceIsToAnEarlierObject(t *testing.T) {
	step := Machines{Cluster: "web", Replicas: 3, Workers: []Pool{{Name: "a", FailureDomain: "z"}, {Name: "b"}}}
	template := parse(t, `{'apiVersion': 'infra.example/v1', 'kind': 'T', 'metadata': {'name': '${NAME}'}}`)
	seen, references, domains := map[string]bool{}, 0, ""
	for _, item := range Objects(step, template, cloud.Variables{}) {
		o := history.Object(item)
		machine := o.Map("spec", "template", "spec")
		for _, ref := range []history.Object{o.Map("spec", "machineTemplate", "spec", "infrastructureRef"), machine.Map("infrastructureRef"), machine.Map("bootstrap", "configRef")} {
			if ref == nil {
				continue
			}
			references++
			if !seen[ref.Text("apiGroup")+ref.Text("kind")+ref.Text("name")] {
				t.Errorf("%s refers to %v", o.Key(), ref)
			}
		}
		group, _, _ := strings.Cut(o.Text("apiVersion"), "/")
		seen[group+o.Text("kind")+o.Name()] = true
		domains += machine.Text("failureDomain")
	}
	if len(seen) != 8 || references != 5 || domains != "z" {
		t.Errorf("got %v with %d references and the domains %q", seen, references, domains)
	}
}

func TestPatchesGoWhereAUserWouldPutThem(t *testing.T) {
	plain := parse(t, `{'metadata': {'name': 'web'}, 'spec': {'controlPlaneRef': {'kind': 'KubeadmControlPlane', 'name': 'cp'}}}`)
	topology := parse(t, `{'metadata': {'name': 'web'}, 'spec': {'topology': {'workers': {'machineDeployments': [{'name': 'a'}, {'name': 'b', 'rollout': {'strategy': 1}}]}}}}`)
	deployments := []history.Object{
		parse(t, `{'metadata': {'name': 'db-a'}, 'spec': {'clusterName': 'db'}}`),
		parse(t, `{'metadata': {'name': 'web-a'}, 'spec': {'clusterName': 'web'}}`),
	}
	scale := func(target Target) scenario.Object { return target.Scale(3) }
	rollout := func(target Target) scenario.Object { return target.Rollout(time.Unix(0, 0)) }
	for _, test := range []struct {
		cluster    history.Object
		patch      func(Target) scenario.Object
		pool, want string
	}{
		{plain, scale, "", `KubeadmControlPlane cp {"spec":{"replicas":3}}`},
		{plain, rollout, "a", `MachineDeployment web-a {"spec":{"rollout":{"after":"1970-01-01T00:00:00Z"}}}`},
		{plain, scale, "b", `has no pool "b"`},
		{history.Object{}, scale, "", "has no control plane"},
		{topology, scale, "", `Cluster web {"spec":{"topology":{"controlPlane":{"replicas":3}}}}`},
		{topology, rollout, "b", `[{"name":"a"},{"name":"b","rollout":{"after":"1970-01-01T00:00:00Z","strategy":1}}]`},
		{topology, scale, "c", `has no pool "c"`},
	} {
		target, err := Find(test.cluster, deployments, test.pool)
		var patch []byte
		if err == nil {
			patch, err = json.Marshal(test.patch(target))
		}
		if got := fmt.Sprintf("%s %s %s %v", target.Kind, target.Name, patch, err); !strings.Contains(got, test.want) {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}
