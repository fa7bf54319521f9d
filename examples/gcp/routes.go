package gcp

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

const (
	apiPath     = "/compute/v1/"
	projectPath = apiPath + "projects/" + project
	// linkHost begins every selfLink. Clients parse those, and call none.
	linkHost = "https://www.googleapis.com"

	global, regional, zonal = "/global", "/regions/" + region, "/zones/{zone}"
)

// object is a resource as its client sent it. The simulator keeps most without reading them.
type object = map[string]any

// collections are the resources that are only stored, by their singular names.
var collections = []struct{ name, path string }{
	{"Network", global + "/networks"}, {"Firewall", global + "/firewalls"}, {"Router", regional + "/routers"},
	{"HealthCheck", global + "/healthChecks"}, {"BackendService", global + "/backendServices"}, {"TargetTCPProxy", global + "/targetTcpProxies"},
	{"Address", global + "/addresses"}, {"ForwardingRule", global + "/forwardingRules"}, {"InstanceGroup", zonal + "/instanceGroups"},
}

func resourceKinds() (kinds []string) {
	for _, collection := range collections {
		kinds = append(kinds, "Cloud"+collection.name)
	}
	return kinds
}

func (c *cloud) routes() []rest.Route {
	route := func(name, method, path string, handle rest.Handler) rest.Route {
		return rest.Route{Name: name, Pattern: method + " " + projectPath + path, Handle: c.inZone(handle)}
	}
	const instances, group = zonal + "/instances", zonal + "/instanceGroups/{name}"
	routes := []rest.Route{
		{Name: "GetToken", Pattern: "POST /token", Public: true, Handle: func(*rest.Request) (rest.Reply, error) {
			return rest.OK(object{"access_token": "simulated", "token_type": "Bearer", "expires_in": 3600})
		}},
		route("GetRegion", "GET", regional, func(r *rest.Request) (rest.Reply, error) {
			return rest.OK(object{"name": region, "selfLink": linkHost + r.URL.Path})
		}),
		route("ListZones", "GET", "/zones", c.listZones),
		route("GetOperation", "POST", global+"/operations/{name}/wait", done),
		route("GetInstance", "GET", instances+"/{name}", rest.With(c.instance, getInstance)),
		route("InsertInstance", "POST", instances, rest.WithBody(c.insertInstance)),
		route("DeleteInstance", "DELETE", instances+"/{name}", rest.With(c.instance, c.deleteInstance)),
		route("UpdateBackendService", "PUT", global+"/backendServices/{name}", rest.WithBody(c.update)),
		route("SetForwardingRuleLabels", "POST", global+"/forwardingRules/{name}/setLabels", rest.WithBody(c.update)),
		route("ListGroupInstances", "POST", group+"/listInstances", c.listMembers),
		route("AddGroupInstances", "POST", group+"/addInstances", rest.WithBody(c.changeMembers)),
		route("RemoveGroupInstances", "POST", group+"/removeInstances", rest.WithBody(c.changeMembers)),
	}
	for _, collection := range collections {
		kind := "Cloud" + collection.name
		routes = append(routes,
			route("Get"+collection.name, "GET", collection.path+"/{name}", c.get),
			route("Insert"+collection.name, "POST", collection.path, rest.WithBody(c.insert(kind))),
			route("Delete"+collection.name, "DELETE", collection.path+"/{name}", c.delete(kind)),
		)
	}
	return routes
}

