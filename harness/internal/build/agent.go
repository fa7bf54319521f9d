package build

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/capi-sim/simctl/fixtures"
	"github.com/capi-sim/simctl/harness/internal/env/process"
)

// AgentPart is a package of fixtures/agent, which is linked into each manager and each program of the control plane.
type AgentPart string

// The parts of the agent.
const (
	// Clock makes a program follow its environment's clock.
	Clock AgentPart = "clock"
	// Seal keeps it to loopback.
	Seal AgentPart = "seal"
)

// agentMarker begins a compiler flag that has no effect. It tells toolexec.sh which package is main, keeps that apart
// in Go's cache from the same package without the agent, and stays in the executable's build information.
const agentMarker = "-I=simctl-agent-"

// ClockSupported reports whether programs can follow a clock on this platform.
const ClockSupported = runtime.GOOS == "linux" && runtime.GOARCH == "amd64"

// AgentOf returns the parts of the agent that an executable has.
func AgentOf(path string) (parts []AgentPart) {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return nil
	}
	for _, setting := range info.Settings {
		for _, part := range []AgentPart{Clock, Seal} {
			if setting.Key == "-gcflags" && strings.HasPrefix(setting.Value, agentMarker) && strings.Contains(setting.Value, "-"+string(part)+"-") {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

var agentDigest = sync.OnceValue(func() string {
	var files []string
	_ = fs.WalkDir(fixtures.Agent, ".", func(path string, _ fs.DirEntry, _ error) error {
		data, _ := fixtures.Agent.ReadFile(path)
		files = append(files, path, string(data))
		return nil
	})
	return Digest(files...)
})

// buildWithAgent is build with those parts of the agent that work with the program's release of Go.
func (c *Cache) buildWithAgent(ctx context.Context, s *Source, dir, output string, args ...string) error {
	flags, err := c.agentFlags(ctx, dir)
	if err == nil {
		if err = c.build(ctx, s, dir, output, flags, args...); err == nil || flags == nil || errors.As(err, &fetchError{}) {
			return err
		}
	}
	// Only a build without the agent can show whose fault that was.
	if spoiled(err) {
		return err
	}
	if plain := c.build(ctx, s, dir, output, nil, args...); plain != nil {
		return plain
	}
	c.Notice(fmt.Sprintf("%s has neither simctl's clock nor its seal, since it does not build with them: %v", filepath.Base(output), err))
	return nil
}

// spoiled reports whether a command failed for the machine's sake or the network's.
func spoiled(err error) bool {
	failed, ok := errors.AsType[*process.Error](err)
	return !ok || KilledFromOutside(failed) || machineTrouble.MatchString(failed.Output)
}

// agentFlags returns the flags of go build that link the agent into a program that is built in a folder, or nil if no part works there.
func (c *Cache) agentFlags(ctx context.Context, dir string) ([]string, error) {
	settings, err := c.goCommand(ctx, dir, nil, "env", "GOVERSION", "GOROOT", "GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED")
	if err != nil {
		return nil, err
	}
	leave, err := c.semaphores.enter(ctx, "agent", 1)
	if err != nil {
		return nil, err
	}
	defer leave()
	// Compiled packages name their folder, so a main package in Go's cache fits only the agent of that folder.
	module := filepath.Join(c.Dir, "agents", Digest(agentDigest(), string(settings)))
	if flags, known := c.agents.Load(module); known {
		return flags.([]string), nil
	}
	release, _, _ := strings.Cut(strings.ReplaceAll(string(settings), "\n", " "), " ")
	if err := c.Ensure(ctx, module, func(scratch string) error { return writeAgent(scratch, release) }); err != nil {
		return nil, err
	}
	var parts []AgentPart
	for _, part := range []AgentPart{Clock, Seal} {
		if part == Clock && !ClockSupported {
			continue
		}
		if err := c.probe(ctx, module, part); err == nil {
			parts = append(parts, part)
		} else if spoiled(err) {
			return nil, err
		} else {
			c.Notice(fmt.Sprintf("simctl's %s does not work with %s, so what that builds goes without it: %v", part, release, err))
		}
	}
	flags, err := c.linkAgent(ctx, module, parts)
	if err == nil {
		c.agents.Store(module, flags)
	}
	return flags, err
}

// writeAgent writes the agent's source as a module, for which go chooses the given release of itself.
func writeAgent(dir, release string) error {
	mod := "module agent\n\ngo 1.21\n"
	if version.IsValid(release) {
		mod += "\ntoolchain " + release + "\n"
	}
	source, _ := fs.Sub(fixtures.Agent, "agent")
	return errors.Join(os.CopyFS(dir, source), writeModule(dir, []byte(mod), nil))
}

// probe builds and runs a program that tries a part, unless one has already passed.
func (c *Cache) probe(ctx context.Context, module string, part AgentPart) error {
	return c.Ensure(ctx, filepath.Join(module, string(part)+".works"), func(passed string) error {
		flags, err := c.linkAgent(ctx, module, []AgentPart{part})
		if err != nil {
			return err
		}
		dir, err := os.MkdirTemp(c.Group.Dir, "probe-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		program := filepath.Join(dir, "probe")
		args := slices.Concat([]string{"build", "-buildvcs=false", "-mod=readonly", "-ldflags=-s -w" + agentLinkFlags, "-o", program}, flags, []string{"./probe"})
		if _, err := c.goCommand(ctx, module, nil, args...); err != nil {
			return err
		}
		if _, err := c.Group.Run(ctx, process.Spec{Path: program, Args: []string{string(part)}, Dir: dir}); err != nil {
			return err
		}
		return os.WriteFile(passed, nil, 0o600)
	})
}

// agentLinkFlags lets the agent name the standard library's private variables.
const agentLinkFlags = " -checklinkname=0"

// linkAgent compiles some parts, and returns the flags that link them. The agent's packages come first by name, and so start first.
func (c *Cache) linkAgent(ctx context.Context, module string, parts []AgentPart) ([]string, error) {
	if parts == nil {
		return nil, nil
	}
	list := []string{"list", "-buildvcs=false", "-mod=readonly", "-deps", "-export", "-f", "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}"}
	imports, marker := "package main\n", agentMarker
	for _, part := range parts {
		list, imports, marker = append(list, "./"+string(part)), fmt.Sprintf("%s\nimport _ %q\n", imports, "agent/"+part), marker+string(part)+"-"
	}
	compiled, err := c.goCommand(ctx, module, nil, list...)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(c.Group.Dir, "agent-")
	if err != nil {
		return nil, err
	}
	script, _ := fixtures.Agent.ReadFile("agent/toolexec.sh")
	for name, data := range map[string][]byte{"toolexec.sh": script, "imports.go": []byte(imports), "importcfg": compiled} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	// A profile would have the standard library compiled differently for the program than for the agent.
	return []string{"-toolexec=/bin/sh '" + filepath.Join(dir, "toolexec.sh") + "'", "-gcflags=" + marker + Digest(module, string(compiled)), "-pgo=off"}, err
}
