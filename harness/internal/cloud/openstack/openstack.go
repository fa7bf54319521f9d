// Package openstack gives each CAPO scenario an OpenStack of its own, with guests for its servers.
package openstack

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/openstack"
)

// Plugin is OpenStack.
var Plugin = &cloud.Plugin{
	Plugin: sim.Plugin{Name: name, Title: "OpenStack", Routes: openstack.Routes(), Kinds: []string{sim.VMKind, sim.ZoneKind}, Open: open},
	Model:  capo, Explore: generators,
}

const name = "openstack"

func open(_ context.Context, session *sim.Session) (sim.Cloud, error) {
	api, err := openstack.Start(session)
	return instance{api}, err
}

// instance is one scenario's cloud.
type instance struct{ *openstack.Cloud }

// Variables are the Settings, and the names of what the cloud has.
func (c instance) Variables() sim.Variables {
	variables := sim.Variables{"OPENSTACK_NETWORK_NAME": openstack.Network, "OPENSTACK_FLAVOR": openstack.Flavor, "OPENSTACK_IMAGE_NAME": openstack.Image}
	for name, value := range c.Settings() {
		variables[name] = value
	}
	return variables
}

// Settings are those that OpenStack's own clients read.
func (c instance) Settings() map[string]string {
	return map[string]string{
		"OS_AUTH_URL": c.AuthURL(), "OS_USERNAME": openstack.User, "OS_PASSWORD": c.Password(), "OS_PROJECT_NAME": openstack.Project,
		"OS_USER_DOMAIN_NAME": openstack.Domain, "OS_PROJECT_DOMAIN_NAME": openstack.Domain, "OS_REGION_NAME": openstack.Region,
	}
}

func (c instance) AddZone(_ context.Context, name string) (sim.Variables, error) {
	c.Cloud.AddZone(name)
	return nil, nil
}
