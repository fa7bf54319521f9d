package sim

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// Region holds zones, VMs and other resources, and boots each VM's guest as a Node of its cluster. A Cloud that embeds one
// implements Zones, VMs and Inventory, and needs only Variables and routes. It is safe for concurrent use.
//
// A route may return its errors. They have status 404 for an unknown VM or zone, 409 for an ID that is taken, 400 for a zone
// that is not available, and 503 for one that is down.
type Region struct {
	session *Session

	mu        sync.Mutex
	zones     []*zone
	vms       []*vm
	resources []Resource
}

var _ interface {
	Zones
	VMs
	Inventory
} = (*Region)(nil)

// VM is a virtual machine of a Region.
type VM struct {
	// ProviderID is what the provider will put in its Machine. It ends with a slash and the ID, which is unique in the cloud.
	ID, ProviderID string
	// Name is its host name.
	Name string
	// Zone may be empty. Such a VM is in no zone, so that a provider which drops its zone is never right by luck.
	Zone string
	// UserData is the cloud-config of its bootstrap Secret, decoded.
	UserData []byte
	// Stopped is set if it has been asked not to run.
	Stopped bool
	// Bare is set if it is not meant to be a Node, like a bastion. It has no guest, and so no Address.
	Bare bool

	// Running and Address are set by the Region. A VM runs unless it is stopped, or its zone is down.
	Running bool
	Address string
}

type zone struct {
	Zone
	state ZoneState
}

type vm struct {
	VM
	zone *zone
}

// NewRegion returns one with no zones.
func NewRegion(s *Session) *Region { return &Region{session: s} }

// AddZone implements Cloud.
func (r *Region) AddZone(_ context.Context, name string) (Variables, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := r.zone(name); err != nil {
		r.zones = append(r.zones, &zone{Zone: Zone{Name: name, Available: true}})
	}
	return nil, nil
}

// Zones returns every zone, oldest first.
func (r *Region) Zones() (zones []Zone) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, z := range r.zones {
		zones = append(zones, z.Zone)
	}
	return zones
}

// ZoneState returns how much of a zone works, or an error if there is no such zone.
func (r *Region) ZoneState(name string) (state ZoneState, err error) {
	err = r.withZone(name, func(z *zone) error {
		state = z.state
		return nil
	})
	return state, err
}

// SetZoneAvailable implements Zones.
func (r *Region) SetZoneAvailable(name string, available bool) error {
	return r.withZone(name, func(z *zone) error {
		z.Available = available
		return nil
	})
}

// RemoveZone removes one that has no VMs. Its other resources go with it.
func (r *Region) RemoveZone(name string) error {
	return r.withZone(name, func(z *zone) error {
		if v := rest.First(r.vms, func(v *vm) bool { return v.zone == z }); v != nil {
			return fmt.Errorf("VM %s is in it; make the zone unavailable instead", v.Name)
		}
		r.zones = slices.DeleteFunc(r.zones, func(other *zone) bool { return other == z })
		r.resources = slices.DeleteFunc(r.resources, func(held Resource) bool { return held.Zone == name })
		return nil
	})
}

// SetZoneState implements VMs.
func (r *Region) SetZoneState(name string, state ZoneState) error {
	return r.withZone(name, func(z *zone) error {
		z.state, z.Down = state, state != Up
		for _, v := range r.vms {
			r.settle(v)
		}
		return nil
	})
}

func (r *Region) zone(name string) (*zone, error) {
	if z := rest.First(r.zones, func(z *zone) bool { return z.Name == name }); z != nil {
		return z, nil
	}
	return nil, rest.Errorf(http.StatusNotFound, "not_found", "there is no zone %q", name)
}

func (r *Region) withZone(name string, effect func(*zone) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	z, err := r.zone(name)
	if err != nil {
		return err
	}
	return effect(z)
}

// reach fails if a zone is in a worse state than worst.
func (z *zone) reach(worst ZoneState) error {
	if z.state > worst {
		return rest.Errorf(http.StatusServiceUnavailable, "zone_down", "zone %s is down", z.Name)
	}
	return nil
}

