package openstack_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	sdk "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/availabilityzones"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/listeners"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/subnets"
	"github.com/gophercloud/gophercloud/v2/openstack/utils"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/openstack"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/simtest"
)

// must ends the tests on an error that none of them is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is a cloud with the zones a and b, and gophercloud's clients of it.
type fixture struct {
	*testing.T
	*openstack.Cloud
	faults                          *rest.Faults
	keystone, nova, neutron, glance *gophercloud.ServiceClient
}

func login(c *openstack.Cloud) gophercloud.AuthOptions {
	return gophercloud.AuthOptions{IdentityEndpoint: c.AuthURL(), Username: openstack.User, Password: c.Password(), DomainName: openstack.Domain, TenantName: openstack.Project}
}

func start(t *testing.T, changes ...func(*sim.Session)) fixture {
	session := simtest.Session(t)
	for _, change := range changes {
		change(session)
	}
	c := must(openstack.Start(session))
	must(c.AddZone(t.Context(), "a"))
	must(c.AddZone(t.Context(), "b"))
	provider, region := must(sdk.AuthenticatedClient(t.Context(), login(c))), gophercloud.EndpointOpts{Region: openstack.Region}
	return fixture{t, c, session.Faults, must(sdk.NewIdentityV3(provider, region)), must(sdk.NewComputeV2(provider, region)), must(sdk.NewNetworkV2(provider, region)), must(sdk.NewImageV2(provider, region))}
}

func all[T any](f fixture, pager pagination.Pager, extract func(pagination.Page) ([]T, error)) []T {
	return must(extract(must(pager.AllPages(f.Context()))))
}

func (f fixture) ok(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) refused(err error, status int, text string) {
	if f.Helper(); !gophercloud.ResponseCodeIs(err, status) || !strings.Contains(err.Error(), text) {
		f.Errorf("got %v, want %d and %q", err, status, text)
	}
}

// request looks up all that a server needs, and makes its port.
func (f fixture) request(name, zone string) servers.CreateOpts {
	network := all(f, networks.List(f.neutron, networks.ListOpts{Name: openstack.Network}), networks.ExtractNetworks)[0]
	port := must(ports.Create(f.Context(), f.neutron, ports.CreateOpts{Name: name, NetworkID: network.ID}).Extract())
	return servers.CreateOpts{
		Name: name, AvailabilityZone: zone, Networks: []servers.Network{{Port: port.ID}},
		FlavorRef: all(f, flavors.ListDetail(f.nova, nil), flavors.ExtractFlavors)[0].ID,
		ImageRef:  all(f, images.List(f.glance, images.ListOpts{Name: openstack.Image}), images.ExtractImages)[0].ID,
	}
}

func (f fixture) create(name, zone string) string {
	return must(servers.Create(f.Context(), f.nova, f.request(name, zone), nil).Extract()).ID
}

func (f fixture) has(id, want string) {
	f.Helper()
	got := "GONE"
	if s, err := servers.Get(f.Context(), f.nova, id).Extract(); !gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
		got = strings.TrimSpace(must(s, err).Status + " " + s.AvailabilityZone + s.Fault.Message)
	}
	if got != want {
		f.Errorf("the server is %q, want %q", got, want)
	}
}

func (f fixture) lists(want string) {
	f.Helper()
	var got []string
	for _, z := range all(f, availabilityzones.List(f.nova), availabilityzones.ExtractAvailabilityZones) {
		got = append(got, map[bool]string{true: "+", false: "-"}[z.ZoneState.Available]+z.ZoneName)
	}
	if strings.Join(got, " ") != want {
		f.Errorf("the zones are %v, want %s", got, want)
	}
}

func TestTokensAndVersions(t *testing.T) {
	f := start(t)
	token := tokens.Get(t.Context(), f.keystone, f.keystone.Token())
	if must(token.ExtractProject()).Name != openstack.Project || time.Until(must(token.ExtractToken()).ExpiresAt) < time.Minute {
		t.Errorf("got %v", token.Body)
	}
	if !must(must(utils.GetSupportedMicroversions(t.Context(), f.nova)).IsSupported("2.53")) {
		t.Error("Nova lacks microversion 2.53")
	}
	for _, spoil := range []func(*gophercloud.AuthOptions){
		func(o *gophercloud.AuthOptions) { o.Password += "x" }, func(o *gophercloud.AuthOptions) { o.Username = "other" },
		func(o *gophercloud.AuthOptions) { o.TenantName = "other" }, func(o *gophercloud.AuthOptions) { o.DomainName = "other" },
	} {
		options := login(f.Cloud)
		spoil(&options)
		_, err := sdk.AuthenticatedClient(t.Context(), options)
		f.refused(err, http.StatusUnauthorized, "wrong")
	}
	f.nova.SetToken("")
	f.refused(flavors.Get(t.Context(), f.nova, "3").Err, http.StatusUnauthorized, "credentials")
}

