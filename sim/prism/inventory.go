package prism

import (
	"cmp"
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

// subnet names its Prism Element in Element or, as later versions of Prism Central may, only in Elements. An overlay has none.
type subnet struct {
	named
	SubnetType string   `json:"subnetType"`
	Element    string   `json:"clusterReference,omitempty"`
	Elements   []string `json:"clusterReferenceList,omitempty"`

	// elementName is set if it has just one.
	elementName string
}

const vlan, overlay = "VLAN", "OVERLAY"

func (n *subnet) zone() string { return n.elementName }

func (n *subnet) reaches(e *element) bool {
	return n.SubnetType == overlay || n.Element == e.ID || slices.Contains(n.Elements, e.ID)
}

// Container is the name of the storage container that every Prism Element has.
const Container = "data"

type container struct {
	named
	ContainerID string `json:"containerExtId"`
	Element     string `json:"clusterExtId"`
	ElementName string `json:"clusterName"`
}

func (c *container) zone() string { return c.ElementName }

func (c *container) fields() fields {
	return fields{"name": {c.Name}, "containerExtId": {c.ID}, "clusterExtId": {c.Element}, "clusterName": {c.ElementName}}
}

type image struct{ named }

func (s *Server) inventoryRoutes() []rest.Route {
	return []rest.Route{
		{Name: "ListClusters", Pattern: "GET /api/clustermgmt/{version}/config/clusters", Handle: s.elements.list(&element{})},
		{Name: "GetCluster", Pattern: "GET /api/clustermgmt/{version}/config/clusters/{id}", Handle: s.elements.show},
		{Name: "ListSubnets", Pattern: "GET /api/networking/{version}/config/subnets", Handle: s.subnets.list(&subnet{})},
		{Name: "GetSubnet", Pattern: "GET /api/networking/{version}/config/subnets/{id}", Handle: s.subnets.show},
		{Name: "ListStorageContainers", Pattern: "GET /api/clustermgmt/{version}/config/storage-containers", Handle: s.containers.list(&container{})},
		{Name: "ListImages", Pattern: "GET /api/vmm/{version}/content/images", Handle: s.images.list(&image{})},
		{Name: "GetImage", Pattern: "GET /api/vmm/{version}/content/images/{id}", Handle: s.images.show},
	}
}

func (s *Server) element(name string) *element {
	return rest.First(s.elements, func(e *element) bool { return e.Name == name })
}

// AddElement registers a Prism Element with VLAN subnets of these names. What exists already is kept. An empty id is made up.
func (s *Server) AddElement(name, id string, subnets ...string) {
	s.session.Lock()
	defer s.session.Unlock()
	e := s.element(name)
	if e == nil {
		e = &element{named: named{newHeader("clustermgmt.v4.config.Cluster"), name}}
		e.Config.Functions, e.Config.Available = []string{"AOS"}, s.states[name] == sim.Up
		e.ID = cmp.Or(id, e.ID)
		store := named{newHeader("clustermgmt.v4.config.StorageContainer"), Container}
		s.elements, s.containers = append(s.elements, e), append(s.containers, &container{store, store.ID, e.ID, name})
	}
	for _, name := range subnets {
		if !slices.ContainsFunc(s.subnets, func(n *subnet) bool { return n.Name == name && n.Element == e.ID }) {
			s.subnets = append(s.subnets, &subnet{named{newHeader("networking.v4.config.Subnet"), name}, vlan, e.ID, nil, e.Name})
		}
	}
}

// AddSubnet adds a VLAN subnet that lists these Prism Elements or, with none, an overlay that reaches them all. An empty id is made up.
func (s *Server) AddSubnet(name, id string, elements ...string) error {
	s.session.Lock()
	defer s.session.Unlock()
	n := &subnet{named: named{newHeader("networking.v4.config.Subnet"), name}, SubnetType: overlay}
	n.ID = cmp.Or(id, n.ID)
	for _, name := range elements {
		e := s.element(name)
		if e == nil {
			return fmt.Errorf("there is no Prism Element %q", name)
		}
		n.SubnetType, n.Elements = vlan, append(n.Elements, e.ID)
	}
	if len(elements) == 1 {
		n.elementName = elements[0]
	}
	s.subnets = append(s.subnets, n)
	return nil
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
	s.subnets = slices.DeleteFunc(s.subnets, func(n *subnet) bool { return n.elementName == name })
	s.containers = slices.DeleteFunc(s.containers, func(c *container) bool { return c.Element == e.ID })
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
