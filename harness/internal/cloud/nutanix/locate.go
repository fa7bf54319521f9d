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
// deprecated list comes before a NutanixFailureDomain of its name.
func locate(view history.View, machine history.Object, domain string, vm history.VM) judge.Fit {
	last := func(kind, name string) history.Object {
		return view.Last(history.Key{Kind: kind, Namespace: machine.Key().Namespace, Name: name})
	}
	cluster := last(capi.ClusterKind, machine.Text("spec", "clusterName"))
	for _, legacy := range last("NutanixCluster", cluster.Text("spec", "infrastructureRef", "name")).Items("spec", "failureDomains") {
		if legacy.Text("name") == domain {
			return fit(legacy.Map("cluster"), legacy.Items("subnets"), vm)
		}
	}
	if object := last("NutanixFailureDomain", domain); object != nil {
		return fit(object.Map("spec", "prismElementCluster"), object.Items("spec", "subnets"), vm)
	}
	return judge.Fit{}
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
