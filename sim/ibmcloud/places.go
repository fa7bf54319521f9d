package ibmcloud

import (
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/sim/rest"
)

const (
	domain      = ".cloud.ibm.com"
	vpcSuffix   = ".iaas" + domain
	powerSuffix = ".power-iaas" + domain
)

// datacenters lists the PowerVS zones of each PowerVS region.
var datacenters = map[string][]string{
	"che": {"che01", "che02", "che03"}, "dal": {"dal10", "dal12", "dal14"}, "eu-de": {"eu-de-1", "eu-de-2"},
	"lon": {"lon04", "lon06"}, "mad": {"mad02", "mad04"}, "mon": {"mon01"}, "osa": {"osa21"},
	"sao": {"sao01", "sao04", "sao05"}, "syd": {"syd04", "syd05"}, "tok": {"tok04"}, "tor": {"tor01"},
	"us-east": {"us-east"}, "us-south": {"us-south"}, "wdc": {"wdc06", "wdc07"},
}

// services maps each host to the name that stands for it in route patterns.
var services = func() map[string]string {
	m := map[string]string{"iam" + domain: "iam", "resource-controller" + domain: "resources", "transit" + domain: "transit", "tags.global-search-tagging" + domain: "tags"}
	for region := range published {
		m[region+vpcSuffix] = "vpc"
	}
	for region := range datacenters {
		m[region+powerSuffix] = "power"
	}
	return m
}()

// Hosts returns the host names that a Cloud answers for, sorted.
func Hosts() []string { return slices.Sorted(maps.Keys(services)) }

func service(host string) string { return services[strings.TrimSuffix(host, ":443")] }

// regionOf returns the VPC or PowerVS region that a request went to.
func regionOf(r *rest.Request) string {
	region, _, _ := strings.Cut(r.URL.Host, ".")
	return region
}

// zonesOf returns the zones of a VPC region, or nil if there is no such region.
func zonesOf(region string) []string {
	if published[region] == 0 {
		return nil
	}
	return []string{region + "-1", region + "-2", region + "-3"}
}

// published holds the second byte of each region's default address prefixes, from "Bring your own subnet" in IBM's VPC docs.
var published = map[string]byte{
	"us-south": 240, "us-east": 241, "eu-gb": 242, "eu-de": 243, "jp-tok": 244, "au-syd": 245,
	"jp-osa": 248, "ca-tor": 249, "br-sao": 250, "eu-es": 251, "ca-mon": 253, "in-che": 254,
}

// AddressPrefix returns the /18 that IBM gives a new VPC in a zone of a region.
func AddressPrefix(region, zone string) (netip.Prefix, error) {
	i := slices.Index(zonesOf(region), zone)
	if i < 0 {
		return netip.Prefix{}, fmt.Errorf("zone %q is not in region %s, which has %s", zone, region, strings.Join(zonesOf(region), ", "))
	}
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, published[region], byte(64 * i), 0}), 18), nil
}

// checkZone refuses a zone of another region than the request's.
func checkZone(r *rest.Request, zone string) error {
	if _, err := AddressPrefix(regionOf(r), zone); err != nil {
		return invalid("%v", err)
	}
	return nil
}

func listZones(r *rest.Request) (rest.Reply, error) {
	var zones []map[string]string
	for _, zone := range zonesOf(r.PathValue("region")) {
		zones = append(zones, map[string]string{"name": zone, "status": "available"})
	}
	if zones == nil {
		return rest.Reply{}, rest.Errorf(http.StatusNotFound, "not_found", "region does not exist: %s", r.PathValue("region"))
	}
	return rest.OK(map[string]any{"zones": zones})
}

func isDatacenter(zone string) bool {
	for _, zones := range datacenters {
		if slices.Contains(zones, zone) {
			return true
		}
	}
	return false
}
