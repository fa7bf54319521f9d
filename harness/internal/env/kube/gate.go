package kube

import (
	"context"
	"net/http"
	"sync"
)

type gateKey struct{}

// WithGate returns a context whose writes each hold a lock while they are in flight.
func WithGate(ctx context.Context, gate sync.Locker) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

type gated struct{ next http.RoundTripper }

func (g gated) RoundTrip(r *http.Request) (*http.Response, error) {
	if gate, ok := r.Context().Value(gateKey{}).(sync.Locker); ok && r.Method != http.MethodGet {
		gate.Lock()
		defer gate.Unlock()
	}
	return g.next.RoundTrip(r)
}

// WrappedRoundTripper lets Close find the connections.
func (g gated) WrappedRoundTripper() http.RoundTripper { return g.next }
