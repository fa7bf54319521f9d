package env

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// ErrPreexisting refuses a write to what a cluster had before simctl came, since that could not be put back.
var ErrPreexisting = errors.New("simctl changes nothing that the cluster already had")

// namespacedPath matches the server's prefix, and the group, namespace and resource of a request.
var namespacedPath = regexp.MustCompile(`^(.*)/apis/([^/]+)/[^/]+/namespaces/([^/]+)/([^/]+)`)

// guard sits below every client of the environment, so that no step and no installation has to check for itself.
func (l *ledger) guard(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		if request.Method == http.MethodGet || request.URL.Query().Has("dryRun") {
			return next.RoundTrip(request)
		}
		var touched []string
		if request.Method != http.MethodPost {
			touched = append(touched, request.URL.Path)
		}
		// A manager adopts what its object names in the same namespace, such as a Secret, and later deletes it.
		if m := namespacedPath.FindStringSubmatch(request.URL.Path); m != nil && l.installed(m[4]+"."+m[2]) {
			touched = append(touched, m[1]+"/api/v1/namespaces/"+m[3])
		}
		for _, objectPath := range touched {
			if err := l.checkNew(next, request, objectPath); err != nil {
				return nil, err
			}
		}
		response, err := next.RoundTrip(request)
		if err != nil || request.Method != http.MethodPost || response.StatusCode != http.StatusConflict {
			return response, err
		}
		// Nothing has changed, but the name may be taken by the user's object, which is no fault of the provider's.
		var status metav1.Status
		if peek(response, &status) == nil && status.Details != nil {
			if err := l.checkNew(next, request, path.Join(request.URL.Path, status.Details.Name)); err != nil {
				return nil, err
			}
		}
		return response, nil
	})
}

// checkNew reads an object with the credentials of a write, and returns nil only if it is absent or came with simctl.
func (l *ledger) checkNew(next http.RoundTripper, write *http.Request, objectPath string) error {
	read := write.Clone(write.Context())
	read.Method, read.Body, read.GetBody, read.ContentLength = http.MethodGet, nil, nil, 0
	read.URL = &url.URL{Scheme: write.URL.Scheme, Host: write.URL.Host, Path: objectPath}
	read.Header.Set("Accept", "application/json")
	response, err := next.RoundTrip(read)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var object metav1.PartialObjectMetadata
	switch err := peek(response, &object); {
	case response.StatusCode == http.StatusNotFound:
		return nil
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("reading %s before a write: %s", objectPath, response.Status)
	case err != nil, l.isNew(object):
		return err
	}
	return result.Unfit(fmt.Errorf("%w, such as %s %s; use another name, or a cluster without it", ErrPreexisting, object.Kind, path.Join(object.Namespace, object.Name)))
}

// isNew reports whether simctl made an object, or it is younger than simctl's first, as are those of managers and specs.
func (l *ledger) isNew(object metav1.PartialObjectMetadata) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.objects, func(own metav1.PartialObjectMetadata) bool {
		return own.UID == object.UID || own.CreationTimestamp.Before(&object.CreationTimestamp)
	})
}

func (l *ledger) installed(crd string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.objects, func(o metav1.PartialObjectMetadata) bool { return o.Kind == build.CRDKind && o.Name == crd })
}
