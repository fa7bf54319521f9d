package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-sim/simctl/harness"
)

func (b *bench) start(ctx context.Context) ([]figure, error) {
	file, err := b.warmUp(ctx)
	if err != nil {
		return nil, err
	}
	simctl := func() (float64, error) {
		if _, err := output(command(ctx, b.simctl, "run", file, "--artifacts", b.artifacts())); err != nil {
			return 0, err
		}
		report, err := b.report()
		if err != nil {
			return 0, err
		}
		return report.Environments[0].StartSeconds, nil
	}
	seconds, err := b.sideBySide(simctl, b.bareEnvtest)
	if err != nil {
		return nil, err
	}
	return []figure{{"Start to managers ready", "A bare envtest start", "s", seconds[0], seconds[1], 1.25}}, nil
}

// bareEnvtest times envtest with its defaults, no CRD and no manager.
func (b *bench) bareEnvtest() (float64, error) {
	etcd, etcdErr := b.program("etcd")
	apiServer, err := b.program("kube-apiserver")
	if err := errors.Join(etcdErr, err); err != nil {
		return 0, err
	}
	plane := envtest.ControlPlane{
		Etcd:      &envtest.Etcd{Path: etcd, StartTimeout: 2 * time.Minute},
		APIServer: &envtest.APIServer{Path: apiServer, StartTimeout: 2 * time.Minute},
	}
	// kube-apiserver cannot start without this on a machine with no default route.
	plane.APIServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	began := time.Now()
	if err := plane.Start(); err != nil {
		return 0, err
	}
	_, err = plane.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, nil)
	seconds := time.Since(began).Seconds()
	return seconds, errors.Join(err, plane.Stop())
}

// program finds the binary that simctl's last run used.
func (b *bench) program(name string) (string, error) {
	report, err := b.report()
	if err != nil {
		return "", err
	}
	cache, err := harness.CacheDir()
	if err != nil {
		return "", err
	}
	for _, c := range report.Components {
		if c.Name != name {
			continue
		}
		dir := filepath.Join(cache, "components", "*-"+c.Version+"-*", "*")
		if c.Source == "assets" {
			if dir = os.Getenv("KUBEBUILDER_ASSETS"); dir == "" {
				dir = filepath.Join(cache, "assets")
			}
		}
		if paths, _ := filepath.Glob(filepath.Join(dir, name)); len(paths) > 0 {
			return paths[0], nil
		}
	}
	return "", fmt.Errorf("found no %s in %s", name, cache)
}
