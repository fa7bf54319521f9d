package prism

import (
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
	"github.com/capi-sim/simctl/sim/workload"
)

// Placements returns every VM, oldest first. A VM's zone is its Prism Element.
func (s *Server) Placements() []sim.Placement {
	s.session.Lock()
	defer s.session.Unlock()
	placements := make([]sim.Placement, len(s.vms))
	for i, v := range s.vms {
		placements[i] = sim.Placement{
			ID: v.ID, Name: v.Name, Zone: v.elementName, Cluster: v.elementName, Location: "Prism Element " + v.elementName, PoweredOn: v.Power == powerOn, Networks: slices.Clone(v.subnetNames),
			IDs: map[string]string{v.elementName: v.Element.ID}, Datastores: v.containerNames, Groups: v.categoryNames,
			Settings: map[string]string{
				"description": v.Description, "numSockets": strconv.Itoa(v.Sockets), "numCoresPerSocket": strconv.Itoa(v.Cores), "memorySizeBytes": strconv.FormatInt(v.Memory, 10),
			},
		}
		for j, name := range v.subnetNames {
			placements[i].IDs[name] = v.NICs[j].Network.Subnet.ID
		}
	}
	return placements
}

// Attributes calls visit with the name and the custom attributes of each VM.
func (s *Server) Attributes(visit func(vm string, attributes []string)) {
	s.session.Lock()
	defer s.session.Unlock()
	for _, v := range s.vms {
		visit(v.Name, append([]string{}, v.Attributes...))
	}
}

const powerOn, powerOff = "ON", "OFF"

type vm struct {
	named
	Element     reference   `json:"cluster"`
	Description string      `json:"description,omitempty"`
	Sockets     int         `json:"numSockets,omitempty"`
	Cores       int         `json:"numCoresPerSocket,omitempty"`
	Memory      int64       `json:"memorySizeBytes,omitempty"`
	Power       string      `json:"powerState"`
	NICs        []nic       `json:"nics,omitempty"`
	Categories  []reference `json:"categories,omitempty"`
	Attributes  []string    `json:"customAttributes,omitempty"`

	elementName                                string
	cloudInit                                  []byte
	revision                                   int
	subnetNames, containerNames, categoryNames []string
	// interrupted is set while an outage keeps the VM off. Server.working guards it.
	interrupted bool
}

type nic struct {
	Network struct {
		Subnet reference `json:"subnet"`
		IPv4   struct {
			Learned []address `json:"learnedIpAddresses,omitempty"`
		} `json:"ipv4Info,omitzero"`
	} `json:"networkInfo"`
}

type address struct {
	Value string `json:"value"`
}

// vmRequest is a VM to create, with the fields that are read but not returned.
type vmRequest struct {
	vm
	Disks []struct {
		BackingInfo struct {
			DataSource       struct{ Reference struct{ ImageExtID string } }
			StorageContainer reference
		}
	}
	GuestCustomization struct {
		Config struct{ CloudInitScript struct{ Value []byte } }
	}
}

func (v *vm) zone() string { return v.elementName }

func (v *vm) etag() string { return strconv.Quote(strconv.Itoa(v.revision)) }

func (v *vm) providerID() string { return "nutanix://" + v.ID }

func (s *Server) vmRoutes() []rest.Route {
	const all, one = " /api/vmm/{version}/ahv/config/vms", " /api/vmm/{version}/ahv/config/vms/{id}"
	return []rest.Route{
		{Name: "ListVMs", Pattern: "GET" + all, Handle: s.vms.list(&vm{})},
		{Name: "GetVM", Pattern: "GET" + one, Handle: rest.With(s.vms.get, getVM)},
		{Name: "CreateVM", Pattern: "POST" + all, Handle: rest.WithBody(s.createVM), Slow: true},
		{Name: "DeleteVM", Pattern: "DELETE" + one, Handle: s.changeVM("kVmDelete", sim.Down, s.deleteVM), Slow: true},
		{Name: "PowerOnVM", Pattern: "POST" + one + "/$actions/power-on", Handle: s.changeVM("kVmSetPowerState", sim.Up, s.powerOn), Slow: true},
		{Name: "PowerOffVM", Pattern: "POST" + one + "/$actions/power-off", Handle: s.changeVM("kVmSetPowerState", sim.Down, s.powerOff), Slow: true},
		{Name: "AddVMCustomAttributes", Pattern: "POST" + one + "/$actions/add-custom-attributes", Handle: rest.WithBody(s.addAttributes), Slow: true},
	}
}

func getVM(_ *rest.Request, v *vm) (rest.Reply, error) {
	return rest.Reply{Status: http.StatusOK, Header: http.Header{"Etag": {v.etag()}}, Body: envelope[*vm]{Data: v}}, nil
}

