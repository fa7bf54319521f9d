package ibmcloud_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/platform-services-go-sdk/resourcemanagerv2"
	"github.com/IBM/vpc-go-sdk/vpcv1"

	"github.com/capi-sim/simctl/sim/ibmcloud"
	"github.com/capi-sim/simctl/sim/rest"
)

// account is a cloud with the resource group "team", and the vendor's clients for it.
type account struct {
	*ibmcloud.Cloud
	t       *testing.T
	auth    core.Authenticator
	vpc     *vpcv1.VpcV1
	group   string
	changes atomic.Int32
	faults  rest.Faults

	mu    sync.Mutex
	calls []rest.Call
}

func newAccount(t *testing.T) *account {
	a := &account{t: t}
	a.Cloud = ibmcloud.New(rest.Hooks{Faults: &a.faults, OnChange: func() { a.changes.Add(1) }, OnCall: func(call rest.Call) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.calls = append(a.calls, call)
	}})
	a.AddResourceGroup("other")
	a.AddResourceGroup("team")
	a.auth = &core.IamAuthenticator{ApiKey: "key", URL: a.url("iam")}
	a.vpc = a.region("eu-es")
	manager := must(resourcemanagerv2.NewResourceManagerV2(&resourcemanagerv2.ResourceManagerV2Options{URL: a.url("resource-controller"), Authenticator: a.auth}))
	groups := got(manager.ListResourceGroups(&resourcemanagerv2.ListResourceGroupsOptions{Name: new("team")}))
	if len(groups.Resources) != 1 {
		t.Fatalf("%d resource groups are named team", len(groups.Resources))
	}
	a.group = *groups.Resources[0].ID
	return a
}

// url returns a loopback address that stands for one of IBM Cloud's hosts.
func (a *account) url(service string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Host = service + ".cloud.ibm.com"
		a.ServeHTTP(w, r)
	}))
	a.t.Cleanup(server.Close)
	return server.URL
}

func (a *account) region(name string) *vpcv1.VpcV1 {
	return must(vpcv1.NewVpcV1(&vpcv1.VpcV1Options{URL: a.url(name+".iaas") + "/v1", Authenticator: a.auth}))
}

func (a *account) lastCall() rest.Call {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.calls[len(a.calls)-1]
}

func (a *account) createVPC(name string) (*vpcv1.VPC, *core.DetailedResponse, error) {
	return a.vpc.CreateVPC(&vpcv1.CreateVPCOptions{Name: &name, ResourceGroup: &vpcv1.ResourceGroupIdentity{ID: &a.group}})
}

// createSubnet asks for a CIDR, or if that is empty for a number of addresses.
func (a *account) createSubnet(vpc *vpcv1.VPC, name, zone, cidr string, addresses int64) (*vpcv1.Subnet, *core.DetailedResponse, error) {
	prototype := &vpcv1.SubnetPrototype{
		Name: &name, VPC: &vpcv1.VPCIdentity{ID: vpc.ID}, Zone: &vpcv1.ZoneIdentity{Name: &zone},
		ResourceGroup: &vpcv1.ResourceGroupIdentity{ID: &a.group}, TotalIpv4AddressCount: &addresses,
	}
	if cidr != "" {
		prototype.Ipv4CIDRBlock, prototype.TotalIpv4AddressCount = &cidr, nil
	}
	return a.vpc.CreateSubnet(&vpcv1.CreateSubnetOptions{SubnetPrototype: prototype})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func got[T any](value T, _ *core.DetailedResponse, err error) T { return must(value, err) }

func errorOf[T any](_ T, err error) error { return err }

func refusal[T any](_ T, _ *core.DetailedResponse, err error) error { return err }

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
