package ibmcloud_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/IBM-Cloud/power-go-client/clients/instance"
	"github.com/IBM-Cloud/power-go-client/ibmpisession"
	"github.com/IBM-Cloud/power-go-client/power/client/datacenters"
	"github.com/IBM-Cloud/power-go-client/power/models"
	"github.com/IBM/go-sdk-core/v5/core"
	transit "github.com/IBM/networking-go-sdk/transitgatewayapisv1"
	resources "github.com/IBM/platform-services-go-sdk/resourcecontrollerv2"
	"github.com/IBM/vpc-go-sdk/vpcv1"

	"github.com/capi-sim/simctl/sim/ibmcloud"
	"github.com/capi-sim/simctl/sim/rest"
)

func (a *account) createWorkspace() (*resources.ResourceControllerV2, *resources.ResourceInstance) {
	client := must(resources.NewResourceControllerV2(&resources.ResourceControllerV2Options{URL: a.url("resource-controller"), Authenticator: a.auth}))
	return client, got(client.CreateResourceInstance(client.NewCreateResourceInstanceOptions("power", "mad02", a.group, "f165dd34-3a40-423b-9d95-e90a23f724dd")))
}

func TestWorkspaceAndItsNetwork(t *testing.T) {
	a := newAccount(t)
	controller, workspace := a.createWorkspace()
	session := must(ibmpisession.NewIBMPISession(&ibmpisession.IBMPIOptions{Authenticator: a.auth, UserAccount: "a", Zone: "mad02", URL: a.url("mad.power-iaas")}))
	datacenter := must(session.Power.Datacenters.V1DatacentersGet(datacenters.NewV1DatacentersGetParams().WithDatacenterRegion("mad02")))
	equal(t, datacenter.Payload.Capabilities["power-edge-router"], true)

	dhcp, networks := instance.NewIBMPIDhcpClient(t.Context(), session, *workspace.GUID), instance.NewIBMPINetworkClient(t.Context(), session, *workspace.GUID)
	server := must(dhcp.Create(&models.DHCPServerCreate{Name: new("web")}))
	equal(t, *must(dhcp.Get(*server.ID)).Status, "ACTIVE")
	equal(t, len(must(dhcp.GetAll())), 1)
	equal(t, *must(networks.Get(*server.Network.ID)).Name, "DHCPSERVERweb_Private")
	must(0, dhcp.Delete(*server.ID))
	wantError(t, errorOf(dhcp.Get(*server.ID)), "dhcp server does not exist")
	equal(t, len(must(networks.GetAll()).Networks), 0)

	equal(t, len(got(controller.ListResourceInstances(&resources.ListResourceInstancesOptions{Name: new("power")})).Resources), 1)
	must(controller.DeleteResourceInstance(&resources.DeleteResourceInstanceOptions{ID: workspace.ID}))
	equal(t, *got(controller.GetResourceInstance(&resources.GetResourceInstanceOptions{ID: workspace.GUID})).State, "removed")
	equal(t, len(got(controller.ListResourceInstances(&resources.ListResourceInstancesOptions{})).Resources), 0)
}

