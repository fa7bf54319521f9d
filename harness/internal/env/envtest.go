package env

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/internal/pki"
)

// Envtest is the default backend: etcd, kube-apiserver and kube-controller-manager as local processes.
type Envtest struct {
	Etcd, APIServer, ControllerManager build.Program
	// NoOpenAPI spares the API server publishing that, where nobody will bring kubectl.
	NoOpenAPI bool
}

// NewEnvtest finds, or builds, each of the programs.
func NewEnvtest(ctx context.Context, find func(context.Context, string) (build.Program, error)) (b Envtest, err error) {
	var programs [3]build.Program
	for i, name := range build.ControlPlanePrograms {
		if programs[i], err = find(ctx, name); err != nil {
			return b, err
		}
	}
	return Envtest{Etcd: programs[0], APIServer: programs[1], ControllerManager: programs[2]}, nil
}

// Check has nothing to find: the programs are already there.
func (Envtest) Check(context.Context) error { return nil }

func (b Envtest) start(ctx context.Context, e *Environment) (*rest.Config, error) {
	if err := b.restore(ctx, e); err != nil {
		return nil, err
	}
	plane, err := b.startPlane(ctx, e, bootstrapChecks...)
	if err != nil {
		return nil, err
	}
	// Nothing needs it in the first moments, so it does not compete with the managers' start.
	e.afterManagers = func(ctx context.Context) error { return b.startControllerManager(ctx, e, plane) }
	return plane.config, nil
}

// plane is a running etcd and kube-apiserver.
type plane struct {
	config    *rest.Config
	etcd      *process.Process
	apiServer *process.Launcher
	// healthy is closed once the API server passes all its checks.
	healthy <-chan struct{}
}

// etcd listens only on Unix sockets in the environment's folder, which other users cannot enter. The paths are relative
// to that folder, since a socket's path must be short, and they look like addresses since older releases demand that.
const (
	etcdClientSocket = "etcd-client:0"
	etcdPeerSocket   = "etcd-peer:0"
)

// startEtcd does without envtest's Etcd, which needs a TCP port to see that etcd is healthy.
func (b Envtest) startEtcd(ctx context.Context, e *Environment) (*process.Process, error) {
	p, err := e.startProgram(b.Etcd, e.Broken, "--data-dir="+filepath.Join(e.Dir, etcdData),
		"--listen-client-urls=unix://"+etcdClientSocket, "--advertise-client-urls=unix://"+etcdClientSocket,
		"--listen-peer-urls=unix://"+etcdPeerSocket, "--enable-grpc-gateway=false",
		// A lone member needs no patience before electing itself, and throw-away data no fsync.
		"--heartbeat-interval=20", "--election-timeout=100", "--unsafe-no-fsync=true", "--log-level=warn")
	if err != nil {
		return nil, err
	}
	e.countUsage(p.PID)
	// Once the socket is there, a connection waits until etcd is ready.
	return p, await(ctx, "etcd to listen", func(context.Context) error {
		_, err := os.Stat(filepath.Join(e.Dir, etcdClientSocket))
		return err
	})
}

// startPlane uses envtest's APIServer, which unlike its Environment never looks for an existing cluster.
// It returns once the API server is ready, but for the health checks named in excluded.
func (b Envtest) startPlane(ctx context.Context, e *Environment, excluded ...string) (p plane, err error) {
	port, err := e.port()
	if err != nil {
		return p, err
	}
	if p.etcd, err = b.startEtcd(ctx, e); err != nil {
		return p, err
	}
	certDir, tokens := filepath.Join(e.Dir, "certs"), filepath.Join(e.Dir, "tokens.csv")
	if p.config, err = credentials(certDir, tokens, port); err != nil {
		return p, err
	}
	settings := []string{controlPlaneGC}
	if b.NoOpenAPI {
		settings = append(settings, "SIMCTL_OPENAPI=off")
	}
	if p.apiServer, err = e.launcher(b.APIServer, settings); err != nil {
		return p, err
	}
	apiServer := &envtest.APIServer{
		Path: p.apiServer.Path, Out: p.apiServer.Output, Err: p.apiServer.Output, StartTimeout: startTimeout, CertDir: certDir,
		EtcdURL: &url.URL{Scheme: "unix", Host: etcdClientSocket},
	}
	apiServer.Address, apiServer.Port = "127.0.0.1", port.String()
	apiServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").Set("token-auth-file", tokens).
		Set("enable-priority-and-fairness", "false").Set("max-requests-inflight", "0").Set("max-mutating-requests-inflight", "0").
		Set("profiling", "false")
	p.healthy = e.launch(b.APIServer.Name, p.apiServer, apiServer.Start)
	if err := e.connect(p.config); err != nil {
		return p, err
	}
	if err = await(ctx, "the API server to be ready", func(ctx context.Context) error { return e.Client.Ready(ctx, excluded) }); err == nil {
		e.Clock.Follow(p.apiServer.PID())
	}
	return p, err
}

