package ibmcloud

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/sim/rest"
)

const (
	defaultLimit = 50
	maxLimit     = 100
)

// resource is what every object in the account has.
type resource struct {
	id, name string
	// kind is its type in a CRN, if it is of the VPC service.
	kind  string
	group *group
	// scope is where the object is visible and its name unique: a region, a parent's ID, or nothing.
	scope string
	// serial orders objects by creation, and is their token in a paged list.
	serial  int
	clock   *clock.Clock
	readyAt time.Time
	tags    []string
	// added is set if no call to the API made it.
	added bool
}

func (r *resource) base() *resource { return r }

// crn is that of an object of the VPC service.
func (r *resource) crn() string { return crn("is", r.scope, ":"+r.kind+":"+r.id) }

// newResource makes up a name if it is given none.
func (c *Cloud) newResource(name, scope string, g *group, pending time.Duration) resource {
	c.serial++
	return resource{id: uuid.NewString(), name: cmp.Or(name, "unnamed-"+strconv.Itoa(c.serial)), group: g, scope: scope, serial: c.serial, clock: c.clock, readyAt: c.clock.Now().Add(pending)}
}

// state returns one of two words, by whether the object is ready yet.
func (r *resource) state(pending, ready string) string {
	if r.clock.Now().Before(r.readyAt) {
		return pending
	}
	return ready
}

// reference is how one object names another on the wire.
type reference struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

func (r *resource) reference() reference { return reference{ID: r.id, Name: r.name} }

type object interface {
	comparable
	base() *resource
}

// table holds the objects of a kind, oldest first.
type table[T object] []T

func (t table[T]) where(keep func(T) bool) table[T] {
	return slices.DeleteFunc(slices.Clone(t), func(o T) bool { return !keep(o) })
}

func (t table[T]) in(scope string) table[T] {
	return t.where(func(o T) bool { return o.base().scope == scope })
}

func (t table[T]) bases() table[*resource] { return wires(t, T.base) }

func (t table[T]) first(match func(T) bool) T { return rest.First(t, match) }

func (t table[T]) named(name string) T {
	return t.first(func(o T) bool { return o.base().name == name })
}

// get returns the object with an ID, and makes it the request's target unless it has one.
func (t table[T]) get(r *rest.Request, kind, id string) (T, error) {
	var none T
	o := t.first(func(o T) bool { return o.base().id == id })
	if o == none {
		return none, rest.Errorf(http.StatusNotFound, "not_found", "%s does not exist: %s", kind, id)
	}
	if r.Target == "" {
		r.Target, r.Owner = o.base().name, o.base().group.name
	}
	return o, nil
}

func (t *table[T]) remove(o T) {
	*t = slices.DeleteFunc(*t, func(other T) bool { return other == o })
}

func (t *table[T]) removeGroup(g *group) {
	*t = slices.DeleteFunc(*t, func(o T) bool { return o.base().group == g })
}

// page returns the part of the table that a request asks for, and the address
// of the next part, if any. Tokens stay good when objects are deleted.
func (t table[T]) page(r *rest.Request) (items table[T], limit int, next string, err error) {
	query := r.URL.Query()
	limit, start := defaultLimit, 0
	if text := query.Get("limit"); text != "" {
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 || limit > maxLimit {
			return nil, 0, "", invalid("limit must be from 1 to %d", maxLimit)
		}
	}
	if text := query.Get("start"); text != "" {
		if start, err = strconv.Atoi(text); err != nil {
			return nil, 0, "", invalid("start is not a token from an earlier page")
		}
	}
	items = t.where(func(o T) bool { return o.base().serial >= start })
	if len(items) <= limit {
		return items, limit, "", nil
	}
	query.Set("start", strconv.Itoa(items[limit].base().serial))
	return items[:limit], limit, r.URL.Path + "?" + query.Encode(), nil
}

// collection answers with a page in the form that VPC and Transit Gateway share.
func collection[T object, W any](r *rest.Request, key string, all table[T], wire func(T) W) (rest.Reply, error) {
	type link struct {
		Href  string `json:"href"`
		Start string `json:"start,omitempty"`
	}
	items, limit, next, err := all.page(r)
	if err != nil {
		return rest.Reply{}, err
	}
	origin := "https://" + r.URL.Host
	body := map[string]any{key: wires(items, wire), "limit": limit, "total_count": len(all), "first": link{Href: origin + r.URL.Path}}
	if next != "" {
		following := all[slices.Index(all, items[len(items)-1])+1]
		body["next"] = link{Href: origin + next, Start: strconv.Itoa(following.base().serial)}
	}
	return rest.OK(body)
}

func wires[T object, W any](items table[T], wire func(T) W) []W {
	out := make([]W, len(items))
	for i, item := range items {
		out[i] = wire(item)
	}
	return out
}

// show returns a handler that answers with the object that find returns.
func show[T, W any](find func(*rest.Request) (T, error), wire func(T) W) rest.Handler {
	return rest.With(find, func(_ *rest.Request, o T) (rest.Reply, error) { return rest.OK(wire(o)) })
}

func created(body any) (rest.Reply, error) {
	return rest.Reply{Status: http.StatusCreated, Body: body}, nil
}

func deleted() (rest.Reply, error) { return rest.Reply{Status: http.StatusNoContent}, nil }

func invalid(format string, args ...any) error {
	return rest.Errorf(http.StatusBadRequest, "validation_invalid_argument", format, args...)
}

func conflict(code, format string, args ...any) error {
	return rest.Errorf(http.StatusConflict, code, format, args...)
}

// checkName refuses a missing name, and one that is taken among its peers.
func checkName[T object](peers table[T], kind, name string) error {
	var none T
	if name == "" {
		return rest.Unmodelled("generated names: the %s needs one", kind)
	}
	if peers.named(name) != none {
		return conflict("validation_unique_failed", "a %s named %s already exists", kind, name)
	}
	return nil
}