func TestWhatIsInUseCannotBeDeleted(t *testing.T) {
	a := newAccount(t)
	vpc := got(a.createVPC("net"))
	got(a.vpc.CreateSecurityGroupRule(a.vpc.NewCreateSecurityGroupRuleOptions(*vpc.DefaultSecurityGroup.ID,
		&vpcv1.SecurityGroupRulePrototype{Direction: new("inbound"), Protocol: new("tcp")})))
	subnet := got(a.createSubnet(vpc, "a", "eu-es-1", "", 256))
	balancer := got(a.vpc.CreateLoadBalancer(&vpcv1.CreateLoadBalancerOptions{
		Name: new("lb"), IsPublic: new(true), ResourceGroup: &vpcv1.ResourceGroupIdentity{ID: &a.group},
		Subnets: []vpcv1.SubnetIdentityIntf{&vpcv1.SubnetIdentity{ID: subnet.ID}},
	}))
	gateways := must(transit.NewTransitGatewayApisV1(&transit.TransitGatewayApisV1Options{URL: a.url("transit") + "/v1", Authenticator: a.auth, Version: new("2024-01-01")}))
	gateway := got(gateways.CreateTransitGateway(&transit.CreateTransitGatewayOptions{
		Name: new("tg"), Location: new("eu-es"), ResourceGroup: &transit.ResourceGroupIdentity{ID: &a.group},
	}))
	connection := got(gateways.CreateTransitGatewayConnection(&transit.CreateTransitGatewayConnectionOptions{
		TransitGatewayID: gateway.ID, Name: new("link"), NetworkType: new("vpc"), NetworkID: vpc.CRN,
	}))
	equal(t, *got(gateways.ListTransitGatewayConnections(gateways.NewListTransitGatewayConnectionsOptions(*gateway.ID))).Connections[0].Status, "attached")

	deleteVPC := func() error { return errorOf(a.vpc.DeleteVPC(&vpcv1.DeleteVPCOptions{ID: vpc.ID})) }
	deleteSubnet := func() error { return errorOf(a.vpc.DeleteSubnet(&vpcv1.DeleteSubnetOptions{ID: subnet.ID})) }
	deleteGateway := func() error {
		return errorOf(gateways.DeleteTransitGateway(gateways.NewDeleteTransitGatewayOptions(*gateway.ID)))
	}
	wantError(t, deleteVPC(), "still has subnet a")
	wantError(t, deleteSubnet(), "used by load balancer lb")
	wantError(t, deleteGateway(), "still has connection link")
	must(a.vpc.DeleteLoadBalancer(&vpcv1.DeleteLoadBalancerOptions{ID: balancer.ID}))
	equal(t, *got(a.vpc.GetLoadBalancer(&vpcv1.GetLoadBalancerOptions{ID: balancer.ID})).ProvisioningStatus, "delete_pending")
	wantError(t, deleteSubnet(), "used by load balancer lb")
	a.AgeDeletions()
	equal(t, deleteSubnet(), nil)
	wantError(t, deleteVPC(), "attached to a transit gateway")
	must(gateways.DeleteTransitGatewayConnection(gateways.NewDeleteTransitGatewayConnectionOptions(*gateway.ID, *connection.ID)))
	equal(t, deleteGateway(), nil)
	equal(t, deleteVPC(), nil)
	wantError(t, deleteVPC(), "does not exist")
	equal(t, a.lastCall().Status, http.StatusNotFound)
}

