package env

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// existing is a cluster that the user names. It has its own controller manager.
type existing struct {
	kubeconfig  string
	config      *rest.Config
	webhookHost string
}

// newExisting reads the file alone: neither $KUBECONFIG nor the home folder is consulted.
func newExisting(kubeconfig, webhookHost string) (b existing, err error) {
	b.webhookHost = webhookHost
	if b.kubeconfig, err = filepath.Abs(kubeconfig); err != nil {
		return b, err
	}
	file, err := clientcmd.LoadFromFile(b.kubeconfig)
	if err == nil {
		err = clientcmd.ResolveLocalPaths(file)
	}
	if err == nil {
		b.config, err = clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	}
	if err != nil {
		return b, fmt.Errorf("--kubeconfig %s: %w", kubeconfig, err)
	}
	return b, nil
}

// Check refuses a cluster that has Cluster API on it: its managers would act on
// the scenarios' objects, and the scenarios' managers on its real clusters.
func (b existing) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	client, err := kube.NewClient(b.config)
	if err != nil {
		return err
	}
	defer client.Close()
	crds, err := client.Metadata.Resource(crdResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("reaching the cluster of %s: %w", b.kubeconfig, err)
	}
	for _, crd := range crds.Items {
		if strings.HasSuffix(crd.Name, ".cluster.x-k8s.io") {
			return result.Blamed(result.BlameInput, fmt.Errorf("the cluster of %s already has Cluster API on it (CRD %s); name one without", b.kubeconfig, crd.Name))
		}
	}
	return nil
}

func (b existing) start(ctx context.Context, e *Environment) (*rest.Config, error) {
	return b.open(ctx, e, func(made *ledger) {
		defer made.client.Close()
		if err := made.undo(context.Background()); err != nil {
			e.cache.Notice("simctl could not remove all that it installed in the cluster: " + err.Error())
		}
	})
}

// open gives the cluster to an environment. Once that has stopped, stopped gets what it made.
func (b existing) open(ctx context.Context, e *Environment, stopped func(*ledger)) (*rest.Config, error) {
	if err := b.Check(ctx); err != nil {
		return nil, err
	}
	client, err := kube.NewClient(b.config)
	if err != nil {
		return nil, err
	}
	made := &ledger{client: client}
	e.onStop(func() { stopped(made) })
	config := rest.CopyConfig(b.config)
	config.ContentType = runtime.ContentTypeJSON
	config.Wrap(made.observe)
	config.Wrap(made.guard)
	e.Kubeconfig, e.webhookHost, e.afterManagers = b.kubeconfig, b.webhookHost, e.checkWebhooks
	if e.webhookHost != "" {
		return config, nil
	}
	// Connecting a UDP socket sends nothing; it only picks this machine's address on the route to the cluster.
	conn, err := net.Dial("udp", net.JoinHostPort(kube.Hostname(b.config), "443"))
	if err != nil {
		return nil, fmt.Errorf("finding this machine's address; set --webhook-host: %w", err)
	}
	e.webhookHost, _, _ = net.SplitHostPort(conn.LocalAddr().String())
	return config, conn.Close()
}
