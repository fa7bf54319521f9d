package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/capi-sim/simctl/fixtures"
	"github.com/capi-sim/simctl/harness/internal/env/process"
)

const (
	kubernetesModule = "k8s.io/kubernetes"
	etcdModule       = "go.etcd.io/etcd/server/v3"
)

// The programs of the control plane.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
)

// ControlPlanePrograms lists them in the order that they start.
var ControlPlanePrograms = []string{Etcd, APIServer, ControllerManager}

// Program is an executable and where it came from.
type Program struct {
	Name, Path, Version string
	Provenance          Provenance
	Agent               []AgentPart
}

// AssetsDir is where `simctl setup --download` puts envtest's binaries.
func (c *Cache) AssetsDir() string { return filepath.Join(c.Dir, "assets") }

// ControlPlane finds one program of the control plane: in $KUBEBUILDER_ASSETS
// when that is set, otherwise among downloaded assets, otherwise from its
// pin. envtest's archives have no controller manager, so that usually comes from the pin.
func (c *Cache) ControlPlane(ctx context.Context, name string) (Program, error) {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets != "" && name != ControllerManager && !exists(filepath.Join(assets, name)) {
		return Program{}, fmt.Errorf("KUBEBUILDER_ASSETS is %s, which has no %s; correct it, or unset it", assets, name)
	}
	if path := filepath.Join(assets, name); assets != "" && exists(path) {
		return c.asset(ctx, name, path)
	}
	if path := filepath.Join(c.AssetsDir(), name); c.usable(path) {
		return c.asset(ctx, name, path)
	}
	source := c.describe(Origin{Name: "kubernetes", Module: kubernetesModule})
	program := Program{Name: name, Provenance: Pinned}
	var err error
	switch name {
	case Etcd:
		source = c.describe(Origin{Name: Etcd, Module: etcdModule})
		program.Path, err = c.binaryWithAgent(ctx, source, name, ".")
	case APIServer:
		program.Path, err = c.ownBinary(ctx, source, name, fixtures.APIServer)
	default:
		program.Path, err = c.ownBinary(ctx, source, name, fixtures.Controllers)
	}
	program.Version = source.Version
	program.Agent = AgentOf(program.Path)
	return program, err
}

// KindName is the component that --backend kind runs.
const KindName = "kind"

// Kind returns kind's own command, from its pin.
func (c *Cache) Kind(ctx context.Context) (Program, error) {
	source := c.describe(Origin{Name: KindName, Module: "sigs.k8s.io/kind"})
	path, err := c.Binary(ctx, source, KindName, ".")
	return Program{Name: KindName, Path: path, Version: source.Version, Provenance: Pinned}, err
}

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+\S*`)

func (c *Cache) asset(ctx context.Context, name, path string) (Program, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Program{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return Program{}, err
	}
	version, err := c.remember(ctx, filepath.Join(c.Dir, "versions", Digest(path, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))), func() ([]byte, error) {
		out, err := c.Group.Run(ctx, process.Spec{Path: path, Args: []string{"--version"}})
		return versionNumber.Find(out), err
	})
	return Program{Name: name, Path: path, Version: "v" + string(version), Provenance: Assets}, err
}