func TestWhatIsInAZoneKeepsToIt(t *testing.T) {
	a := newAccount(t)
	vpc, group := got(a.createVPC("net")), &vpcv1.ResourceGroupIdentity{ID: &a.group}
	subnet := got(a.createSubnet(vpc, "a", "eu-es-2", "", 256))
	gateway := got(a.vpc.CreatePublicGateway(&vpcv1.CreatePublicGatewayOptions{VPC: &vpcv1.VPCIdentity{ID: vpc.ID}, Zone: &vpcv1.ZoneIdentity{Name: new("eu-es-1")}, ResourceGroup: group}))
	wantError(t, refusal(a.vpc.SetSubnetPublicGateway(a.vpc.NewSetSubnetPublicGatewayOptions(*subnet.ID, &vpcv1.PublicGatewayIdentity{ID: gateway.ID}))), "is in eu-es-1")
	create := func(zone, host string) (*vpcv1.Instance, *core.DetailedResponse, error) {
		return a.vpc.CreateInstance(a.vpc.NewCreateInstanceOptions(&vpcv1.InstancePrototype{
			Name: new("node"), ResourceGroup: group, Zone: &vpcv1.ZoneIdentity{Name: &zone}, Image: &vpcv1.ImageIdentity{ID: new(ibmcloud.Image)},
			PrimaryNetworkInterface: &vpcv1.NetworkInterfacePrototype{Subnet: &vpcv1.SubnetIdentity{ID: subnet.ID}},
			PlacementTarget:         &vpcv1.InstancePlacementTargetPrototype{ID: &host},
		}))
	}
	wantError(t, refusal(create("eu-es-1", "eu-es-1-host-id")), "is in zone eu-es-2")
	wantError(t, refusal(create("eu-es-2", "eu-es-1-host-id")), "no placement target")
	instance := got(create("eu-es-2", "eu-es-2-host-id"))
	equal(t, *instance.PrimaryNetworkInterface.PrimaryIP.Address, "10.251.64.4")
	equal(t, a.Placements("team")[0].Host, "eu-es-2-host")
	attach := func(zone string) error {
		volume := got(a.vpc.CreateVolume(a.vpc.NewCreateVolumeOptions(&vpcv1.VolumePrototype{
			Profile: &vpcv1.VolumeProfileIdentity{Name: new("general-purpose")}, Zone: &vpcv1.ZoneIdentity{Name: &zone}, ResourceGroup: group,
		})))
		options := a.vpc.NewCreateInstanceVolumeAttachmentOptions(*instance.ID, &vpcv1.VolumeAttachmentPrototypeVolume{ID: volume.ID})
		return refusal(a.vpc.CreateInstanceVolumeAttachment(options.SetDeleteVolumeOnInstanceDelete(true)))
	}
	wantError(t, attach("eu-es-3"), "is in eu-es-3")
	equal(t, attach("eu-es-2"), nil)
	must(a.vpc.DeleteInstance(a.vpc.NewDeleteInstanceOptions(*instance.ID)))
	var left string
	for _, r := range a.Resources("team") {
		left += r.Kind + "@" + r.Zone + " "
	}
	equal(t, left, "CloudVPC@ CloudSubnet@eu-es-2 CloudPublicGateway@eu-es-1 CloudVolume@eu-es-3 ")
}

func TestUnmodelledRouteIsReported(t *testing.T) {
	a := newAccount(t)
	wantError(t, refusal(a.vpc.ListKeys(&vpcv1.ListKeysOptions{})), "no route GET eu-es.iaas.cloud.ibm.com/v1/keys")
	equal(t, a.lastCall().Unmodelled, true)
	equal(t, a.lastCall().Status, http.StatusNotImplemented)
}

func TestCallsNeedAToken(t *testing.T) {
	a := newAccount(t)
	a.auth = &core.BearerTokenAuthenticator{BearerToken: "made-up"}
	wantError(t, refusal(a.region("eu-es").ListVpcs(&vpcv1.ListVpcsOptions{})), "credentials")
}

func TestFaults(t *testing.T) {
	a := newAccount(t)
	a.faults.Inject(rest.Fault{Route: "CreateVPC", Status: 500, Times: 2, Hits: new(atomic.Int64)})
	wantError(t, refusal(a.createVPC("a")), "injected fault")
	wantError(t, refusal(a.createVPC("a")), "injected fault")
	equal(t, *got(a.createVPC("a")).Status, "available")

	end := a.faults.Inject(rest.Fault{Route: "CreateVPC", Pending: time.Hour, Hits: new(atomic.Int64)})
	slow := got(a.createVPC("b"))
	end()
	equal(t, *got(a.vpc.GetVPC(&vpcv1.GetVPCOptions{ID: slow.ID})).Status, "pending")
	equal(t, *got(a.createVPC("c")).Status, "available")
}

func TestLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var faults rest.Faults
		cloud := ibmcloud.New(rest.Hooks{Faults: &faults, OnCall: func(rest.Call) {}, OnChange: func() {}})
		faults.Inject(rest.Fault{Route: "GetDatacenter", Latency: time.Minute, Hits: new(atomic.Int64)})
		start, reply := time.Now(), httptest.NewRecorder()
		cloud.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "https://mad.power-iaas.cloud.ibm.com/v1/datacenters/mad02", nil))
		equal(t, reply.Code, http.StatusOK)
		equal(t, time.Since(start), time.Minute)
	})
}
