package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Resource is a kind as the API server serves it, in one version.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// HasStatus is set if its status is written through a subresource.
	HasStatus bool
}

// APIVersion returns the resource's group and version.
func (r Resource) APIVersion() string { return r.GroupVersion().String() }

// In returns the namespace, or nothing if the resource has none.
func (r Resource) In(namespace string) string {
	if r.Namespaced {
		return namespace
	}
	return ""
}

// UnknownKindError is a kind that the API server does not serve, or serves in several groups.
type UnknownKindError struct{ message string }

func (e *UnknownKindError) Error() string { return e.message }

// Resolve finds a kind. Without an apiVersion it gives the preferred version.
func (c *Client) Resolve(ctx context.Context, apiVersion, kind string) (Resource, error) {
	c.mu.Lock()
	known := c.resources
	c.mu.Unlock()
	if r, err := resolve(known, apiVersion, kind); err == nil {
		return r, nil
	}
	known, err := c.Resources(ctx)
	if err != nil {
		return Resource{}, err
	}
	return resolve(known, apiVersion, kind)
}

func resolve(resources []Resource, apiVersion, kind string) (Resource, error) {
	var matches []Resource
	var versions []string
	for _, r := range resources {
		if r.Kind != kind {
			continue
		}
		if r.APIVersion() == apiVersion {
			return r, nil
		}
		matches, versions = append(matches, r), append(versions, r.APIVersion())
	}
	switch {
	case matches == nil:
		kinds := make([]string, len(resources))
		for i, r := range resources {
			kinds[i] = r.Kind
		}
		return Resource{}, &UnknownKindError{fmt.Sprintf("the API server has no kind %q; %s", kind, yamlfile.Suggest(kind, kinds))}
	case apiVersion != "":
		return Resource{}, &UnknownKindError{fmt.Sprintf("the API server has no %s in %s; use one of: %s", kind, apiVersion, strings.Join(versions, ", "))}
	case matches[0].Group != "" && matches[0].Group != matches[len(matches)-1].Group:
		return Resource{}, &UnknownKindError{fmt.Sprintf("several groups have the kind %s; add one of these as apiVersion: %s", kind, strings.Join(versions, ", "))}
	}
	return matches[0], nil
}

// Resources asks the API server what it serves: the core group first, and within a group the preferred version first.
func (c *Client) Resources(ctx context.Context) ([]Resource, error) {
	var resources []Resource
	for _, path := range []string{"/api", "/apis"} {
		data, err := c.core.RESTClient().Get().AbsPath(path).SetHeader("Accept", discovery.AcceptV2).DoRaw(ctx)
		if err != nil {
			return nil, fmt.Errorf("discovering the API: %w", err)
		}
		var groups discoveryv2.APIGroupDiscoveryList
		if err := json.Unmarshal(data, &groups); err != nil {
			return nil, fmt.Errorf("discovering the API: %w", err)
		}
		for _, group := range groups.Items {
			for _, version := range group.Versions {
				for _, r := range version.Resources {
					if r.ResponseKind != nil && slices.Contains(r.Verbs, "watch") {
						resources = append(resources, Resource{
							GroupVersionResource: schema.GroupVersionResource{Group: group.Name, Version: version.Version, Resource: r.Resource},
							Kind:                 r.ResponseKind.Kind, Namespaced: r.Scope == discoveryv2.ScopeNamespace,
							HasStatus: slices.ContainsFunc(r.Subresources, func(s discoveryv2.APISubresourceDiscovery) bool { return s.Subresource == "status" }),
						})
					}
				}
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resources = resources
	return resources, nil
}

// Serves returns an error unless discovery lists every one of these CRDs, by name.
func (c *Client) Serves(ctx context.Context, crds []string) error {
	resources, err := c.Resources(ctx)
	if err != nil {
		return err
	}
	for _, name := range crds {
		if !slices.ContainsFunc(resources, func(r Resource) bool { return r.GroupResource().String() == name }) {
			return fmt.Errorf("%s is not served", name)
		}
	}
	return nil
}

// BuiltIn reports whether the kind is Kubernetes's own.
func (r Resource) BuiltIn() bool {
	return !strings.Contains(r.Group, ".") || strings.HasSuffix(r.Group, ".k8s.io")
}
