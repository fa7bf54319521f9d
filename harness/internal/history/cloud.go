package history

import (
	"cmp"
	"reflect"
	"sync"
)

// VMKind is what a simulated cloud's VMs are recorded as, so that checks of
// the cloud are functions of the history like all others.
const VMKind = "CloudVM"

// VM is a virtual machine as its cloud sees it.
type VM struct {
	// ID is unique in the cloud. A Machine's provider ID ends with it.
	ID   string
	Name string
	// Zone is where the VM really is, or empty if that is in no zone.
	Zone string
	// Location names the place in the cloud's own words, for messages.
	Location  string
	PoweredOn bool

	// The rest is as in sim.Placement, and empty where the cloud has no such thing.
	Cluster, Host, ResourcePool, Folder string
	// Datastore is the one that holds its configuration.
	Datastore        string
	Networks, Groups []string
	IDs, Settings    map[string]string
}

// Object returns the form in which the VM is recorded.
func (vm VM) Object() Object {
	return Object{
		"kind": VMKind, "metadata": map[string]any{"name": vm.ID},
		"name": vm.Name, "zone": vm.Zone, "location": vm.Location, "poweredOn": vm.PoweredOn,
		"cluster": vm.Cluster, "host": vm.Host, "resourcePool": vm.ResourcePool, "folder": vm.Folder, "datastore": vm.Datastore,
		"networks": list(vm.Networks), "groups": list(vm.Groups), "ids": mapping(vm.IDs), "settings": mapping(vm.Settings),
	}
}

func list(texts []string) []any {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

func mapping(texts map[string]string) map[string]any {
	fields := map[string]any{}
	for name, text := range texts {
		fields[name] = text
	}
	return fields
}

// VMOf reads a recorded VM.
func VMOf(o Object) VM {
	texts := func(field string) map[string]string {
		found := map[string]string{}
		for name := range o.Map(field) {
			found[name] = o.Text(field, name)
		}
		return found
	}
	return VM{
		ID: o.Name(), Name: o.Text("name"), Zone: o.Text("zone"), Location: o.Text("location"), PoweredOn: o.Bool("poweredOn"),
		Cluster: o.Text("cluster"), Host: o.Text("host"), ResourcePool: o.Text("resourcePool"), Folder: o.Text("folder"), Datastore: o.Text("datastore"),
		Networks: o.Texts("networks"), Groups: o.Texts("groups"), IDs: texts("ids"), Settings: texts("settings"),
	}
}

// Title names an object in a message. A VM is recorded under its ID, since names can repeat, and shown by its name.
func (o Object) Title() string {
	key := o.Key()
	if key.Kind == VMKind {
		key.Name = cmp.Or(o.Text("name"), key.Name)
	}
	return key.String()
}

// Title is that of the object of a key, even if it is gone.
func (r *Record) Title(key Key) string {
	if versions := r.Of(key); key.Kind == VMKind && len(versions) > 0 {
		return versions[0].Object.Title()
	}
	return key.String()
}

// VMs returns the virtual machines that exist.
func (v View) VMs() []VM {
	var vms []VM
	for _, o := range v.List(Scope{Kind: VMKind}) {
		vms = append(vms, VMOf(o))
	}
	return vms
}

// Mirror copies the state of a simulator into a history.
type Mirror struct {
	History *History
	// Read returns all the objects that exist in the simulator.
	Read func() []Object

	mu   sync.Mutex
	last map[Key]Object
}

// Sync records whatever differs from the last time it was called.
func (m *Mirror) Sync() {
	m.mu.Lock()
	defer m.mu.Unlock()
	current := map[Key]Object{}
	for _, object := range m.Read() {
		key := object.Key()
		current[key] = object
		if !reflect.DeepEqual(m.last[key], object) {
			m.History.Put(key, object)
		}
	}
	for key := range m.last {
		if current[key] == nil {
			m.History.Put(key, nil)
		}
	}
	m.last = current
}

// UpdateMachine is the Text of a call with which a runtime extension is told to update a Machine in place. Its Target is NAMESPACE/NAME.
const UpdateMachine = "UpdateMachine"
