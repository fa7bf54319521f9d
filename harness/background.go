package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/env/daemon"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/engine"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Access is how to reach an environment that is kept running.
type Access = engine.Access

// Background is the process that keeps environments running from one command to
// the next. Simulators live in it, so the scenarios that use them run in it too.
type Background struct {
	// ServeArgs are the arguments with which this program calls Serve.
	ServeArgs []string
}

// request is what a command asks of the background process: Up or Run.
type request struct {
	// Dir is the command's working folder, and Umask what its artifacts must honour.
	Dir      string
	Umask    int
	Backend  Backend
	External string
	Up       *EnvironmentOptions
	Run      *Selection
	Options  Options
	Keep     bool
	Reuse    bool
}

// reply is progress, or else the last word.
type reply struct {
	Progress *result.Progress `json:",omitempty"`
	Report   *Report          `json:",omitempty"`
	Kept     []Access         `json:",omitempty"`
	Failure  *result.Failure  `json:",omitempty"`
}

func home() (daemon.Home, error) {
	dir, err := build.DefaultDir()
	return daemon.Home(filepath.Join(dir, "up")), err
}

// Up starts an environment that stays until Down. external, if given, names a manager to leave for the user to start.
func (b Background) Up(ctx context.Context, options EnvironmentOptions, external string) (Access, error) {
	set, _, err := options.load()
	if err != nil {
		return Access{}, err
	}
	if managers := set.Definitions[options.Provider].Managers(options.Machines); external != "" && !slices.Contains(managers, external) {
		return Access{}, badInput(fmt.Errorf("unknown manager %q; %s", external, yamlfile.Suggest(external, managers)))
	}
	last, err := b.ask(ctx, true, request{Up: &options, Backend: options.Backend, External: external}, func(p result.Progress) { printer(options.Output)(p.Notice) })
	if err != nil {
		return Access{}, err
	}
	return last.Kept[len(last.Kept)-1], nil
}

// Run is the package's Run, in the background process. With reuse an
// environment must be up. With keep, the scenarios that fail stay until Down.
func (b Background) Run(ctx context.Context, selection Selection, options Options, reuse, keep bool) (*Report, []Access, error) {
	if options.Coverage != "" {
		return nil, nil, badInput(errors.New("--coverage does not go with --reuse or --keep, since a manager writes its counters only when it ends"))
	}
	if err := ClearArtifacts(options.Artifacts); err != nil {
		return nil, nil, err
	}
	if options.Base != "" {
		return nil, nil, badInput(errors.New("--base does not go with --reuse or --keep, since each side needs environments of its own"))
	}
	// The definitions and checkouts given to Up are known only there, so with reuse the checks are left to it.
	if !reuse {
		if _, err := load(selection.query()); err != nil {
			return nil, nil, err
		}
	}
	if err := options.check(); err != nil {
		return nil, nil, err
	}
	remote := options
	if remote.Artifacts != "" {
		remote.Artifacts, _ = filepath.Abs(remote.Artifacts)
	}
	terminal := options.terminal()
	last, err := b.ask(ctx, !reuse, request{Run: &selection, Options: remote, Backend: options.Backend, Keep: keep, Reuse: reuse}, terminal.Progress)
	if ctx.Err() != nil && last.Report == nil {
		last.Report, err = &Report{APIVersion: result.APIVersion, StartedAt: time.Now(), Interrupted: true}, nil
	}
	if err != nil {
		terminal.Summary(nil)
		return nil, nil, err
	}
	if last.Report.Interrupted && ctx.Err() != nil {
		// The background process knows only that the request was withdrawn.
		last.Report.Failure = result.FailureOf(context.Cause(ctx))
	}
	return last.Report, last.Kept, options.finish(terminal, last.Report.Shard, last.Report)
}

// Down ends the background process, or clears up after one that was killed. It reports whether there was either.
func (Background) Down(ctx context.Context) (bool, error) {
	h, err := home()
	if err != nil {
		return false, err
	}
	return h.Stop(ctx)
}

func (b Background) ask(ctx context.Context, start bool, r request, progress func(result.Progress)) (reply, error) {
	if _, err := r.Backend.resolve(); err != nil {
		return reply{}, err
	}
	h, err := home()
	if err != nil {
		return reply{}, err
	}
	if r.Dir, err = os.Getwd(); err != nil {
		return reply{}, err
	}
	// A umask can be read only by setting it.
	r.Umask = syscall.Umask(0o077)
	syscall.Umask(r.Umask)
	var conn *net.UnixConn
	if start {
		conn, err = h.Start(ctx, b.ServeArgs...)
	} else {
		conn, err = h.Dial()
	}
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = conn.Close() }()
	if err := json.NewEncoder(conn).Encode(r); err != nil {
		return reply{}, err
	}
	// Closing this half interrupts the request, whose report still comes.
	defer context.AfterFunc(ctx, func() { _ = conn.CloseWrite() })()
	for decoder := json.NewDecoder(conn); ; {
		var next reply
		switch err := decoder.Decode(&next); {
		case err != nil:
			return next, fmt.Errorf("simctl's background process ended; `simctl down` clears up after it: %w", err)
		case next.Progress != nil:
			progress(*next.Progress)
		case next.Failure != nil:
			return next, result.Blamed(next.Failure.Blame, errors.New(next.Failure.Message))
		default:
			// The connection ends when the process has nothing left to do for this request.
			_, _ = io.Copy(io.Discard, conn)
			return next, nil
		}
	}
}
