// Package apiproxy stands between one manager and the Kubernetes API, and injects faults there.
package apiproxy

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/internal/loopback"
)

// Fault disturbs the use of one resource.
type Fault struct {
	Resource     schema.GroupResource
	DropEvents   bool
	DelayEvents  time.Duration
	BreakWatches bool
	FailWrites   bool
	DelayWrites  time.Duration
	// OnEffect is told each time the fault has an effect, such as "dropped MODIFIED zone-3".
	OnEffect func(effect string)
	// Landed, if set, is told of each write to any resource, after the API server has accepted it and before the manager knows.
	Landed func(Write)
}

// Proxy is a running proxy. It adds no credentials: requests keep the manager's own token.
type Proxy struct {
	clock    *clock.Clock
	listener net.Listener
	server   *http.Server
	upstream *httputil.ReverseProxy
	serving  sync.WaitGroup

	mu      sync.Mutex
	faults  []*Fault
	watches map[*watch]struct{}
}

// Start serves on loopback, with the given TLS settings, whatever the target does.
func Start(target *url.URL, transport http.RoundTripper, config *tls.Config, clock *clock.Clock) (*Proxy, error) {
	listener, err := loopback.Listen(context.Background())
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{clock: clock, listener: listener, watches: map[*watch]struct{}{}}
	p.upstream = &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: quiet, ModifyResponse: p.intercept,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			if isWatch(r.In) {
				r.Out.Header.Set("Accept", onlyJSON(r.In.Header.Get("Accept")))
				r.Out.Header.Set("Accept-Encoding", "identity")
			}
		},
	}
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve), ReadHeaderTimeout: time.Minute, ErrorLog: quiet}
	p.serving.Go(func() { _ = p.server.Serve(tls.NewListener(listener, config)) })
	return p, nil
}

// URL is where the manager finds the API.
func (p *Proxy) URL() string { return "https://" + p.listener.Addr().String() }

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	_ = p.server.Close()
	p.serving.Wait()
}

// Inject begins a fault, and returns what ends it.
func (p *Proxy) Inject(fault Fault) (end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, &fault)
	for w := range p.watches {
		if fault.BreakWatches && w.resource == fault.Resource {
			fault.OnEffect("closed a watch")
			w.interrupt()
		}
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.faults = slices.DeleteFunc(p.faults, func(f *Fault) bool { return f == &fault })
		for w := range p.watches {
			if fault.DropEvents && w.resource == fault.Resource {
				w.expired.Store(true)
				w.interrupt()
			}
		}
	}
}

// matching returns the faults that match. They add up, so each takes effect.
func (p *Proxy) matching(match func(*Fault) bool) []*Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.faults), func(f *Fault) bool { return !match(f) })
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	resource := resourceOf(r.URL.Path)
	faults := p.matching(func(f *Fault) bool {
		return f.Resource == resource && (f.FailWrites && r.Method != http.MethodGet || f.BreakWatches && isWatch(r))
	})
	if len(faults) == 0 {
		p.upstream.ServeHTTP(w, noteWrite(r, p.clock.Now()))
		return
	}
	for _, fault := range faults {
		fault.OnEffect("refused " + r.Method + " " + r.URL.Path)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusInternalServerError)
	_ = json.NewEncoder(w).Encode(status(apierrors.NewGenericServerResponse(http.StatusInternalServerError, r.Method, resource, "", "fault injected by simctl", 0, true)))
}

func status(err *apierrors.StatusError) metav1.Status {
	s := err.Status()
	s.APIVersion, s.Kind = "v1", "Status"
	return s
}

func isWatch(r *http.Request) bool {
	value := r.URL.Query().Get("watch")
	return r.Method == http.MethodGet && (value == "true" || value == "1")
}

// onlyJSON keeps the JSON forms of an Accept header, whose events end at a newline.
func onlyJSON(accept string) string {
	forms := slices.DeleteFunc(strings.Split(accept, ","), func(form string) bool { return !strings.Contains(form, "application/json") })
	return strings.Join(append(forms, "application/json"), ",")
}

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// resourceOfAnswer passes over any path that the target's URL has.
func resourceOfAnswer(response *http.Response) schema.GroupResource {
	path := response.Request.URL.Path
	return resourceOf(path[max(0, strings.Index(path, "/api")):])
}

// resourceOf returns the resource that a request's path names, if any.
func resourceOf(path string) schema.GroupResource {
	info, _ := requests.NewRequestInfo(&http.Request{URL: &url.URL{Path: path}})
	return schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
}
