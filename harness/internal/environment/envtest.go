package environment

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-sim/simctl/harness/internal/component"
	"github.com/capi-sim/simctl/harness/internal/process"
)

// Envtest is the default backend: etcd, kube-apiserver and kube-controller-manager as local processes.
type Envtest struct {
	Etcd, APIServer, ControllerManager component.Program
}

// Check has nothing to find: the programs are already there.
func (Envtest) Check(context.Context) error { return nil }

func (b Envtest) start(ctx context.Context, e *Environment) (*rest.Config, error) {
	if err := b.restore(ctx, e); err != nil {
		return nil, err
	}
	plane, err := b.startPlane(ctx, e)
	if err != nil {
		return nil, err
	}
	// Nothing needs it in the first moments, so it does not compete with the managers' start.
	e.afterManagers = func(context.Context) error { return e.startControllerManager(b.ControllerManager) }
	return plane.config, nil
}

// plane is a running etcd and kube-apiserver.
type plane struct {
	config          *rest.Config
	etcd, apiServer *process.Launcher
}

// startPlane uses envtest's ControlPlane, which unlike its Environment never looks for an existing cluster.
func (b Envtest) startPlane(ctx context.Context, e *Environment) (p plane, err error) {
	var ports [3]*process.Port
	for i := range ports {
		if ports[i], err = e.port(); err != nil {
			return p, err
		}
	}
	certDir := filepath.Join(e.Dir, "certs")
	if err := os.Mkdir(certDir, 0o700); err != nil {
		return p, err
	}
	if p.etcd, err = e.launcher(b.Etcd); err != nil {
		return p, err
	}
	defer p.etcd.Started()
	if p.apiServer, err = e.launcher(b.APIServer); err != nil {
		return p, err
	}
	defer p.apiServer.Started()

	etcd := &envtest.Etcd{
		Path: p.etcd.Path, Out: p.etcd.Output, Err: p.etcd.Output, StartTimeout: startTimeout,
		DataDir: filepath.Join(e.Dir, etcdData), URL: &url.URL{Scheme: "http", Host: ports[0].Address()},
	}
	// A lone member needs no patience before electing itself, and throw-away data no fsync.
	etcd.Configure().Set("listen-peer-urls", "http://"+ports[1].Address()).Set("unsafe-no-fsync", "true").
		Set("heartbeat-interval", "20").Set("election-timeout", "100").Set("log-level", "warn")
	apiServer := &envtest.APIServer{
		Path: p.apiServer.Path, Out: p.apiServer.Output, Err: p.apiServer.Output, StartTimeout: startTimeout, CertDir: certDir,
	}
	apiServer.Address, apiServer.Port = "127.0.0.1", ports[2].String()
	apiServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("enable-priority-and-fairness", "false").Set("max-requests-inflight", "0").Set("max-mutating-requests-inflight", "0").
		Set("profiling", "false")

	controlPlane := &envtest.ControlPlane{Etcd: etcd, APIServer: apiServer}
	if err := startInterruptibly(ctx, controlPlane, p); err != nil {
		if ctx.Err() != nil {
			return p, context.Cause(ctx)
		}
		return p, fmt.Errorf("%w\n%s", err, lastWordsOf(e, component.Etcd, component.APIServer))
	}
	admin, err := controlPlane.AddUser(envtest.User{Name: "simctl", Groups: []string{"system:masters"}}, nil)
	if err != nil {
		return p, err
	}
	p.config = admin.Config()
	return p, nil
}

// startInterruptibly makes envtest's start, which takes no context, fail at once when the context ends.
func startInterruptibly(ctx context.Context, controlPlane *envtest.ControlPlane, p plane) error {
	started := make(chan error, 1)
	go func() { started <- controlPlane.Start() }()
	select {
	case err := <-started:
		return err
	case <-ctx.Done():
	}
	_ = await(context.WithoutCancel(ctx), "envtest to give up", func(context.Context) error {
		p.etcd.Signal(syscall.SIGKILL)
		p.apiServer.Signal(syscall.SIGKILL)
		select {
		case <-started:
			return nil
		default:
			return context.Cause(ctx)
		}
	})
	return context.Cause(ctx)
}

func lastWordsOf(e *Environment, names ...string) (text string) {
	for _, name := range names {
		if words := e.lastWords(name); words != "" {
			text += name + ":\n" + words + "\n"
		}
	}
	return text
}

// controlPlaneGC trades some memory for CPU: the API server uses most of a run's CPU, much of it collecting garbage.
const controlPlaneGC = "GOGC=200"

func (e *Environment) launcher(program component.Program) (*process.Launcher, error) {
	log, err := e.openLog(program.Name)
	if err != nil {
		return nil, err
	}
	l, err := e.cache.Group.NewLauncher(filepath.Join(e.Dir, program.Name), program.Path, append(e.ChildEnv(), controlPlaneGC), log)
	if err != nil {
		return nil, err
	}
	e.watchProgram(program.Name, l.Done(), func() { l.Signal(syscall.SIGKILL) })
	return l, nil
}

// watchProgram raises the alarm if a program of the control plane ends before the environment does.
func (e *Environment) watchProgram(name string, done <-chan struct{}, kill func()) {
	e.watchers.Go(func() {
		<-done
		e.alarm.raise("", fmt.Errorf("%s ended unexpectedly:\n%s", name, e.lastWords(name)))
	})
	e.onStop(func() {
		kill()
		<-done
	})
}

func (e *Environment) startControllerManager(program component.Program) error {
	log, err := e.openLog(program.Name)
	if err != nil {
		return err
	}
	p, err := e.cache.Group.Start(process.Spec{
		Path: program.Path, Env: e.ChildEnv(), Stdout: log, Stderr: log,
		Args: []string{
			"--kubeconfig=" + e.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400",
			"--controllers=garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller,serviceaccount-controller",
		},
	})
	if err == nil {
		e.watchProgram(program.Name, p.Done(), p.Kill)
	}
	return err
}
