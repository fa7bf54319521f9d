package env

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
)

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// ledger notes every object that simctl creates in a user's cluster, whichever part of it does so.
type ledger struct {
	client *kube.Client

	mu      sync.Mutex
	objects []metav1.PartialObjectMetadata
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (l *ledger) observe(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		if request.Method != http.MethodPost && request.Method != http.MethodPatch || request.URL.Query().Has("dryRun") {
			return next.RoundTrip(request)
		}
		// An interrupt must not hide a creation that the API server goes on to make.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), startTimeout)
		defer cancel()
		response, err := next.RoundTrip(request.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		var object metav1.PartialObjectMetadata
		// Reviews, which have no UID, and tokens are "created" but not stored.
		if peek(response, &object) == nil && response.StatusCode == http.StatusCreated && object.UID != "" && object.Kind != "TokenRequest" {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.objects = append(l.objects, object)
		}
		return response, nil
	})
}

// peek decodes the body of a response, and leaves it to be read again.
func peek[T any](response *http.Response, into *T) error {
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return errors.Join(err, json.Unmarshal(body, into))
}

// undo removes everything in the ledger, and waits until it is gone. The managers
// have ended by then, so their webhooks go first and their finalizers are taken off.
func (l *ledger) undo(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*startTimeout)
	defer cancel()
	// clusterctl installs this by itself. The cluster did not have it before, or it would have been refused.
	inventory, err := l.client.Metadata.Resource(crdResource).Get(ctx, "providers.clusterctl.cluster.x-k8s.io", metav1.GetOptions{})
	if err == nil {
		inventory.APIVersion, inventory.Kind = crdResource.GroupVersion().String(), build.CRDKind
		l.mu.Lock()
		l.objects = append(l.objects, *inventory)
		l.mu.Unlock()
	}
	var problems []error
	if !apierrors.IsNotFound(err) {
		problems = append(problems, err)
	}
	stage := func(o metav1.PartialObjectMetadata) int {
		switch {
		case strings.HasSuffix(o.Kind, "WebhookConfiguration"):
			return 0
		case o.Kind == build.CRDKind:
			return 1
		case o.Kind == "Namespace":
			return 3
		}
		return 2
	}
	for current := range 4 {
		left := slices.DeleteFunc(slices.Clone(l.objects), func(o metav1.PartialObjectMetadata) bool { return stage(o) != current })
		problems = append(problems, await(ctx, "simctl's objects to go", func(ctx context.Context) (last error) {
			left = slices.DeleteFunc(left, func(o metav1.PartialObjectMetadata) bool {
				err := l.remove(ctx, o)
				if err != nil {
					last = fmt.Errorf("%s %s: %w", o.Kind, o.Name, err)
				}
				return err == nil
			})
			return last
		}))
	}
	return errors.Join(problems...)
}

var noFinalizers = []byte(`{"metadata":{"finalizers":null}}`)

// remove takes an object a step towards its end, and returns nil once it is gone.
func (l *ledger) remove(ctx context.Context, o metav1.PartialObjectMetadata) error {
	resource, err := l.client.Resolve(ctx, o.APIVersion, o.Kind)
	if errors.As(err, new(*kube.UnknownKindError)) {
		return nil
	} else if err != nil {
		return err
	}
	client := l.client.For(resource, o.Namespace)
	if o.Kind == build.CRDKind {
		err = l.release(ctx, o.Name)
	} else {
		_, err = client.Patch(ctx, o.Name, types.MergePatchType, noFinalizers, metav1.PatchOptions{})
	}
	if err == nil {
		err = client.Delete(ctx, o.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(o.UID))})
	}
	switch {
	case apierrors.IsNotFound(err), apierrors.IsConflict(err) && o.Kind != "Namespace":
		return nil
	case err == nil:
		return errors.New("it is still being deleted")
	}
	return err
}

// release lets every object of a CRD go without its manager.
func (l *ledger) release(ctx context.Context, name string) error {
	crd, err := l.client.For(kube.Resource{GroupVersionResource: crdResource}, "").
		Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"conversion":{"strategy":"None","webhook":null}}}`), metav1.PatchOptions{})
	if err != nil {
		return err
	}
	plural, group, _ := strings.Cut(name, ".")
	versions := history.Object(crd.Object).Items("spec", "versions")
	i := slices.IndexFunc(versions, func(v history.Object) bool { return v.Bool("storage") })
	client := l.client.Metadata.Resource(schema.GroupVersionResource{Group: group, Version: versions[i].Text("name"), Resource: plural})
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		// The CRD itself is still there, so this must not read as "not found".
		return errors.New("listing its objects: " + err.Error())
	}
	for _, item := range list.Items {
		_, err := client.Namespace(item.Namespace).Patch(ctx, item.Name, types.MergePatchType, noFinalizers, metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
