package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
)

var zoneLifecycle = []string{"run", "scenario", "zone-lifecycle"}

// archive times all from asking a server on loopback for the full archive to a result, with an empty cache and no Go.
func (b *bench) archive(ctx context.Context) ([]figure, error) {
	if _, err := b.warmUp(ctx); err != nil {
		return nil, err
	}
	dist := filepath.Join(b.dir, "dist")
	if b.round == 0 {
		pack := command(ctx, "hack/dist.sh")
		pack.Env = append(pack.Env, "QUICK=1", "VERSION=bench", "OUT="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
		if _, err := output(pack); err != nil {
			return nil, err
		}
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dist)))
	defer server.Close()
	url := fmt.Sprintf("%s/simctl-full_bench_%s_%s.tar.gz", server.URL, runtime.GOOS, runtime.GOARCH)
	warm := func() (float64, error) { return timed(command(ctx, b.simctl, zoneLifecycle...)) }
	seconds, err := b.sideBySide(func() (float64, error) { return b.fromArchive(ctx, url) }, warm)
	if err != nil {
		return nil, err
	}
	return []figure{{"Fetching and unpacking the archive, and a first result", "A warm run", "s", seconds[0], seconds[1], 3}}, nil
}

func (b *bench) fromArchive(ctx context.Context, url string) (float64, error) {
	dir, err := os.MkdirTemp(b.dir, "unpacked-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	fetching, err := timed(command(ctx, "bash", "-o", "pipefail", "-c", `curl -fsS --noproxy '*' "$0" | tar -xzf - -C "$1"`, url, dir))
	run := command(ctx, filepath.Join(dir, "simctl", "simctl"), zoneLifecycle...)
	run.Env = append(run.Env, "PATH=", "KUBEBUILDER_ASSETS=", "SIMCTL_CACHE="+filepath.Join(dir, "cache"))
	running, runErr := timed(run)
	return fetching + running, errors.Join(err, runErr)
}
