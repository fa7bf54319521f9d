package build

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestABundleIsFoundThroughALinkAndOnlyWithItsOwner(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	executable, link, bundle := filepath.Join(dir, "simctl"), filepath.Join(t.TempDir(), "simctl"), filepath.Join(dir, bundleName)
	if err := errors.Join(os.WriteFile(executable, nil, 0o700), os.Symlink(executable, link)); err != nil || bundleBeside(link) != "" {
		t.Fatalf("got %v, or found a bundle where there is none", err)
	}
	if err := os.Mkdir(bundle, 0o700); err != nil || bundleBeside(link) != bundle {
		t.Fatalf("got %v and %q", err, bundleBeside(link))
	}
	// Only root can give a folder away.
	if os.Chown(bundle, os.Getuid()+1, -1) == nil && bundleBeside(link) != "" {
		t.Error("took another user's folder")
	}
}

func TestABundleServesOnlyThePinsThatItWasMadeFrom(t *testing.T) {
	c := cacheWithGo(t, `echo "go was run" >&2; exit 1`)
	c.Bundle = t.TempDir()
	source := c.describe(Origin{Name: Etcd, Module: etcdModule})
	shipped := filepath.Join(c.Bundle, "components", filepath.Base(source.entry), Digest("."), Etcd)
	if err := errors.Join(os.MkdirAll(filepath.Dir(shipped), 0o700), os.WriteFile(shipped, []byte("#!/bin/sh"), 0o700)); err != nil {
		t.Fatal(err)
	}
	if path, err := c.Binary(t.Context(), source, Etcd, "."); err != nil || path != shipped {
		t.Errorf("got %s, %v", path, err)
	}
	source.entry += "-moved"
	if path, err := c.Binary(t.Context(), source, Etcd, "."); err == nil || !strings.Contains(err.Error(), "go was run") {
		t.Errorf("for another pin got %s, %v", path, err)
	}
}

func TestAUsersConfigIsNotExported(t *testing.T) {
	c := &Cache{Dir: t.TempDir()}
	source := c.describe(Origin{Name: "mine", Module: "example.invalid/mine", Version: "v1.0.0"})
	source.Dir = t.TempDir()
	const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: m}, spec: {template: {spec: {containers: [{name: manager}]}}}}"
	if err := errors.Join(os.WriteFile(source.Dir+"/kustomization.yaml", []byte("resources: [m.yaml]"), 0o600), os.WriteFile(source.Dir+"/m.yaml", []byte(deployment), 0o600)); err != nil {
		t.Fatal(err)
	}
	for want, layout := range []Layout{{Private: true, Variables: map[string]string{"PASSWORD": "x"}}, {}} {
		_, err := c.Config(t.Context(), source, layout)
		exported := 0
		for range c.used.Range {
			exported++
		}
		if err != nil || exported != want {
			t.Errorf("after %+v, %d configs would be exported (%v)", layout, exported, err)
		}
	}
}
