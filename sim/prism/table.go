package prism

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/sim/rest"
)

const (
	defaultLimit = 50
	maxLimit     = 100
)

// header begins every object on the wire. The SDKs choose a Go type by Type,
// and copy the ETag header into Reserved.
type header struct {
	Type     string   `json:"$objectType"`
	Reserved struct{} `json:"$reserved"`
	ID       string   `json:"extId"`
}

func newHeader(objectType string) header { return header{Type: objectType, ID: uuid.NewString()} }

func (h *header) id() string { return h.ID }

func (h *header) zone() string { return "" }

// reference is how one object names another on the wire.
type reference struct {
	ID string `json:"extId"`
}

type envelope[T any] struct {
	Reserved struct{} `json:"$reserved"`
	// Data is left out of an empty list: the SDKs cannot tell the type of [].
	Data     T         `json:"data,omitzero"`
	Metadata *metadata `json:"metadata,omitempty"`
}

type metadata struct {
	Total int `json:"totalAvailableResults"`
}

type described interface {
	id() string
	// label names the object in messages.
	label() string
	// zone names the Prism Element that the object is in, if any.
	zone() string
}

// entity is a stored object, which is also its own wire form.
type entity interface {
	comparable
	described
	// fields returns what a $filter can test.
	fields() fields
}

// table holds the objects of a kind, oldest first.
type table[T entity] []T

// find returns the zero T if there is no object with the ID.
func (t table[T]) find(id string) T { return rest.First(t, func(o T) bool { return o.id() == id }) }

// get returns the object that the request's path names, and makes it the target.
func (t *table[T]) get(r *rest.Request) (T, error) {
	var none T
	o := t.find(r.PathValue("id"))
	if o == none {
		return none, rest.Errorf(http.StatusNotFound, "ENTITY_NOT_FOUND", "there is no entity %s", r.PathValue("id"))
	}
	r.Target, r.Zones = o.label(), []string{o.zone()}
	return o, nil
}

func (t *table[T]) remove(o T) {
	*t = slices.DeleteFunc(*t, func(other T) bool { return other == o })
}

func (t *table[T]) show(r *rest.Request) (rest.Reply, error) {
	o, err := t.get(r)
	if err != nil {
		return rest.Reply{}, err
	}
	return rest.OK(envelope[T]{Data: o})
}

// unchanging shows an object that never changes. It has an ETag, without which the SDK deletes nothing.
func unchanging[T entity](_ *rest.Request, o T) (rest.Reply, error) {
	return rest.Reply{Status: http.StatusOK, Header: http.Header{"Etag": {`"0"`}}, Body: envelope[T]{Data: o}}, nil
}

// list returns a handler for filtered pages. example says which fields exist.
func (t *table[T]) list(example T) rest.Handler {
	return func(r *rest.Request) (rest.Reply, error) {
		query := r.URL.Query()
		if query.Get("$orderby") != "" {
			return rest.Reply{}, rest.Unmodelled("$orderby")
		}
		keep, err := parseFilter(query.Get("$filter"), example.fields())
		if err != nil {
			return rest.Reply{}, rest.Unmodelled("the filter %q: %v", query.Get("$filter"), err)
		}
		page, pageErr := strconv.ParseUint(cmp.Or(query.Get("$page"), "0"), 10, 16)
		limit, limitErr := strconv.Atoi(cmp.Or(query.Get("$limit"), strconv.Itoa(defaultLimit)))
		if pageErr != nil || limitErr != nil || limit < 1 || limit > maxLimit {
			return rest.Reply{}, invalid("$page must be from 0, and $limit from 1 to %d", maxLimit)
		}
		all := slices.DeleteFunc(slices.Clone(*t), func(o T) bool { return !keep(o.fields()) })
		if query.Get("$filter") != "" {
			for _, o := range all {
				r.Zones = append(r.Zones, o.zone())
			}
		}
		body := envelope[[]T]{Metadata: &metadata{len(all)}}
		if start := int(page) * limit; start < len(all) {
			body.Data = all[start:min(start+limit, len(all))]
		}
		return rest.OK(body)
	}
}

func invalid(format string, args ...any) error {
	return rest.Errorf(http.StatusBadRequest, "INVALID_ARGUMENT", format, args...)
}

type message struct {
	Message string `json:"message"`
	Group   string `json:"errorGroup,omitempty"`
}

func errorBody(r *http.Request, e *rest.Error) any {
	type response struct {
		Type  string    `json:"$objectType"`
		Error []message `json:"error"`
	}
	namespace, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/api/"), "/")
	if namespace == "nutanix" {
		type reason struct {
			Message string `json:"message"`
			Reason  string `json:"reason"`
		}
		return struct {
			State    string   `json:"state"`
			Code     int      `json:"code"`
			Messages []reason `json:"message_list"`
		}{"ERROR", e.Status, []reason{{e.Message, strings.ToUpper(e.Code)}}}
	}
	return envelope[*response]{Data: &response{namespace + ".v4.error.ErrorResponse", []message{{e.Message, strings.ToUpper(e.Code)}}}}
}
