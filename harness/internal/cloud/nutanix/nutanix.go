// Package nutanix gives each CAPX scenario a Prism Central of its own, with guests for its VMs.
package nutanix

import (
	"context"
	"encoding/base64"
	"strconv"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/prism"
)

const (
	// defaultElement is in no zone, so a VM is in one only if CAPX put it there. No zone can have this name.
	defaultElement = "Default"
	image          = "node-image"

	categoryKind   = "CloudCategory"
	attributesKind = "CloudCustomAttributes"
	policyKind     = "CloudProtectionPolicy"
	planKind       = "CloudRecoveryPlan"
)

// Plugin is Nutanix.
var Plugin = &cloud.Plugin{
	Plugin: sim.Plugin{Name: "prism", Title: "Prism Central", Routes: prism.Routes(), Kinds: []string{sim.VMKind, categoryKind, attributesKind, policyKind, planKind}, Open: open},
	Model:  capx, Locate: locate, LocateReads: []string{metroKind.Name, metroSiteKind.Name}, Explore: generators,
	Vocabulary: scenario.Vocabulary{Words: []yamlfile.Key{
		scenario.Word[Prism](scenario.Verbs, "prism", "Adds or removes a Prism Element, or adds a subnet, in Prism Central."),
	}},
}

func open(_ context.Context, session *sim.Session) (sim.Cloud, error) {
	server, err := prism.Start(session)
	if err != nil {
		return nil, err
	}
	c := &instance{server}
	c.addElement(defaultElement, "")
	c.AddImage(image)
	return c, nil
}

// instance is one scenario's cloud.
type instance struct{ *prism.Server }

func subnetOf(element string) string { return element + "-subnet" }

func (c *instance) addElement(name, id string) { c.AddElement(name, id, subnetOf(name)) }

// Variables have the names that CAPX's shipped templates use.
func (c *instance) Variables() sim.Variables {
	endpoint := c.Endpoint()
	return sim.Variables{
		"NUTANIX_ENDPOINT":                    endpoint.Address.Addr().String(),
		"NUTANIX_PORT":                        int64(endpoint.Address.Port()),
		"NUTANIX_USER":                        endpoint.User,
		"NUTANIX_PASSWORD":                    endpoint.Password,
		"NUTANIX_ADDITIONAL_TRUST_BUNDLE":     base64.StdEncoding.EncodeToString(endpoint.Certificate),
		"NUTANIX_PRISM_ELEMENT_CLUSTER_NAME":  defaultElement,
		"NUTANIX_SUBNET_NAME":                 subnetOf(defaultElement),
		"NUTANIX_MACHINE_TEMPLATE_IMAGE_NAME": image,
		"NUTANIX_SSH_AUTHORIZED_KEY":          "ssh-ed25519 unused",
	}
}

// Settings are those that Nutanix's own tools read.
func (c *instance) Settings() map[string]string {
	endpoint := c.Endpoint()
	return map[string]string{
		"NUTANIX_ENDPOINT": endpoint.Address.Addr().String(), "NUTANIX_PORT": strconv.Itoa(int(endpoint.Address.Port())),
		"NUTANIX_USER": endpoint.User, "NUTANIX_PASSWORD": endpoint.Password, "NUTANIX_INSECURE": "true",
	}
}

func (c *instance) AddZone(_ context.Context, name string) (sim.Variables, error) {
	c.addElement(name, "")
	return sim.Variables{"ZONE_ELEMENT": name, "ZONE_ELEMENT_UUID": c.ElementID(name), "ZONE_SUBNET": subnetOf(name)}, nil
}

// Placements takes a VM's zone from its Prism Element, since a zone's has the zone's name.
func (c *instance) Placements() []sim.Placement {
	placements := c.Server.Placements()
	for i := range placements {
		if placements[i].Zone == defaultElement {
			placements[i].Zone = ""
		}
	}
	return placements
}

func (c *instance) Resources() (resources []sim.Resource) {
	for _, name := range c.Categories() {
		resources = append(resources, sim.Resource{Kind: categoryKind, Name: name})
	}
	c.Attributes(func(vm string, attributes []string) {
		resources = append(resources, sim.Resource{Kind: attributesKind, Name: vm, Fields: map[string]any{"values": attributes}})
	})
	policies, plans := c.Metro()
	for _, p := range policies {
		resources = append(resources, sim.Resource{Kind: policyKind, Name: p.Name, Fields: map[string]any{"elements": p.Elements, "categories": p.Categories}})
	}
	for _, p := range plans {
		resources = append(resources, sim.Resource{
			Kind: planKind, Name: p.Name, Zone: p.Primary, Fields: map[string]any{"elements": p.Elements, "subnets": p.Subnets, "categories": p.Categories},
		})
	}
	return resources
}
