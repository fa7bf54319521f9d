package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/capi-sim/simctl/fixtures"
)

// source is a component's pinned release.
type source struct {
	// dir is in Go's module cache.
	dir string
	// mod and sum build a copy with the pin's dependencies, which are compiled already.
	mod, sum []byte
}

func fetch(ctx context.Context, c component) (s source, err error) {
	pin, err := fixtures.FS.ReadFile("pins/" + c.name + ".mod")
	if err != nil {
		return s, err
	}
	if s.sum, err = fixtures.FS.ReadFile("pins/" + c.name + ".sum"); err != nil {
		return s, err
	}
	var version string
	if s.mod, version, err = adopt(pin, c.module); err != nil {
		return s, err
	}
	out, err := command(ctx, os.TempDir(), "go", "mod", "download", "-json", c.module+"@"+version).Output()
	var module struct{ Dir string }
	if err = errors.Join(err, json.Unmarshal(out, &module)); err != nil {
		return s, fmt.Errorf("fetching %s: %w\n%s", c.module, err, out)
	}
	s.dir = module.Dir
	return s, nil
}

// adopt turns a pin's go.mod into that of the module which it pins, and returns that module's version.
func adopt(pin []byte, module string) (mod []byte, version string, err error) {
	f, err := modfile.Parse("go.mod", pin, nil)
	if err != nil {
		return nil, "", err
	}
	i := slices.IndexFunc(f.Require, func(r *modfile.Require) bool { return r.Mod.Path == module })
	if i < 0 {
		return nil, "", fmt.Errorf("the pin does not require %s", module)
	}
	version = f.Require[i].Mod.Version
	err = errors.Join(f.AddModuleStmt(module), f.DropRequire(module))
	f.Cleanup()
	return modfile.Format(f.Syntax), version, err
}

// bench runs simctl on scratch copies. Their paths stay the same, so Go compiles only what a mutant changes.
type bench struct {
	simctl, dir string
	sources     map[string]source
	copied      map[string]bool
}

// checkout returns a component's copy, made afresh once, since a sweep that was killed leaves a fault in it.
func (b *bench) checkout(component string) (string, error) {
	dir, s := filepath.Join(b.dir, component), b.sources[component]
	if b.copied[component] {
		return dir, nil
	}
	b.copied[component] = true
	return dir, errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(s.dir)),
		os.WriteFile(filepath.Join(dir, "go.mod"), s.mod, 0o644), os.WriteFile(filepath.Join(dir, "go.sum"), s.sum, 0o644))
}

func (b *bench) try(ctx context.Context, m mutant, suite string) (r result, err error) {
	r = result{mutant: m, Suite: suite}
	dir, err := b.checkout(m.component)
	if err != nil {
		return r, err
	}
	if m.text != nil {
		restore, planting := plant(filepath.Join(dir, m.path), m)
		if planting != nil {
			return r, planting
		}
		defer func() { err = errors.Join(err, restore()) }()
	}
	// simctl exits 1 for code that does not compile, which is no catch.
	if path.Ext(m.path) == ".go" {
		if out, err := command(ctx, dir, "go", "build", "-buildvcs=false", "./"+path.Dir(m.path)).CombinedOutput(); err != nil {
			if r.Verdict, r.Evidence = uncompiled, string(compileError.Find(out)); r.Evidence == "" {
				return r, fmt.Errorf("compiling %s: %w\n%s", m.ID, err, out)
			}
			return r, nil
		}
	}
	run := command(ctx, "", b.simctl, "run", "suite", suite, "--fail-fast", "--label-filter="+m.filter,
		"--provider", m.component+"="+dir, "--artifacts", filepath.Join(b.dir, "artifacts"))
	out, err := run.CombinedOutput()
	if run.ProcessState == nil || ctx.Err() != nil {
		return r, errors.Join(err, context.Cause(ctx))
	}
	r.Verdict, r.Evidence, err = read(run.ProcessState.ExitCode(), out)
	return r, err
}

func plant(path string, m mutant) (restore func() error, err error) {
	original, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := m.text()
	if err != nil {
		return nil, err
	}
	return func() error { return os.WriteFile(path, original, 0o644) }, os.WriteFile(path, text, 0o644)
}

var (
	compileError = regexp.MustCompile(`\S+\.go:\d+:\d+: .*`)
	firstFailure = regexp.MustCompile(`(?m)^FAIL .*(\n.*)?`)
)

// read judges a run by its exit code alone: only 1 blames the provider.
func read(code int, output []byte) (v verdict, evidence string, err error) {
	switch code {
	case 0:
		return survived, "", nil
	case 1:
		return caught, strings.Join(strings.Fields(string(firstFailure.Find(output))), " "), nil
	}
	return "", "", fmt.Errorf("%w: simctl exited %d:\n%s", errNoVerdict, code, bytes.TrimSpace(output[max(0, len(output)-2000):]))
}

// command is interrupted with its context, so that simctl can end its own children.
func command(ctx context.Context, dir, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
	return cmd
}
