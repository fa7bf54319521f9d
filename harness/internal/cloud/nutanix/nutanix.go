// Package nutanix gives each CAPX scenario a Prism Central of its own, with guests for its VMs.
package nutanix

import (
	"context"
	"encoding/base64"
	"strconv"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/prism"
)

const (
	source = "prism"
	// defaultElement is in no zone, so a VM is in one only if CAPX put it there. No zone can have this name.
	defaultElement = "Default"
	image          = "node-image"
	categoryKind   = "CloudCategory"
)

// Plugin is Nutanix.
var Plugin = &cloud.Plugin{
	Name: "prism", NewDriver: cloud.Opener(open).NewDriver, Model: capx, Locate: locate, Explore: generators, Kinds: []string{history.VMKind, categoryKind},
	Vocabulary: scenario.Vocabulary{Method: cloud.RouteMethods(prism.Routes()), Words: []yamlfile.Key{
		scenario.Word[Prism](scenario.Verbs, "prism", "Adds or removes a Prism Element in Prism Central."),
		scenario.Word[PrismFault](scenario.Faults, "prism", "A fault on one route of the scenario's Prism Central."),
	}},
}

func open(ctx context.Context, session cloud.Session) (_ cloud.Cloud, err error) {
	c := &instance{}
	if c.prism, err = prism.Start(ctx, c.Connect(session, source, "Prism Central", c.objects)); err != nil {
		return nil, err
	}
	c.Simulator = c.prism
	c.addElement(defaultElement)
	c.prism.AddImage(image)
	return c, nil
}

// instance is one scenario's cloud.
type instance struct {
	cloud.VMCloud
	prism *prism.Server
}

func subnetOf(element string) string { return element + "-subnet" }

func (c *instance) addElement(name string) { c.prism.AddElement(name, subnetOf(name)) }

// Variables have the names that CAPX's shipped templates use.
func (c *instance) Variables() cloud.Variables {
	endpoint := c.prism.Endpoint()
	return cloud.Variables{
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
	endpoint := c.prism.Endpoint()
	return map[string]string{
		"NUTANIX_ENDPOINT": endpoint.Address.Addr().String(), "NUTANIX_PORT": strconv.Itoa(int(endpoint.Address.Port())),
		"NUTANIX_USER": endpoint.User, "NUTANIX_PASSWORD": endpoint.Password, "NUTANIX_INSECURE": "true",
	}
}

func (c *instance) Secrets() []string { return []string{c.prism.Endpoint().Password} }

func (c *instance) AddZone(_ context.Context, name string, _ yamlfile.Added) (cloud.Variables, error) {
	c.addElement(name)
	return cloud.Variables{"ZONE_ELEMENT": name, "ZONE_ELEMENT_UUID": c.prism.ElementID(name), "ZONE_SUBNET": subnetOf(name)}, nil
}

// objects takes a VM's zone from its Prism Element, since a zone's has the zone's name.
func (c *instance) objects() []history.Object {
	placements := c.prism.Placements()
	for i := range placements {
		if placements[i].Zone == defaultElement {
			placements[i].Zone = ""
		}
	}
	return append(cloud.VMs(placements, elementKind), cloud.Named(categoryKind, c.prism.Categories())...)
}
