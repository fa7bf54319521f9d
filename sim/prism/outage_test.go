package prism_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	clusters "github.com/nutanix/ntnx-api-golang-clients/clustermgmt-go-client/v4/models/clustermgmt/v4/config"
	config "github.com/nutanix/ntnx-api-golang-clients/prism-go-client/v4/models/prism/v4/config"
	vmtasks "github.com/nutanix/ntnx-api-golang-clients/vmm-go-client/v4/models/prism/v4/config"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

// fails reports whether the task in a response ends in failure.
func (c *central) fails(response interface{ GetData() any }, err error) bool {
	for id := must(response, err).GetData().(vmtasks.TaskReference).ExtId; ; time.Sleep(time.Millisecond) {
		if status := *must(c.tasks.GetTaskById(id, nil)).GetData().(config.Task).Status; status != config.TASKSTATUS_RUNNING {
			return status == config.TASKSTATUS_FAILED
		}
	}
}

func (c *central) running() (states string) {
	for _, vm := range c.Placements() {
		states += fmt.Sprint(vm.Zone, vm.Networks, vm.PoweredOn, " ")
	}
	return states
}

func TestElementGoesDownAndComesBack(t *testing.T) {
	c := start(t)
	var ids []*string
	for _, n := range []string{"1", "1", "2"} {
		id := c.await(c.vms.CreateVm(c.newVM("pe-"+n, "net-"+n)))
		c.await(c.vms.PowerOnVm(id, c.ifMatch(id)))
		ids = append(ids, id)
	}
	available := func() bool {
		return *must(c.clusters.ListClusters(nil, nil, nameIs("pe-1"), nil, nil, nil, nil)).GetData().([]clusters.Cluster)[0].Config.IsAvailable
	}
	equal(t, c.PowerOffVM(*ids[1]), nil)
	equal(t, c.SetZoneState("pe-1", sim.Disconnected), nil)
	equal(t, c.running(), "pe-1[net-1] false pe-1[net-1] false pe-2[net-2] true ")
	equal(t, available(), false)
	equal(t, c.fails(c.vms.CreateVm(c.newVM("pe-1", "net-1"))), true)
	equal(t, c.fails(c.vms.PowerOnVm(ids[0], c.ifMatch(ids[0]))), true)
	equal(t, c.fails(c.vms.DeleteVmById(ids[0], c.ifMatch(ids[0]))), true)
	equal(t, c.PowerOnVM(*ids[0]) != nil, true)

	equal(t, c.SetZoneState("pe-1", sim.Up), nil)
	equal(t, c.running(), "pe-1[net-1] true pe-1[net-1] false pe-2[net-2] true ")
	equal(t, available(), true)

	equal(t, c.SetZoneState("pe-1", sim.Down), nil)
	c.await(c.vms.DeleteVmById(ids[0], c.ifMatch(ids[0])))
	equal(t, c.DestroyVM(*ids[2]), nil)
	equal(t, c.running(), "pe-1[net-1] false ")
	equal(t, c.DestroyVM(*ids[2]) != nil, true)
	equal(t, c.SetZoneState("missing", sim.Down) != nil, true)
}

func TestCallsNameTheirUserAndZone(t *testing.T) {
	c := start(t)
	last := func() string {
		call := c.lastCall.Load()
		return fmt.Sprint(call.Route, " ", call.User, call.Zones)
	}
	vm := c.newVM("pe-2", "net-2")
	equal(t, last(), "ListSubnets admin[pe-2]")
	response, err := c.vms.CreateVm(vm)
	equal(t, last(), "CreateVM admin[pe-2]")
	id := c.await(response, err)
	equal(t, last(), "GetTask admin[pe-2]")
	must(c.clusters.ListClusters(nil, nil, nil, nil, nil, nil, nil))
	equal(t, last(), "ListClusters admin[]")

	var hits atomic.Int64
	c.faults.Inject(rest.Fault{Route: "GetVM", Latency: time.Millisecond, Times: 2, Hits: &hits})
	for range 3 {
		must(c.vms.GetVmById(id))
		equal(t, last(), "GetVM admin[pe-2]")
	}
	equal(t, hits.Load(), 2)
}

func TestMinorVersions(t *testing.T) {
	e := start(t).Endpoint()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(e.Certificate)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for version, want := range map[string]int{"v4.0": 200, "v4.1": 200, "v4.2": 200, "v4.0.b1": 501, "v4.3": 501} {
		for _, path := range []string{"vmm/%s/ahv/config/vms", "clustermgmt/%s/config/clusters", "networking/%s/config/subnets", "prism/%s/config/categories", "prism/%s/config/tasks"} {
			request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+e.Address.String()+"/api/"+fmt.Sprintf(path, version), nil))
			request.SetBasicAuth(e.User, e.Password)
			response, err := client.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
			equal(t, fmt.Sprint(version, response.StatusCode), fmt.Sprint(version, want))
			equal(t, response.Body.Close(), nil)
		}
	}
}
