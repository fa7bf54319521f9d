package build

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/capi-sim/simctl/harness/internal/env/process"
)

func TestOneBuildCompilesWhileAnotherLinksAndTheControlPlaneGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := &Cache{}, time.Now()
		began := make([]time.Duration, 5)
		var builds sync.WaitGroup
		for i, controlPlane := range []bool{false, false, true, false, true} {
			builds.Go(func() {
				compiled, linked, err := c.turn(t.Context(), controlPlane)
				if err != nil {
					t.Error(err)
					return
				}
				defer linked()
				began[i] = time.Since(start) / time.Second
				time.Sleep(10 * time.Second)
				compiled()
				time.Sleep(15 * time.Second)
			})
			synctest.Wait()
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, _, err := c.turn(impatient, true); err == nil {
			t.Error("a build that was cancelled got a turn")
		}
		// Each third build waits for the link of the first.
		if builds.Wait(); !slices.Equal(began, []time.Duration{0, 35, 10, 50, 25}) {
			t.Errorf("they began at %d", began)
		}
	})
}

func TestSilentWorkIsReportedUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var notices []string
		stop := (&Cache{Notice: func(line string) { notices = append(notices, line) }}).ticking(func() string { return "linking" })
		time.Sleep(25 * time.Second)
		stop()
		time.Sleep(time.Minute)
		if !slices.Equal(notices, []string{"linking (10s)", "linking (20s)"}) {
			t.Errorf("got %q", notices)
		}
	})
}

// cacheWithGo returns a cache whose go command is a script, in which $HERE is a folder of the test's.
func cacheWithGo(t *testing.T, script string) *Cache {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "go"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HERE", dir)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	group, err := process.NewGroup()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(group.Close)
	return &Cache{Dir: t.TempDir(), Group: group, Notice: func(string) {}}
}

// Neither build can end unless both have fetched before the first compiles, and the second begins while the first links.
func TestFetchesAndLinksOverlap(t *testing.T) {
	c := cacheWithGo(t, `
for main; do [ "$last" = -o ] && out=$main; last=$main; done
touch "$HERE/$1-${main##*/}"
echo "$main"; [ "$1" = build ] && echo "$main" >&2
until [ -e "$HERE/$1-a" ] && [ -e "$HERE/$1-b" ]; do sleep 0.01; done
[ "$1" = list ] || touch "$out"`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var builds errgroup.Group
	for _, name := range []string{"a", "b"} {
		builds.Go(func() error {
			_, err := c.Binary(ctx, c.describe(Origin{Name: Etcd, Module: etcdModule}), name, name)
			return err
		})
	}
	if err := builds.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestARefusedFetchIsReportedAndNotRepeated(t *testing.T) {
	c := cacheWithGo(t, `echo "$1" >>"$HERE/calls"; printf 'go: downloading x v1\nreading x: 403 Forbidden\n' >&2; exit 1`)
	_, err := c.ControlPlane(t.Context(), ControllerManager)
	calls, _ := os.ReadFile(filepath.Join(os.Getenv("HERE"), "calls"))
	if err == nil || !strings.HasSuffix(err.Error(), "exit status 1\nreading x: 403 Forbidden") || string(calls) != "env\nlist\n" {
		t.Errorf("got %v, after %q", err, calls)
	}
}

func TestTheCompilerCollectsLessGarbageUnlessTheUserSays(t *testing.T) {
	c := cacheWithGo(t, `printf %s "$GOGC"`)
	for users, want := range map[string]string{"": "400", "50": "50"} {
		t.Setenv("GOGC", users)
		if got, err := c.goCommand(t.Context(), c.Dir, nil, "build"); err != nil || string(got) != want {
			t.Errorf("with GOGC=%s, go got %q, not %s (%v)", users, got, want, err)
		}
	}
}
