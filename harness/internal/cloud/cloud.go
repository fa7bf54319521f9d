package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// Cloud is one scenario's simulated cloud, whichever that is, with its guests and its part of the record.
// The runner calls it from one goroutine.
type Cloud struct {
	// Simulator is what the plugin opened, in Session.
	Simulator sim.Cloud
	Session   *sim.Session
	// Guests boots its VMs, and is nil if it has none.
	Guests *workload.Simulator
	// Variables can be used in every template, manifest and patch of the scenario.
	Variables Variables

	recorder *recorder
}

// Start connects a session to a scenario's recording, and opens its cloud. The context bounds the call, not the life of the Cloud.
func (p *Plugin) Start(ctx context.Context, driver Driver, session *sim.Session, recording Recording) (_ *Cloud, err error) {
	r := &recorder{Recording: recording, plugin: p}
	c := &Cloud{Session: session, recorder: r}
	session.Hooks, session.Warn = rest.Hooks{Clock: r.History.Clock, Faults: &rest.Faults{}, OnCall: r.call, OnChange: r.sync}, r.warn
	if slices.Contains(p.Kinds, sim.VMKind) {
		c.Guests = workload.New(r.History.Clock, r.kubeletVersion)
		session.Guests = c.Guests
	}
	simulator, err := driver.Open(ctx, session)
	if err == nil {
		c.Simulator = simulator
		err = p.check(simulator)
	}
	if err == nil {
		c.Variables, err = asJSON(simulator.Variables())
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	r.follow(simulator)
	return c, nil
}

// check reports a cloud that is not what its plugin's Kinds say.
func (p *Plugin) check(simulator sim.Cloud) error {
	if simulator == nil {
		return result.Blamed(result.BlameInput, fmt.Errorf("the Open of %s returned no cloud", p.Name))
	}
	_, vms := simulator.(sim.VMs)
	_, zones := simulator.(sim.Zones)
	_, inventory := simulator.(sim.Inventory)
	for _, kind := range p.Kinds {
		needs, has := "Inventory", inventory
		switch kind {
		case sim.VMKind:
			needs, has = "VMs", vms
		case sim.ZoneKind:
			needs, has = "Zones", zones
		}
		if !has {
			return result.Blamed(result.BlameInput, fmt.Errorf("%s has the kind %s, but its cloud does not implement sim.%s; embed a *sim.Region", p.Name, kind, needs))
		}
	}
	return nil
}

// asJSON gives values the types that objects have.
func asJSON(values map[string]any) (out map[string]any, err error) {
	data, err := json.Marshal(values)
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	return out, result.Blamed(result.BlameInput, err)
}

// Sync brings the history up to date with the cloud.
func (c *Cloud) Sync() { c.recorder.sync() }

// Settings is as in the interface of that name.
func (c *Cloud) Settings() map[string]string {
	if s, ok := c.Simulator.(Settings); ok {
		return s.Settings()
	}
	return nil
}

// AddNamespace is as in Namespaces.
func (c *Cloud) AddNamespace(ctx context.Context, name string) error {
	if n, ok := c.Simulator.(Namespaces); ok {
		return n.AddNamespace(ctx, name)
	}
	return nil
}

// AddZone makes the cloud's side of a zone, or finds it if it was made before,
// and returns more variables for its templates. fields are the cloud's own, of the step.
func (c *Cloud) AddZone(ctx context.Context, name string, fields yamlfile.Added) (variables Variables, err error) {
	defer c.Sync()
	if z, ok := c.Simulator.(ZoneFields); ok {
		variables, err = z.AddZoneWith(ctx, name, fields)
	} else {
		variables, err = c.Simulator.AddZone(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	return asJSON(variables)
}

// AddCluster returns more variables for a cluster's templates. With guests it reserves an endpoint there, as ENDPOINT_HOST and ENDPOINT_PORT.
func (c *Cloud) AddCluster(name string, fields yamlfile.Added) (Variables, error) {
	var variables Variables
	if f, ok := c.Simulator.(ClusterFields); ok {
		variables = f.ClusterVariables(name, fields)
	}
	if c.Guests == nil {
		return variables, nil
	}
	endpoint, err := c.Guests.Reserve()
	return variables.With(Variables{"ENDPOINT_HOST": endpoint.Host, "ENDPOINT_PORT": int64(endpoint.Port)}), err
}

// VMs returns the simulator of a cloud that has the kind history.VMKind. Call Sync after a change.
func (c *Cloud) VMs() sim.VMs { return c.Simulator.(sim.VMs) }

// WriteZone applies a patch that CheckZonePatch accepts to one of the cloud's zones or, with none, removes the zone.
// done reads like "removed", and is returned with an error too.
func (c *Cloud) WriteZone(name string, merge history.Object) (done string, err error) {
	defer c.Sync()
	switch zones := c.Simulator.(sim.Zones); {
	case merge == nil:
		return "removed", zones.RemoveZone(name)
	case merge.Bool("spec", "available"):
		return "made available", zones.SetZoneAvailable(name, true)
	default:
		return "made unavailable", zones.SetZoneAvailable(name, false)
	}
}

// CheckZonePatch says why a merge patch does not fit a cloud's zone, or returns nil.
func CheckZonePatch(merge history.Object) error {
	spec := merge.Map("spec")
	if _, ok := spec["available"].(bool); !ok || len(merge) > 1 || len(spec) > 1 {
		return fmt.Errorf("all that can be patched in a %s is whether it is available; write {spec: {available: false}} or {spec: {available: true}}", sim.ZoneKind)
	}
	return nil
}

// Mutates reports whether a recorded call is one with which the provider's manager changes the cloud.
func (c *Cloud) Mutates(method string) bool {
	if m, ok := c.Simulator.(Mutator); ok {
		return m.Mutates(method)
	}
	return !rest.Reads(method)
}

// Abandon is as in Abandoner.
func (c *Cloud) Abandon() {
	if a, ok := c.Simulator.(Abandoner); ok {
		a.Abandon()
	}
}

// Close ends everything that Start started.
func (c *Cloud) Close() error {
	err := c.Session.Close()
	if closer, ok := c.Simulator.(io.Closer); ok {
		err = errors.Join(err, closer.Close())
	}
	if c.Guests != nil {
		c.Guests.Close()
	}
	return err
}
