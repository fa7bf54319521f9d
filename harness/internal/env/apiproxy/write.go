package apiproxy

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Write is a change that the API server has accepted.
type Write struct {
	Namespace string
	// Text is the same for writes that are alike. It has the verb, the resource and, for a merge patch, its
	// fields to a depth of two, as in "patch machines/status status.conditions,status.phase".
	Text string
	// Sent is when the proxy got it, by the environment's clock.
	Sent time.Time
}

// Verbs are those with which a Write's Text can begin.
var Verbs = []string{"create", "update", "patch", "delete", "deletecollection"}

// noState holds the resources whose writes no controller reads back.
var noState = []string{"events", "leases", "tokenreviews", "subjectaccessreviews", "selfsubjectaccessreviews"}

type writeKey struct{}

// noteWrite returns the request, with its Write if it is one, for landed.
func noteWrite(r *http.Request, now time.Time) *http.Request {
	info, err := requests.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest || !slices.Contains(Verbs, info.Verb) || slices.Contains(noState, info.Resource) || r.URL.Query().Has("dryRun") {
		return r
	}
	text := info.Verb + " " + strings.TrimSuffix(info.Resource+"/"+info.Subresource, "/")
	if strings.HasSuffix(r.Header.Get("Content-Type"), "merge-patch+json") {
		body, _ := io.ReadAll(r.Body) // The API server refuses one that is cut short.
		r.Body = io.NopCloser(bytes.NewReader(body))
		text = strings.TrimSpace(text + " " + strings.Join(fieldsOf(body), ","))
	}
	return r.WithContext(context.WithValue(r.Context(), writeKey{}, Write{Namespace: info.Namespace, Text: text, Sent: now}))
}

func fieldsOf(patch []byte) (fields []string) {
	var top map[string]map[string]json.RawMessage
	_ = json.Unmarshal(patch, &top) // What is no mapping has no fields.
	for outer, inner := range top {
		for name := range inner {
			if field := outer + "." + name; field != "metadata.resourceVersion" && field != "metadata.uid" {
				fields = append(fields, field)
			}
		}
	}
	slices.Sort(fields)
	return fields
}

// landed holds back the answer to a write until those who asked have been told of it, and for any delay.
func (p *Proxy) landed(response *http.Response) {
	write, ok := response.Request.Context().Value(writeKey{}).(Write)
	if !ok || response.StatusCode >= http.StatusMultipleChoices {
		return
	}
	for _, f := range p.matching(func(f *Fault) bool { return f.Landed != nil }) {
		f.Landed(write)
	}
	resource := resourceOfAnswer(response)
	for _, f := range p.matching(func(f *Fault) bool { return f.Resource == resource && f.DelayWrites > 0 }) {
		f.OnEffect("delayed the answer to " + write.Text)
		p.clock.Sleep(response.Request.Context(), f.DelayWrites)
	}
}
