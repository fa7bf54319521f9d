package prism_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	clusterapi "github.com/nutanix/ntnx-api-golang-clients/clustermgmt-go-client/v4/api"
	clusterclient "github.com/nutanix/ntnx-api-golang-clients/clustermgmt-go-client/v4/client"
	clusters "github.com/nutanix/ntnx-api-golang-clients/clustermgmt-go-client/v4/models/clustermgmt/v4/config"
	networkapi "github.com/nutanix/ntnx-api-golang-clients/networking-go-client/v4/api"
	networkclient "github.com/nutanix/ntnx-api-golang-clients/networking-go-client/v4/client"
	networks "github.com/nutanix/ntnx-api-golang-clients/networking-go-client/v4/models/networking/v4/config"
	prismapi "github.com/nutanix/ntnx-api-golang-clients/prism-go-client/v4/api"
	prismclient "github.com/nutanix/ntnx-api-golang-clients/prism-go-client/v4/client"
	config "github.com/nutanix/ntnx-api-golang-clients/prism-go-client/v4/models/prism/v4/config"
	vmapi "github.com/nutanix/ntnx-api-golang-clients/vmm-go-client/v4/api"
	vmclient "github.com/nutanix/ntnx-api-golang-clients/vmm-go-client/v4/client"
	vmtasks "github.com/nutanix/ntnx-api-golang-clients/vmm-go-client/v4/models/prism/v4/config"
	ahv "github.com/nutanix/ntnx-api-golang-clients/vmm-go-client/v4/models/vmm/v4/ahv/config"
	"github.com/nutanix/ntnx-api-golang-clients/vmm-go-client/v4/models/vmm/v4/content"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/prism"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/simtest"
)

// central is a Prism Central with the elements pe-1 and pe-2, and the vendor's clients for it.
type central struct {
	*prism.Server
	t          *testing.T
	clusters   *clusterapi.ClustersApi
	subnets    *networkapi.SubnetsApi
	categories *prismapi.CategoriesApi
	tasks      *prismapi.TasksApi
	vms        *vmapi.VmApi
	images     *vmapi.ImagesApi
	lastCall   atomic.Pointer[rest.Call]
	faults     *rest.Faults
}

func start(t *testing.T, changes ...func(*sim.Session)) *central {
	session := simtest.Session(t)
	for _, change := range changes {
		change(session)
	}
	c := &central{t: t, faults: session.Faults}
	session.OnCall = func(call rest.Call) { c.lastCall.Store(&call) }
	c.Server = must(prism.Start(session))
	c.AddElement("pe-1", "", "net-1")
	c.AddElement("pe-2", "", "net-2")

	e := c.Endpoint()
	host, port := e.Address.Addr().String(), int(e.Address.Port())
	cluster, network, core, vmm := clusterclient.NewApiClient(), networkclient.NewApiClient(), prismclient.NewApiClient(), vmclient.NewApiClient()
	cluster.Host, network.Host, core.Host, vmm.Host = host, host, host, host
	cluster.Port, network.Port, core.Port, vmm.Port = port, port, port, port
	for _, client := range []interface {
		SetUserName(string)
		SetPassword(string)
		SetVerifySSL(bool)
	}{cluster, network, core, vmm} {
		client.SetUserName(e.User)
		client.SetPassword(e.Password)
		client.SetVerifySSL(false) // These clients take no trust bundle.
	}
	c.clusters, c.subnets = clusterapi.NewClustersApi(cluster), networkapi.NewSubnetsApi(network)
	c.categories, c.tasks = prismapi.NewCategoriesApi(core), prismapi.NewTasksApi(core)
	c.vms, c.images = vmapi.NewVmApi(vmm), vmapi.NewImagesApi(vmm)
	return c
}

func nameIs(name string) *string { return new("name eq '" + name + "'") }

func (c *central) newVM(element, subnet string) *ahv.Vm {
	vm, nic := ahv.NewVm(), ahv.NewNic()
	vm.Name, vm.Cluster = new("node"), ahv.NewClusterReference()
	vm.Cluster.ExtId = must(c.clusters.ListClusters(nil, nil, nameIs(element), nil, nil, nil, nil)).GetData().([]clusters.Cluster)[0].ExtId
	nic.NetworkInfo = ahv.NewNicNetworkInfo()
	nic.NetworkInfo.Subnet = ahv.NewSubnetReference()
	nic.NetworkInfo.Subnet.ExtId = must(c.subnets.ListSubnets(nil, nil, nameIs(subnet), nil, nil, nil)).GetData().([]networks.Subnet)[0].ExtId
	vm.Nics = []ahv.Nic{*nic}
	return vm
}

