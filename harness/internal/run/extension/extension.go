// Package extension serves a Cluster API runtime extension on loopback, with a
// patch hook, lifecycle hooks and those of an update in place, and records its calls.
package extension

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/internal/loopback"
	"github.com/capi-sim/simctl/internal/pki"
)

const (
	hooksVersion = "hooks.runtime.cluster.x-k8s.io/v1alpha1"
	patchHook    = "GeneratePatches"
	host         = "127.0.0.1"
	maxRequest   = 16 << 20
	// timeoutSeconds is the longest that Cluster API allows a call, for a loaded machine.
	timeoutSeconds = 30
)

// Options say what a server does.
type Options struct {
	// Edits are what the patch hook does, with Variables substituted.
	Edits     []scenario.Edit
	Variables cloud.Variables
	// InPlace has it serve the hooks of an update in place.
	InPlace bool
	// History takes each call of a hook. Its target is the Cluster, or what is updated in place, as NAMESPACE/NAME.
	History *history.History
}

// Server is a running extension.
type Server struct {
	options   Options
	url       string
	authority pki.Pair
	http      *http.Server
	serving   sync.WaitGroup

	mu sync.Mutex
	// blocks holds the hook of each fault in progress, under its count of hits.
	blocks map[*atomic.Int64]string
}

// Start starts a server, which must be closed. The context bounds only the call.
func Start(ctx context.Context, options Options) (*Server, error) {
	authority, err := pki.NewAuthority()
	if err != nil {
		return nil, err
	}
	config, err := authority.ServerConfig(host)
	if err != nil {
		return nil, err
	}
	listener, err := loopback.Listen(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, url: "https://" + listener.Addr().String(), authority: authority, blocks: map[*atomic.Int64]string{}}
	s.http = &http.Server{Handler: s.routes(), TLSConfig: config, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	s.serving.Go(func() { _ = s.http.ServeTLS(listener, "", "") })
	return s, nil
}

// Close stops the server.
func (s *Server) Close() {
	_ = s.http.Close()
	s.serving.Wait()
}

// Config returns the ExtensionConfig that registers the server for the namespaces in which a label has one of the values.
func (s *Server) Config(name, label string, values []string) scenario.Object {
	return scenario.Object{
		"apiVersion": "runtime.cluster.x-k8s.io/v1beta2", "kind": "ExtensionConfig", "metadata": scenario.Object{"name": name},
		"spec": scenario.Object{
			"clientConfig":      scenario.Object{"url": s.url, "caBundle": base64.StdEncoding.EncodeToString(s.authority.Cert)},
			"namespaceSelector": scenario.Object{"matchExpressions": []any{scenario.Object{"key": label, "operator": "In", "values": values}}},
		},
	}
}

// Block makes a lifecycle hook ask to be called again, until end is called. It counts those answers in hits.
func (s *Server) Block(hook string, hits *atomic.Int64) (end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blocks[hits] = hook
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.blocks, hits)
	}
}

// Hooks names every hook that a server can have.
func Hooks() []string {
	return slices.Concat([]string{patchHook}, BlockingHooks, otherHooks, inPlaceHooks)
}

// handlerName turns GeneratePatches into generate-patches.
func handlerName(hook string) string {
	var name strings.Builder
	for i, r := range hook {
		if i > 0 && r >= 'A' && r <= 'Z' {
			name.WriteByte('-')
		}
		name.WriteRune(r)
	}
	return strings.ToLower(name.String())
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	discovery := response{Status: success}
	for _, hook := range Hooks() {
		if !s.options.InPlace && slices.Contains(inPlaceHooks, hook) {
			continue
		}
		h := handler{Name: handlerName(hook), RequestHook: hookName{hooksVersion, hook}, TimeoutSeconds: timeoutSeconds}
		discovery.Handlers = append(discovery.Handlers, h)
		mux.HandleFunc("POST /"+hooksVersion+"/"+strings.ToLower(hook)+"/"+h.Name, func(w http.ResponseWriter, r *http.Request) {
			reply(w, s.call(hook, http.MaxBytesReader(w, r.Body, maxRequest)))
		})
	}
	mux.HandleFunc("POST /"+hooksVersion+"/discovery", func(w http.ResponseWriter, _ *http.Request) { reply(w, discovery) })
	return mux
}

func reply(w http.ResponseWriter, r response) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(r)
}

func (s *Server) call(hook string, body io.Reader) response {
	var in request
	out := response{Status: success}
	err := json.NewDecoder(body).Decode(&in)
	switch {
	case err != nil:
	case hook == patchHook:
		out.Items, err = s.patches(in.Items)
	case hook == canUpdateMachine, hook == canUpdateMachineSet:
		out.offer, err = offerFor(in.Current, in.Desired)
	}
	if err != nil {
		out = response{Status: "Failure", Message: err.Error()}
		s.options.History.Add(history.Event{Type: history.Warning, Source: "extension", Text: hook + " failed: " + err.Error()})
	}
	s.options.History.Add(history.Event{Type: history.Call, Source: "extension", Text: hook, Target: in.target(), Error: out.Message})

	s.mu.Lock()
	defer s.mu.Unlock()
	for hits, blocked := range s.blocks {
		if err == nil && blocked == hook {
			hits.Add(1)
			out.RetryAfterSeconds, out.Message = 1, "blocked by the scenario"
		}
	}
	return out
}
