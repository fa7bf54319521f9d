package build

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func filledCache(t *testing.T, paths ...string) *Cache {
	t.Helper()
	c := &Cache{Dir: t.TempDir()}
	for _, path := range paths {
		path = filepath.Join(c.Dir, strings.ReplaceAll(path, "#", Digest("x")))
		if err := c.Ensure(t.Context(), path, func(scratch string) error { return os.WriteFile(scratch, []byte("12345"), 0o600) }); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func listed(t *testing.T, c *Cache) (text string) {
	t.Helper()
	entries, err := c.Entries()
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		text += fmt.Sprintf("%s:%s:%d ", e.Name, e.Version, e.Bytes)
	}
	return text
}

func TestClearRemovesOnlyWhatSimctlMade(t *testing.T) {
	others := []string{"notes.txt", "components/button.js", "modules/main.tf", "assets/logo.png"}
	c := filledCache(t, append(others, "components/capv-v1.2.0-rc.1-#/#/capv", "components/my-own-checkout-#/#/x", "states/#", "crds/#.json", "modules/#")...)
	if got := listed(t, c); got != "capv:v1.2.0-rc.1:5 my-own:checkout:5 states::5 metadata::10 " {
		t.Errorf("listed %s", got)
	}
	if _, err := c.Clear("states", "capb"); err == nil || !strings.Contains(err.Error(), `did you mean "capv"`) {
		t.Errorf("got %v", err)
	}
	if _, err := c.Clear("capv"); err != nil || listed(t, c) != "my-own:checkout:5 states::5 metadata::10 " {
		t.Errorf("got %v, and listed %s", err, listed(t, c))
	}
	if _, err := c.Clear(); err != nil || listed(t, c) != "" {
		t.Errorf("got %v, and listed %s", err, listed(t, c))
	}
	for _, path := range others {
		if !exists(filepath.Join(c.Dir, path)) {
			t.Errorf("%s is gone", path)
		}
	}
}

func TestWhatOnlyLooksLikeSimctlsIsNeitherPrunedNorCleared(t *testing.T) {
	c := filledCache(t)
	create := func(scratch string) error { return os.Mkdir(scratch, 0o700) }
	state := func(name string) string {
		path, err := c.State(t.Context(), Digest(name), create)
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	unused, used := state("unused"), state("used")
	var others []string
	for _, name := range []string{"states/my-backup", "states/#", "states/#.partial", "crds/#.json", "modules/#", "versions/#", "components/mine-v1-#", "assets"} {
		others = append(others, filepath.Join(c.Dir, strings.ReplaceAll(name, "#", Digest("mine"))))
	}
	for _, path := range append(others, unused, used) {
		if err := errors.Join(os.MkdirAll(path, 0o700), os.Chtimes(path, time.Time{}, time.Now().Add(-2*stateLifetime))); err != nil {
			t.Fatal(err)
		}
	}
	state("used")
	state("new")
	if exists(unused) || !exists(used) {
		t.Errorf("the unused state exists: %t, and the used one: %t", exists(unused), exists(used))
	}
	if _, err := c.Clear(); err != nil || exists(used) {
		t.Errorf("got %v, and the state exists: %t", err, exists(used))
	}
	for _, path := range others {
		if !exists(path) {
			t.Errorf("%s is gone", path)
		}
	}
}

func TestAHeldCacheIsNotCleared(t *testing.T) {
	c := filledCache(t, "states/#")
	var releases []func()
	for range 2 {
		release, err := c.MarkInUse(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		releases = append(releases, release)
	}
	for _, release := range releases {
		if _, err := c.Clear(); err == nil || !strings.Contains(err.Error(), "in use") || listed(t, c) == "" {
			t.Fatalf("got %v", err)
		}
		release()
	}
	if cleared, err := c.Clear(); err != nil || len(cleared) != 1 {
		t.Errorf("cleared %v, %v", cleared, err)
	}
}
