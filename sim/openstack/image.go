package openstack

import (
	"net/http"

	"github.com/capi-sim/simctl/sim/rest"
)

const imagePath = "/image"

type image struct {
	resource
	Status     string `json:"status"`
	Visibility string `json:"visibility"`
	OS         string `json:"os_type"`
}

func (c *Cloud) imageRoutes() []rest.Route {
	const images = "GET " + imagePath + "/v2/images"
	return []rest.Route{
		{Name: "ListImageVersions", Pattern: "GET " + imagePath + "/{$}", Handle: c.versions(http.StatusMultipleChoices, "v2.0", imagePath+"/v2"), Public: true},
		{Name: "ListImages", Pattern: images, Handle: func(r *rest.Request) (rest.Reply, error) { return list(r, "images", []image{c.image}, nil) }},
		// Glance alone puts no name around an object.
		{Name: "GetImage", Pattern: images + "/{id}", Handle: func(r *rest.Request) (rest.Reply, error) {
			found, err := find("Image", r.PathValue("id"), c.image)
			return rest.Reply{Status: http.StatusOK, Body: found}, err
		}},
	}
}
