package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/env/process"
)

const progressInterval = 10 * time.Second

// build runs go build. Any number may be asked for at once: they all fetch their modules, and then take turns to compile.
// agent holds the flags of agentFlags, if any.
func (c *Cache) build(ctx context.Context, s *Source, dir, output string, agent []string, args ...string) error {
	g := &goBuild{cache: c, name: strings.TrimSuffix(filepath.Base(output), ".partial"), dir: dir, args: args}
	first := !exists(output)
	if first {
		if err := g.fetch(ctx); err != nil {
			return fetchError{err}
		}
	}
	compiled, linked, err := c.turn(ctx, s.Module == kubernetesModule || s.Module == etcdModule)
	if err != nil {
		return err
	}
	defer linked()
	if s.Provenance != Checkout {
		c.Notice(fmt.Sprintf("building %s %s", g.name, s.Version))
	} else if first {
		c.Notice(fmt.Sprintf("building %s from %s", g.name, s.Dir))
	}
	g.atMain = compiled
	start := time.Now()
	link := "-ldflags=" + linkFlags(s)
	if agent != nil {
		link += agentLinkFlags
	}
	if _, err := g.run(ctx, "build", append([]string{"-v", link, "-o", output}, agent...)...); err != nil {
		return err
	}
	if g.compiled.Load() > 0 || s.Provenance != Checkout {
		c.Notice(fmt.Sprintf("built %s in %.0fs", g.name, time.Since(start).Seconds()))
	}
	return nil
}

// fetchError is a build's failure to get its modules.
type fetchError struct{ error }

func (e fetchError) Unwrap() error { return e.error }

// turn waits until a build may begin. Only one compiles at a time, since go commands that run together each compile
// the packages that they share. But a link leaves cores idle, so the next build begins beside it. The control
// plane goes ahead of the rest, so that it can start while they compile. linked implies compiled.
func (c *Cache) turn(ctx context.Context, controlPlane bool) (compiled, linked func(), err error) {
	next := func() {}
	if !controlPlane {
		// The others queue one at a time.
		if next, err = c.semaphores.enter(ctx, "queue", 1); err != nil {
			return nil, nil, err
		}
	}
	compiling, err := c.semaphores.enter(ctx, "compile", 1)
	if err != nil {
		next()
		return nil, nil, err
	}
	compiled = func() { compiling(); next() }
	running, err := c.semaphores.enter(ctx, "build", 2)
	if err != nil {
		compiled()
		return nil, nil, err
	}
	return compiled, func() { compiled(); running() }, nil
}

// semaphores each admit some number of goroutines, in the order that they come.
type semaphores struct{ byName sync.Map }

// enter waits for a place. leave may be called more than once.
func (g *semaphores) enter(ctx context.Context, name string, places int) (leave func(), err error) {
	stored, _ := g.byName.LoadOrStore(name, make(chan struct{}, places))
	taken := stored.(chan struct{})
	select {
	case taken <- struct{}{}:
		return sync.OnceFunc(func() { <-taken }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// goBuild follows the go commands that make one program.
type goBuild struct {
	cache     *Cache
	name, dir string
	// args end with the package.
	args []string
	// atMain is called when go comes to main, the package that it compiles last.
	main   string
	atMain func()

	fetched, compiled atomic.Int64
}

// fetch gets just the modules that the program needs.
func (g *goBuild) fetch(ctx context.Context) error {
	packages, err := g.run(ctx, "list", "-deps")
	packages = bytes.TrimSpace(packages)
	g.main = string(packages[bytes.LastIndexByte(packages, '\n')+1:])
	return err
}

func (g *goBuild) run(ctx context.Context, verb string, flags ...string) ([]byte, error) {
	var messages []string
	lines := &process.Lines{Each: func(line []byte) {
		switch {
		case bytes.HasPrefix(line, []byte("go: downloading")):
			g.fetched.Add(1)
		case !bytes.ContainsAny(line, " \t"):
			if g.compiled.Add(1); g.atMain != nil && g.main != "" && string(line) == g.main {
				g.atMain()
			}
		default:
			messages = append(messages, string(line))
		}
	}}
	defer g.cache.ticking(func() string {
		if verb == "list" {
			return fmt.Sprintf("fetching for %s: %d modules", g.name, g.fetched.Load())
		}
		return fmt.Sprintf("building %s: %d packages compiled", g.name, g.compiled.Load())
	})()
	out, err := g.cache.goCommand(ctx, g.dir, lines, slices.Concat([]string{verb, "-buildvcs=false"}, flags, g.args)...)
	if failed, ok := errors.AsType[*process.Error](err); ok {
		failed.Command, failed.Output = "go "+verb+" "+g.args[len(g.args)-1], strings.Join(messages, "\n")
	}
	if err != nil {
		return nil, fmt.Errorf("building %s in %s: %w", g.name, g.dir, err)
	}
	return out, nil
}

// ticking gives notice of some work at intervals, whether or not it has moved, until stop is called.
func (c *Cache) ticking(state func() string) (stop func()) {
	start, ticker, stopped := time.Now(), time.NewTicker(progressInterval), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				c.Notice(fmt.Sprintf("%s (%.0fs)", state(), time.Since(start).Seconds()))
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}