func hasToken(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// inZone notes what a call is about, and refuses one to a zone that does not exist.
func (c *cloud) inZone(handle rest.Handler) rest.Handler {
	return func(r *rest.Request) (rest.Reply, error) {
		r.Target = r.PathValue("name")
		if zone := r.PathValue("zone"); zone != "" {
			r.Zones = []string{zone}
			if _, err := c.ZoneState(zone); err != nil {
				return rest.Reply{}, err
			}
		}
		return handle(r)
	}
}

// done answers with an operation that has already ended.
func done(*rest.Request) (rest.Reply, error) {
	return rest.OK(object{"name": "done", "status": "DONE", "selfLink": linkHost + projectPath + global + "/operations/done"})
}

func notFound(path string) error {
	return rest.Errorf(http.StatusNotFound, "notFound", "%s was not found", path)
}

func (c *cloud) listZones(r *rest.Request) (rest.Reply, error) {
	var zones []object
	switch filter := r.URL.Query().Get("filter"); filter {
	case "":
		// A client that forgets its filter must not be right by luck.
		zones = append(zones, object{"name": "asia-east1-a", "status": "UP"})
	case "region eq " + linkHost + projectPath + regional:
	default:
		return rest.Reply{}, rest.Unmodelled("the filter %q", filter)
	}
	for _, zone := range c.Zones() {
		status := "UP"
		if zone.Down || !zone.Available {
			status = "DOWN"
		}
		zones = append(zones, object{"name": zone.Name, "status": status})
	}
	return rest.OK(object{"items": zones})
}

type instanceRequest struct {
	Name     string
	Metadata struct{ Items []struct{ Key, Value string } }
}

func (c *cloud) insertInstance(r *rest.Request, body instanceRequest) (rest.Reply, error) {
	zone := r.PathValue("zone")
	vm := sim.VM{ID: body.Name, Name: body.Name, Zone: zone, ProviderID: "gce://" + path.Join(project, zone, body.Name)}
	for _, item := range body.Metadata.Items {
		if item.Key == "user-data" {
			vm.UserData = []byte(item.Value)
		}
	}
	r.Target = vm.Name
	if err := c.CreateVM(vm); err != nil {
		return rest.Reply{}, err
	}
	return done(r)
}

func (c *cloud) instance(r *rest.Request) (sim.VM, error) {
	vm, err := c.VM(r.PathValue("name"))
	if err != nil || vm.Zone != r.PathValue("zone") {
		return vm, notFound(r.URL.Path)
	}
	return vm, nil
}

func getInstance(r *rest.Request, vm sim.VM) (rest.Reply, error) {
	status := "TERMINATED"
	if vm.Running {
		status = "RUNNING"
	}
	return rest.OK(object{"name": vm.Name, "status": status, "selfLink": linkHost + r.URL.Path, "networkInterfaces": []object{{"networkIP": vm.Address}}})
}

func (c *cloud) deleteInstance(r *rest.Request, vm sim.VM) (rest.Reply, error) {
	if err := c.DeleteVM(vm.ID); err != nil {
		return rest.Reply{}, err
	}
	return done(r)
}

func (c *cloud) get(r *rest.Request) (rest.Reply, error) {
	if c.objects[r.URL.Path] == nil {
		return rest.Reply{}, notFound(r.URL.Path)
	}
	return rest.OK(c.objects[r.URL.Path])
}

func (c *cloud) insert(kind string) func(*rest.Request, object) (rest.Reply, error) {
	return func(r *rest.Request, body object) (rest.Reply, error) {
		r.Target, _ = body["name"].(string)
		at := r.URL.Path + "/" + r.Target
		if c.objects[at] != nil {
			return rest.Reply{}, rest.Errorf(http.StatusConflict, "alreadyExists", "%s already exists", at)
		}
		if kind == "CloudAddress" {
			body["address"] = "127.0.0.1" // That is where each cluster's API server is.
		}
		body["selfLink"], c.objects[at] = linkHost+at, body
		c.Add(sim.Resource{Kind: kind, Name: r.Target, Zone: r.PathValue("zone")})
		return done(r)
	}
}

// subject returns the path of the resource that a call names, without the call's own verb.
func (c *cloud) subject(r *rest.Request) (string, error) {
	at := r.URL.Path
	if r.Method == http.MethodPost {
		at = path.Dir(at)
	}
	if c.objects[at] == nil {
		return "", notFound(at)
	}
	return at, nil
}

func (c *cloud) update(r *rest.Request, body object) (rest.Reply, error) {
	at, err := c.subject(r)
	if err != nil {
		return rest.Reply{}, err
	}
	maps.Copy(c.objects[at], body)
	return done(r)
}

func (c *cloud) delete(kind string) rest.Handler {
	return rest.With(c.subject, func(r *rest.Request, at string) (rest.Reply, error) {
		delete(c.objects, at)
		delete(c.members, at)
		c.Remove(kind, r.Target)
		return done(r)
	})
}

type member struct {
	Instance string `json:"instance"`
}

func (c *cloud) listMembers(r *rest.Request) (rest.Reply, error) {
	at, err := c.subject(r)
	var items []member
	for _, link := range c.members[at] {
		items = append(items, member{link})
	}
	return rest.Reply{Body: object{"items": items}}, err
}

func (c *cloud) changeMembers(r *rest.Request, body struct{ Instances []member }) (rest.Reply, error) {
	at, err := c.subject(r)
	if err != nil {
		return rest.Reply{}, err
	}
	for _, m := range body.Instances {
		c.members[at] = slices.DeleteFunc(c.members[at], func(link string) bool { return link == m.Instance })
		if path.Base(r.URL.Path) == "addInstances" {
			c.members[at] = append(c.members[at], m.Instance)
		}
	}
	return done(r)
}
