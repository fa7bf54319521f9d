package build

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/capi-sim/simctl/fixtures"
)

func TestAnEntryIsMadeOnceAndOnlyWhole(t *testing.T) {
	cache := &Cache{Dir: t.TempDir(), Notice: func(string) {}}
	path := filepath.Join(cache.Dir, "entry")
	interrupted := errors.New("interrupted")
	err := cache.Ensure(t.Context(), path, func(scratch string) error {
		return errors.Join(os.WriteFile(scratch, []byte("half"), 0o600), interrupted)
	})
	if !errors.Is(err, interrupted) || exists(path) {
		t.Fatalf("a failed build gave %v, and its entry exists: %v", err, exists(path))
	}
	// What a killed build leaves.
	if err := os.Mkdir(path+".partial", 0o700); err != nil {
		t.Fatal(err)
	}
	var builds atomic.Int64
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			data, err := cache.remember(t.Context(), path, func() ([]byte, error) { builds.Add(1); return []byte("whole"), nil })
			if err != nil || string(data) != "whole" {
				t.Errorf("got %q, %v", data, err)
			}
		})
	}
	if runs.Wait(); builds.Load() != 1 {
		t.Errorf("built %d times", builds.Load())
	}
}

// One differing low-level module would make each pin compile all of Kubernetes' libraries again.
func TestPinsAndSimctlAgreeOnTheirDependencies(t *testing.T) {
	own, err := os.ReadFile("../../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{"go.mod": own}
	paths, _ := fs.Glob(fixtures.FS, "pins/*.mod")
	for _, path := range paths {
		files[path], _ = fixtures.FS.ReadFile(path)
	}
	versions := map[string]string{}
	for name, data := range files {
		file, err := modfile.Parse(name, data, nil)
		if err != nil || name == "go.mod" && len(file.Replace) > 0 {
			t.Fatalf("%s does not parse (%v), or has a replace that would break go install", name, err)
		}
		for _, r := range file.Require {
			module := r.Mod
			for _, replace := range file.Replace {
				if replace.Old.Path == module.Path {
					module = replace.New
				}
			}
			// Each provider keeps the Cluster API and controller-runtime that it was written for, whose Go APIs change with each release.
			kept := strings.HasPrefix(module.Path, "sigs.k8s.io/cluster-api") || module.Path == "sigs.k8s.io/controller-runtime"
			if other := versions[module.Path]; other != "" && other != module.Version && !kept {
				t.Errorf("%s has %s, and another has %s", name, module, other)
			}
			versions[module.Path] = module.Version
		}
	}
}
