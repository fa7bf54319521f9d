package vcenter

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// Fault is a way for vCenter to misbehave. The inventory is kept throughout.
type Fault struct {
	// Method limits the fault to calls with this Call.Method. Empty means every call.
	Method string
	// Latency delays each call.
	Latency time.Duration
	// Outage answers with HTTP status 503, as vCenter's reverse proxy does while its services are down.
	Outage bool
	// Fail answers a SOAP call with a SystemError fault, and a REST call with HTTP status 500.
	Fail bool
	// Times limits the fault to so many calls. Zero means no limit.
	Times int
	// Hits, if set, counts the calls that the fault has taken effect on.
	Hits *atomic.Int64
}

// Inject starts a fault, and returns a function that ends it. Faults add up.
func (s *Server) Inject(fault Fault) (end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &fault)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.faults = slices.DeleteFunc(s.faults, func(f *Fault) bool { return f == &fault })
	}
}

// faultFor adds up the faults that apply to one call, and counts the call against them.
func (s *Server) faultFor(method string) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	var sum Fault
	s.faults = slices.DeleteFunc(s.faults, func(f *Fault) (spent bool) {
		if f.Method != "" && f.Method != method {
			return false
		}
		sum = Fault{Latency: sum.Latency + f.Latency, Outage: sum.Outage || f.Outage, Fail: sum.Fail || f.Fail}
		if f.Hits != nil {
			f.Hits.Add(1)
		}
		f.Times--
		return f.Times == 0
	})
	return sum
}

const systemError = `<?xml version="1.0" encoding="UTF-8"?>
<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
<soapenv:Body><soapenv:Fault><faultcode>ServerFaultCode</faultcode><faultstring>injected fault</faultstring>
<detail><SystemErrorFault xmlns="urn:vim25" xsi:type="SystemError"><reason>injected fault</reason></SystemErrorFault></detail>
</soapenv:Fault></soapenv:Body></soapenv:Envelope>`

// misbehave applies the faults to a call, and reports whether that has answered it.
func (s *Server) misbehave(ctx context.Context, w http.ResponseWriter, call *request) (answered bool) {
	fault := s.faultFor(call.Method)
	call.Faulted = fault != Fault{}
	if fault.Latency > 0 {
		select {
		case <-time.After(fault.Latency):
		case <-ctx.Done():
			fault.Outage = true
		}
	}
	switch {
	case fault.Outage:
		w.WriteHeader(http.StatusServiceUnavailable)
	case fault.Fail && call.session.rest:
		http.Error(w, "injected fault", http.StatusInternalServerError)
	case fault.Fail:
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = io.WriteString(w, systemError)
	}
	return fault.Outage || fault.Fail
}
