// Package rest is what the simulators of clouds share: faults, an account of every call, and the named routes of a JSON API.
package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/capi-sim/simctl/internal/clock"
)

const maxBody = 4 << 20

// Route is one operation of an API.
type Route struct {
	// Name is what the vendor's SDK calls the operation. That of one which changes nothing begins with Get or List.
	Name string
	// Pattern is an http.ServeMux pattern. Its host is matched against API.Service.
	Pattern string
	Handle  Handler
	// Slow is set if Handle honours Request.Pending.
	Slow bool
	// Public is set if the route needs no credentials.
	Public bool
}

// Reads reports whether a route changes nothing, going by its name.
func Reads(route string) bool {
	return strings.HasPrefix(route, "Get") || strings.HasPrefix(route, "List")
}

// Handler answers a call.
type Handler func(*Request) (Reply, error)

// With returns a handler that first reads something from the request, such as the object that its path names.
func With[T any](read func(*Request) (T, error), handle func(*Request, T) (Reply, error)) Handler {
	return func(r *Request) (Reply, error) {
		value, err := read(r)
		if err != nil {
			return Reply{}, err
		}
		return handle(r, value)
	}
}

// WithBody returns a handler that first reads the JSON body.
func WithBody[T any](handle func(*Request, T) (Reply, error)) Handler {
	return With(func(r *Request) (body T, err error) {
		err = r.Decode(&body)
		return body, err
	}, handle)
}

// First returns the first item that matches, or else the zero T.
func First[T any](items []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return found
}

// Request is a call on its way through a handler.
type Request struct {
	*http.Request
	// Pending is how long a fault wants the work to stay unfinished.
	Pending time.Duration
	// Target is the name of the object acted on, and Owner the group that it is in. The handler sets them, for the record.
	Target, Owner string
	// Zones are those that the handler found the call to be about.
	Zones []string

	body []byte
	hold *clock.Hold
}

// Decode reads the JSON body.
func (r *Request) Decode(into any) error {
	if err := json.Unmarshal(r.body, into); err != nil {
		return Errorf(http.StatusBadRequest, "bad_request", "the body is not the expected JSON: %v", err)
	}
	return nil
}

// Text returns the body as it was sent.
func (r *Request) Text() string { return string(r.body) }

// Reply is a successful answer. A nil Body sends none.
type Reply struct {
	Status int
	Header http.Header
	Body   any
}

// OK returns a reply with status 200.
func OK(body any) (Reply, error) { return Reply{Status: http.StatusOK, Body: body}, nil }

// Error is a refusal.
type Error struct {
	Status        int
	Code, Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns a refusal.
func Errorf(status int, code, format string, args ...any) error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Call is the account of one answered request.
type Call struct {
	// Route is the name of the route or method, or the HTTP method and address if the simulator has none.
	Route string
	// Target is the name of the object acted on, and Owner the group it is in, if known.
	Target, Owner string
	Status        int
	// Error is the message of a refusal.
	Error string
	// Unmodelled is set if the simulator lacks what was asked for.
	Unmodelled bool
	// User is who the caller is, or claims to be, if the API has users.
	User string
	// Zones are those of the objects that the call named or looked up, with an empty name for an object in none.
	Zones []string
}

// Hooks connect a simulator to whoever runs it. All but Clock are required. The functions are called concurrently,
// outside the simulator's locks, and never once it has closed.
type Hooks struct {
	// Clock skips no time while a call is being answered.
	Clock  *clock.Clock
	Faults *Faults
	// OnCall sees every call, before the client is answered.
	OnCall func(Call)
	// OnChange is called when what the simulator holds may have changed.
	OnChange func()
}

// API describes a simulated API.
type API struct {
	Routes []Route
	// Service names the service that a host belongs to. It may be nil if no pattern has a host.
	Service func(host string) string
	// Authorized reports whether a request has good credentials. Without it, all have.
	Authorized func(*http.Request) bool
	// User names the caller. It may be nil.
	User func(*http.Request) string
	// ErrorBody returns the wire form of a refusal. It may be nil.
	ErrorBody func(*http.Request, *Error) any
	// State is held while a handler runs and its reply is encoded.
	State sync.Locker
	Hooks
}

// Server serves an API.
type Server struct {
	api API
	mux *http.ServeMux
}

// NewServer returns a handler for the API.
func NewServer(api API) *Server {
	if api.ErrorBody == nil {
		api.ErrorBody = plainError
	}
	s := &Server{api: api, mux: http.NewServeMux()}
	for _, route := range api.Routes {
		s.mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) { s.serve(route, w, r) })
	}
	// Not 404: a client would take that to mean that the object is gone.
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		name := r.Method + " " + r.URL.Host + r.URL.EscapedPath()
		s.refuse(w, r, Call{Route: name}, Errorf(http.StatusNotImplemented, "not_implemented", "the simulator has no route %s", name))
	})
	return s
}

