package env

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capi-sim/simctl/harness/internal/env/apiproxy"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// gracePeriod is the termination grace that the providers' Deployments ask for.
const gracePeriod = 10 * time.Second

// manager is one controller manager, across its restarts. Its ports and log stay the same.
type manager struct {
	env             *Environment
	name, dir       string
	webhook, health *process.Port
	log             *os.File

	mu      sync.Mutex
	spec    ManagerSpec
	command process.Spec
	// process is nil when the manager is not meant to be running.
	process    *process.Process
	ready      bool
	proxy      *apiproxy.Proxy
	hints      logHints
	reconciles reconciles
	// stopProbing stops asking the manager whether it answers.
	stopProbing func()
}

// manager returns the manager of a name, making room for it the first time.
func (e *Environment) manager(name string) (m *manager, err error) {
	if m = e.find(name); m != nil {
		return m, nil
	}
	m = &manager{env: e, name: name, dir: filepath.Join(e.Dir, name)}
	if m.webhook, err = e.port(); err != nil {
		return nil, err
	}
	if m.health, err = e.port(); err != nil {
		return nil, err
	}
	if m.log, err = e.openLog(name); err != nil {
		return nil, err
	}
	e.gateway.Forward(webhookName(name), m.webhook.Address())
	e.onStop(func() {
		m.end(context.Background())
		if m.proxy != nil {
			m.proxy.Close()
		}
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	e.managers[name] = m
	return m, nil
}

func (e *Environment) port() (*process.Port, error) {
	port, err := process.ReservePort()
	if err == nil {
		e.onStop(port.Release)
	}
	return port, err
}

func (m *manager) setSpec(spec ManagerSpec) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spec = spec
}

func (m *manager) runs(spec ManagerSpec) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.ready && m.env.alarm.of(m.name) == nil && m.spec.Fingerprint() == spec.Fingerprint()
}

func (m *manager) start(ctx context.Context) error {
	command, err := m.prepare(ctx)
	if err != nil {
		return fmt.Errorf("preparing %s: %w", m.name, err)
	}
	m.env.alarm.clear(m.name)
	m.mu.Lock()
	m.command, m.hints, m.reconciles = command, logHints{}, reconciles{}
	m.mu.Unlock()
	if !m.spec.External {
		if err := m.launch(ctx, command); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ready = true
	if m.hasHealth() {
		life, end := context.WithCancel(context.Background())
		client, external := &http.Transport{}, m.spec.External
		m.stopProbing = end
		m.env.watchers.Go(func() {
			defer client.CloseIdleConnections()
			ask := func(ctx context.Context) error {
				// Any answer will do. At /healthz a manager makes a TLS connection to its own webhook, which can be a third of its CPU.
				_, err := m.ask(ctx, client, "/")
				return err
			}
			if external {
				pauseAtBreakpoints(life, m.env.Clock, ask)
			} else {
				m.env.prober.follow(life, m.name, ask)
			}
		})
	}
	return nil
}

func (m *manager) launch(ctx context.Context, command process.Spec) error {
	output := &managerOutput{manager: m}
	output.lines.Each = m.read
	command.Stdout, command.Stderr = output, output
	p, err := m.env.cache.Group.Start(command)
	if err != nil {
		return err
	}
	m.env.Clock.Follow(p.PID())
	m.mu.Lock()
	m.process = p
	m.mu.Unlock()
	m.env.watchers.Go(func() {
		status := p.Wait()
		m.mu.Lock()
		unexpected := m.process == p
		m.mu.Unlock()
		if unexpected {
			m.env.alarm.raise(m.name, m.exited(status))
		}
	})
	ctx, cancel := m.env.Watch(ctx, []string{m.name})
	defer cancel()
	err = await(ctx, "the "+m.name+" manager to be ready", m.probe)
	if _, waited := usageOf(p.PID()).Since(nil); err != nil && waited > startTimeout/4 {
		return fmt.Errorf("the machine is overloaded: %w", err)
	}
	if err != nil && ctx.Err() == nil && m.env.LongStall(m.env.Clock.Now().Add(-startTimeout), nil) == "" {
		return result.Blamed(result.BlameProvider, fmt.Errorf("%w\n%s", err, m.env.logTail(m.name)))
	}
	return err
}

// prepare writes the manager's files and returns its command.
func (m *manager) prepare(ctx context.Context) (process.Spec, error) {
	e, spec := m.env, m.spec
	expand := strings.NewReplacer("${DIR}", m.dir).Replace
	// A manager without a flag for its certificates looks for them here, below $TMPDIR.
	certDir := filepath.Join("k8s-webhook-server", "serving-certs")
	pair, err := e.authority.Issue(webhookName(m.name), e.webhookAddress())
	if err != nil {
		return process.Spec{}, err
	}
	files := map[string]string{filepath.Join(certDir, "tls.crt"): string(pair.Cert), filepath.Join(certDir, "tls.key"): string(pair.Key)}
	maps.Copy(files, spec.Files)
	for name, text := range files {
		path := filepath.Join(m.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(expand(text)), 0o600)); err != nil {
			return process.Spec{}, err
		}
	}
	// It lies outside the folder, in which the definition's files may have any name.
	kubeconfig := m.dir + ".kubeconfig"
	if err := m.writeKubeconfig(ctx, kubeconfig); err != nil {
		return process.Spec{}, err
	}

	command := process.Spec{Path: spec.Binary, Dir: m.dir}
	for _, arg := range withFlags(spec.args(), spec.localFlags(m.webhook.String(), m.health.Address(), filepath.Join(m.dir, certDir))) {
		command.Args = append(command.Args, expand(arg))
	}
	openings, err := m.sealOpenings(ctx)
	if err != nil {
		return process.Spec{}, err
	}
	own := slices.Concat(e.ChildEnv(), openings, []string{"TMPDIR=" + m.dir, "KUBECONFIG=" + kubeconfig})
	if spec.Counters != "" {
		own = append(own, "GOCOVERDIR="+spec.Counters)
	}
	if spec.Probes.Overlay != "" {
		// The name is probe.Variable. Importing that package would link its use of the runtime's private names into simctl.
		own = append(own, "SIMCTL_HITS="+filepath.Join(spec.Probes.Hits, e.Name))
	}
	for _, setting := range spec.environment(own) {
		command.Env = append(command.Env, expand(setting))
	}
	return command, nil
}

