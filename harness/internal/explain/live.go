package explain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
)

const (
	requestTimeout = 30 * time.Second
	pageSize       = 500
)

// cluster reads a management cluster, with GET requests only.
type cluster struct {
	*snapshot
	api    rest.Interface
	client dynamic.Interface
	// namespace is where to look if the account may not list a kind everywhere.
	namespace string
	// confined names the kinds that were listed only there.
	confined []string
}

func readCluster(ctx context.Context, o Options, into *snapshot) error {
	c, err := connect(o)
	if err != nil {
		return result.Blamed(result.BlameInput, fmt.Errorf("%s: cannot be used as a kubeconfig: %w", o.Kubeconfig, err))
	}
	c.snapshot = into
	served, err := c.discover(ctx)
	if err != nil {
		return fmt.Errorf("reading the cluster of %s: %w", o.Kubeconfig, err)
	}
	var absent []string
	readable := false
	for _, kind := range c.model.Kinds() {
		resource, ok := served[kind]
		if !ok {
			if strings.HasSuffix(kind.Name, "Cluster") || strings.HasSuffix(kind.Name, "Zone") && kind != model.CloudZoneKind {
				absent = append(absent, kind.Name+"."+kind.Group)
			}
			continue
		}
		var refusal apierrors.APIStatus
		switch err := c.read(ctx, kind, resource); {
		case err == nil:
			readable = readable || strings.HasSuffix(kind.Name, "Cluster")
		case !errors.As(err, &refusal):
			return fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
		case kind != model.DeploymentKind: // The contract says so if it misses the manager's gates.
			c.unread = append(c.unread, kind.Name)
			c.gapf("Could not list %s: %s", resource.GroupResource(), refusal.Status().Message)
		}
	}
	if !readable && c.unread != nil {
		return fmt.Errorf("no kind of cluster could be read; use an account that may list them, or -n with its namespace:\n  %s", strings.Join(c.notes, "\n  "))
	}
	if c.confined != nil {
		note := c.notef
		if o.Namespace == "" { // The clusters of other namespaces were asked for too.
			note = c.gapf
		}
		note("The account may list these only in namespace %s: %s", c.namespace, strings.Join(c.confined, ", "))
	}
	if absent != nil {
		c.notef("Not installed: %s", strings.Join(absent, ", "))
	}
	return nil
}

// connect reads only the named file: never $KUBECONFIG, the home folder or a pod's own account.
func connect(o Options) (*cluster, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: o.Kubeconfig}
	file, err := rules.Load()
	if err != nil {
		return nil, err
	}
	loader := clientcmd.NewNonInteractiveClientConfig(*file, o.Context, &clientcmd.ConfigOverrides{}, nil)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout, config.QPS, config.WarningHandler = requestTimeout, -1, rest.NoWarnings{}
	c := &cluster{namespace: o.Namespace}
	if c.namespace == "" {
		if c.namespace, _, err = loader.Namespace(); err != nil {
			return nil, err
		}
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	c.api = client.RESTClient()
	c.client, err = dynamic.NewForConfig(config)
	return c, err
}

// discover finds the preferred version of each kind that is served, of those whose
// rules are known if there are any. It asks only about the contract's groups, so another group that is down does no harm.
func (c *cluster) discover(ctx context.Context) (map[model.Kind]schema.GroupVersionResource, error) {
	var groups metav1.APIGroupList
	if err := c.get(ctx, "/apis", &groups); err != nil {
		return nil, err
	}
	served := map[model.Kind]schema.GroupVersionResource{}
	kinds := c.model.Kinds()
	for _, group := range groups.Groups {
		if !slices.ContainsFunc(kinds, func(k model.Kind) bool { return k.Group == group.Name }) {
			continue
		}
		for _, version := range group.Versions { // In order of preference.
			var resources metav1.APIResourceList
			if err := c.get(ctx, "/apis/"+version.GroupVersion, &resources); err != nil {
				return nil, err
			}
			for _, r := range resources.APIResources {
				i := slices.IndexFunc(kinds, func(k model.Kind) bool { return k.Group == group.Name && k.Name == r.Kind })
				if i < 0 || strings.Contains(r.Name, "/") {
					continue
				}
				kind := kinds[i]
				if earlier, found := served[kind]; !found || !kind.Knows(earlier.Version) && kind.Knows(version.Version) {
					served[kind] = schema.GroupVersionResource{Group: group.Name, Version: version.Version, Resource: r.Name}
				}
			}
		}
	}
	return served, nil
}

func (c *cluster) get(ctx context.Context, path string, into any) error {
	data, err := c.api.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func (c *cluster) read(ctx context.Context, kind model.Kind, resource schema.GroupVersionResource) error {
	if kind == model.DeploymentKind {
		_, managers := c.model.Gates()
		var err error
		for _, name := range managers {
			err = errors.Join(err, c.list(ctx, kind, c.client.Resource(resource), "metadata.name="+name))
		}
		return err
	}
	err := c.list(ctx, kind, c.client.Resource(resource), "")
	if !apierrors.IsForbidden(err) || !kind.Namespaced {
		return err
	}
	if err := c.list(ctx, kind, c.client.Resource(resource).Namespace(c.namespace), ""); err != nil {
		return err
	}
	c.confined = append(c.confined, kind.Name)
	if kind.Name == "ClusterClass" { // A class may be in any namespace, so its absence here proves nothing.
		c.unread = append(c.unread, kind.Name)
	}
	return nil
}

func (c *cluster) list(ctx context.Context, kind model.Kind, resource dynamic.ResourceInterface, fields string) error {
	options := metav1.ListOptions{Limit: pageSize, FieldSelector: fields}
	for {
		page, err := resource.List(ctx, options)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			kind.Trim(item.Object)
			c.objects = append(c.objects, item.Object)
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}