func (s *Server) createVM(r *rest.Request, body vmRequest) (rest.Reply, error) {
	r.Target = body.Name
	if e := s.elements.find(body.Element.ID); e != nil {
		r.Zones = []string{e.Name}
	}
	if err := s.checkReferences(&body); err != nil {
		return rest.Reply{}, err
	}
	v := &body.vm
	v.header, v.Power = newHeader("vmm.v4.ahv.config.Vm"), powerOff
	v.elementName, v.cloudInit = s.elements.find(v.Element.ID).Name, body.GuestCustomization.Config.CloudInitScript.Value
	for _, n := range v.NICs {
		v.subnetNames = append(v.subnetNames, s.subnets.find(n.Network.Subnet.ID).Name)
	}
	for _, c := range v.Categories {
		v.categoryNames = append(v.categoryNames, s.categories.find(c.ID).label())
	}
	for _, disk := range body.Disks {
		if c := s.containers.find(disk.BackingInfo.StorageContainer.ID); c != nil {
			v.containerNames = append(v.containerNames, c.ElementName+"/"+c.Name)
		}
	}
	return accepted(s.startTask(r, "kVmCreate", v, func() error {
		if err := s.reach(v, sim.Up); err != nil {
			return err
		}
		s.update(v, func() { s.vms = append(s.vms, v) })
		return nil
	}))
}

func (s *Server) checkReferences(v *vmRequest) error {
	e := s.elements.find(v.Element.ID)
	if e == nil {
		return invalid("there is no cluster %q", v.Element.ID)
	}
	for _, n := range v.NICs {
		if subnet := s.subnets.find(n.Network.Subnet.ID); subnet == nil || !subnet.reaches(e) {
			return invalid("cluster %s has no subnet %q", e.Name, n.Network.Subnet.ID)
		}
	}
	for _, c := range v.Categories {
		if s.categories.find(c.ID) == nil {
			return invalid("there is no category %q", c.ID)
		}
	}
	for _, disk := range v.Disks {
		if id := disk.BackingInfo.DataSource.Reference.ImageExtID; id != "" && s.images.find(id) == nil {
			return invalid("there is no image %q", id)
		}
		id := disk.BackingInfo.StorageContainer.ID
		if c := s.containers.find(id); id != "" && (c == nil || c.Element != e.ID) {
			return invalid("cluster %s has no storage container %q", e.Name, id)
		}
	}
	return nil
}

// changeVM returns a handler that starts a task on a VM, if the caller has its latest ETag.
// The task fails if the VM's Prism Element is in a worse state than worst.
func (s *Server) changeVM(operation string, worst sim.ZoneState, effect func(*vm)) rest.Handler {
	return func(r *rest.Request) (rest.Reply, error) {
		v, err := s.vms.get(r)
		switch tag := r.Header.Get("If-Match"); {
		case err != nil:
			return rest.Reply{}, err
		case tag == "":
			return rest.Reply{}, rest.Errorf(http.StatusPreconditionRequired, "VM_ETAG_MISSING", "a change to VM %s needs If-Match", v.Name)
		case tag != v.etag():
			return rest.Reply{}, rest.Errorf(http.StatusPreconditionFailed, "VM_ETAG_MISMATCH", "VM %s has changed since it was read", v.Name)
		}
		return accepted(s.startTask(r, operation, v, func() error {
			s.session.Lock()
			gone := s.vms.find(v.ID) == nil
			s.session.Unlock()
			if gone {
				return errors.New("the VM was deleted")
			}
			if err := s.reach(v, worst); err != nil {
				return err
			}
			effect(v)
			return nil
		}))
	}
}

func (s *Server) update(v *vm, change func()) {
	s.session.Lock()
	defer s.session.Unlock()
	change()
	v.revision++
}

func (s *Server) addAttributes(r *rest.Request, body struct{ CustomAttributes []string }) (rest.Reply, error) {
	return s.changeVM("kVmUpdate", sim.Down, func(v *vm) {
		s.update(v, func() {
			v.Attributes = slices.Compact(slices.Sorted(slices.Values(append(v.Attributes, body.CustomAttributes...))))
		})
	})(r)
}

// bareAddress is that of a VM with no cloud-init data, which runs its image and becomes no Node.
const bareAddress = "203.0.113.254"

// powerOn shows the guest's address only once the guest is up, so that its Node is there when Cluster API looks.
func (s *Server) powerOn(v *vm) {
	v.interrupted = false
	s.update(v, func() { v.Power = powerOn })
	ip := bareAddress
	if len(v.cloudInit) > 0 {
		ip = s.session.Boot(workload.Guest{Name: v.Name, ProviderID: v.providerID(), CloudInit: v.cloudInit})
	}
	if ip != "" {
		s.update(v, func() { v.learn([]address{{ip}}) })
	}
}

func (s *Server) powerOff(v *vm) {
	v.interrupted = false
	s.session.Guests.Shutdown(v.providerID())
	s.update(v, func() {
		v.Power = powerOff
		v.learn(nil)
	})
}

func (s *Server) deleteVM(v *vm) {
	s.powerOff(v)
	s.update(v, func() { s.vms.remove(v) })
}

func (v *vm) learn(addresses []address) {
	if len(v.NICs) > 0 {
		v.NICs[0].Network.IPv4.Learned = addresses
	}
}