// CreateVM makes a VM and, unless it is stopped, boots it. It fails in a zone that is unknown, not available or down.
func (r *Region) CreateVM(asked VM) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	v := &vm{VM: asked, zone: &zone{Zone: Zone{Available: true}}}
	if v.Running, v.Address = false, ""; v.Zone != "" {
		if v.zone, err = r.zone(v.Zone); err != nil {
			return err
		}
	}
	switch _, err := r.vm(v.ID); {
	case err == nil:
		return rest.Errorf(http.StatusConflict, "already_exists", "VM %s already exists", v.ID)
	case !v.zone.Available:
		return rest.Errorf(http.StatusBadRequest, "zone_unavailable", "zone %s is not available", v.Zone)
	case v.zone.state != Up:
		return v.zone.reach(Up)
	}
	if r.session.Guests == nil {
		return rest.Unmodelled("VMs, since its plugin's Kinds lack sim.VMKind")
	}
	r.vms = append(r.vms, v)
	r.settle(v)
	return nil
}

// VM returns the one with an ID.
func (r *Region) VM(id string) (found VM, err error) {
	err = r.withVM(id, Disconnected, func(v *vm) { found = v.VM })
	return found, err
}

// VMs returns them all, oldest first.
func (r *Region) VMs() (vms []VM) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, v := range r.vms {
		vms = append(vms, v.VM)
	}
	return vms
}

// Placements implements VMs.
func (r *Region) Placements() (placements []Placement) {
	for _, v := range r.VMs() {
		placements = append(placements, Placement{ID: v.ID, Name: v.Name, Zone: v.Zone, PoweredOn: v.Running})
	}
	return placements
}

// DeleteVM is a provider's deletion. It fails in a zone that is disconnected.
func (r *Region) DeleteVM(id string) error { return r.withVM(id, Down, r.remove) }

// DestroyVM implements VMs.
func (r *Region) DestroyVM(id string) error { return r.withVM(id, Disconnected, r.remove) }

// PowerOffVM implements VMs.
func (r *Region) PowerOffVM(id string) error {
	return r.withVM(id, Disconnected, func(v *vm) { v.Stopped = true })
}

// PowerOnVM implements VMs.
func (r *Region) PowerOnVM(id string) error {
	return r.withVM(id, Up, func(v *vm) { v.Stopped = false })
}

func (r *Region) vm(id string) (*vm, error) {
	if v := rest.First(r.vms, func(v *vm) bool { return v.ID == id }); v != nil {
		return v, nil
	}
	return nil, rest.Errorf(http.StatusNotFound, "not_found", "there is no VM %q", id)
}

func (r *Region) withVM(id string, worst ZoneState, effect func(*vm)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	v, err := r.vm(id)
	if err == nil {
		err = v.zone.reach(worst)
	}
	if err == nil {
		effect(v)
		r.settle(v)
	}
	return err
}

func (r *Region) remove(v *vm) {
	v.Stopped = true
	r.vms = slices.DeleteFunc(r.vms, func(other *vm) bool { return other == v })
}

// settle brings a VM's guest as near to what has been asked for as its zone allows.
func (r *Region) settle(v *vm) {
	was := v.Running
	switch v.Running = !v.Stopped && v.zone.state == Up; {
	case v.Bare:
	case v.Running && !was:
		v.Address = r.session.Boot(workload.Guest{Name: v.Name, ProviderID: v.ProviderID, CloudInit: v.UserData})
	case was && !v.Running:
		r.session.Guests.Shutdown(v.ProviderID)
	}
}

// Add notes a resource.
func (r *Region) Add(resource Resource) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.resources = append(r.resources, resource)
}

// Remove forgets the oldest resource of a kind and a name, if there is one.
func (r *Region) Remove(kind, name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.resources, func(held Resource) bool { return held.Kind == kind && held.Name == name }); i >= 0 {
		r.resources = slices.Delete(r.resources, i, i+1)
	}
}

// Resources implements Inventory.
func (r *Region) Resources() []Resource {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.resources)
}
