package ibmcloud

import (
	"slices"

	"github.com/capi-sim/simctl/sim/rest"
)

func (c *Cloud) tagRoutes() []rest.Route {
	return []rest.Route{
		{Name: "ListTags", Pattern: "GET tags/v3/tags", Handle: func(*rest.Request) (rest.Reply, error) {
			return rest.OK(map[string]any{"total_count": len(c.tags), "items": append([]reference{}, c.tags...)})
		}},
		{Name: "CreateTag", Pattern: "POST tags/v3/tags", Handle: rest.WithBody(func(_ *rest.Request, body tagRequest) (rest.Reply, error) {
			return tagResults("tag_name", c.addTags(body))
		})},
		{Name: "AttachTag", Pattern: "POST tags/v3/tags/attach", Handle: rest.WithBody(c.attachTags)},
	}
}

type tagRequest struct {
	Name      string   `json:"tag_name"`
	Names     []string `json:"tag_names"`
	Resources []struct {
		CRN string `json:"resource_id"`
	}
}

// addTags gives the account the tags of a request, and returns them.
func (c *Cloud) addTags(body tagRequest) []string {
	names := slices.DeleteFunc(append(body.Names, body.Name), func(name string) bool { return name == "" })
	for _, name := range names {
		if !slices.Contains(c.tags, reference{Name: name}) {
			c.tags = append(c.tags, reference{Name: name})
		}
	}
	return names
}

func (c *Cloud) attachTags(r *rest.Request, body tagRequest) (rest.Reply, error) {
	names, all := c.addTags(body), slices.Concat(c.vpcs.bases(), c.subnets.bases(), c.publicGateways.bases(), c.balancers.bases(), c.instances.bases())
	var done []string
	for _, asked := range body.Resources {
		o := all.first(func(o *resource) bool { return o.crn() == asked.CRN })
		if o == nil {
			return rest.Reply{}, invalid("there is no resource with CRN %s", asked.CRN)
		}
		r.Target, r.Owner = o.name, o.group.name
		o.tags, done = slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.tags, names)))), append(done, asked.CRN)
	}
	return tagResults("resource_id", done)
}

func tagResults(key string, values []string) (rest.Reply, error) {
	results := []map[string]any{}
	for _, value := range values {
		results = append(results, map[string]any{key: value, "is_error": false})
	}
	return rest.OK(map[string]any{"results": results})
}
