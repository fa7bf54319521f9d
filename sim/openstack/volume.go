package openstack

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/capi-sim/simctl/sim/rest"
)

const volumePath = "/volume/v3"

var volumeTypes = []string{"standard", "fast"}

type volume struct {
	resource
	Status string `json:"status"`
	Size   int    `json:"size"`
	Zone   string `json:"availability_zone"`
	Type   string `json:"volume_type"`

	// asked is the zone that the request named, if any.
	asked    string
	bootable bool
	server   *server
	// withServer is set if it is deleted with that.
	withServer bool
}

// blockDevice is an entry of a new server's block_device_mapping_v2.
type blockDevice struct {
	Source      string `json:"source_type"`
	Destination string `json:"destination_type"`
	UUID        string
	BootIndex   int  `json:"boot_index"`
	WithServer  bool `json:"delete_on_termination"`
}

// AddVolumeZone gives Cinder an availability zone. It has none of Nova's unless it is given them.
func (c *Cloud) AddVolumeZone(name string) {
	c.session.Lock()
	defer c.session.Unlock()
	c.volumeZones = append(c.volumeZones, name)
}

func (c *Cloud) volumeRoutes() []rest.Route {
	const volumes = " " + volumePath + "/volumes"
	return []rest.Route{
		{Name: "ListVolumeVersions", Pattern: "GET " + volumePath + "/{$}", Handle: c.versions(http.StatusOK, "v3.0", volumePath), Public: true},
		{Name: "ListVolumes", Pattern: "GET" + volumes + "/detail", Handle: func(r *rest.Request) (rest.Reply, error) {
			// Cinder heeds project_id only in an administrator's list of all projects.
			return list(r, "volumes", c.volumes, filters[*volume]{"project_id": func(*volume, string) bool { return true }})
		}},
		{Name: "GetVolume", Pattern: "GET" + volumes + "/{id}", Handle: func(r *rest.Request) (rest.Reply, error) { return show(r, "Volume", "volume", c.volumes...) }},
		{Name: "CreateVolume", Pattern: "POST" + volumes, Handle: rest.WithBody(c.createVolume), Slow: true},
		{Name: "DeleteVolume", Pattern: "DELETE" + volumes + "/{id}", Handle: deletion("Volume", &c.volumes, http.StatusAccepted, c.deleteVolume)},
	}
}

type volumeRequest struct {
	volume
	ImageRef string
}

func (c *Cloud) createVolume(r *rest.Request, body struct{ Volume volumeRequest }) (rest.Reply, error) {
	v, image := &body.Volume.volume, body.Volume.ImageRef
	v.Type = cmp.Or(v.Type, volumeTypes[0])
	switch r.Target, r.Zones = v.Name, []string{v.Zone}; {
	case v.Size < 1:
		return rest.Reply{}, badRequest("a volume needs a size")
	case v.Zone != "" && v.Zone != defaultZone && !slices.Contains(c.volumeZones, v.Zone):
		return rest.Reply{}, badRequest("Availability zone '%s' is invalid.", v.Zone)
	case !slices.Contains(volumeTypes, v.Type):
		return rest.Reply{}, notFound("Volume type", v.Type)
	case image != "" && image != c.image.ID:
		return rest.Reply{}, badRequest("there is no image %q", image)
	}
	v.resource, v.Status, v.bootable = newResource(v.Name), "creating", image != ""
	v.asked, v.Zone = v.Zone, cmp.Or(v.Zone, defaultZone)
	c.volumes = append(c.volumes, v)
	answer := *v
	c.finish(r.Pending, func() { v.Status = "available" })
	return reply(http.StatusAccepted, "volume", answer)
}

func (c *Cloud) deleteVolume(v *volume) error {
	if v.Status != "available" {
		return badRequest("volume %s cannot be deleted while it is %s", v.Name, v.Status)
	}
	c.volumes = without(c.volumes, v)
	return nil
}

// checkDevices lets a server have a volume of any zone, as Nova does by default.
func (c *Cloud) checkDevices(image string, devices []blockDevice) error {
	boots := image != ""
	for _, d := range devices {
		switch v, err := find("Volume", d.UUID, c.volumes...); {
		case d.Destination != "volume":
		case d.Source != "volume":
			return rest.Unmodelled("volumes that Nova makes")
		case err != nil:
			return badRequest("%v", err)
		case v.Status != "available":
			return badRequest("volume %s is %s", v.Name, v.Status)
		case d.BootIndex == 0 && !v.bootable:
			return badRequest("volume %s is not bootable", v.Name)
		case d.BootIndex == 0:
			boots = true
		}
	}
	if !boots {
		return badRequest("a server needs an image, or a volume to boot from")
	}
	return nil
}

func (c *Cloud) attach(s *server, devices []blockDevice) {
	for _, d := range devices {
		if v, err := find("Volume", d.UUID, c.volumes...); err == nil {
			v.Status, v.server, v.withServer = "in-use", s, d.WithServer
		}
	}
}

func (c *Cloud) detach(s *server) {
	c.volumes = slices.DeleteFunc(c.volumes, func(v *volume) bool { return v.server == s && v.withServer })
	for _, v := range c.volumes {
		if v.server == s {
			v.Status, v.server = "available", nil
		}
	}
}
