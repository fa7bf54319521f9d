package openstack

import (
	"net/http"
	"slices"

	"github.com/capi-sim/simctl/sim/rest"
)

// filters holds, for each query parameter that a list takes, whether an item has a value.
type filters[T any] map[string]func(item T, value string) bool

// listed is an item of a list.
type listed interface{ identity() resource }

func (r resource) identity() resource { return r }

// list answers with the items that have one of the values of each parameter. All lists take id and name.
// An unknown parameter is refused, since to ignore it would give a wrong answer.
func list[T listed](r *rest.Request, name string, items []T, more filters[T]) (rest.Reply, error) {
	common := filters[T]{
		"id":   func(item T, id string) bool { return item.identity().ID == id },
		"name": func(item T, name string) bool { return item.identity().Name == name },
	}
	found := append([]T{}, items...)
	for parameter, values := range r.URL.Query() {
		has := more[parameter]
		if has == nil {
			has = common[parameter]
		}
		if has == nil {
			return rest.Reply{}, rest.Unmodelled("the parameter %s in a list of %s", parameter, name)
		}
		found = slices.DeleteFunc(found, func(item T) bool {
			return !slices.ContainsFunc(values, func(value string) bool { return has(item, value) })
		})
	}
	return reply(http.StatusOK, name, found)
}

// find returns the item with an ID.
func find[T listed](kind, id string, items ...T) (item T, err error) {
	i := slices.IndexFunc(items, func(item T) bool { return item.identity().ID == id })
	if i < 0 {
		return item, notFound(kind, id)
	}
	return items[i], nil
}

// show answers with the item that a request's path names.
func show[T listed](r *rest.Request, kind, name string, items ...T) (rest.Reply, error) {
	item, err := find(kind, r.PathValue("id"), items...)
	if err != nil {
		return rest.Reply{}, err
	}
	r.Target = item.identity().Name
	return reply(http.StatusOK, name, item)
}

// deletion returns the handler that deletes the item which a request's path names.
func deletion[T listed](kind string, items *[]T, status int, remove func(T) error) rest.Handler {
	return func(r *rest.Request) (rest.Reply, error) {
		item, err := find(kind, r.PathValue("id"), *items...)
		if err != nil {
			return rest.Reply{}, err
		}
		r.Target = item.identity().Name
		return rest.Reply{Status: status}, remove(item)
	}
}

func without[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(items, func(other T) bool { return other == item })
}
