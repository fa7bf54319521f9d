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
	released, err := b.baseline(ctx)
	if err != nil {
		return nil, err
	}
	warm := func(simctl string) trial {
		return func() (float64, error) { return timed(command(ctx, simctl, zoneLifecycle...)) }
	}
	dist := filepath.Join(b.dir, "dist")
	if b.round == 0 {
		err := shell(ctx, "", `QUICK=1 VERSION=bench OUT="$1" PLATFORMS="$2" hack/dist.sh`, dist, runtime.GOOS+"/"+runtime.GOARCH)
		if err == nil {
			// These pay for builds and saved state.
			_, err = b.sideBySide(warm(b.simctl), warm(released))
		}
		if err != nil {
			return nil, err
		}
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dist)))
	defer server.Close()
	url := fmt.Sprintf("%s/simctl-full_bench_%s_%s.tar.gz", server.URL, runtime.GOOS, runtime.GOARCH)
	seconds, err := b.sideBySide(func() (float64, error) { return b.fromArchive(ctx, url) }, warm(b.simctl), warm(released))
	if err != nil {
		return nil, err
	}
	const work = "Fetching and unpacking the archive, and a first result"
	return []figure{
		{work, "A warm run", "s", seconds[0], seconds[1], 3},
		{work, "A warm run of " + b.commit, "s", seconds[0], seconds[2], 3},
	}, nil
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
