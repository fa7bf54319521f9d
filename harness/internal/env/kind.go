package env

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/env/process"
)

// kindImage is the one that the pinned kind was released with for the pinned Kubernetes' minor version. kind has none for each patch.
const kindImage = "kindest/node:v1.35.8@sha256:07b2536e30b803ed61d1677a79df6115f798ce64c80f9e22f6ed45afd09323c0"

// kindCluster is a cluster that simctl creates with kind, and deletes afterwards.
// kind runs as a child, since its library can be neither cancelled nor ended by the watchdog.
type kindCluster struct {
	webhookHost string
}

// engine is a container engine that kind supports.
type engine struct {
	name string
	// gateways is the template with which it prints the host's addresses on a network.
	gateways string
}

var engines = []engine{
	{"docker", "{{range .IPAM.Config}}{{.Gateway}} {{end}}"},
	{"podman", "{{range .Subnets}}{{.Gateway}} {{end}}"},
}

// findEngine returns one that is running. kind's own detection accepts a client that has no daemon.
func findEngine(ctx context.Context) (engine, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	problems := []error{errors.New("--backend kind needs a container engine, and neither docker nor podman is running; the default backend needs none")}
	for _, e := range engines {
		_, err := exec.CommandContext(ctx, e.name, "info").Output()
		if err == nil {
			return e, nil
		} else if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			problems = append(problems, &process.Error{Command: e.name + " info", Output: string(exit.Stderr), Err: err})
		}
	}
	return engine{}, errors.Join(problems...)
}

// Check looks for a container engine.
func (kindCluster) Check(ctx context.Context) error {
	_, err := findEngine(ctx)
	return err
}

// runner runs a program and returns what it printed.
type runner func(ctx context.Context, program string, args ...string) ([]byte, error)

func (b kindCluster) start(ctx context.Context, e *Environment) (*rest.Config, error) {
	engine, err := findEngine(ctx)
	if err != nil {
		return nil, err
	}
	kind, err := e.cache.Kind(ctx)
	if err != nil {
		return nil, err
	}
	// The engine's client needs the user's settings.
	run := func(ctx context.Context, program string, args ...string) ([]byte, error) {
		return e.cache.Group.Run(ctx, process.Spec{Path: program, Args: args, Env: append(os.Environ(), "KIND_EXPERIMENTAL_PROVIDER="+engine.name)})
	}
	name, kubeconfig := "simctl-"+strings.ToLower(rand.Text()[:6]), filepath.Join(e.Dir, "kind.kubeconfig")
	image, _, _ := strings.Cut(kindImage, "@")
	e.cache.Notice("creating the kind cluster " + name + " from " + image)
	e.onStop(func() {
		ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
		defer cancel()
		if _, err := run(ctx, kind.Path, "delete", "cluster", "--name", name, "--kubeconfig", kubeconfig); err != nil {
			e.cache.Notice(fmt.Sprintf("could not delete the kind cluster %s: %v", name, err))
		}
	})
	if _, err := run(ctx, kind.Path, "create", "cluster", "--name", name, "--kubeconfig", kubeconfig, "--image", kindImage, "--wait", startTimeout.String()); err != nil {
		return nil, fmt.Errorf("creating the kind cluster: %w", err)
	}
	if b.webhookHost == "" {
		// Managers listen for webhook calls in the same way.
		listener, err := net.Listen("tcp", ":0")
		if err != nil {
			return nil, err
		}
		own, _ := net.InterfaceAddrs()
		if b.webhookHost, err = engine.hostAddress(ctx, run, name+"-control-plane", listener, own); err != nil {
			return nil, err
		}
	}
	created, err := newExisting(kubeconfig, b.webhookHost)
	if err != nil {
		return nil, err
	}
	return created.config, created.attach(e)
}

// hostAddress finds where a node reaches this machine, by having it call a listener, which it closes. No rule tells:
// the network's gateway is this machine only if the engine runs on it as root, and not if it is rootless or in a VM.
func (e engine) hostAddress(ctx context.Context, run runner, node string, listener net.Listener, own []net.Addr) (string, error) {
	token := rand.Text()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, token) })}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()
	_, port, _ := net.SplitHostPort(listener.Addr().String())

	gateways, err := run(ctx, e.name, "network", "inspect", "--format", e.gateways, "kind")
	problems := []error{errors.New("the kind cluster reaches this machine at none of these addresses; check the firewall, or set --webhook-host"), err}
	hosts := slices.DeleteFunc(strings.Fields(string(gateways)), func(address string) bool { return net.ParseIP(address).To4() == nil })
	hosts = append(hosts, "host.docker.internal", "host.containers.internal")
	for _, address := range own {
		if a, ok := address.(*net.IPNet); ok && a.IP.To4() != nil && a.IP.IsGlobalUnicast() && !slices.Contains(hosts, a.IP.String()) {
			hosts = append(hosts, a.IP.String())
		}
	}
	for _, host := range hosts {
		answer, err := run(ctx, e.name, "exec", node, "curl", "--silent", "--show-error", "--noproxy", "*", "--max-time", "3", "http://"+net.JoinHostPort(host, port))
		if string(answer) == token {
			return host, nil
		}
		why := "something else answered"
		if failed, ok := errors.AsType[*process.Error](err); ok {
			why = strings.TrimSpace(failed.Output)
		} else if err != nil {
			return "", err
		}
		problems = append(problems, fmt.Errorf("%s: %s", host, why))
	}
	return "", errors.Join(problems...)
}