func plainError(_ *http.Request, e *Error) any {
	return map[string]map[string]any{"error": {"code": e.Status, "message": e.Message}}
}

// ServeHTTP answers a request. Handlers find the host that was asked for in URL.Host.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.api.Service != nil {
		r = r.Clone(r.Context())
		r.URL.Host, r.Host = r.Host, s.api.Service(r.Host)
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) serve(route Route, w http.ResponseWriter, r *http.Request) {
	request := &Request{Request: r, hold: s.api.Clock.Hold()}
	defer request.hold.Release()
	reply, body, err := s.answer(route, w, request)
	call := Call{Route: route.Name, Target: request.Target, Owner: request.Owner, Status: reply.Status, Zones: request.Zones}
	if err != nil {
		s.refuse(w, r, call, err)
		return
	}
	// Some APIs change things by GET, and some list by POST.
	if !Reads(route.Name) {
		s.api.OnChange()
	}
	s.observe(r, call)
	maps.Copy(w.Header(), reply.Header)
	send(w, cmp.Or(reply.Status, http.StatusOK), body)
}

func (s *Server) answer(route Route, w http.ResponseWriter, r *Request) (reply Reply, body []byte, err error) {
	if r.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		return reply, nil, Errorf(http.StatusBadRequest, "bad_request", "reading the body: %v", err)
	}
	if !route.Public && s.api.Authorized != nil && !s.api.Authorized(r.Request) {
		return reply, nil, Errorf(http.StatusUnauthorized, "not_authorized", "the credentials are missing or wrong")
	}
	var status int
	if status, r.Pending = s.api.Faults.Apply(r.Context(), r.hold, route.Name); status != 0 {
		return reply, nil, Errorf(status, "injected_fault", "injected fault: %s", cmp.Or(http.StatusText(status), "error"))
	}
	s.api.State.Lock()
	defer s.api.State.Unlock()
	defer func() {
		// It is the simulator's fault, like a route that it lacks, and never the provider's.
		if cause := recover(); cause != nil {
			err = Errorf(http.StatusNotImplemented, "not_implemented", "the simulator's route %s panicked: %v", route.Name, cause)
		}
	}()
	if reply, err = route.Handle(r); err != nil || reply.Body == nil {
		return reply, nil, err
	}
	body, err = json.Marshal(reply.Body)
	return reply, body, err
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, call Call, err error) {
	refusal := &Error{Status: http.StatusInternalServerError, Code: "internal_error", Message: err.Error()}
	errors.As(err, &refusal)
	call.Status, call.Error, call.Unmodelled = refusal.Status, refusal.Message, refusal.Code == "not_implemented"
	s.observe(r, call)
	body, _ := json.Marshal(s.api.ErrorBody(r, refusal)) // Error bodies hold only strings and numbers.
	send(w, refusal.Status, body)
}

func (s *Server) observe(r *http.Request, call Call) {
	if s.api.User != nil {
		call.User = s.api.User(r)
	}
	s.api.OnCall(call)
}

func send(w http.ResponseWriter, status int, body []byte) {
	if body != nil {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// Unmodelled returns the refusal of something that the real API offers and the simulator does not.
func Unmodelled(format string, args ...any) error {
	return Errorf(http.StatusNotImplemented, "not_implemented", "the simulator does not model "+format, args...)
}
