package cloud

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

const reasonIneligible model.Reason = "Ineligible"

// modelOf returns what is known of a provider's failure domains, which may be nothing: its cloud's word on each zone, or else a built-in model.
func modelOf(clouds []*Plugin, plugin *Plugin, p history.Provider) model.Model {
	if plugin.Eligible == nil || p.OfferKinds == nil {
		return Models(clouds).For(history.Object{"apiGroup": p.InfrastructureGroup, "kind": p.InfrastructureKind})
	}
	zones := model.CloudZoneKind
	if p.OfferKinds[0] != zones.Name {
		zones = model.Kind{Group: p.ZoneGroup, Name: p.OfferKinds[0], Namespaced: !p.ZonesClusterScoped, Schema: &model.Schema{}}
	}
	judge := func(s *model.Subject) {
		namespace := ""
		if zones.Namespaced {
			namespace = s.Namespace
		}
		for _, object := range s.World.List(zones, namespace) {
			zone := sim.Zone{Name: object.Name(), Available: object.Bool("spec", "available"), Down: object.Bool("status", "down")}
			if zones != model.CloudZoneKind {
				zone = sim.Zone{Name: zone.Name, Available: true, Object: &unstructured.Unstructured{Object: object}}
			}
			s.Add(zones, object, verdict(plugin, plugin.Eligible(&unstructured.Unstructured{Object: s.Infra}, zone)))
		}
	}
	return model.Model{{
		Provider: p.Manager, Kind: model.Kind{Group: p.InfrastructureGroup, Name: p.InfrastructureKind, Namespaced: true, Schema: &model.Schema{}},
		Reads: []model.Kind{zones}, Judge: func(*model.World) func(*model.Subject) { return judge },
	}}
}

func verdict(plugin *Plugin, e sim.Eligibility) model.Zone {
	says := "the Eligible function of " + plugin.Name + " says "
	switch e {
	case sim.Eligible:
		return model.Zone{Included: true, ControlPlane: true, Reason: model.Selected, Message: says + "that it is eligible"}
	case sim.WorkersOnly:
		return model.Zone{Included: true, Reason: model.WorkersOnly, Message: says + "that it is for workers only"}
	}
	return model.Zone{Reason: reasonIneligible, Message: says + "that it is not eligible"}
}

// Generator returns what explore can do to the provider, or nil. For a cloud with Eligible, that is what the definition and the routes show.
func (d *Definition) Generator() *Generator {
	if d.Model == nil || d.ZoneKinds() == nil {
		return nil
	}
	if d.Plugin.Eligible == nil {
		if i := slices.IndexFunc(d.Plugin.Explore, func(g Generator) bool { return g.Kind == d.Model[0].Kind }); i >= 0 {
			return &d.Plugin.Explore[i]
		}
		return nil
	}
	g := &Generator{Kind: d.Model[0].Kind}
	spec := history.Object(d.Cluster[len(d.Cluster)-1]).Map("spec")
	for _, field := range slices.Sorted(maps.Keys(spec)) {
		if value := spec.Text(field); slices.Contains([]string{"${SELECTOR}", "${ZONES}", "${ZONE_REFS}"}, value) {
			g.Choice, g.ByName = field, value == "${ZONES}"
		}
	}
	if d.ZoneKind() == sim.ZoneKind {
		g.Misconfigurations = []Misconfiguration{Unavailable}
	}
	for _, route := range d.Plugin.Routes {
		if rest.Reads(route.Name) && strings.Contains(route.Name, "Zone") {
			g.CloudFaults = append(g.CloudFaults, NamedFault{Name: route.Name + "-errors", Slot: scenario.Faults, Key: d.Plugin.Name, Value: &RouteFault{Route: route.Name, Status: 503}})
		}
	}
	return g
}
