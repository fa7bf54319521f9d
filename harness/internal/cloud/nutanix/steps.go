package nutanix

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
)

// elementKind is what the validator tracks Prism Elements as.
const elementKind = "Prism Element"

// Prism makes one lasting change in the scenario's Prism Central, and none in Kubernetes.
type Prism struct {
	AddElement    string `json:"addElement,omitempty" doc:"Registers a Prism Element of this name, with the subnet NAME-subnet."`
	RemoveElement string `json:"removeElement,omitempty" doc:"Unregisters this Prism Element, or that of this zone, with its subnet."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (p *Prism) Summary() string {
	if p.AddElement != "" {
		return "prism addElement " + p.AddElement
	}
	return "prism removeElement " + p.RemoveElement
}

// Validate implements scenario.Action.
func (p *Prism) Validate(v *scenario.Validator) {
	switch {
	case (p.AddElement == "") == (p.RemoveElement == ""):
		v.Addf(p.At, "prism needs exactly one of addElement and removeElement")
	case p.AddElement != "":
		v.Name(p.At.Field("addElement"), elementKind, p.AddElement)
		v.Create(p.At, elementKind, "", p.AddElement)
		v.Create(p.At, scenario.CloudZoneKind, "", p.AddElement)
	default:
		noteZoneElements(v, p.At)
		v.Existing(p.At.Field("removeElement"), elementKind, elementKind, "", p.RemoveElement)
	}
}

// Perform implements cloud.Verb.
func (p *Prism) Perform(_ context.Context, c sim.Cloud) error {
	if p.RemoveElement != "" {
		return c.(*instance).RemoveElement(p.RemoveElement)
	}
	c.(*instance).addElement(p.AddElement)
	return nil
}

// noteZoneElements counts the zones so far, of any namespace, as Prism Elements.
func noteZoneElements(v *scenario.Validator, at yamlfile.Position) {
	for where, names := range v.Created {
		if where.Kind == v.Provider.ZoneKind() {
			for name := range names {
				v.Create(at, elementKind, "", name)
			}
		}
	}
}
