package scenario

import "github.com/capi-sim/simctl/harness/internal/yamlfile"

// prismCloud is the name by which a definition asks for the simulated Prism Central.
const prismCloud = "prism"

// elementKind is what the validator tracks Prism Elements as.
const elementKind = "Prism Element"

// Prism makes one lasting change in the scenario's Prism Central, and none in Kubernetes.
type Prism struct {
	AddElement    string `json:"addElement,omitempty" doc:"Registers a Prism Element of this name, with the subnet NAME-subnet."`
	RemoveElement string `json:"removeElement,omitempty" doc:"Unregisters this Prism Element, or that of this zone, with its subnet."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (p *Prism) Summary() string {
	if p.AddElement != "" {
		return "prism addElement " + p.AddElement
	}
	return "prism removeElement " + p.RemoveElement
}

func (p *Prism) validate(v *validator) {
	v.cloud(p.At, prismCloud)
	switch {
	case (p.AddElement == "") == (p.RemoveElement == ""):
		v.addf(p.At, "prism needs exactly one of addElement and removeElement")
	case p.AddElement != "":
		v.name(p.At.Field("addElement"), elementKind, p.AddElement)
		v.create(p.At, elementKind, "", p.AddElement)
	case v.provider.Cloud == prismCloud:
		v.noteZoneElements(p.At)
		v.existing(p.At.Field("removeElement"), elementKind, elementKind, "", p.RemoveElement)
	}
}

// noteZoneElements counts the zones so far, of any namespace, as Prism Elements.
func (v *validator) noteZoneElements(at yamlfile.Position) {
	kinds := v.provider.ZoneKinds
	for where, names := range v.created {
		if len(kinds) > 0 && where.kind == kinds[len(kinds)-1] {
			for name := range names {
				v.create(at, elementKind, "", name)
			}
		}
	}
}

// PrismFault makes one route of the scenario's Prism Central misbehave.
type PrismFault RouteFault

// PrismRoutes are the routes of the simulated Prism Central.
var PrismRoutes = Routes{
	Slow: []string{"AddVMCustomAttributes", "CreateVM", "DeleteVM", "PowerOffVM", "PowerOnVM"},
	Others: []string{
		"CreateCategory", "DeleteCategory", "GetCategory", "GetCluster", "GetCurrentUser", "GetImage", "GetSubnet", "GetTask", "GetVM",
		"GetVersion", "ListCategories", "ListClusters", "ListImages", "ListSubnets", "ListTasks", "ListVMs",
	},
}

// Summary implements Action.
func (f *PrismFault) Summary() string { return (*RouteFault)(f).describe("Prism Central's") }

func (f *PrismFault) validate(v *validator) {
	v.cloud(f.At, prismCloud)
	(*RouteFault)(f).check(v, PrismRoutes)
}
