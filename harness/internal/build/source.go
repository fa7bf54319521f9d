package build

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/capi-sim/simctl/fixtures"
	"github.com/capi-sim/simctl/harness/internal/env/process"
)

// Origin says where a component's code comes from: a checkout if that is set,
// and otherwise a module at a version, which defaults to that of the pin.
type Origin struct {
	Name     string
	Module   string
	Version  string
	Checkout string
	// ModFile, if set, takes the place of the built-in pin.
	ModFile string
}

// Provenance is how a component was chosen.
type Provenance string

// The provenances of a component.
const (
	Pinned   Provenance = "pinned"
	Release  Provenance = "version"
	Checkout Provenance = "checkout"
	Assets   Provenance = "assets"
)

// Source is a component's code.
type Source struct {
	Origin
	Provenance Provenance
	// Dir holds the code, and is never written to.
	Dir string

	// entry is the folder of the cache for what is made from this source.
	entry    string
	mod, sum []byte
	configs  sync.Map
}

// pin returns the go.mod and go.sum of the pin that builds a module's programs, if there is one, and the module's version in it.
func pin(module string) (mod, sum []byte, version string) {
	paths, _ := fs.Glob(fixtures.FS, "pins/*.mod")
	for _, path := range paths {
		mod, _ = fixtures.FS.ReadFile(path)
		file, err := modfile.Parse(path, mod, nil)
		if err != nil || !slices.ContainsFunc(file.Tool, func(t *modfile.Tool) bool { return strings.HasPrefix(t.Path+"/", module+"/") }) {
			continue
		}
		if version = required(mod, module); version != "" {
			sum, _ = fixtures.FS.ReadFile(strings.TrimSuffix(path, ".mod") + ".sum")
			return mod, sum, version
		}
	}
	return nil, nil, ""
}

// required returns the version at which a go.mod requires a module, or "".
func required(mod []byte, module string) string {
	if file, err := modfile.ParseLax("go.mod", mod, nil); err == nil {
		for _, r := range file.Require {
			if r.Mod.Path == module {
				return r.Mod.Version
			}
		}
	}
	return ""
}

// describe settles an origin's version and cache entry without fetching anything.
func (c *Cache) describe(origin Origin) *Source {
	s := &Source{Origin: origin, Provenance: Release}
	if origin.Checkout != "" {
		s.Provenance, s.Dir = Checkout, origin.Checkout
		s.entry = filepath.Join(c.Dir, "components", s.Name+"-checkout-"+Digest(s.Dir))
		return s
	}
	mod, sum, version := pin(origin.Module)
	if origin.ModFile != "" {
		// Its definition has been checked, and a build says what has gone since.
		mod, _ = os.ReadFile(origin.ModFile)
		sum, _ = os.ReadFile(strings.TrimSuffix(origin.ModFile, ".mod") + ".sum")
		version = required(mod, origin.Module)
	}
	if s.Version = cmp.Or(s.Version, version); s.Version == version {
		s.Provenance, s.mod, s.sum = Pinned, mod, sum
	}
	s.entry = filepath.Join(c.Dir, "components", s.Name+"-"+s.Version+"-"+Digest(s.Module, string(s.mod), runtime.GOOS, runtime.GOARCH))
	return s
}

// Source finds a component's code, downloading it the first time.
func (c *Cache) Source(ctx context.Context, origin Origin) (*Source, error) {
	s := c.describe(origin)
	if s.Provenance == Checkout {
		s.Version = c.revision(ctx, s.Dir)
		return s, nil
	}
	var err error
	s.Dir, err = c.Module(ctx, s.Module, s.Version, sumOf(s.sum, s.Module, s.Version))
	return s, err
}

func sumOf(sums []byte, module, version string) string {
	_, rest, _ := strings.Cut("\n"+string(sums), "\n"+module+" "+version+" ")
	sum, _, _ := strings.Cut(rest, "\n")
	return sum
}

// revision names a checkout's commit, without letting git refresh its index.
func (c *Cache) revision(ctx context.Context, dir string) string {
	git := func(args ...string) string {
		out, _ := c.Group.Run(ctx, process.Spec{Path: "git", Args: append([]string{"--no-optional-locks"}, args...), Dir: dir, Env: os.Environ()})
		return strings.TrimSpace(string(out))
	}
	commit := git("rev-parse", "--short", "--verify", "-q", "HEAD")
	if commit != "" && git("status", "--porcelain", ".") != "" {
		return commit + "-dirty"
	}
	return cmp.Or(commit, "unversioned")
}

// Module returns the folder of a module, in the bundle or in Go's module cache. sum, if given, is its go.sum hash.
func (c *Cache) Module(ctx context.Context, module, version, sum string) (dir string, err error) {
	name := filepath.Join("sources", filepath.Base(module)+"-"+version+"-"+Digest(module, version, sum))
	if dir = filepath.Join(c.Bundle, name); c.Bundle == "" || !exists(dir) {
		if dir, err = c.fetchModule(ctx, module, version, sum); err != nil {
			return "", err
		}
	}
	c.used.Store(name, dir)
	return dir, nil
}

func (c *Cache) fetchModule(ctx context.Context, module, version, sum string) (string, error) {
	note := filepath.Join(c.Dir, "modules", Digest(module, version, sum))
	if dir, err := os.ReadFile(note); err == nil && !exists(string(dir)) {
		_ = os.Remove(note)
	}
	dir, err := c.remember(ctx, note, func() ([]byte, error) {
		fetching := "fetching " + module + " " + version
		c.Notice(fetching)
		defer c.ticking(func() string { return fetching })()
		out, err := c.goCommand(ctx, c.Group.Dir, nil, "mod", "download", "-json", module+"@"+version)
		var info struct{ Dir, Sum, Error string }
		_ = json.Unmarshal(out, &info)
		switch {
		case info.Error != "":
			return nil, fmt.Errorf("fetching %s", info.Error)
		case err != nil:
			return nil, err
		case sum != "" && info.Sum != sum:
			return nil, fmt.Errorf("%s@%s has the hash %s, not the pinned %s", module, version, info.Sum, sum)
		}
		return []byte(info.Dir), nil
	})
	return string(dir), err
}

// goCommand runs go with the user's settings, so that it finds their proxy and shares their build cache.
func (c *Cache) goCommand(ctx context.Context, dir string, progress *process.Lines, args ...string) ([]byte, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return nil, fmt.Errorf("simctl builds its components with Go; install it and put it on PATH: %w", err)
	}
	// The compiler spends less on collecting garbage, unless the user has a GOGC. It is in no cache key.
	spec := process.Spec{Path: path, Args: args, Dir: dir, Env: append(os.Environ(), "GOGC="+cmp.Or(os.Getenv("GOGC"), "400"),
		"GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH, "GOTMPDIR="+c.Group.Dir, "PWD="+dir)}
	if progress != nil {
		spec.Stderr = progress
	}
	return c.Group.Run(ctx, spec)
}
