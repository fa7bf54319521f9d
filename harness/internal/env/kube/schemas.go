package kube

import (
	"context"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/capi-sim/simctl/harness/internal/schema"
)

// Schemas returns those of a kind, from its CRD or from Kubernetes's own type. It may return none.
// With fresh it asks again, since a CRD may have changed.
func (c *Client) Schemas(ctx context.Context, r Resource, fresh bool) (schema.Versions, error) {
	if known, ok := c.schemas.Load(r.GroupResource()); ok && !fresh {
		return known.(schema.Versions), nil
	}
	if object, err := scheme.Scheme.New(r.GroupVersion().WithKind(r.Kind)); err == nil {
		return schema.Versions{r.Version: schema.OfType(reflect.TypeOf(object))}, nil
	}
	crd, err := c.core.RESTClient().Get().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", r.GroupResource().String()).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return schema.Versions{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the CRD of %s: %w", r.Kind, err)
	}
	versions, err := schema.OfCRD(crd)
	if err == nil {
		c.schemas.Store(r.GroupResource(), versions)
	}
	return versions, err
}
