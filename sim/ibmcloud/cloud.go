// Package ibmcloud simulates as much of IBM Cloud as it takes to provision and
// delete a PowerVS cluster: IAM, the resource controller, PowerVS, VPC and
// Transit Gateway.
package ibmcloud

import (
	"net/http"
	"slices"
	"sync"

	"github.com/capi-sim/simctl/sim/internal/rest"
)

// Call is the account of one answered request. Its Owner is the name of a resource group.
type Call = rest.Call

// Fault makes one of the Routes fail, answer late, or leave what it creates pending.
type Fault = rest.Fault

// Options configures a Cloud. The functions may be nil. They are called
// concurrently, before the client is answered, and may call the Cloud.
type Options struct {
	// OnCall sees every call.
	OnCall func(Call)
	// OnChange is called after the result of Subnets has changed.
	OnChange func()
	// PublishedPrefixes gives every VPC the address prefixes that IBM publishes; see AddressPrefix.
	// Without it, regions have 10.240.0.0/16 and up in an order of the simulator's own, and eu-es has 10.244.0.0/16.
	PublishedPrefixes bool
}

// Cloud is one IBM Cloud account. It tells services and regions apart by a
// request's Host, which must be one of Hosts.
type Cloud struct {
	options Options
	server  *rest.Server

	mu             sync.Mutex
	serial         int
	subnetsChanged bool
	groups         table[*group]
	workspaces     table[*workspace]
	dhcpServers    table[*dhcpServer]
	vpcs           table[*vpc]
	subnets        table[*subnet]
	balancers      table[*balancer]
	gateways       table[*gateway]
	connections    table[*connection]
}

// New returns an empty account.
func New(options Options) *Cloud {
	c := &Cloud{options: options}
	c.server = rest.NewServer(rest.API{
		Routes: c.routes(), Service: service, Authorized: authorized, ErrorBody: errorBody, State: &c.mu, Observe: c.observe,
	})
	return c
}

func (c *Cloud) routes() []rest.Route {
	return slices.Concat(iamRoutes(), c.resourceRoutes(), c.powerRoutes(), c.vpcRoutes(), c.subnetRoutes(), c.balancerRoutes(), c.gatewayRoutes())
}

// Holdings names what a resource group has besides VPCs and subnets, oldest first.
type Holdings struct {
	Workspaces, DHCPServers, LoadBalancers, TransitGateways, GatewayConnections []string
}

// Holdings returns those of a resource group.
func (c *Cloud) Holdings(resourceGroup string) Holdings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Holdings{
		Workspaces: c.workspaces.names(resourceGroup), DHCPServers: c.dhcpServers.names(resourceGroup), LoadBalancers: c.balancers.names(resourceGroup),
		TransitGateways: c.gateways.names(resourceGroup), GatewayConnections: c.connections.names(resourceGroup),
	}
}

// Routes returns the names of the operations that the simulator answers, sorted.
func Routes() []string { return rest.Names(new(Cloud).routes()) }

// ServeHTTP answers a call. One that the simulator does not model gets status 501.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) { c.server.ServeHTTP(w, r) }

// Inject starts a fault. It replaces any other on the same route.
func (c *Cloud) Inject(f Fault) error { return c.server.Inject(f) }

// ClearFault ends the fault on a route. What is pending becomes ready in its own time.
func (c *Cloud) ClearFault(route string) { c.server.ClearFault(route) }

func (c *Cloud) observe(call Call) {
	if c.options.OnCall != nil {
		c.options.OnCall(call)
	}
	c.notify()
}

func (c *Cloud) notify() {
	c.mu.Lock()
	changed := c.subnetsChanged
	c.subnetsChanged = false
	c.mu.Unlock()
	if changed && c.options.OnChange != nil {
		c.options.OnChange()
	}
}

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
