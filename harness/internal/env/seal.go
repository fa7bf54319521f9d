package env

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/capi-sim/simctl/internal/loopback"
)

// Refusal is something that a program tried, and that the gateway or its own seal refused.
type Refusal struct {
	At time.Time
	// What reads like "a call to example.com".
	What string
}

func (e *Environment) refuse(what string) {
	const most = 1000
	e.mu.Lock()
	defer e.mu.Unlock()
	e.refused = append(e.refused[max(0, len(e.refused)-most):], Refusal{At: e.Clock.Now(), What: what})
}

// Refused returns the latest refusals.
func (e *Environment) Refused() []Refusal {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.refused)
}

func (e *Environment) sealReports() string { return filepath.Join(e.Dir, "seal") }

// followSeal reads what fixtures/agent/seal reports from within the programs.
func (e *Environment) followSeal() error {
	if err := syscall.Mkfifo(e.sealReports(), 0o600); err != nil {
		return fmt.Errorf("making %s: %w", e.sealReports(), err)
	}
	// As a writer too, it sees no end between two reports, and can write one.
	reports, err := os.OpenFile(e.sealReports(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	e.onStop(func() { _, _ = reports.WriteString("end\n") })
	e.watchers.Go(func() {
		defer func() { _ = reports.Close() }()
		for lines := bufio.NewScanner(reports); lines.Scan() && lines.Text() != "end"; {
			kind, what, _ := strings.Cut(lines.Text(), " ")
			if port, _ := strconv.Atoi(what); kind == "refused" {
				e.refuse(what)
			} else if !loopback.Own(port) {
				e.Clock.StopSkipping(fmt.Sprintf("the environment calls port %d of this machine, which is not simctl's", port))
			}
		}
	})
	return nil
}

// sealOpenings returns the variables that let a manager reach an API server elsewhere, and be reached by it.
func (m *manager) sealOpenings(ctx context.Context) ([]string, error) {
	e := m.env
	if e.webhookHost == "" {
		return nil, nil
	}
	name := e.Client.Hostname()
	addresses, err := net.DefaultResolver.LookupHost(ctx, name)
	return []string{"SIMCTL_SEAL_API_SERVER=" + name + " " + strings.Join(addresses, " "), "SIMCTL_SEAL_WEBHOOK=" + m.webhookListener()}, err
}

// webhookListener is where a manager serves its webhooks. A webhook host that is not an address of this machine, such
// as a name or that of a NAT, does not tell on which interface the calls arrive. Nor will IPv6 do, since a manager checks its own webhooks by IPv4.
func (m *manager) webhookListener() string {
	own, _ := net.InterfaceAddrs()
	host := net.ParseIP(m.env.webhookAddress())
	if host.To4() == nil || !host.IsLoopback() && !slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(host)
	}) {
		host = net.IPv4zero
	}
	return net.JoinHostPort(host.String(), m.webhook.String())
}
