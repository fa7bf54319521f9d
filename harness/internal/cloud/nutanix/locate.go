package nutanix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
)

// locate implements judge.Locate. As in CAPX's getFailureDomainSpec, a domain in the NutanixCluster's
// deprecated list comes before a NutanixFailureDomain of its name. A metro is in both its
// domains, and so is a site of it, since CAPX takes the other when the preferred one fails its checks.
func locate(view history.View, machine history.Object, domain string, vm history.VM) judge.Fit {
	last := func(kind, name string) history.Object {
		return view.Last(history.Key{Kind: kind, Namespace: machine.Key().Namespace, Name: name})
	}
	if kind, name := nutanixTarget(domain); kind.Name != nutanixDomainKind.Name {
		if kind.Name == metroSiteKind.Name {
			name = last(kind.Name, name).Text("spec", "metroRef", "name")
		}
		var metro judge.Fit
		for _, reference := range last(metroKind.Name, name).Items("spec", "failureDomains") {
			switch one := fitDomain(last(nutanixDomainKind.Name, reference.Text("name")), vm); {
			case !one.Known:
			case one.Outside == "" && (!metro.Known || metro.Outside != "" || one.Lacks == nil), !metro.Known:
				metro = one
			case metro.Outside != "":
				metro.Outside += " or " + one.Outside
			}
		}
		return metro
	}
	cluster := last(capi.ClusterKind, machine.Text("spec", "clusterName"))
	for _, legacy := range last("NutanixCluster", cluster.Text("spec", "infrastructureRef", "name")).Items("spec", "failureDomains") {
		if legacy.Text("name") == domain {
			return fit(legacy.Map("cluster"), legacy.Items("subnets"), vm)
		}
	}
	return fitDomain(last(nutanixDomainKind.Name, domain), vm)
}

func fitDomain(domain history.Object, vm history.VM) judge.Fit {
	if domain == nil {
		return judge.Fit{}
	}
	return fit(domain.Map("spec", "prismElementCluster"), domain.Items("spec", "subnets"), vm)
}

func fit(element history.Object, subnets []history.Object, vm history.VM) judge.Fit {
	// An identifier has a UUID or a name, and CAPX prefers the UUID.
	text := func(identifier history.Object) string {
		return cmp.Or(identifier.Text("uuid"), identifier.Text("name"))
	}
	identifies := func(identifier history.Object, name string) bool {
		if uuid := identifier.Text("uuid"); uuid != "" {
			return strings.EqualFold(uuid, vm.IDs[name])
		}
		return strings.EqualFold(identifier.Text("name"), name)
	}
	out := judge.Fit{Known: true}
	if !identifies(element, vm.Cluster) {
		out.Outside = elementKind + " " + text(element)
	}
	for _, subnet := range subnets {
		if !slices.ContainsFunc(vm.Networks, func(name string) bool { return identifies(subnet, name) }) {
			out.Lacks = append(out.Lacks, fmt.Sprintf("subnet %s (it has %s)", text(subnet), cmp.Or(strings.Join(vm.Networks, ", "), "none")))
		}
	}
	return out
}
