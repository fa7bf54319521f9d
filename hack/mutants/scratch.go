package main

import (
	"bytes"
	"cmp"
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

func (s source) read(path string) ([]byte, error) { return os.ReadFile(filepath.Join(s.dir, path)) }

func fetchAll(ctx context.Context) (sources map[string]source, err error) {
	sources = map[string]source{}
	for _, c := range components {
		if sources[c.name], err = fetch(ctx, c); err != nil {
			return nil, err
		}
	}
	return sources, nil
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
	var texts map[string][]byte
	if m.texts != nil {
		if texts, err = m.texts(); err != nil {
			return r, err
		}
	}
	var packages []string
	for name, text := range texts {
		restore, planting := plant(filepath.Join(dir, name), text)
		if planting != nil {
			return r, planting
		}
		defer func() { err = errors.Join(err, restore()) }()
		if path.Ext(name) == ".go" {
			packages = append(packages, "./"+path.Dir(name))
		}
	}
	// simctl exits 1 for code that does not compile, which is no catch. It finds what is compiled here in Go's cache.
	if packages != nil {
		if out, err := command(ctx, dir, "go", append([]string{"build", "-buildvcs=false"}, packages...)...).CombinedOutput(); err != nil {
			if r.Verdict, r.Evidence = uncompiled, string(compileError.Find(out)); r.Evidence == "" {
				return r, fmt.Errorf("compiling %s: %w\n%s", m.ID, err, out)
			}
			return r, nil
		}
	}
	args := []string{"run", "suite", suite, "--fail-fast", "--label-filter=" + m.filter, "--provider", m.component + "=" + dir, "--artifacts", filepath.Join(b.dir, "artifacts")}
	if m.scenario != "" {
		if r.Verdict, r.Evidence, err = untilFailure(ctx, b.simctl, append(args, "--only="+m.scenario)...); r.Verdict != survived {
			return r, err
		}
	}
	r.Verdict, r.Evidence, err = untilFailure(ctx, b.simctl, args...)
	return r, err
}

func plant(path string, text []byte) (restore func() error, err error) {
	original, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return func() error { return os.WriteFile(path, original, 0o644) }, os.WriteFile(path, text, 0o644)
}

// untilFailure runs simctl, and interrupts it at its first FAIL: --fail-fast alone waits for the scenarios that have begun.
func untilFailure(ctx context.Context, simctl string, args ...string) (v verdict, evidence string, err error) {
	running, interrupt := context.WithCancel(ctx)
	defer interrupt()
	run, out := command(running, "", simctl, args...), &transcript{onFailure: interrupt}
	run.Stdout, run.Stderr = out, out
	if err := run.Run(); run.ProcessState == nil || ctx.Err() != nil {
		return "", "", errors.Join(err, context.Cause(ctx))
	}
	if running.Err() != nil {
		// A FAIL blames the provider, so this is the code that the interrupt took the place of.
		return read(1, out.text)
	}
	return read(run.ProcessState.ExitCode(), out.text)
}

// transcript keeps what simctl prints.
type transcript struct {
	text      []byte
	onFailure func()
}

func (t *transcript) Write(p []byte) (int, error) {
	if t.text = append(t.text, p...); firstFailure.Match(t.text) {
		t.onFailure()
	}
	return len(p), nil
}

var (
	compileError = regexp.MustCompile(`\S+\.go:\d+:\d+: .*`)
	// firstFailure takes the first paragraph, which has the scenario's description and then what failed.
	firstFailure = regexp.MustCompile(`(?m)^FAIL .*(\n .*)*`)
)

// read judges a run by its exit code: only 1 blames the provider.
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
	if name == "go" {
		// As in simctl's own builds. It is in no cache key.
		cmd.Env = append(cmd.Env, "GOGC="+cmp.Or(os.Getenv("GOGC"), "400"))
	}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
	return cmd
}
