package env

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Backend provides the control plane.
type Backend interface {
	// Check finds out quickly, before anything is built, whether the backend can be used.
	Check(ctx context.Context) error
	// start returns the administrator's config. It registers with e.onStop whatever it must undo.
	start(ctx context.Context, e *Environment) (*rest.Config, error)
}

// BackendOptions are the user's choice of control plane, as in harness.Backend.
type BackendOptions struct{ Name, Kubeconfig, WebhookHost, KindImage, KindConfig string }

// NewBackend checks the options. It returns nil for envtest, whose programs must be built first.
func NewBackend(o BackendOptions) (Backend, error) {
	if (o.Name == "existing") != (o.Kubeconfig != "") {
		return nil, errors.New("--backend existing and --kubeconfig go together")
	}
	if o.Name != "kind" && o.KindImage+o.KindConfig != "" {
		return nil, errors.New("--kind-image and --kind-config are for --backend kind")
	}
	switch o.Name {
	case "", "envtest":
		if o.WebhookHost != "" {
			return nil, errors.New("--webhook-host is for --backend kind or existing")
		}
		return nil, nil //nolint:nilnil // As documented.
	case "kind":
		return newKind(o)
	case "existing":
		return newExisting(o.Kubeconfig, o.WebhookHost)
	}
	return nil, fmt.Errorf("unknown backend %q; %s", o.Name, yamlfile.Suggest(o.Name, []string{"envtest", "kind", "existing"}))
}

// checkWebhooks makes the API server call Cluster API's webhooks once, so that
// an address it cannot reach is not later blamed on the provider.
func (e *Environment) checkWebhooks(ctx context.Context) error {
	resource, err := e.Client.Resolve(ctx, "", "Cluster")
	if err != nil {
		return err
	}
	probe := &unstructured.Unstructured{}
	probe.SetGroupVersionKind(resource.GroupVersion().WithKind(resource.Kind))
	probe.SetName("probe")
	_, err = e.Client.For(resource, metav1.NamespaceDefault).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil && !kube.Refused(err) {
		return fmt.Errorf("the cluster cannot reach this machine at %s; set --webhook-host: %w", e.webhookHost, err)
	}
	return nil
}

// A kind that is new to any cluster, and an object of it whose owner does not exist.
const (
	orphanCRD = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "orphans.%[1]s"},
		"spec": {"group": "%[1]s", "scope": "Cluster", "names": {"kind": "Orphan", "plural": "orphans"},
			"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`
	orphan = `{"apiVersion": "%[1]s/v1", "kind": "Orphan", "metadata": {"name": "probe",
		"ownerReferences": [{"apiVersion": "v1", "kind": "Namespace", "name": "simctl-absent", "uid": "absent"}]}}`
)

// awaitGarbageCollector waits until a cluster's own garbage collector knows the installed kinds. It looks for new
// ones every 30 s, which would otherwise count against a provider's deletions. Only its work shows that it has.
func (e *Environment) awaitGarbageCollector(ctx context.Context) error {
	group := strings.ToLower(rand.Text()[:8]) + ".simctl.invalid"
	var client dynamic.ResourceInterface
	for _, text := range []string{orphanCRD, orphan} {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(fmt.Appendf(nil, text, group)); err != nil {
			return err
		}
		resource, err := e.Client.Resolve(ctx, object.GetAPIVersion(), object.GetKind())
		if err == nil {
			client = e.Client.For(resource, "")
			_, err = client.Create(ctx, object, metav1.CreateOptions{})
		}
		if err == nil {
			err = e.AwaitCRD(ctx, "orphans."+group)
		}
		if err != nil {
			return fmt.Errorf("probing the garbage collector: %w", err)
		}
	}
	return await(ctx, "the cluster's garbage collector", func(ctx context.Context) error {
		_, err := client.Get(ctx, "probe", metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return cmp.Or(err, errors.New("it has not deleted an object whose owner is gone"))
	})
}
