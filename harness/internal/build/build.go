package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// Binary returns the executable of a main package, given relative to the
// source's root. The path changes whenever the executable does.
//
// No compiler flag is set but for the main package, so packages compiled for one pin, for
// simctl itself or by the user's own go build serve all the others.
func (c *Cache) Binary(ctx context.Context, s *Source, name, main string) (string, error) {
	return c.binary(ctx, s, filepath.Join(s.entry, Digest(main), name), main, func(ctx context.Context, s *Source, dir, output string, args ...string) error {
		return c.build(ctx, s, dir, output, nil, args...)
	})
}

// binaryWithAgent is Binary for a program that runs in an environment. flags are more arguments of go build.
func (c *Cache) binaryWithAgent(ctx context.Context, s *Source, name, main string, flags ...string) (string, error) {
	return c.binary(ctx, s, filepath.Join(s.entry, Digest(append([]string{main, agentDigest()}, flags...)...), name), main, c.buildWithAgent, flags...)
}

// builder runs go build in a folder. args end with the package.
type builder func(ctx context.Context, s *Source, dir, output string, args ...string) error

func (c *Cache) binary(ctx context.Context, s *Source, target, main string, build builder, flags ...string) (string, error) {
	if s.Provenance == Checkout {
		return c.buildCheckout(ctx, s, target, main, build, flags)
	}
	return c.buildOnce(ctx, target, func(dir, scratch string) error {
		if s.Provenance == Pinned {
			if err := writeModule(dir, s.mod, s.sum); err != nil {
				return err
			}
			return build(ctx, s, dir, scratch, append(flags, "-mod=readonly", path.Join(s.Module, main))...)
		}
		if err := writeReleaseModule(dir, s); err != nil {
			return err
		}
		return build(ctx, s, s.Dir, scratch, append(flags, "-mod=mod", "-modfile="+filepath.Join(dir, "go.mod"), "./"+main)...)
	})
}

// ownBinary returns the executable of a program of simctl's own, which is one file that imports a pin's packages.
func (c *Cache) ownBinary(ctx context.Context, s *Source, name, code string) (string, error) {
	target := filepath.Join(s.entry, Digest(code, agentDigest()), name)
	return c.buildOnce(ctx, target, func(dir, scratch string) error {
		if err := errors.Join(writeModule(dir, s.mod, s.sum), os.WriteFile(filepath.Join(dir, "main.go"), []byte(code), 0o600)); err != nil {
			return err
		}
		return c.buildWithAgent(ctx, s, dir, scratch, "-mod=readonly", "main.go")
	})
}

