package env

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/env/process"
)

// engine is a container engine that kind supports.
type engine struct {
	// version begins what it prints for -v, which tells Docker from Podman under that name.
	name, version string
	// gateways is the template with which it prints the host's addresses on a network.
	gateways string
}

var engines = []engine{
	{"docker", "Docker version", "{{range .IPAM.Config}}{{.Gateway}} {{end}}"},
	{"podman", "podman version", "{{range .Subnets}}{{.Gateway}} {{end}}"},
}

// findEngine returns one that is running. kind's own detection accepts a client that has no daemon.
func findEngine(ctx context.Context) (engine, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	problems := []error{errors.New("--backend kind needs a container engine, and neither docker nor podman is running; the default backend needs none")}
	for _, e := range engines {
		if version, _ := exec.CommandContext(ctx, e.name, "-v").Output(); !strings.HasPrefix(string(version), e.version) {
			continue
		}
		_, err := exec.CommandContext(ctx, e.name, "info").Output()
		if err == nil {
			return e, nil
		} else if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			problems = append(problems, &process.Error{Command: e.name + " info", Output: string(exit.Stderr), Err: err})
		}
	}
	return engine{}, errors.Join(problems...)
}

// runner runs a program and returns what it printed.
type runner func(ctx context.Context, program string, args ...string) ([]byte, error)

// hostAddress finds where a cluster reaches this machine, by having it call a listener, which it closes. No rule tells:
// the network's gateway is this machine only if the engine runs on it as root, and not if it is rootless or in a VM.
func (e engine) hostAddress(ctx context.Context, run runner, cluster string, listener net.Listener, own []net.Addr) (string, error) {
	token := rand.Text()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, token) })}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()
	_, port, _ := net.SplitHostPort(listener.Addr().String())

	gateways, err := run(ctx, e.name, "network", "inspect", "--format", e.gateways, cluster)
	problems := []error{errors.New("the kind cluster reaches this machine at none of these addresses; check the firewall, or set --webhook-host"), err}
	hosts := slices.DeleteFunc(strings.Fields(string(gateways)), func(address string) bool { return net.ParseIP(address).To4() == nil })
	hosts = append(hosts, "host.docker.internal", "host.containers.internal")
	for _, address := range own {
		if a, ok := address.(*net.IPNet); ok && a.IP.To4() != nil && a.IP.IsGlobalUnicast() && !slices.Contains(hosts, a.IP.String()) {
			hosts = append(hosts, a.IP.String())
		}
	}
	for _, host := range hosts {
		answer, err := run(ctx, e.name, "exec", cluster+"-control-plane", "curl", "--silent", "--show-error", "--noproxy", "*", "--max-time", "3", "http://"+net.JoinHostPort(host, port))
		if string(answer) == token {
			return host, nil
		}
		why := "something else answered"
		if failed, ok := errors.AsType[*process.Error](err); ok {
			why = strings.TrimSpace(failed.Output)
		} else if err != nil {
			return "", err
		}
		problems = append(problems, fmt.Errorf("%s: %s", host, why))
	}
	return "", errors.Join(problems...)
}
