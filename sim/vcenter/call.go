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
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim/rest"
)

const (
	restSessionHeader = "vmware-api-session-id"
	restSessionPath   = "/rest/com/vmware/cis/session"
	maxRequestBytes   = 16 << 20
)

// request is a call with what is needed to serve it.
//
// Its Route is a SOAP method such as "CloneVM_Task", or a REST route with its IDs left out and its action at
// the end, such as "POST cis/tagging/tag-association list-attached-tags". The Target of a clone is the new VM.
// A task that starts and then fails is no Error. Reading a tag is about no zone, because a client must read them all to find one.
type request struct {
	rest.Call
	session sessionID
	login   bool
}

// systemError is what a SOAP call gets for a fault with status 500.
const systemError = `<?xml version="1.0" encoding="UTF-8"?>
<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
<soapenv:Body><soapenv:Fault><faultcode>ServerFaultCode</faultcode><faultstring>injected fault</faultstring>
<detail><SystemErrorFault xmlns="urn:vim25" xsi:type="SystemError"><reason>injected fault</reason></SystemErrorFault></detail>
</soapenv:Fault></soapenv:Body></soapenv:Envelope>`

// serve stands in front of the simulator: it injects faults, follows sessions and tells the observer.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	hold := s.session.Clock.Hold()
	defer hold.Release()
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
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
	switch status, _ := s.session.Faults.Apply(r.Context(), hold, call.Route); {
	case status == 0 && strings.HasPrefix(call.Route, "WaitForUpdates"):
		// A wait for news is no work, until there may be some.
		s.waiting.Add(1)
		s.letUpdatesOut()
		hold.Release()
		s.service.ServeMux.ServeHTTP(answer, r)
		defer s.session.Clock.Hold().Release()
		s.waiting.Add(-1)
	case status == 0:
		s.service.ServeMux.ServeHTTP(answer, r)
	case status == http.StatusInternalServerError && !call.session.rest:
		answer.WriteHeader(status)
		_, _ = answer.WriteString(systemError)
	default:
		http.Error(answer, "injected fault", status)
	}
	if answer.Code >= http.StatusBadRequest {
		call.Unmodelled = unmodelled.Match(answer.Body.Bytes())
		if call.Error = failure(answer); call.Unmodelled {
			call.Error = "the simulator lacks " + call.Route + ": " + call.Error
		}
	} else if call.login {
		s.opened(call, answer)
	}
	s.session.OnCall(call.Call)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

// letUpdatesOut keeps the clock from skipping until those who wait for updates have them. The simulator looks for some every 20 ms of real time.
func (s *Server) letUpdatesOut() {
	if s.waiting.Load() > 0 {
		time.AfterFunc(30*time.Millisecond, s.session.Clock.Hold().Release)
	}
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
		return request{Call: rest.Call{Route: r.Method + " " + r.URL.Path}}
	}
	method := envelope.Body.Method
	call := request{Call: rest.Call{Route: method.XMLName.Local}, session: sessionID{id: envelope.Cookie}}
	if cookie, err := r.Cookie(soap.SessionCookieName); err == nil {
		call.session.id = cookie.Value
	}
	switch call.Route {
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
func (s *Server) zonesNamed(values [][][]byte) []string {
	var zones []string
	for _, match := range values {
		value := string(match[1])
		if vm := s.machines.get(types.ManagedObjectReference{Type: "VirtualMachine", Value: value}); vm != nil {
			zones = append(zones, s.zoneOf(vm))
		} else if zone, ok := s.owners.Load(value); ok {
			zones = append(zones, zone.(string))
		}
	}
	return zones
}

var restID = regexp.MustCompile(`/(id:[^/]*|[0-9a-f]{8}-[0-9a-f-]{27})`)

func restRequest(r *http.Request) request {
	route := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/rest/"), "com/vmware/")
	action := cmp.Or(r.URL.Query().Get("~action"), r.URL.Query().Get("action"))
	call := request{
		Call:    rest.Call{Route: strings.TrimSpace(r.Method + " " + restID.ReplaceAllString(route, "") + " " + action)},
		session: sessionID{id: r.Header.Get(restSessionHeader), rest: true},
		login:   r.Method == http.MethodPost && r.URL.Path == restSessionPath && action == "",
	}
	if call.login {
		call.User, _, _ = r.BasicAuth()
	}
	return call
}

// opened takes note of the session that a login was answered with.
func (s *Server) opened(login request, answer *httptest.ResponseRecorder) {
	opened := sessionID{rest: login.session.rest}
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
