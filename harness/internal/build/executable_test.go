package build

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// goThatLinks is a go command whose every program is a copy of the test's own. Like go, it leaves one that has its header.
const goThatLinks = `
for arg; do [ "$last" = -o ] && out=$arg; last=$arg; done
[ "$1" != build ] || [ -s "$out" ] || { echo built >>"$HERE/calls"; cp "$SELF" "$out"; }`

func TestADamagedProgramIsNoticedAndBuiltAgain(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SELF", self)
	whole, _ := os.Stat(self)
	damages := map[string]func(string) error{
		"not executable": func(path string) error { return os.Chmod(path, 0o600) },
		"empty":          func(path string) error { return os.Truncate(path, 0) },
		"half":           func(path string) error { return os.Truncate(path, whole.Size()/2) },
		"nearly whole":   func(path string) error { return os.Truncate(path, whole.Size()-64) },
	}
	for _, origin := range []Origin{{Name: Etcd, Module: etcdModule}, {Name: "mine", Checkout: t.TempDir()}} {
		c := cacheWithGo(t, goThatLinks)
		source := c.describe(origin)
		cached := filepath.Join(source.entry, Digest("."), "manager")
		damaged := func() []string {
			entries, _ := c.Entries()
			return entries[0].Damaged
		}
		build := func() {
			if _, err := c.Binary(t.Context(), source, "manager", "."); err != nil {
				t.Fatal(err)
			}
		}
		build()
		for name, damage := range damages {
			if err := damage(cached); err != nil || len(damaged()) != 1 {
				t.Errorf("%s, %s: %v, and noticed %q", origin.Name, name, err, damaged())
			}
			build()
			if info, _ := os.Stat(cached); info.Size() != whole.Size() || damaged() != nil {
				t.Errorf("%s, %s: after a build it has %d bytes, and %q", origin.Name, name, info.Size(), damaged())
			}
		}
		build()
		if calls, _ := os.ReadFile(filepath.Join(os.Getenv("HERE"), "calls")); strings.Count(string(calls), "built") != 1+len(damages) {
			t.Errorf("%s: %q", origin.Name, calls)
		}
	}
}

func TestWhoseFaultACheckoutsFailedBuildIs(t *testing.T) {
	// Only the checkout's package is named ./., so the program that is known to be right still builds.
	onlyTheCheckout := func(failure string) string { return `case "$*" in *./.) ` + failure + `; exit 1;; esac` }
	for script, want := range map[string]result.Blame{
		onlyTheCheckout(`echo './main.go:3:1: undefined: x' >&2`):                                       result.BlameProvider,
		onlyTheCheckout(`echo './main.go:3:1: cannot use "permission denied" as int' >&2`):              result.BlameProvider,
		onlyTheCheckout(`echo 'go: updates to go.mod needed' >&2`):                                      result.BlameProvider,
		onlyTheCheckout(`echo 'main.go:3:2: x@v1: reading https://proxy.invalid/x: 503' >&2`):           result.BlameEnvironment,
		onlyTheCheckout(`echo 'go: writing go.mod cache: mkdir /modules: permission denied' >&2`):       result.BlameEnvironment,
		onlyTheCheckout(`kill -KILL $$`):                                                                result.BlameEnvironment,
		`echo 'go: parsing $GOFLAGS: unknown flag -bogus' >&2; exit 1`:                                  result.BlameEnvironment,
		`echo 'build cache is required, but could not be located: GOCACHE is not absolute' >&2; exit 1`: result.BlameEnvironment,
	} {
		c := cacheWithGo(t, script)
		_, err := c.Binary(t.Context(), c.describe(Origin{Name: "mine", Checkout: t.TempDir()}), "manager", ".")
		if err == nil || result.BlameOf(err) != want {
			t.Errorf("%s: got %v, want the blame on the %s", script, err, want)
		}
	}
}
