package prism

import (
	"fmt"
	"slices"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

// named is an object that clients find by name.
type named struct {
	header
	Name string `json:"name"`
}

func (n *named) label() string { return n.Name }

func (n *named) fields() fields { return fields{"name": {n.Name}, "extId": {n.ID}} }

// element is a Prism Element, which the API calls a cluster.
type element struct {
	named
	Config struct {
		Functions []string `json:"clusterFunction"`
		Available bool     `json:"isAvailable"`
	} `json:"config"`
}

func (e *element) zone() string { return e.Name }

type subnet struct {
	named
	SubnetType string `json:"subnetType"`
	Element    string `json:"clusterReference"`

	elementName string
}

func (n *subnet) zone() string { return n.elementName }

type image struct{ named }

func (s *Server) inventoryRoutes() []rest.Route {
	return []rest.Route{
		{Name: "ListClusters", Pattern: "GET /api/clustermgmt/{version}/config/clusters", Handle: s.elements.list(&element{})},
		{Name: "GetCluster", Pattern: "GET /api/clustermgmt/{version}/config/clusters/{id}", Handle: s.elements.show},
		{Name: "ListSubnets", Pattern: "GET /api/networking/{version}/config/subnets", Handle: s.subnets.list(&subnet{})},
		{Name: "GetSubnet", Pattern: "GET /api/networking/{version}/config/subnets/{id}", Handle: s.subnets.show},
		{Name: "ListImages", Pattern: "GET /api/vmm/{version}/content/images", Handle: s.images.list(&image{})},
		{Name: "GetImage", Pattern: "GET /api/vmm/{version}/content/images/{id}", Handle: s.images.show},
	}
}

func (s *Server) element(name string) *element {
	return rest.First(s.elements, func(e *element) bool { return e.Name == name })
}

// AddElement registers a Prism Element with VLAN subnets of these names. What exists already is kept.
func (s *Server) AddElement(name string, subnets ...string) {
	s.session.Lock()
	defer s.session.Unlock()
	e := s.element(name)
	if e == nil {
		e = &element{named: named{newHeader("clustermgmt.v4.config.Cluster"), name}}
		e.Config.Functions, e.Config.Available = []string{"AOS"}, s.states[name] == sim.Up
		s.elements = append(s.elements, e)
	}
	for _, name := range subnets {
		if !slices.ContainsFunc(s.subnets, func(n *subnet) bool { return n.Name == name && n.Element == e.ID }) {
			s.subnets = append(s.subnets, &subnet{named{newHeader("networking.v4.config.Subnet"), name}, "VLAN", e.ID, e.Name})
		}
	}
}

// ElementID returns the extId of a Prism Element, or nothing if there is none of that name.
func (s *Server) ElementID(name string) string {
	s.session.Lock()
	defer s.session.Unlock()
	if e := s.element(name); e != nil {
		return e.ID
	}
	return ""
}

// RemoveElement unregisters a Prism Element and its subnets. Its VMs stay as they are.
func (s *Server) RemoveElement(name string) error {
	s.session.Lock()
	defer s.session.Unlock()
	e := s.element(name)
	if e == nil {
		return fmt.Errorf("there is no Prism Element %q", name)
	}
	s.elements.remove(e)
	s.subnets = slices.DeleteFunc(s.subnets, func(n *subnet) bool { return n.Element == e.ID })
	return nil
}

// AddImage adds a disk image, unless there is one of that name.
func (s *Server) AddImage(name string) {
	s.session.Lock()
	defer s.session.Unlock()
	if !slices.ContainsFunc(s.images, func(i *image) bool { return i.Name == name }) {
		s.images = append(s.images, &image{named{newHeader("vmm.v4.content.Image"), name}})
	}
}