// bootstrapChecks wait, in steps of a second, for objects that saved state already has. The managers can start meanwhile.
var bootstrapChecks = []string{
	"poststarthook/rbac/bootstrap-roles", "poststarthook/scheduling/bootstrap-system-priority-classes",
	"poststarthook/priority-and-fairness-config-producer",
}

// launch runs one of envtest's starts, which take no context, and closes the channel if it succeeds.
func (e *Environment) launch(name string, l *process.Launcher, start func() error) <-chan struct{} {
	started := make(chan struct{})
	e.watchers.Go(func() {
		defer l.Started()
		if err := start(); err != nil {
			e.alarm.raise("", fmt.Errorf("%s ended unexpectedly, or did not become healthy:\n%s", name, cmp.Or(e.logTail(name), err.Error())))
			return
		}
		close(started)
	})
	return started
}

// credentials writes the files that envtest would otherwise make and reveal only
// once its own start has returned, and returns the administrator's config.
func credentials(certDir, tokens string, port *process.Port) (*rest.Config, error) {
	authority, err := pki.NewAuthority()
	if err != nil {
		return nil, err
	}
	serving, err := authority.Issue("127.0.0.1", "localhost")
	if err != nil {
		return nil, err
	}
	config := &rest.Config{Host: "https://" + port.Address(), BearerToken: rand.Text(), TLSClientConfig: rest.TLSClientConfig{CAData: authority.Cert}}
	problems := []error{os.Mkdir(certDir, 0o700), os.WriteFile(tokens, []byte(config.BearerToken+",simctl,simctl,system:masters\n"), 0o600)}
	for name, data := range map[string][]byte{"apiserver.crt": serving.Cert, "apiserver.key": serving.Key, "sa-signer.crt": authority.Cert, "sa-signer.key": authority.Key} {
		problems = append(problems, os.WriteFile(filepath.Join(certDir, name), data, 0o600))
	}
	return config, errors.Join(problems...)
}

// controlPlaneGC trades some memory for CPU: the API server uses most of a run's CPU, much of it collecting garbage.
const controlPlaneGC = "GOGC=200"

func (e *Environment) launcher(program build.Program, settings []string) (*process.Launcher, error) {
	log, err := e.openLog(program.Name)
	if err != nil {
		return nil, err
	}
	l, err := e.cache.Group.NewLauncher(filepath.Join(e.Dir, program.Name), program.Path, append(e.ChildEnv(), settings...), log)
	if err != nil {
		return nil, err
	}
	e.watchProgram(program.Name, l.Done(), l.Kill, e.Broken)
	e.countUsage(l.PID)
	return l, nil
}

func (e *Environment) countUsage(pid func() int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.planePIDs = append(e.planePIDs, pid)
}

// startProgram starts a program of the control plane, in the environment's folder. cause is as in watchProgram.
func (e *Environment) startProgram(program build.Program, cause func() error, args ...string) (*process.Process, error) {
	log, err := e.openLog(program.Name)
	if err != nil {
		return nil, err
	}
	// These have little to do, and on several threads spend a third of their CPU looking for work.
	settings := append(e.ChildEnv(), controlPlaneGC, "GOMAXPROCS=1")
	p, err := e.cache.Group.Start(process.Spec{Path: program.Path, Args: args, Env: settings, Dir: e.Dir, Stdout: log, Stderr: log})
	if err == nil {
		e.Clock.Follow(p.PID())
		e.watchProgram(program.Name, p.Done(), p.Kill, cause)
	}
	return p, err
}

// watchProgram raises the alarm if a program of the control plane ends before the environment does, and no other is the cause.
func (e *Environment) watchProgram(name string, done <-chan struct{}, kill func(), cause func() error) {
	e.watchers.Go(func() {
		if <-done; cause() == nil {
			e.alarm.raise("", fmt.Errorf("%s ended unexpectedly:\n%s", name, e.logTail(name)))
		}
	})
	e.onStop(func() {
		kill()
		<-done
	})
}

// startControllerManager first waits for the API server, for which it has only ten seconds' patience itself.
func (b Envtest) startControllerManager(ctx context.Context, e *Environment, plane plane) error {
	select {
	case <-plane.healthy:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// It exits at once if the API server goes while it starts.
	_, err := e.startProgram(b.ControllerManager, e.RootCause,
		"--kubeconfig="+e.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400",
		"--controllers=garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller,serviceaccount-controller")
	return err
}
