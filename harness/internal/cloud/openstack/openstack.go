// Package openstack gives each CAPO scenario an OpenStack of its own, with guests for its servers.
package openstack

import (
	"context"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/openstack"
)

// Plugin is OpenStack.
var Plugin = &cloud.Plugin{
	Plugin: sim.Plugin{Name: name, Title: "OpenStack", Routes: openstack.Routes(), Kinds: openstack.Kinds(), Open: open},
	Model:  capo, Explore: generators,
	Vocabulary: scenario.Vocabulary{Words: []yamlfile.Key{
		scenario.Word[Zones](scenario.Verbs, "openstack", "Gives Cinder or Octavia availability zones, which are not Nova's."),
		scenario.Word[ServerError](scenario.Faults, "serverError", "Servers of Nova are in ERROR, and recover when the fault ends. Their guests run on."),
	}},
}

const name = "openstack"

func open(_ context.Context, session *sim.Session) (sim.Cloud, error) {
	api, err := openstack.Start(session)
	return instance{api}, err
}

// instance is one scenario's cloud.
type instance struct{ *openstack.Cloud }

// Variables are the Settings, and the names and IDs of what the cloud has.
func (c instance) Variables() sim.Variables {
	variables := sim.Variables{"OPENSTACK_NETWORK_NAME": openstack.Network, "OPENSTACK_FLAVOR": openstack.Flavor, "OPENSTACK_IMAGE_NAME": openstack.Image}
	for name, value := range c.Settings() {
		variables[name] = value
	}
	for name, id := range c.IDs() {
		variables["OPENSTACK_ID_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = id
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
