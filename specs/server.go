package specs

import (
	"context"
	"errors"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"sync"

	"github.com/capi-sim/simctl/harness"
)

// server hosts the specs of all of Ginkgo's processes. Each spec has a connection of its own.
type server struct {
	dir      string
	listener net.Listener
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func serve(ctx context.Context, runner *harness.Runner, files []harness.Specs) (s *server, err error) {
	s = &server{}
	// The folder keeps other users out. Its name is short, as a socket's must be.
	if s.dir, err = os.MkdirTemp("", "specs"); err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("unix", s.socket()); err != nil {
		return nil, errors.Join(err, os.Remove(s.dir))
	}
	ctx, s.cancel = context.WithCancel(ctx)
	s.running.Go(func() {
		for {
			conn, err := s.listener.Accept()
			if err != nil {
				return
			}
			s.running.Go(func() {
				(&hosted{runner: runner, files: files}).serve(ctx, conn)
			})
		}
	})
	return s, nil
}

func (s *server) socket() string { return filepath.Join(s.dir, "socket") }

// close interrupts any spec that has not ended.
func (s *server) close() error {
	s.cancel()
	err := s.listener.Close()
	s.running.Wait()
	return errors.Join(err, os.RemoveAll(s.dir))
}

// hosted is one spec's harness.Host, with methods in the form that net/rpc asks for.
type hosted struct {
	ctx    context.Context
	runner *harness.Runner
	files  []harness.Specs
	host   *harness.Host
}

const service = "Host"

// These are unnamed, since net/rpc takes no unexported type.
type (
	nothing   = struct{}
	beginning = struct {
		File int
		Spec harness.Spec
	}
)

// serve interrupts the scenario if the connection closes before End.
func (h *hosted) serve(ctx context.Context, conn net.Conn) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var cancel context.CancelCauseFunc
	h.ctx, cancel = context.WithCancelCause(ctx)
	calls := rpc.NewServer()
	_ = calls.RegisterName(service, h) // It has suitable methods.
	calls.ServeConn(conn)
	if cancel(errors.New("the spec was cut short")); h.host != nil {
		_ = h.host.Wait()
	}
}

func (h *hosted) Begin(b beginning, settings *harness.SpecSettings) (err error) {
	if h.host, err = h.runner.Host(h.ctx, h.files[b.File], b.Spec); err == nil {
		*settings = h.host.Settings
	}
	return err
}

func (h *hosted) Adopt(namespace string, _ *nothing) error { return h.host.Adopt(namespace) }

func (h *hosted) Reserve(_ nothing, port *int) (err error) {
	*port, err = h.host.Reserve()
	return err
}

func (h *hosted) Ran(failure string, _ *nothing) error {
	h.host.Ran(failure)
	return nil
}

func (h *hosted) Save(dir string, _ *nothing) error { return h.host.Save(dir) }

func (h *hosted) End(failure string, _ *nothing) error { return h.host.End(failure) }
