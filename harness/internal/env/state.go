package env

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/build"
)

const (
	etcdData = "etcd-data"
	// stateFormat changes whenever install puts something else into etcd.
	stateFormat = "1"
)

// restore gives the environment the etcd data of a control plane that has its
// configs installed and has never run a manager. It makes that data the first time.
func (b Envtest) restore(ctx context.Context, e *Environment) error {
	state, err := b.State(ctx, e.cache, e.spec)
	if err != nil {
		return err
	}
	if e.authority.Cert, err = os.ReadFile(filepath.Join(state, "ca.crt")); err != nil {
		return err
	}
	if e.authority.Key, err = os.ReadFile(filepath.Join(state, "ca.key")); err != nil {
		return err
	}
	e.markInstalled(e.spec.Managers)
	return copyData(filepath.Join(state, etcdData), filepath.Join(e.Dir, etcdData))
}

// State returns the folder of that data. The spec's managers need not have been built.
func (b Envtest) State(ctx context.Context, cache *build.Cache, spec Spec) (string, error) {
	parts := []string{stateFormat, b.Etcd.Version, b.APIServer.Version}
	for _, m := range spec.Managers {
		parts = append(parts, m.Name, m.Config.Digest)
	}
	for _, object := range spec.Extra {
		parts = append(parts, string(object.JSON))
	}
	return cache.State(ctx, build.Digest(parts...), func(scratch string) error { return b.save(ctx, cache, spec, scratch) })
}

func (b Envtest) save(ctx context.Context, cache *build.Cache, spec Spec, state string) error {
	cache.Notice("installing CRDs, webhooks and RBAC for " + spec.Name + "; later runs start from the saved result")
	spec.Clock = nil
	e, err := prepare(cache, spec)
	defer e.Stop()
	if err != nil {
		return err
	}
	ctx, cancel := e.Watch(ctx, nil)
	defer cancel()
	p, err := b.startPlane(ctx, e)
	if err == nil {
		err = b.startControllerManager(ctx, e, p)
	}
	if err == nil {
		err = e.install(ctx, e.spec.Managers)
	}
	if err != nil {
		return err
	}

	e.alarm.silence()
	p.apiServer.Kill()
	p.etcd.Stop(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := copyData(filepath.Join(e.Dir, etcdData), filepath.Join(state, etcdData)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(state, "ca.crt"), e.authority.Cert, 0o600),
		os.WriteFile(filepath.Join(state, "ca.key"), e.authority.Key, 0o600))
}

// copyData copies an etcd data folder, without the space that etcd sets aside for its log.
func copyData(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		target := filepath.Join(to, strings.TrimPrefix(path, from))
		switch {
		case err != nil:
			return fmt.Errorf("copying etcd data: %w", err)
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case strings.HasSuffix(path, ".tmp"):
			return nil
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if strings.HasSuffix(path, ".wal") {
			// The last record may itself end in zeros, so some are kept.
			const margin = 4096
			data = data[:min(len(data), (len(bytes.TrimRight(data, "\x00"))/margin+2)*margin)]
		}
		return os.WriteFile(target, data, 0o600)
	})
}