func TestZones(t *testing.T) {
	f := start(t)
	id := f.create("web", "a")
	f.ok(f.SetZoneAvailable("a", false))
	f.lists("+b -a")
	f.has(id, "ACTIVE a")
	for _, zone := range []string{"a", "c"} {
		f.refused(servers.Create(t.Context(), f.nova, f.request("db", zone), nil).Err, http.StatusBadRequest, `{"badRequest":{"code":400,"message":"The requested availability zone is not available"}}`)
	}
	if f.RemoveZone("a") == nil || f.RemoveZone("c") == nil {
		t.Error("removed a zone that has a server, or that does not exist")
	}
	f.ok(f.RemoveZone("b"))
	f.lists("-a")
}

func TestServersAndPorts(t *testing.T) {
	f := start(t)
	request := f.request("web", "b")
	request.Metadata, request.Tags = map[string]string{"team": "a"}, []string{"y", "x"}
	id := must(servers.Create(t.Context(), f.nova, request, nil).Extract()).ID
	f.refused(servers.Create(t.Context(), f.nova, request, nil).Err, http.StatusConflict, "in use")
	if got := f.Placements()[0].Settings; got["metadata.team"] != "a" || got["tags"] != "x,y" {
		t.Errorf("got the settings %v", got)
	}
	f.has(f.create("web-2", ""), "ACTIVE nova")
	if p := f.Placements(); len(p) != 2 || p[0].Zone != "b" || p[1].Zone != "" || !p[0].PoweredOn || !slices.Equal(p[0].Networks, []string{openstack.Network}) {
		t.Errorf("got %+v", p)
	}
	for pattern, want := range map[string]int{"web": 2, "^web$": 1, "db": 0} {
		if got := all(f, servers.List(f.nova, servers.ListOpts{Name: pattern}), servers.ExtractServers); len(got) != want {
			t.Errorf("%s finds %d servers", pattern, len(got))
		}
	}
	port := all(f, ports.List(f.neutron, ports.ListOpts{DeviceID: id}), ports.ExtractPorts)[0]
	if subnet := must(subnets.Get(t.Context(), f.neutron, port.FixedIPs[0].SubnetID).Extract()); subnet.CIDR != "10.6.0.0/16" || port.FixedIPs[0].IPAddress != "10.6.0.2" {
		t.Errorf("got %+v in %+v", port, subnet)
	}
	f.ok(servers.Delete(t.Context(), f.nova, id).Err)
	f.has(id, "GONE")
	if left := all(f, ports.List(f.neutron, ports.ListOpts{ID: port.ID}), ports.ExtractPorts); len(left) != 1 || left[0].DeviceID != "" {
		t.Errorf("the port should stay, and be free: %+v", left)
	}
	f.ok(ports.Delete(t.Context(), f.neutron, port.ID).Err)
	f.refused(ports.Delete(t.Context(), f.neutron, port.ID).Err, http.StatusNotFound, `{"NeutronError":{"type":"PortNotFound"`)
}

func TestOutage(t *testing.T) {
	f := start(t)
	kept, stopped, deleted, other := f.create("kept", "a"), f.create("stopped", "a"), f.create("deleted", "a"), f.create("other", "b")
	f.ok(f.PowerOffVM(stopped))
	f.ok(f.SetZoneState("a", sim.Disconnected))
	f.lists("+a +b")
	f.has(f.create("new", "a"), "ERROR No valid host was found.")
	f.ok(servers.Delete(t.Context(), f.nova, deleted).Err)
	f.has(deleted, "GONE")
	f.has(kept, "SHUTOFF a")
	f.has(other, "ACTIVE b")
	if f.PowerOnVM(kept) == nil || len(f.Placements()) != 3 {
		t.Errorf("a server started, or was placed, in a zone that is down: %+v", f.Placements())
	}
	f.ok(f.SetZoneState("a", sim.Up))
	f.has(kept, "ACTIVE a")
	f.has(stopped, "SHUTOFF a")
	f.holds("CloudServer", "kept@a stopped@a other@b new@a")
}

// holds compares the resources of a kind, each as NAME@ZONE.
func (f fixture) holds(kind, want string) {
	f.Helper()
	var got []string
	for _, r := range f.Resources() {
		if r.Kind == kind {
			got = append(got, r.Name+"@"+r.Zone)
		}
	}
	if strings.Join(got, " ") != want {
		f.Errorf("%s: got %v, want %q", kind, got, want)
	}
}

