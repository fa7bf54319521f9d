package vcenter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim/compute"
)

const (
	restSessionHeader = "vmware-api-session-id"
	restSessionPath   = "/rest/com/vmware/cis/session"
	maxRequestBytes   = 16 << 20
)

// Call is one request to vCenter.
type Call struct {
	// Method is a SOAP method such as "CloneVM_Task", or a REST route with its IDs left out and
	// its action at the end, such as "POST cis/tagging/tag-association list-attached-tags".
	Method string
	// Target is the name of the inventory object that was called, if any. For a clone it is the new VM's name.
	Target string
	// User owns the session, or is trying to log in.
	User string
	// Error is why the call was refused, or empty. A task that starts and then fails has none.
	Error string
	// Zones are those whose compute cluster, host, pool, VM group, VM, or own datastore, folder or network the
	// request names. Reading a tag is about no zone, because a client must read them all to find one by name.
	Zones compute.Zones
	// Faulted is set if a fault took effect on the call.
	Faulted bool
	// Unmodelled is set if the call was refused because the simulator lacks its method or route.
	Unmodelled bool
}

// request is a call with what is needed to serve it.
type request struct {
	Call
	session session
	login   bool
}

// serve stands in front of the simulator: it injects faults, follows sessions and tells the observer.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	open := s.life.Err() == nil
	if open {
		s.tasks.Add(1)
		defer s.tasks.Done()
	}
	s.mu.Unlock()
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if !open || err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	var call request
	if strings.HasPrefix(r.URL.Path, "/sdk") || strings.HasPrefix(r.URL.Path, "/pbm") {
		call = s.soapRequest(r, body)
		call.Zones = s.zonesNamed(xmlValue.FindAllSubmatch(body, -1))
	} else {
		call = restRequest(r)
		call.Zones = s.zonesNamed(jsonValue.FindAllSubmatch(body, -1))
	}
	call.User = cmp.Or(call.User, s.userOf(call.session))

	answer := httptest.NewRecorder()
	if !s.misbehave(r.Context(), answer, &call) {
		s.service.ServeMux.ServeHTTP(answer, r)
	}
	if answer.Code >= http.StatusBadRequest {
		call.Unmodelled = !call.Faulted && unmodelled.Match(answer.Body.Bytes())
		call.Error = failure(answer)
	} else if call.login {
		s.opened(call, answer)
	}
	if s.options.OnCall != nil {
		s.options.OnCall(call.Call)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (s *Server) soapRequest(r *http.Request, body []byte) request {
	var envelope struct {
		Cookie string `xml:"Header>vcSessionCookie"`
		Body   struct {
			Method struct {
				XMLName  xml.Name
				This     types.ManagedObjectReference `xml:"_this"`
				Name     string                       `xml:"name"`
				UserName string                       `xml:"userName"`
			} `xml:",any"`
		}
	}
	if xml.Unmarshal(body, &envelope) != nil {
		return request{Call: Call{Method: r.Method + " " + r.URL.Path}}
	}
	method := envelope.Body.Method
	call := request{Call: Call{Method: method.XMLName.Local}, session: session{id: envelope.Cookie}}
	if cookie, err := r.Cookie(soap.SessionCookieName); err == nil {
		call.session.id = cookie.Value
	}
	switch call.Method {
	case "Login":
		call.login, call.User = true, method.UserName
	case "CloneVM_Task":
		call.Target = method.Name
	default:
		if entity, ok := s.registry().Get(method.This).(mo.Entity); ok {
			s.locked(entity, func(*simulator.Context) { call.Target = entity.Entity().Name })
		}
	}
	return call
}

var (
	// unmodelled matches what vcsim answers to a method or a route that it lacks.
	unmodelled = regexp.MustCompile(`^404 page not found|no vmomi type defined|"(MethodNotFound|NotImplemented)"`)
	xmlValue   = regexp.MustCompile(`>([^<]+)<`)
	jsonValue  = regexp.MustCompile(`"([^"]*)"`)
)

// zonesNamed returns the zones of the objects whose IDs or paths are among the values in a request.
func (s *Server) zonesNamed(values [][][]byte) compute.Zones {
	var zones []string
	for _, match := range values {
		value := string(match[1])
		if vm := s.machines.get(types.ManagedObjectReference{Type: "VirtualMachine", Value: value}); vm != nil {
			zones = append(zones, s.describe(vm).Zone)
		} else if zone, ok := s.owners.Load(value); ok {
			zones = append(zones, zone.(string))
		}
	}
	return compute.ZonesOf(zones...)
}

var restID = regexp.MustCompile(`/(id:[^/]*|[0-9a-f]{8}-[0-9a-f-]{27})`)

func restRequest(r *http.Request) request {
	route := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/rest/"), "com/vmware/")
	action := cmp.Or(r.URL.Query().Get("~action"), r.URL.Query().Get("action"))
	call := request{
		Call:    Call{Method: strings.TrimSpace(r.Method + " " + restID.ReplaceAllString(route, "") + " " + action)},
		session: session{id: r.Header.Get(restSessionHeader), rest: true},
		login:   r.Method == http.MethodPost && r.URL.Path == restSessionPath && action == "",
	}
	if call.login {
		call.User, _, _ = r.BasicAuth()
	}
	return call
}

// opened takes note of the session that a login was answered with.
func (s *Server) opened(login request, answer *httptest.ResponseRecorder) {
	opened := session{rest: login.session.rest}
	if opened.rest {
		var body struct{ Value string }
		if json.Unmarshal(answer.Body.Bytes(), &body) != nil {
			return
		}
		opened.id = body.Value
	} else {
		cookie, err := http.ParseSetCookie(answer.Header().Get("Set-Cookie"))
		if err != nil {
			return
		}
		opened.id = cookie.Value
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[opened] = login.User
}

// failure names the SOAP fault in an answer, or else its HTTP status.
func failure(answer *httptest.ResponseRecorder) string {
	var envelope struct {
		Detail struct {
			Fault struct{ XMLName xml.Name } `xml:",any"`
		} `xml:"Body>Fault>detail"`
	}
	if xml.Unmarshal(answer.Body.Bytes(), &envelope) != nil || envelope.Detail.Fault.XMLName.Local == "" {
		return http.StatusText(answer.Code)
	}
	return strings.TrimSuffix(envelope.Detail.Fault.XMLName.Local, "Fault")
}
