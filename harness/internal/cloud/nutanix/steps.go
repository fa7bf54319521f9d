package nutanix

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
)

// elementKind is what the validator tracks Prism Elements as.
const elementKind = "Prism Element"

// Prism makes one lasting change in the scenario's Prism Central, and none in Kubernetes.
type Prism struct {
	AddElement    string   `json:"addElement,omitempty" doc:"Registers a Prism Element of this name, with the subnet NAME-subnet."`
	RemoveElement string   `json:"removeElement,omitempty" doc:"Unregisters this Prism Element, or that of this zone, with its subnet."`
	AddSubnet     string   `json:"addSubnet,omitempty" doc:"Adds a subnet of this name, which need not be unique."`
	Elements      []string `json:"elements,omitempty" doc:"With addSubnet: the Prism Elements in its clusterReferenceList. With none, it is an overlay."`
	UUID          string   `json:"uuid,omitempty" doc:"That of what is added, so that objects can refer to it. The default is random."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (p *Prism) Summary() string {
	switch {
	case p.AddElement != "":
		return "prism addElement " + p.AddElement
	case p.AddSubnet != "":
		return "prism addSubnet " + p.AddSubnet
	}
	return "prism removeElement " + p.RemoveElement
}

// Validate implements scenario.Action.
func (p *Prism) Validate(v *scenario.Validator) {
	asked := slices.DeleteFunc([]string{p.AddElement, p.RemoveElement, p.AddSubnet}, func(name string) bool { return name == "" })
	switch id, _ := uuid.Parse(p.UUID); {
	case len(asked) != 1:
		v.Addf(p.At, "prism needs exactly one of addElement, removeElement and addSubnet")
	case p.Elements != nil && p.AddSubnet == "":
		v.Addf(p.At.Field("elements"), "elements goes with addSubnet; remove it")
	case p.UUID != "" && p.RemoveElement != "":
		v.Addf(p.At.Field("uuid"), "uuid is that of what is added; remove it")
	case p.UUID != "" && id.String() != p.UUID:
		v.Addf(p.At.Field("uuid"), "%q is not a UUID; write one such as 00000000-0000-4000-8000-00000000000a", p.UUID)
	case p.AddSubnet != "":
		noteZoneElements(v, p.At)
		for _, name := range p.Elements {
			v.Existing(p.At.Field("elements"), elementKind, elementKind, "", name)
		}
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
	switch central := c.(*instance); {
	case p.RemoveElement != "":
		return central.RemoveElement(p.RemoveElement)
	case p.AddSubnet != "":
		return central.AddSubnet(p.AddSubnet, p.UUID, p.Elements...)
	case p.UUID != "" && central.ElementID(p.AddElement) != "":
		return result.Blamed(result.BlameInput, fmt.Errorf("the Prism Element %s exists, and so cannot be given a uuid", p.AddElement))
	default:
		central.addElement(p.AddElement, p.UUID)
	}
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
