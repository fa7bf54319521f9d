// Package nutanix gives each CAPX scenario a Prism Central of its own, with guests for its VMs.
package nutanix

import (
	"context"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/compute"
	"github.com/capi-sim/simctl/sim/prism"
	"github.com/capi-sim/simctl/sim/workload"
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
	Name: "prism", NewDriver: New, Model: capx, Locate: locate, Explore: generators, Kinds: []string{history.VMKind, categoryKind},
	Vocabulary: scenario.Vocabulary{Method: cloud.RouteMethods(prism.Routes()), Words: []yamlfile.Key{
		scenario.Word[Prism](scenario.Verbs, "prism", "Adds or removes a Prism Element in Prism Central."),
		scenario.Word[PrismFault](scenario.Faults, "prism", "A fault on one route of the scenario's Prism Central."),
	}},
}

type driver struct{}

// New returns the driver of one environment.
func New(*cloud.Definition) (cloud.Driver, error) { return driver{}, nil }

// Handler refuses every host: managers reach Prism Central directly, on loopback.
func (driver) Handler(string) http.Handler { return nil }

func (driver) Open(ctx context.Context, session cloud.Session) (cloud.Cloud, error) {
	c := &site{history: session.History, guests: cloud.NewGuests(session.History), lookups: session.Lookups}
	c.mirror = history.Mirror{History: session.History, Read: func() []history.Object { return append(c.vms(), cloud.Named(categoryKind, c.prism.Categories())...) }}
	var err error
	c.prism, err = prism.Start(ctx, prism.Options{Guests: c.guests, OnCall: c.record, OnChange: c.Sync, OnGuestError: c.guestFailed})
	if err != nil {
		return nil, err
	}
	c.addElement(defaultElement)
	c.prism.AddImage(image)
	return c, nil
}

type site struct {
	cloud.NoCloud
	history  *history.History
	lookups  bool
	prism    *prism.Server
	guests   *workload.Simulator
	mirror   history.Mirror
	warnings cloud.Warnings
}

func subnetOf(element string) string { return element + "-subnet" }

func (c *site) addElement(name string) { c.prism.AddElement(name, subnetOf(name)) }

// Variables have the names that CAPX's shipped templates use.
func (c *site) Variables() cloud.Variables {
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
func (c *site) Settings() map[string]string {
	endpoint := c.prism.Endpoint()
	return map[string]string{
		"NUTANIX_ENDPOINT": endpoint.Address.Addr().String(), "NUTANIX_PORT": strconv.Itoa(int(endpoint.Address.Port())),
		"NUTANIX_USER": endpoint.User, "NUTANIX_PASSWORD": endpoint.Password, "NUTANIX_INSECURE": "true",
	}
}

func (c *site) Secrets() []string { return []string{c.prism.Endpoint().Password} }

func (c *site) AddZone(_ context.Context, name string, _ yamlfile.Added) (cloud.Variables, error) {
	c.addElement(name)
	return cloud.Variables{"ZONE_ELEMENT": name, "ZONE_ELEMENT_UUID": c.prism.ElementID(name), "ZONE_SUBNET": subnetOf(name)}, nil
}

// Compute implements cloud.VMProvider.
func (c *site) Compute() compute.Cloud { return c.prism }

func (c *site) Guests() *workload.Simulator { return c.guests }

func (c *site) AddCluster(context.Context, string, yamlfile.Added) (cloud.Variables, error) {
	endpoint, err := c.guests.Reserve()
	if err != nil {
		return nil, err
	}
	return cloud.Variables{"ENDPOINT_HOST": endpoint.Host, "ENDPOINT_PORT": int64(endpoint.Port)}, nil
}

// record leaves out, unless they are asked for, reads that succeed, which outnumber all other calls many times over.
func (c *site) record(call prism.Call) {
	if call.Unmodelled {
		c.warnings.Once(c.history, history.Gap, source, "Prism Central: "+call.Error)
	}
	if strings.HasSuffix(call.Route, "Category") && !cloud.IsRead(call.Route) {
		c.Sync()
	}
	if call.Error != "" || c.lookups || !cloud.IsRead(call.Route) {
		c.history.Add(history.Event{
			Type: history.Call, Source: source, Text: call.Route, Target: call.Target, User: call.User, Zones: call.Zones.List(), Error: call.Error,
		})
	}
}

func (c *site) guestFailed(err error) {
	c.warnings.Once(c.history, history.Warning, source, err.Error())
}

func (c *site) Sync() { c.mirror.Sync() }

// vms takes a VM's zone from its Prism Element, since a zone's has the zone's name.
func (c *site) vms() []history.Object {
	placements := c.prism.Placements()
	for i := range placements {
		if placements[i].Zone == defaultElement {
			placements[i].Zone = ""
		}
	}
	return cloud.VMs(placements, elementKind)
}

func (c *site) Close() error {
	defer c.guests.Close()
	return c.prism.Close()
}
