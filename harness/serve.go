package harness

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

// firstRequestWithin ends a background process whose starter died before asking for anything.
const firstRequestWithin = 10 * time.Second

// server is the background process.
type server struct {
	runner *run.Runner
	end    context.CancelCauseFunc

	// mu guards the fields below, the working folder and the umask.
	mu sync.Mutex
	// first is the request that chose the backend and the external manager.
	first *request
	// providers and providerFiles are those given to Up, which later runs inherit.
	providers     map[string]string
	providerFiles []string
	active        int
	// parting holds the connections whose commands must not end before the process has cleared up.
	parting []net.Conn
}

// Serve is the background process. It returns when the context ends, or when it keeps no environment.
func (Background) Serve(ctx context.Context) error {
	h, err := home()
	if err != nil {
		return err
	}
	r, err := run.New(run.Config{})
	if err != nil {
		return err
	}
	listener, leave, err := h.Listen(ctx, r.Dir())
	if err != nil {
		r.Close()
		return err
	}
	s := &server{runner: r, providers: map[string]string{}}
	ctx, s.end = context.WithCancelCause(ctx)
	defer s.end(nil)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	defer time.AfterFunc(firstRequestWithin, func() { s.count(0, nil) }).Stop()

	var requests sync.WaitGroup
	for {
		conn, err := listener.Accept()
		if err != nil {
			break
		}
		s.count(1, nil)
		requests.Go(func() {
			s.serve(ctx, conn)
			s.count(-1, conn)
		})
	}
	requests.Wait()
	r.Close()
	leave()
	for _, conn := range s.parting {
		_ = conn.Close()
	}
	return nil
}

// count tracks the requests in progress, and ends the process once it has neither those nor environments.
func (s *server) count(change int, done net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active += change
	idle := s.active == 0 && len(s.runner.Kept()) == 0
	if idle {
		s.end(errors.New("nothing is kept"))
	}
	if done != nil && idle {
		s.parting = append(s.parting, done)
	} else if done != nil {
		_ = done.Close()
	}
}

func (s *server) serve(ctx context.Context, conn net.Conn) {
	var r request
	if err := json.NewDecoder(conn).Decode(&r); err != nil {
		return
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel(errors.New("interrupted"))
	})
	defer listening.Wait()
	defer func() { _ = conn.SetReadDeadline(time.Now()) }()

	var sending sync.Mutex
	encoder := json.NewEncoder(conn)
	send := func(next reply) {
		sending.Lock()
		defer sending.Unlock()
		_ = encoder.Encode(next)
	}
	before := len(s.runner.Kept())
	perform, err := s.prepare(&r, func(p result.Progress) { send(reply{Progress: &p}) })
	var last reply
	if err == nil {
		last.Report, err = perform(ctx)
	}
	if last.Kept = s.runner.Kept()[before:]; err != nil {
		last.Failure = result.FailureOf(err)
	}
	send(last)
}

// prepare reads a request's files, from its own working folder.
func (s *server) prepare(r *request, progress func(result.Progress)) (perform func(context.Context) (*Report, error), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.Chdir(r.Dir); err != nil {
		return nil, err
	}
	syscall.Umask(r.Umask)
	if err := s.configure(r); err != nil {
		return nil, err
	}
	if r.Up != nil {
		set, scenario, err := r.Up.load()
		if err != nil {
			return nil, err
		}
		s.remember(set)
		return func(ctx context.Context) (*Report, error) {
			_, err := r.Up.open(ctx, s.runner, set, scenario, notices(progress))
			return nil, err
		}, nil
	}

	query := r.Run.query()
	query.KeptProviders, query.KeptProviderFiles = s.providers, s.providerFiles
	if query.Config != "" && !r.Reuse {
		// The config's checkout must not lose to what an earlier command ran.
		query.KeptProviders = nil
	}
	set, err := load(query)
	if err != nil {
		return nil, err
	}
	var flags []string
	if r.Reuse {
		// The backend, and a manager that the user started, are known only here.
		flags = []string{"--reuse"}
	}
	prepared := r.Options.request(set, set.Entries, s.runner.Toolbox(set.Overrides, notices(progress)), progress, flags...)
	prepared.Keep = r.Keep
	return func(ctx context.Context) (*Report, error) {
		outcome := s.runner.Run(ctx, prepared)
		outcome.Shard = set.Shard
		return outcome, nil
	}, nil
}

// configure lets the first request choose the backend and the external manager, and holds later ones to that.
func (s *server) configure(r *request) error {
	if s.first == nil {
		backend, err := r.Backend.resolve()
		if err != nil {
			return err
		}
		s.first = r
		s.runner.Configure(run.Config{Backend: backend, External: r.External, RealClock: "the environment is kept for other programs to use"})
	}
	if r.Backend.flags() != nil && r.Backend != s.first.Backend || r.Up != nil && r.External != s.first.External {
		return badInput(errors.New("an environment is up with another backend or external manager; run `simctl down` first"))
	}
	return nil
}

func (s *server) remember(set *catalog.Set) {
	for name, override := range set.Overrides {
		s.providers[name] = override.Checkout + override.Version
	}
	for _, file := range set.DefinitionFiles {
		if path, err := filepath.Abs(file); err == nil && !slices.Contains(s.providerFiles, path) {
			s.providerFiles = append(s.providerFiles, path)
		}
	}
}