// buildOnce makes an executable unless the bundle or the cache has a sound one, and returns its path. create is given an empty folder to work in.
func (c *Cache) buildOnce(ctx context.Context, target string, create func(dir, scratch string) error) (string, error) {
	if shipped := c.bundled(target); shipped != target && c.usable(shipped) {
		return shipped, nil
	}
	c.use(target, target)
	if c.usable(target) {
		return target, nil
	}
	sound := func(path string) bool { return checkExecutable(path) == nil }
	return target, c.replace(ctx, target, sound, func(scratch string) error {
		c.firstBuild.Do(func() {
			c.Notice("Building from source. This happens once and can take several minutes; later runs use " + c.Dir)
		})
		dir, err := os.MkdirTemp(c.Group.Dir, "build-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		return create(dir, scratch)
	})
}

// buildCheckout always asks go, which knows best whether anything has changed.
// The run gets a copy, so that another run's build cannot replace it.
func (c *Cache) buildCheckout(ctx context.Context, s *Source, target, main string, build builder, flags []string) (string, error) {
	unlock, err := c.lock(ctx, target)
	if err != nil {
		return "", err
	}
	defer unlock()
	// An interrupted build may leave half a file whose header go would take as up to date.
	unfinished := target + ".unfinished"
	if exists(unfinished) || !c.usable(target) {
		_ = os.Remove(target)
	}
	if err := os.WriteFile(unfinished, nil, 0o600); err != nil {
		return "", err
	}
	mode := "-mod=readonly"
	if exists(filepath.Join(s.Dir, "vendor", "modules.txt")) {
		mode = "-mod=vendor"
	}
	if err := build(ctx, s, s.Dir, target, append(flags, mode, "./"+main)...); err != nil {
		return "", c.blameBuild(ctx, err)
	}
	if err := os.Remove(unfinished); err != nil {
		return "", err
	}
	id, err := c.goCommand(ctx, c.Group.Dir, nil, "tool", "buildid", target)
	if err != nil {
		return "", err
	}
	own := filepath.Join(c.Group.Dir, "bin", Digest(string(id)), filepath.Base(target))
	return own, c.Ensure(ctx, own, func(scratch string) error { return linkOrCopy(target, scratch) })
}

// blameBuild marks a checkout's failed build as the provider's fault, unless the network, the machine or Go's settings spoiled it.
func (c *Cache) blameBuild(ctx context.Context, err error) error {
	if spoiled(err) {
		return result.Blamed(result.BlameEnvironment, err)
	}
	if trouble := c.buildControl(ctx); trouble != nil {
		return result.Blamed(result.BlameEnvironment, fmt.Errorf("go cannot build even an empty program here; check its settings, such as GOFLAGS and GOCACHE, with `go env -changed`: %w", trouble))
	}
	return result.Blamed(result.BlameProvider, err)
}

// buildControl builds a program that is known to be right. It imports net, which needs a C compiler wherever a manager does.
func (c *Cache) buildControl(ctx context.Context) error {
	dir, err := os.MkdirTemp(c.Group.Dir, "control-")
	if err != nil {
		return err
	}
	const code = "package main\n\nimport _ \"net\"\n\nfunc main() {}\n"
	if err := errors.Join(writeModule(dir, []byte("module control\n\ngo 1.21\n"), nil), os.WriteFile(filepath.Join(dir, "main.go"), []byte(code), 0o600)); err != nil {
		return err
	}
	_, err = c.goCommand(ctx, dir, nil, "build", "-buildvcs=false", "-mod=readonly", "-ldflags=-s -w", "-o", "control", ".")
	return errors.Join(err, os.RemoveAll(dir))
}

// machineTrouble matches what spoils only a build that fetches modules or is large, and so not that of buildControl.
var machineTrouble = regexp.MustCompile(`(?m)(reading|Get) "?(https?|file)://|module lookup disabled|invalid proxy URL|GO(PROXY|SUMDB|MODCACHE)|could not create module cache|` +
	`requires go >=|signal: (killed|terminated)|out of memory|could not import \S+ \(open |` +
	`: (no space left on device|disk quota exceeded|read-only file system|permission denied|not a directory|cannot allocate memory|too many open files|input/output error)$`)

// linkFlags stamps a release with its version where Kubernetes projects keep it, as their own builds do.
func linkFlags(s *Source) string {
	flags := "-s -w"
	if s.Provenance == Checkout {
		return flags
	}
	packages := []string{s.Module + "/version", s.Module + "/pkg/version"}
	if s.Module == kubernetesModule {
		packages = []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"}
	}
	major, minor, _ := strings.Cut(strings.TrimPrefix(semver.MajorMinor(s.Version), "v"), ".")
	for _, p := range packages {
		flags += fmt.Sprintf(" -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s", p, s.Version, major, minor)
	}
	return flags
}

func writeModule(dir string, mod, sum []byte) error {
	return errors.Join(os.WriteFile(filepath.Join(dir, "go.mod"), mod, 0o600), os.WriteFile(filepath.Join(dir, "go.sum"), sum, 0o600))
}

// writeReleaseModule copies a release's own go.mod. A module's archive leaves
// out the modules nested in it, so each of those is taken at the same version.
func writeReleaseModule(dir string, s *Source) error {
	data, err := os.ReadFile(filepath.Join(s.Dir, "go.mod"))
	if err != nil {
		return err
	}
	file, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		return err
	}
	for _, r := range file.Replace {
		if r.New.Version == "" && r.Old.Path != "" && !exists(filepath.Join(s.Dir, r.New.Path, "go.mod")) {
			if err := file.AddReplace(r.Old.Path, r.Old.Version, r.Old.Path, s.Version); err != nil {
				return err
			}
		}
	}
	sum, _ := os.ReadFile(filepath.Join(s.Dir, "go.sum"))
	return writeModule(dir, modfile.Format(file.Syntax), sum)
}

func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	return copyFile(from, to, 0o700)
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
