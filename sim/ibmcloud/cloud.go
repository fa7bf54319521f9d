// Package ibmcloud simulates as much of IBM Cloud as it takes to provision and delete a PowerVS cluster, or a VPC
// cluster and its instances: IAM, the resource controller, tags, PowerVS, VPC and Transit Gateway.
package ibmcloud

import (
	"net/http"
	"slices"
	"sync"

	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/sim/rest"
)

// Cloud is one IBM Cloud account. It tells services and regions apart by a
// request's Host, which must be one of Hosts.
type Cloud struct {
	http.Handler
	clock *clock.Clock

	mu             sync.Mutex
	serial         int
	groups         table[*group]
	workspaces     table[*workspace]
	dhcpServers    table[*dhcpServer]
	vpcs           table[*vpc]
	subnets        table[*subnet]
	balancers      table[*balancer]
	gateways       table[*gateway]
	connections    table[*connection]
	publicGateways table[*publicGateway]
	instances      table[*instance]
	volumes        table[*volume]
	tags           []reference
}

// New returns an empty account. The Owner of a call is the name of a resource group, and only calls are told to OnChange.
func New(hooks rest.Hooks) *Cloud {
	c := &Cloud{clock: hooks.Clock}
	c.Handler = rest.NewServer(rest.API{Routes: c.routes(), Service: service, Authorized: authorized, ErrorBody: errorBody, State: &c.mu, Hooks: hooks})
	return c
}

func (c *Cloud) routes() []rest.Route {
	return slices.Concat(c.iamRoutes(), c.resourceRoutes(), c.powerRoutes(), c.vpcRoutes(), c.subnetRoutes(), c.balancerRoutes(), c.gatewayRoutes(),
		c.publicGatewayRoutes(), c.instanceRoutes(), c.volumeRoutes(), c.tagRoutes())
}

// Routes describes the operations that the simulator answers. Any other gets status 501.
func Routes() []rest.Route { return new(Cloud).routes() }

// errorBody returns a refusal in the form of the service that was called.
func errorBody(r *http.Request, e *rest.Error) any {
	type item struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	switch r.Host {
	case "power":
		return struct {
			Code        int    `json:"code"`
			Error       string `json:"error"`
			Description string `json:"description"`
		}{e.Status, e.Code, e.Message}
	case "iam":
		return struct {
			Code    string `json:"errorCode"`
			Message string `json:"errorMessage"`
		}{e.Code, e.Message}
	}
	return struct {
		Errors []item `json:"errors"`
	}{[]item{{e.Code, e.Message}}}
}