func TestServerInErrorRecovers(t *testing.T) {
	f := start(t)
	web, db := f.create("web", "a"), f.create("db", "a")
	_, end := f.PutInError("w")
	f.has(web, "ERROR ainjected fault")
	f.has(db, "ACTIVE a")
	end()
	f.has(web, "ACTIVE a")
}

func TestVolumes(t *testing.T) {
	f := start(t)
	f.AddVolumeZone("cold")
	cinder, request := must(sdk.NewBlockStorageV3(f.nova.ProviderClient, gophercloud.EndpointOpts{})), f.request("web", "b")
	create := func(name, zone, image string) volumes.CreateResult {
		return volumes.Create(t.Context(), cinder, volumes.CreateOpts{Name: name, Size: 1, AvailabilityZone: zone, ImageID: image}, nil)
	}
	f.refused(create("root", "b", "").Err, http.StatusBadRequest, "Availability zone 'b' is invalid")
	root, data := must(create("root", "cold", request.ImageRef).Extract()).ID, must(create("data", "", "").Extract()).ID
	device := func(id string, index int) servers.BlockDevice {
		return servers.BlockDevice{SourceType: servers.SourceVolume, DestinationType: servers.DestinationVolume, UUID: id, BootIndex: index, DeleteOnTermination: index == 0}
	}
	request.ImageRef, request.BlockDevice = "", []servers.BlockDevice{device(data, 0)}
	f.refused(servers.Create(t.Context(), f.nova, request, nil).Err, http.StatusBadRequest, "not bootable")
	request.BlockDevice = []servers.BlockDevice{device(root, 0), device(data, -1)}
	id := must(servers.Create(t.Context(), f.nova, request, nil).Extract()).ID
	f.holds("CloudVolume", "root@cold data@")
	f.refused(volumes.Delete(t.Context(), cinder, data, nil).Err, http.StatusBadRequest, "in-use")
	f.ok(f.DestroyVM(id))
	f.holds("CloudVolume", "data@")
	f.ok(f.DestroyResource("CloudVolume", "data"))
	f.refused(volumes.Get(t.Context(), cinder, data).Err, http.StatusNotFound, "itemNotFound")
}

func TestLoadBalancers(t *testing.T) {
	f := start(t)
	f.AddBalancerZone("edge")
	octavia := must(sdk.NewLoadBalancerV2(f.nova.ProviderClient, gophercloud.EndpointOpts{}))
	request := loadbalancers.CreateOpts{Name: "api", VipSubnetID: f.IDs()["other-b"], AvailabilityZone: "a"}
	f.refused(loadbalancers.Create(t.Context(), octavia, request).Err, http.StatusBadRequest, "availability zone")
	request.AvailabilityZone = "edge"
	id := must(loadbalancers.Create(t.Context(), octavia, request).Extract()).ID
	listener := must(listeners.Create(t.Context(), octavia, listeners.CreateOpts{LoadbalancerID: id, Protocol: "TCP", ProtocolPort: 1}).Extract())
	f.holds("CloudLoadBalancer", "api@edge")
	f.refused(loadbalancers.Delete(t.Context(), octavia, id, nil).Err, http.StatusBadRequest, "cascade")
	f.ok(loadbalancers.Delete(t.Context(), octavia, id, loadbalancers.DeleteOpts{Cascade: true}).Err)
	f.refused(listeners.Get(t.Context(), octavia, listener.ID).Err, http.StatusNotFound, "faultstring")
	f.holds("CloudPort", "")
}

func TestPendingWork(t *testing.T) {
	changes := make(chan struct{}, 100)
	f := start(t, func(h *sim.Session) { h.OnChange = func() { changes <- struct{}{} } })
	f.faults.Inject(rest.Fault{Route: "CreateServer", Pending: time.Hour, Times: 1, Hits: new(atomic.Int64)})
	f.has(f.create("slow", "a"), "BUILD a")
	f.faults.Inject(rest.Fault{Route: "CreateServer", Pending: time.Millisecond, Times: 1, Hits: new(atomic.Int64)})
	id := f.create("quick", "a")
	for !f.Placements()[1].PoweredOn {
		<-changes
	}
	f.has(id, "ACTIVE a")
}

func TestWhatIsNotModelledIsNoWrongAnswer(t *testing.T) {
	gaps := make(chan string, 100)
	f := start(t, func(h *sim.Session) {
		h.OnCall = func(call rest.Call) {
			if call.Unmodelled {
				gaps <- call.Route
			}
		}
	})
	_, err := networks.List(f.neutron, networks.ListOpts{Tags: "blue"}).AllPages(t.Context())
	f.refused(err, http.StatusNotImplemented, "tags")
	f.refused(networks.Create(t.Context(), f.neutron, networks.CreateOpts{}).Err, http.StatusNotImplemented, "no route")
	if len(gaps) != 2 {
		t.Errorf("%d gaps were reported", len(gaps))
	}
}