// await waits for the task in a response to succeed, and returns the ID of its VM.
func (c *central) await(response interface{ GetData() any }, err error) *string {
	c.t.Helper()
	id := must(response, err).GetData().(vmtasks.TaskReference).ExtId
	for {
		switch task := must(c.tasks.GetTaskById(id, nil)).GetData().(config.Task); *task.Status {
		case config.TASKSTATUS_SUCCEEDED:
			return task.EntitiesAffected[0].ExtId
		case config.TASKSTATUS_RUNNING:
			time.Sleep(time.Millisecond)
		default:
			c.t.Fatalf("the task is %s", task.Status.GetName())
		}
	}
}

func (c *central) ifMatch(id *string) map[string]any {
	return map[string]any{"If-Match": new(c.vms.ApiClient.GetEtag(must(c.vms.GetVmById(id))))}
}

// refused checks that the last call failed, as both the client and the observer see it.
func (c *central) refused(err error, status int, text string) {
	c.t.Helper()
	if call := c.lastCall.Load(); err == nil || !strings.Contains(err.Error(), text) || call.Status != status || !strings.Contains(call.Error, text) {
		c.t.Errorf("got error %v and call %+v, want status %d and %q", err, call, status, text)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestVMLifecycle(t *testing.T) {
	var changes atomic.Int32
	c := start(t, func(h *sim.Session) { h.OnChange = func() { changes.Add(1) } })
	category := must(c.categories.CreateCategory(&config.Category{Key: new("cluster"), Value: new("web")})).GetData().(config.Category)
	vm := c.newVM("pe-2", "net-2")
	vm.Categories, vm.Description, vm.NumSockets = []ahv.CategoryReference{{ExtId: category.ExtId}}, new("managed"), new(2)
	id := c.await(c.vms.CreateVm(vm))
	made := c.Placements()[0]
	equal(t, fmt.Sprint(made.ID, made.Name, made.Zone, made.PoweredOn), fmt.Sprint(*id, "node", "pe-2", false))
	equal(t, made.Settings["description"]+" "+made.Settings["numSockets"], "managed 2")
	equal(t, changes.Load() >= 3, true) // Two calls, and a task before it shows as done.

	stale := c.ifMatch(id)
	c.await(c.vms.AddVmCustomAttributes(id, &ahv.UpdateCustomAttributesParams{CustomAttributes: []string{"a:b"}}, stale))
	c.refused(errorOf(c.vms.PowerOnVm(id, stale)), 412, "has changed")
	c.refused(errorOf(c.vms.PowerOnVm(id)), 428, "If-Match")
	c.await(c.vms.PowerOnVm(id, c.ifMatch(id)))
	read := must(c.vms.ListVms(nil, nil, nameIs("node"), nil, nil)).GetData().([]ahv.Vm)[0]
	equal(t, *read.PowerState, ahv.POWERSTATE_ON)
	equal(t, read.CustomAttributes[0], "a:b")

	c.refused(errorOf(c.categories.DeleteCategoryById(category.ExtId)), 400, "in use by VM node")
	c.await(c.vms.DeleteVmById(id, c.ifMatch(id)))
	equal(t, len(c.Placements()), 0)
	c.refused(errorOf(c.vms.GetVmById(id)), 404, "no entity")
	equal(t, errorOf(c.categories.DeleteCategoryById(category.ExtId)), nil)
}

func TestVMNeedsASubnetOfItsElement(t *testing.T) {
	c := start(t)
	c.refused(errorOf(c.vms.CreateVm(c.newVM("pe-1", "net-2"))), 400, "cluster pe-1 has no subnet")
	vm := c.newVM("pe-1", "net-1")
	equal(t, c.RemoveElement("pe-1"), nil)
	c.refused(errorOf(c.vms.CreateVm(vm)), 400, "no cluster")
	equal(t, must(c.subnets.ListSubnets(nil, nil, nameIs("net-1"), nil, nil, nil)).GetData(), nil)
}

func TestSubnetsOfSeveralElements(t *testing.T) {
	c := start(t)
	equal(t, c.AddSubnet("listed", "", "pe-2"), nil)
	equal(t, c.AddSubnet("overlay", ""), nil)
	listed := must(c.subnets.ListSubnets(nil, nil, nameIs("listed"), nil, nil, nil)).GetData().([]networks.Subnet)[0]
	equal(t, fmt.Sprint(listed.ClusterReference, listed.ClusterReferenceList), "<nil> ["+c.ElementID("pe-2")+"]")
	c.refused(errorOf(c.vms.CreateVm(c.newVM("pe-1", "listed"))), 400, "cluster pe-1 has no subnet")
	c.await(c.vms.CreateVm(c.newVM("pe-2", "listed")))
	c.await(c.vms.CreateVm(c.newVM("pe-1", "overlay")))
	equal(t, c.running(), "pe-2[listed] false pe-1[overlay] false ")
}

func TestRequestIDMakesARequestIdempotent(t *testing.T) {
	c := start(t)
	vm := c.newVM("pe-1", "net-1")
	c.vms.ApiClient.AddDefaultHeader("NTNX-Request-Id", "7e0f1b0c-3c55-4f0e-9d0b-0a1d2c3b4a59")
	equal(t, *c.await(c.vms.CreateVm(vm)), *c.await(c.vms.CreateVm(vm)))
	equal(t, len(c.Placements()), 1)
	c.vms.ApiClient.AddDefaultHeader("NTNX-Request-Id", "again")
	c.refused(errorOf(c.vms.CreateVm(vm)), 400, "must be a UUID")
}

func TestGuestThatCannotBootIsReported(t *testing.T) {
	failures := make(chan error, 1)
	c := start(t, func(h *sim.Session) { h.Warn = func(err error) { failures <- err } })
	vm, cloudInit, script := c.newVM("pe-1", "net-1"), ahv.NewCloudInit(), ahv.NewUserdata()
	script.Value = new(base64.StdEncoding.EncodeToString([]byte("#cloud-config\n")))
	vm.GuestCustomization = ahv.NewGuestCustomizationParams()
	equal(t, cloudInit.SetCloudInitScript(*script), nil)
	equal(t, vm.GuestCustomization.SetConfig(*cloudInit), nil)
	id := c.await(c.vms.CreateVm(vm))
	c.await(c.vms.PowerOnVm(id, c.ifMatch(id)))
	equal(t, len(failures), 1)
	equal(t, must(c.vms.GetVmById(id)).GetData().(ahv.Vm).Nics[0].NetworkInfo.Ipv4Info, nil)
}

func TestPaging(t *testing.T) {
	c := start(t)
	for i := range 53 {
		c.AddImage(fmt.Sprint("image-", i))
	}
	for page, want := range []int{50, 3, 0} {
		response := must(c.images.ListImages(&page, nil, nil, nil, nil))
		images, _ := response.GetData().([]content.Image)
		equal(t, len(images), want)
		equal(t, *response.Metadata.TotalAvailableResults, 53)
	}
}

func TestFaults(t *testing.T) {
	c := start(t)
	vm := c.newVM("pe-1", "net-1")
	c.faults.Inject(rest.Fault{Route: "CreateVM", Status: 500, Times: 1, Hits: new(atomic.Int64)})
	c.refused(errorOf(c.vms.CreateVm(vm)), 500, "injected fault")
	id := c.await(c.vms.CreateVm(vm))

	// Close must not wait for this task.
	c.faults.Inject(rest.Fault{Route: "PowerOnVM", Pending: time.Hour, Hits: new(atomic.Int64)})
	must(c.vms.PowerOnVm(id, c.ifMatch(id)))
	running := "entitiesAffected/any(a:a/extId eq '" + *id + "') and (status eq Prism.Config.TaskStatus'RUNNING')"
	equal(t, len(must(c.tasks.ListTasks(nil, nil, &running, nil, nil)).GetData().([]config.Task)), 1)
	equal(t, c.Placements()[0].PoweredOn, false)
}

func TestWhatIsNotModelledIsReported(t *testing.T) {
	c := start(t)
	c.refused(errorOf(c.clusters.ListHosts(nil, nil, nil, nil, nil, nil)), 501, "no route GET /api/clustermgmt/v4.2/config/hosts")
	equal(t, c.lastCall.Load().Unmodelled, true)
	c.refused(errorOf(c.vms.ListVms(nil, nil, new("numSockets gt 1"), nil, nil)), 501, "does not model the filter")
	equal(t, c.lastCall.Load().Unmodelled, true)
}

func TestCallsNeedTheLogin(t *testing.T) {
	c := start(t)
	c.vms.ApiClient.SetPassword("wrong")
	c.refused(errorOf(c.vms.ListVms(nil, nil, nil, nil, nil)), 401, "credentials")
}
