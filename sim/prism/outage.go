package prism

import (
	"fmt"
	"slices"

	"github.com/capi-sim/simctl/sim"
)

var _ sim.VMs = (*Server)(nil)

// SetZoneState sets the state of a Prism Element. Unless it is up, its config.isAvailable is false,
// its VMs are off, and tasks that would create or start one fail.
func (s *Server) SetZoneState(name string, state sim.ZoneState) error {
	return s.work(func() error {
		s.session.Lock()
		e, vms := s.element(name), slices.Clone(s.vms)
		if e != nil {
			s.states[name], e.Config.Available = state, state == sim.Up
		}
		s.session.Unlock()
		if e == nil {
			return fmt.Errorf("there is no Prism Element %q", name)
		}
		for _, v := range vms {
			switch {
			case v.elementName != name:
			case state != sim.Up && v.Power == powerOn:
				s.powerOff(v)
				v.interrupted = true
			case state == sim.Up && v.interrupted:
				s.powerOn(v)
			}
		}
		return nil
	})
}

// reach fails if a VM's Prism Element is in a worse state than worst.
func (s *Server) reach(v *vm, worst sim.ZoneState) error {
	s.session.Lock()
	defer s.session.Unlock()
	if s.states[v.elementName] > worst {
		return fmt.Errorf("cluster %s is not available", v.elementName)
	}
	return nil
}

// PowerOffVM stops the VM with an extId, and its guest.
func (s *Server) PowerOffVM(id string) error { return s.withVM(id, sim.Disconnected, s.powerOff) }

// PowerOnVM starts the VM with an extId, and its guest.
func (s *Server) PowerOnVM(id string) error { return s.withVM(id, sim.Up, s.powerOn) }

// DestroyVM stops and removes the VM with an extId.
func (s *Server) DestroyVM(id string) error { return s.withVM(id, sim.Disconnected, s.deleteVM) }

func (s *Server) withVM(id string, worst sim.ZoneState, effect func(*vm)) error {
	return s.work(func() error {
		s.session.Lock()
		v := s.vms.find(id)
		s.session.Unlock()
		if v == nil {
			return fmt.Errorf("there is no VM %q in Prism Central", id)
		}
		if err := s.reach(v, worst); err != nil {
			return err
		}
		effect(v)
		return nil
	})
}
