// Package openstack gives each CAPO scenario an OpenStack of its own, with guests for its servers.
package openstack

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/openstack"
)

const source = "openstack"

// Plugin is OpenStack.
var Plugin = &cloud.Plugin{
	Name: source, NewDriver: cloud.Opener(open).NewDriver,
	Model: capo, Explore: generators, Kinds: []string{history.VMKind, history.ZoneKind}, ZoneKind: history.ZoneKind,
	Vocabulary: scenario.Vocabulary{Method: cloud.RouteMethods(openstack.Routes()), CheckPatch: checkPatch, Words: []yamlfile.Key{
		scenario.Word[Fault](scenario.Faults, source, "A fault on one route of the scenario's OpenStack."),
	}},
}

func open(ctx context.Context, session cloud.Session) (_ cloud.Cloud, err error) {
	c := &instance{}
	c.api, err = openstack.Start(ctx, c.Connect(session, source, "OpenStack", c.objects))
	c.Simulator = c.api
	return c, err
}

// instance is one scenario's cloud.
type instance struct {
	cloud.VMCloud
	api *openstack.Cloud
}

var _ cloud.Writer = (*instance)(nil)

// Variables are the Settings, and the names of what the cloud has.
func (c *instance) Variables() cloud.Variables {
	variables := cloud.Variables{"OPENSTACK_NETWORK_NAME": openstack.Network, "OPENSTACK_FLAVOR": openstack.Flavor, "OPENSTACK_IMAGE_NAME": openstack.Image}
	for name, value := range c.Settings() {
		variables[name] = value
	}
	return variables
}

// Settings are those that OpenStack's own clients read.
func (c *instance) Settings() map[string]string {
	return map[string]string{
		"OS_AUTH_URL": c.api.AuthURL(), "OS_USERNAME": openstack.User, "OS_PASSWORD": c.api.Password(), "OS_PROJECT_NAME": openstack.Project,
		"OS_USER_DOMAIN_NAME": openstack.Domain, "OS_PROJECT_DOMAIN_NAME": openstack.Domain, "OS_REGION_NAME": openstack.Region,
	}
}

func (c *instance) Secrets() []string { return []string{c.api.Password()} }

func (c *instance) AddZone(_ context.Context, name string, _ yamlfile.Added) (cloud.Variables, error) {
	c.api.AddZone(name)
	return cloud.Variables{}, nil
}

func (c *instance) objects() []history.Object {
	objects := cloud.VMs(c.api.Placements(), "availability zone")
	for _, zone := range c.api.Zones() {
		objects = append(objects, history.CloudZone(zone.Name, zone.Available))
	}
	return objects
}
