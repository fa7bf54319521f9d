package cloud

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// Recording is where a cloud's calls, warnings and objects go.
type Recording struct {
	History *history.History
	// Lookups asks for the reads that succeed to be recorded too.
	Lookups bool
	// Served, if it is set, is told of each recorded call that succeeded, before the manager gets the answer. It may block.
	Served func(method string)
}

// recorder copies a simulator's calls and objects into one scenario's history.
type recorder struct {
	Recording
	plugin *Plugin
	// mirror is nil until the simulator has started.
	mirror atomic.Pointer[history.Mirror]
	// warned keeps a provider's retries from repeating a warning.
	warned sync.Map
}

func (r *recorder) follow(simulator sim.Cloud) {
	r.mirror.Store(&history.Mirror{History: r.History, Read: func() []history.Object { return r.objects(simulator) }})
	r.sync()
}

func (r *recorder) sync() {
	if mirror := r.mirror.Load(); mirror != nil {
		mirror.Sync()
	}
}

// call records one. Of one with no Route, which was not the scenario's own, it records only what the simulator lacked.
func (r *recorder) call(call rest.Call) {
	if call.Unmodelled {
		r.once(history.Gap, r.plugin.title()+": "+call.Error)
	}
	isLookup := rest.Reads
	if r.plugin.IsLookup != nil {
		isLookup = r.plugin.IsLookup
	}
	if call.Route == "" || call.Error == "" && !r.Lookups && isLookup(call.Route) {
		return
	}
	zones := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(call.Zones))), func(zone string) bool { return zone == "" })
	r.History.Add(history.Event{Type: history.Call, Source: r.plugin.source(), Text: call.Route, Target: call.Target, User: call.User, Zones: zones, Error: call.Error})
	if call.Error == "" && r.Served != nil {
		r.Served(call.Route)
	}
}

func (r *recorder) warn(err error) { r.once(history.Warning, err.Error()) }

func (r *recorder) once(eventType history.EventType, text string) {
	if _, given := r.warned.LoadOrStore(text, true); !given {
		r.History.Add(history.Event{Type: eventType, Source: r.plugin.source(), Text: text})
	}
}

// kubeletVersion gives the image of each VM the Kubernetes version of its Machine.
func (r *recorder) kubeletVersion(guest workload.Guest) string {
	record, _ := r.History.Snapshot()
	for _, object := range record.Latest().All() {
		if object.Text("kind") == capi.MachineKind && object.Name() == guest.Name {
			return object.Text("spec", "version")
		}
	}
	return ""
}

// objects returns all that a simulator holds, as it is recorded.
func (r *recorder) objects(simulator sim.Cloud) (objects []history.Object) {
	if slices.Contains(r.plugin.Kinds, sim.VMKind) {
		for _, p := range simulator.(sim.VMs).Placements() {
			objects = append(objects, history.VM{
				ID: p.ID, Name: p.Name, Zone: p.Zone, Location: p.Location, PoweredOn: p.PoweredOn,
				Cluster: p.Cluster, Host: p.Host, ResourcePool: p.ResourcePool, Folder: p.Folder, Datastore: cmp.Or(p.Datastores...),
				Networks: p.Networks, Groups: p.Groups, IDs: p.IDs, Settings: p.Settings,
			}.Object())
		}
	}
	if slices.Contains(r.plugin.Kinds, sim.ZoneKind) {
		for _, zone := range simulator.(sim.Zones).Zones() {
			object := history.CloudZone(zone.Name, zone.Available)
			object["status"] = map[string]any{"down": zone.Down}
			objects = append(objects, object)
		}
	}
	if inventory, ok := simulator.(sim.Inventory); ok {
		objects = append(objects, r.resources(inventory.Resources())...)
	}
	return objects
}

// resources numbers each one whose name is taken, so that a double shows. One that cannot be recorded could leak unseen, so it is a gap.
func (r *recorder) resources(resources []sim.Resource) (objects []history.Object) {
	seen := map[history.Key]int{}
	for _, resource := range resources {
		key := history.Key{Kind: resource.Kind, Name: resource.Name}
		fields, err := asJSON(resource.Fields)
		if key.Kind == sim.VMKind || key.Kind == sim.ZoneKind || !slices.Contains(r.plugin.Kinds, key.Kind) {
			err = fmt.Errorf("give it a kind of its own, and list that in the Kinds of %s", r.plugin.Name)
		}
		if err != nil {
			r.once(history.Gap, fmt.Sprintf("%s: a resource of the kind %q cannot be recorded: %v", r.plugin.title(), key.Kind, err))
			continue
		}
		if seen[key]++; seen[key] > 1 {
			key.Name = fmt.Sprintf("%s#%d", key.Name, seen[key])
		}
		object := history.Object{}
		maps.Copy(object, fields)
		maps.Copy(object, history.Object{"kind": key.Kind, "metadata": map[string]any{"name": key.Name}, "zone": resource.Zone, history.Preexisting: resource.Preexisting})
		objects = append(objects, object)
	}
	return objects
}
