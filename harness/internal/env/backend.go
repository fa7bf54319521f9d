package env

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

// NewBackend checks the user's choice of control plane. It returns nil for envtest, whose programs must be built first.
func NewBackend(name, kubeconfig, webhookHost string) (Backend, error) {
	if (name == "existing") != (kubeconfig != "") {
		return nil, errors.New("--backend existing and --kubeconfig go together")
	}
	switch name {
	case "", "envtest":
		if webhookHost != "" {
			return nil, errors.New("--webhook-host is for --backend kind or existing")
		}
		return nil, nil //nolint:nilnil // As documented.
	case "kind":
		return kindCluster{webhookHost: webhookHost}, nil
	case "existing":
		return newExisting(kubeconfig, webhookHost)
	}
	return nil, fmt.Errorf("unknown backend %q; %s", name, yamlfile.Suggest(name, []string{"envtest", "kind", "existing"}))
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
