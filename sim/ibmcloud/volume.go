package ibmcloud

import "github.com/capi-sim/simctl/sim/rest"

// volume is block storage in one zone. Its scope is its region.
type volume struct {
	resource
	zone     string
	capacity int
	// instance is the one that it is attached to, if any, by an attachment of that name.
	instance     *instance
	attachment   string
	withInstance bool
}

type volumeWire struct {
	reference
	Status   string    `json:"status"`
	Zone     reference `json:"zone"`
	Capacity int       `json:"capacity"`
}

func (v *volume) wire() volumeWire {
	return volumeWire{v.reference(), v.state("pending", "available"), reference{Name: v.zone}, v.capacity}
}

type attachmentWire struct {
	reference
	Volume       reference `json:"volume"`
	WithInstance bool      `json:"delete_volume_on_instance_delete"`
}

func (v *volume) attached() attachmentWire {
	return attachmentWire{reference{v.id + "-attachment", v.attachment}, v.reference(), v.withInstance}
}

func (c *Cloud) volumeRoutes() []rest.Route {
	const attachments = " vpc/v1/instances/{id}/volume_attachments"
	return []rest.Route{
		{Name: "CreateVolume", Pattern: "POST vpc/v1/volumes", Handle: creating(c, c.createVolume), Slow: true},
		{Name: "GetVolume", Pattern: "GET vpc/v1/volumes/{id}", Handle: show(func(r *rest.Request) (*volume, error) {
			return c.volumes.in(regionOf(r)).get(r, "volume", r.PathValue("id"))
		}, (*volume).wire)},
		{Name: "ListInstanceVolumeAttachments", Pattern: "GET" + attachments, Handle: show(c.instance, func(i *instance) map[string][]attachmentWire {
			return map[string][]attachmentWire{"volume_attachments": wires(c.volumes.where(func(v *volume) bool { return v.instance == i }), (*volume).attached)}
		})},
		{Name: "CreateInstanceVolumeAttachment", Pattern: "POST" + attachments, Handle: rest.With(c.instance, c.attachVolume)},
	}
}

type newVolume struct {
	newObject
	Zone     reference
	Capacity int
}

func (c *Cloud) createVolume(r *rest.Request, body newVolume, g *group) (rest.Reply, error) {
	if err := checkZone(r, body.Zone.Name); err != nil {
		return rest.Reply{}, err
	}
	v := &volume{resource: c.newResource(body.Name, regionOf(r), g, r.Pending), zone: body.Zone.Name, capacity: body.Capacity}
	c.volumes = append(c.volumes, v)
	return created(v.wire())
}

func (c *Cloud) attachVolume(r *rest.Request, i *instance) (rest.Reply, error) {
	var body attachmentWire
	if err := r.Decode(&body); err != nil {
		return rest.Reply{}, err
	}
	v, err := c.volumes.in(i.scope).get(r, "volume", body.Volume.ID)
	switch {
	case err != nil:
		return rest.Reply{}, err
	case v.zone != i.subnet.zone:
		return rest.Reply{}, invalid("volume %s is in %s, and instance %s in %s", v.name, v.zone, i.name, i.subnet.zone)
	case v.instance != nil:
		return rest.Reply{}, conflict("volume_in_use", "volume %s is attached to instance %s", v.name, v.instance.name)
	}
	v.instance, v.attachment, v.withInstance = i, body.Name, body.WithInstance
	return created(v.attached())
}
