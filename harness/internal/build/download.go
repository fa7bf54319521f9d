package build

import (
	"context"
	"fmt"
	"os"

	"github.com/capi-sim/simctl/harness/internal/build/download"
)

// Download puts envtest's etcd and kube-apiserver, of the pinned Kubernetes
// series, where ControlPlane finds them. It does nothing if they are there.
func (c *Cache) Download(ctx context.Context, indexURL string) error {
	if os.Getenv("KUBEBUILDER_ASSETS") != "" {
		c.Notice("KUBEBUILDER_ASSETS is set, so runs use its binaries and not the downloaded ones")
	}
	if exists(c.AssetsDir()) && !made(c.AssetsDir()) {
		return fmt.Errorf("%s is not simctl's; move it, or set SIMCTL_CACHE to another folder", c.AssetsDir())
	}
	if exists(c.AssetsDir()) {
		c.Notice("already downloaded; to download again, first run: simctl cache clear assets")
	}
	return c.Ensure(ctx, c.AssetsDir(), func(scratch string) error {
		_, _, version := pin(kubernetesModule)
		archive, err := download.Find(ctx, indexURL, version)
		if err == nil {
			c.Notice("downloading etcd and kube-apiserver from envtest " + archive.Version)
			err = os.Mkdir(scratch, 0o700)
		}
		if err == nil {
			err = archive.Unpack(ctx, scratch)
		}
		if err != nil {
			return fmt.Errorf("downloading envtest's binaries: %w; without --download they are built from source", err)
		}
		return nil
	})
}
