package env

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/kind/pkg/cluster"
)

// kindCluster is a cluster that simctl creates with kind, and deletes afterwards.
type kindCluster struct {
	webhookHost string
}

// engine is a container engine that kind supports.
type engine struct {
	name     string
	provider func() cluster.ProviderOption
	// gateways is the template with which it prints the host's addresses on a network.
	gateways string
}

var engines = []engine{
	{"docker", cluster.ProviderWithDocker, "{{range .IPAM.Config}}{{.Gateway}} {{end}}"},
	{"podman", cluster.ProviderWithPodman, "{{range .Subnets}}{{.Gateway}} {{end}}"},
}

// findEngine returns one that is running. kind's own detection accepts a client that has no daemon.
func findEngine(ctx context.Context) (engine, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for _, e := range engines {
		if exec.CommandContext(ctx, e.name, "info").Run() == nil {
			return e, nil
		}
	}
	return engine{}, errors.New("--backend kind needs a container engine, and neither docker nor podman is running; the default backend needs none")
}

// Check looks for a container engine.
func (kindCluster) Check(ctx context.Context) error {
	_, err := findEngine(ctx)
	return err
}

func (b kindCluster) start(ctx context.Context, e *Environment) (*rest.Config, error) {
	engine, err := findEngine(ctx)
	if err != nil {
		return nil, err
	}
	provider := cluster.NewProvider(engine.provider())
	name, kubeconfig := "simctl-"+strings.ToLower(rand.Text()[:6]), filepath.Join(e.Dir, "kind.kubeconfig")
	e.cache.Notice("creating the kind cluster " + name)
	e.onStop(func() {
		if err := provider.Delete(name, kubeconfig); err != nil {
			e.cache.Notice(fmt.Sprintf("could not delete the kind cluster %s: %v", name, err))
		}
	})
	// Create takes no context, and gives up when its node is deleted.
	stop := context.AfterFunc(ctx, func() { _ = provider.Delete(name, kubeconfig) })
	err = provider.Create(name, cluster.CreateWithKubeconfigPath(kubeconfig), cluster.CreateWithWaitForReady(startTimeout))
	if stop(); err != nil {
		return nil, fmt.Errorf("creating the kind cluster: %w", err)
	}
	if b.webhookHost == "" {
		if b.webhookHost, err = engine.hostAddress(ctx); err != nil {
			return nil, err
		}
	}
	created, err := newExisting(kubeconfig, b.webhookHost)
	if err != nil {
		return nil, err
	}
	return created.config, created.attach(e)
}

// hostAddress returns where kind's nodes reach this machine.
func (e engine) hostAddress(ctx context.Context) (string, error) {
	if runtime.GOOS != "linux" {
		// The engine runs in a VM, which has this name for its host.
		return "host.docker.internal", nil
	}
	out, err := exec.CommandContext(ctx, e.name, "network", "inspect", "--format", e.gateways, "kind").Output()
	for _, address := range strings.Fields(string(out)) {
		if net.ParseIP(address).To4() != nil {
			return address, nil
		}
	}
	return "", errors.Join(errors.New("the kind network has no IPv4 gateway; set --webhook-host"), err)
}