// writeKubeconfig gives the manager a token of its own ServiceAccount, and nothing more.
func (m *manager) writeKubeconfig(ctx context.Context, path string) error {
	e := m.env
	config := rest.AnonymousClientConfig(e.Client.Config)
	if m.spec.Proxied {
		if err := m.startProxy(config); err != nil {
			return err
		}
		config = &rest.Config{Host: m.proxy.URL(), TLSClientConfig: rest.TLSClientConfig{CAData: e.authority.Cert}}
	}
	var err error
	if config.BearerToken, err = e.Client.Token(ctx, m.spec.Config.Namespace, m.spec.Config.ServiceAccount); err != nil {
		return err
	}
	return kube.WriteKubeconfig(path, config)
}

func (m *manager) startProxy(anonymous *rest.Config) error {
	if m.proxy != nil {
		return nil
	}
	target, _, err := rest.DefaultServerUrlFor(anonymous)
	if err != nil {
		return err
	}
	transport, err := rest.TransportFor(anonymous)
	if err != nil {
		return err
	}
	serving, err := m.env.authority.ServerConfig("127.0.0.1")
	if err != nil {
		return err
	}
	m.proxy, err = apiproxy.Start(target, transport, serving, m.env.Clock)
	return err
}

// probe checks the readiness endpoint, and the webhook port too: not every manager's endpoint waits for that.
func (m *manager) probe(ctx context.Context) error {
	if hasWebhooks(m.spec.Config) {
		dialer := tls.Dialer{NetDialer: &net.Dialer{}, Config: &tls.Config{InsecureSkipVerify: true}} //nolint:gosec // Nothing is sent.
		conn, err := dialer.DialContext(ctx, "tcp", m.webhookListener())
		if err != nil {
			return err
		}
		_ = conn.Close()
	}
	if !m.hasHealth() {
		return nil
	}
	// A manager with no readiness check serves no such path.
	status, err := m.ask(ctx, &http.Transport{DisableKeepAlives: true}, "/readyz")
	if err == nil && status != http.StatusOK && status != http.StatusNotFound {
		return fmt.Errorf("/readyz answers %d", status)
	}
	return err
}

func (m *manager) hasHealth() bool {
	return slices.ContainsFunc(m.command.Args, func(arg string) bool { return strings.HasSuffix(arg, m.health.Address()) })
}

// ask returns the status that a path of the manager's health server gives.
func (m *manager) ask(ctx context.Context, client http.RoundTripper, path string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+m.health.Address()+path, nil)
	if err != nil {
		return 0, err
	}
	response, err := client.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode, response.Body.Close()
}

// end stops a manager that is no longer needed: at once, unless it has counters to write.
func (m *manager) end(ctx context.Context) {
	m.mu.Lock()
	counts := m.process != nil && m.spec.Counters != ""
	m.mu.Unlock()
	m.stop(ctx, counts)
}

func (m *manager) stop(ctx context.Context, gracefully bool) {
	m.mu.Lock()
	p := m.process
	m.process, m.ready = nil, false
	if m.stopProbing != nil {
		m.stopProbing()
	}
	m.mu.Unlock()
	if p == nil {
		return
	}
	defer m.env.Clock.Hold().Release()
	if gracefully {
		ctx, cancel := context.WithTimeout(ctx, gracePeriod)
		defer cancel()
		p.Stop(ctx)
	}
	p.Kill()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, run := range m.reconciles.running {
		run.Ended = m.env.Clock.Now()
		m.announce(run)
	}
}

// managerOutput writes the log before reading it, so that an alarm can quote it.
type managerOutput struct {
	manager *manager
	lines   process.Lines
}

func (o *managerOutput) Write(data []byte) (int, error) {
	_, _ = o.manager.log.Write(data)
	return o.lines.Write(data)
}

func (m *manager) read(line []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// controller-runtime recovers from a panic in a reconciler or a webhook, and only logs it.
	if bytes.Contains(line, []byte("Observed a panic")) {
		m.env.alarm.raise(m.name, result.Crashed(fmt.Errorf("the %s manager panicked:\n%.1000s", m.name, m.spec.redact(string(line)))))
	}
	m.hints.read(line)
	if run, ok := m.reconciles.read(line, m.env.Clock.Now()); ok {
		m.announce(run)
	}
}
