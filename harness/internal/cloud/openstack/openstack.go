// Package openstack gives each CAPO scenario an OpenStack of its own, with guests for its servers.
package openstack

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/compute"
	"github.com/capi-sim/simctl/sim/openstack"
	"github.com/capi-sim/simctl/sim/workload"
)

const source = "openstack"

// Plugin is OpenStack.
var Plugin = &cloud.Plugin{
	Name: source, NewDriver: func(*cloud.Definition) (cloud.Driver, error) { return driver{}, nil },
	Model: capo, Explore: generators, Kinds: []string{history.VMKind, history.ZoneKind}, ZoneKind: history.ZoneKind,
	Vocabulary: scenario.Vocabulary{Method: cloud.RouteMethods(openstack.Routes()), CheckPatch: checkPatch, Words: []yamlfile.Key{
		scenario.Word[Fault](scenario.Faults, source, "A fault on one route of the scenario's OpenStack."),
	}},
}

// driver refuses every host: managers reach OpenStack directly, on loopback.
type driver struct{ cloud.NoCloud }

func (driver) Open(ctx context.Context, session cloud.Session) (cloud.Cloud, error) {
	c := &site{session: session, guests: cloud.NewGuests(session.History)}
	c.mirror = history.Mirror{History: session.History, Read: c.objects}
	var err error
	c.api, err = openstack.Start(ctx, openstack.Options{Guests: c.guests, OnCall: c.record, OnChange: c.Sync, OnGuestError: c.guestFailed})
	return c, err
}

type site struct {
	cloud.NoCloud
	session  cloud.Session
	api      *openstack.Cloud
	guests   *workload.Simulator
	mirror   history.Mirror
	warnings cloud.Warnings
}

var (
	_ cloud.VMProvider = (*site)(nil)
	_ cloud.Writer     = (*site)(nil)
)

// Variables are the Settings, and the names of what the cloud has.
func (c *site) Variables() cloud.Variables {
	variables := cloud.Variables{"OPENSTACK_NETWORK_NAME": openstack.Network, "OPENSTACK_FLAVOR": openstack.Flavor, "OPENSTACK_IMAGE_NAME": openstack.Image}
	for name, value := range c.Settings() {
		variables[name] = value
	}
	return variables
}

// Settings are those that OpenStack's own clients read.
func (c *site) Settings() map[string]string {
	return map[string]string{
		"OS_AUTH_URL": c.api.AuthURL(), "OS_USERNAME": openstack.User, "OS_PASSWORD": c.api.Password(), "OS_PROJECT_NAME": openstack.Project,
		"OS_USER_DOMAIN_NAME": openstack.Domain, "OS_PROJECT_DOMAIN_NAME": openstack.Domain, "OS_REGION_NAME": openstack.Region,
	}
}

func (c *site) Secrets() []string { return []string{c.api.Password()} }

func (c *site) AddZone(_ context.Context, name string, _ yamlfile.Added) (cloud.Variables, error) {
	c.api.AddZone(name)
	return cloud.Variables{}, nil
}

func (c *site) Compute() compute.Cloud { return c.api }

func (c *site) Guests() *workload.Simulator { return c.guests }

func (c *site) AddCluster(context.Context, string, yamlfile.Added) (cloud.Variables, error) {
	endpoint, err := c.guests.Reserve()
	return cloud.Variables{"ENDPOINT_HOST": endpoint.Host, "ENDPOINT_PORT": int64(endpoint.Port)}, err
}

func (c *site) record(call openstack.Call) {
	if call.Unmodelled {
		c.warnings.Once(c.session.History, history.Gap, source, "OpenStack: "+call.Error)
	}
	if call.Error != "" || c.session.Lookups || !cloud.IsRead(call.Route) {
		c.session.History.Add(history.Event{
			Type: history.Call, Source: source, Text: call.Route, Target: call.Target, User: call.User, Zones: call.Zones.List(), Error: call.Error,
		})
	}
}

func (c *site) guestFailed(err error) {
	c.warnings.Once(c.session.History, history.Warning, source, err.Error())
}

func (c *site) Sync() { c.mirror.Sync() }

func (c *site) objects() []history.Object {
	objects := cloud.VMs(c.api.Placements(), "availability zone")
	for _, zone := range c.api.Zones() {
		objects = append(objects, history.CloudZone(zone.Name, zone.Available))
	}
	return objects
}

func (c *site) Close() error {
	defer c.guests.Close()
	return c.api.Close()
}
