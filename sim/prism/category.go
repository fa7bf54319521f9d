package prism

import (
	"net/http"
	"slices"

	"github.com/capi-sim/simctl/sim/rest"
)

type category struct {
	header
	Key         string `json:"key"`
	Value       string `json:"value"`
	Description string `json:"description,omitempty"`
}

func (c *category) label() string { return c.Key + "=" + c.Value }

func (c *category) fields() fields {
	return fields{"key": {c.Key}, "value": {c.Value}, "extId": {c.ID}}
}

// Categories returns each category as KEY=VALUE, oldest first.
func (s *Server) Categories() []string {
	s.session.Lock()
	defer s.session.Unlock()
	var labels []string
	for _, c := range s.categories {
		labels = append(labels, c.label())
	}
	return labels
}

func (s *Server) categoryRoutes() []rest.Route {
	const path = " /api/prism/{version}/config/categories"
	return []rest.Route{
		{Name: "ListCategories", Pattern: "GET" + path, Handle: s.categories.list(&category{})},
		{Name: "CreateCategory", Pattern: "POST" + path, Handle: rest.WithBody(s.createCategory)},
		{Name: "GetCategory", Pattern: "GET" + path + "/{id}", Handle: rest.With(s.categories.get, unchanging[*category])},
		{Name: "DeleteCategory", Pattern: "DELETE" + path + "/{id}", Handle: rest.With(s.categories.get, s.deleteCategory)},
	}
}

func (s *Server) createCategory(r *rest.Request, c category) (rest.Reply, error) {
	c.header, r.Target = newHeader("prism.v4.config.Category"), c.label()
	if c.Key == "" || c.Value == "" {
		return rest.Reply{}, invalid("a category needs a key and a value")
	}
	if slices.ContainsFunc(s.categories, func(other *category) bool { return other.Key == c.Key && other.Value == c.Value }) {
		return rest.Reply{}, rest.Errorf(http.StatusConflict, "DUPLICATE_ENTITY", "category %s already exists", c.label())
	}
	s.categories = append(s.categories, &c)
	return rest.Reply{Status: http.StatusCreated, Body: envelope[*category]{Data: &c}}, nil
}

func (s *Server) deleteCategory(_ *rest.Request, c *category) (rest.Reply, error) {
	if v := rest.First(s.vms, func(v *vm) bool { return slices.Contains(v.Categories, reference{c.ID}) }); v != nil {
		return rest.Reply{}, invalid("category %s is in use by VM %s", c.label(), v.Name)
	}
	if p := rest.First(s.policies, func(p *policy) bool { return slices.Contains(p.CategoryIDs, c.ID) }); p != nil {
		return rest.Reply{}, invalid("category %s is in use by protection policy %s", c.label(), p.Name)
	}
	s.categories.remove(c)
	return rest.Reply{Status: http.StatusNoContent}, nil
}
