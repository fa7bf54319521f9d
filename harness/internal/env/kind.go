package env

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// kindImage is the one that the pinned kind was released with for the pinned Kubernetes' minor version. kind has none for each patch.
const kindImage = "kindest/node:v1.35.8@sha256:07b2536e30b803ed61d1677a79df6115f798ce64c80f9e22f6ed45afd09323c0"

// kindBackend creates a cluster with kind, and passes it from one environment to the next. The watchdog deletes it.
// kind runs as a child, since its library can be neither cancelled nor ended by the watchdog.
type kindBackend struct {
	config      v1alpha4.Cluster
	webhookHost string
	idle        chan *kindCluster
}

// kindCluster is a cluster that simctl has created.
type kindCluster struct {
	existing
	remove func()
	// left is what its last environment made.
	left *ledger
}

// newKind lays the user's configuration, if any, over simctl's. No Pod ever runs, so the default has no network for them.
func newKind(o BackendOptions) (b kindBackend, err error) {
	b = kindBackend{webhookHost: o.WebhookHost, idle: make(chan *kindCluster, 1), config: v1alpha4.Cluster{
		TypeMeta:   v1alpha4.TypeMeta{Kind: "Cluster", APIVersion: "kind.x-k8s.io/v1alpha4"},
		Networking: v1alpha4.Networking{DisableDefaultCNI: true, KubeProxyMode: "none"},
	}}
	if o.KindConfig != "" {
		data, problems := yamlfile.Load(o.KindConfig, yamlfile.Authored)
		if problems == nil {
			_, problems = yamlfile.Parse(o.KindConfig, data, yamlfile.Authored)
		}
		if problems != nil {
			return b, problems.Err()
		}
		decoder, want := yaml.NewDecoder(bytes.NewReader(data)), b.config.TypeMeta
		decoder.KnownFields(true)
		if err := decoder.Decode(&b.config); err != nil || b.config.TypeMeta != want {
			return b, errors.Join(fmt.Errorf("--kind-config %s is not a %s of %s", o.KindConfig, want.Kind, want.APIVersion), err)
		}
	}
	// Since Kubernetes 1.35 kubelet refuses a host with cgroup v1, unless told otherwise.
	b.config.KubeadmConfigPatches = slices.Insert(b.config.KubeadmConfigPatches, 0, "kind: KubeletConfiguration\nfailCgroupV1: false\n")
	if len(b.config.Nodes) == 0 {
		b.config.Nodes = []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}}
	}
	for i, node := range b.config.Nodes {
		b.config.Nodes[i].Image = cmp.Or(o.KindImage, node.Image, kindImage)
	}
	return b, nil
}

// Check looks for a container engine.
func (kindBackend) Check(ctx context.Context) error {
	_, err := findEngine(ctx)
	return err
}

func (b kindBackend) start(ctx context.Context, e *Environment) (config *rest.Config, err error) {
	var c *kindCluster
	select {
	case c = <-b.idle:
		// It is emptied only now, so that the last environment of a run costs no wait.
		defer c.left.client.Close()
		if !c.left.client.Alive(ctx) || c.left.undo(ctx) != nil {
			c.remove()
			c = nil
		}
	default:
	}
	if c == nil {
		if c, err = b.create(ctx, e); err != nil {
			return nil, fmt.Errorf("creating the kind cluster: %w", err)
		}
	}
	return c.open(ctx, e, func(made *ledger) {
		c.left = made
		select {
		case b.idle <- c:
		default:
			c.remove()
		}
	})
}

// removeKind deletes the cluster $2 and its network, with kind $0 and the engine $1. Until there is a kubeconfig, $3,
// kind may have been ended in the middle of a request for a container, which the engine goes on to make.
const removeKind = `[ -e "$3" ] || sleep 3
KIND_EXPERIMENTAL_PROVIDER=$1 "$0" delete cluster --name "$2" --kubeconfig "$3" || exit
! "$1" network inspect "$2" >/dev/null || "$1" network rm "$2"`

func (b kindBackend) create(ctx context.Context, e *Environment) (_ *kindCluster, err error) {
	engine, err := findEngine(ctx)
	if err != nil {
		return nil, err
	}
	kind, err := e.cache.Kind(ctx)
	if err != nil {
		return nil, err
	}
	name, group := "simctl-"+strings.ToLower(rand.Text()[:6]), e.cache.Group
	kubeconfig, configFile := filepath.Join(group.Dir, name+".kubeconfig"), filepath.Join(e.Dir, "kind.yaml")
	config, err := yaml.Marshal(b.config)
	if err = errors.Join(err, os.WriteFile(configFile, config, 0o600)); err != nil {
		return nil, err
	}
	// The engine's client needs the user's settings. A network of the cluster's own can go with it.
	env := append(os.Environ(), "KIND_EXPERIMENTAL_PROVIDER="+engine.name, "KIND_EXPERIMENTAL_"+strings.ToUpper(engine.name)+"_NETWORK="+name, b.noProxy())
	run := func(ctx context.Context, program string, args ...string) ([]byte, error) {
		return group.Run(ctx, process.Spec{Path: program, Args: args, Env: env})
	}
	c := &kindCluster{}
	if c.remove, err = group.OnClose("/bin/sh", "-c", removeKind, kind.Path, engine.name, name, kubeconfig); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.remove()
		}
	}()
	image, _, _ := strings.Cut(b.config.Nodes[0].Image, "@")
	e.cache.Notice("creating the kind cluster " + name + " from " + image)
	if _, err := run(ctx, kind.Path, "create", "cluster", "--name", name, "--kubeconfig", kubeconfig, "--config", configFile, "--retain"); err != nil {
		return nil, errors.Join(err, e.keepNodeLogs(ctx, run, kind.Path, name))
	}
	if b.webhookHost == "" {
		// Managers listen for webhook calls in the same way.
		listener, err := net.Listen("tcp", ":0")
		if err != nil {
			return nil, err
		}
		own, _ := net.InterfaceAddrs()
		if b.webhookHost, err = engine.hostAddress(ctx, run, name, listener, own); err != nil {
			return nil, err
		}
	}
	c.existing, err = newExisting(kubeconfig, b.webhookHost)
	return c, err
}

// noProxy exempts whatever may turn out to be this machine's address, since kind hands the user's proxy on to the
// API server. It is not "*", because Podman pulls the image with the same settings.
func (b kindBackend) noProxy() string {
	hosts := []string{cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy")), b.webhookHost, "0.0.0.0/0", "host.docker.internal", "host.containers.internal"}
	return "NO_PROXY=" + strings.Join(slices.DeleteFunc(hosts, func(host string) bool { return host == "" }), ",")
}

// keepNodeLogs saves the logs of a cluster that kind could not create, in a folder that outlasts simctl, and says where.
func (e *Environment) keepNodeLogs(ctx context.Context, run runner, kind, cluster string) error {
	dir := filepath.Join(os.TempDir(), "kind-logs-"+cluster)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	// It saves what it can, and fails on the rest. After an interrupt it saves nothing.
	_, _ = run(ctx, kind, "export", "logs", dir, "--name", cluster)
	logs, _ := filepath.Glob(filepath.Join(dir, cluster+"-control-plane", "*.log"))
	if logs == nil {
		return os.RemoveAll(dir)
	}
	for _, log := range logs {
		_ = os.Symlink(log, e.LogPath("node-"+strings.TrimSuffix(filepath.Base(log), ".log")))
	}
	return fmt.Errorf("the node's logs are in %s", dir)
}
