package build

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/internal/clock"
)

// guest does what its arguments say, and prints what came of it.
const guest = `package main

import (
	"fmt"
	"net"
	"os"
	"time"
)

func main() {
	switch args := os.Args[1:]; args[0] {
	case "dial":
		_, err := net.Dial(args[1], args[2])
		fmt.Println(err)
	case "lookup":
		fmt.Println(net.LookupTXT(args[1]))
	case "listen":
		if l, err := net.Listen("tcp", args[1]); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(l.Addr())
		}
	case "sleep":
		fmt.Println("asleep")
		time.Sleep(30 * time.Second)
		fmt.Println(time.Now().UnixNano())
	}
}
`

// buildGuest builds it as a manager, with the real go behind a script, and returns the notices too.
func buildGuest(t *testing.T, script string) (program, notices string) {
	t.Helper()
	realGo, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	c, dir := cacheWithGo(t, script+"\nexec '"+realGo+"' \"$@\""), t.TempDir()
	c.Notice = func(line string) { notices += line + "\n" }
	if err := errors.Join(writeModule(dir, []byte("module guest\n\ngo 1.21\n"), nil), os.WriteFile(filepath.Join(dir, "main.go"), []byte(guest), 0o600)); err != nil {
		t.Fatal(err)
	}
	if program, err = c.binaryWithAgent(t.Context(), c.describe(Origin{Name: "guest", Checkout: dir}), "guest", "."); err != nil {
		t.Fatal(err)
	}
	return program, notices
}

// This is the test that fails when a release of Go changes what the agent relies on.
func TestTheAgentWorksWithThisGo(t *testing.T) {
	program, notices := buildGuest(t, "")
	want := []AgentPart{Seal}
	if ClockSupported {
		want = []AgentPart{Clock, Seal}
	}
	if got := AgentOf(program); !slices.Equal(got, want) {
		t.Fatalf("fixtures/agent needs mending for %s: a program has %q of it\n%s", runtime.Version(), got, notices)
	}
	t.Run("clock", func(t *testing.T) { testClock(t, program) })
	t.Run("seal", func(t *testing.T) { testSeal(t, program) })
}

func testClock(t *testing.T, program string) {
	if !ClockSupported {
		t.Skip("this platform has only the real clock")
	}
	shared := &clock.Clock{}
	if err := shared.Share(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	defer shared.Close()
	cmd := exec.CommandContext(t.Context(), program, "sleep")
	cmd.Env = []string{clock.Variable + "=" + shared.Dir()}
	output, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	shared.Follow(cmd.Process.Pid)
	lines, woke, began := bufio.NewReader(output), make(chan struct{}), shared.Now()
	_, _ = lines.ReadString('\n')
	var nanoseconds int64
	go func() {
		defer close(woke)
		_, _ = fmt.Fscan(lines, &nanoseconds)
		_ = cmd.Wait()
	}()
	shared.Hold().Wait(t.Context(), began.Add(time.Hour), woke)
	<-woke
	if at := time.Unix(0, nanoseconds); shared.Skipped() == 0 || at.Before(began.Add(30*time.Second)) || at.After(shared.Now()) || shared.Since(began) > 10*time.Minute {
		t.Errorf("from %s it slept until %s, and now it is %s with %s skipped", began, at, shared.Now(), shared.Skipped())
	}
}

func testSeal(t *testing.T, program string) {
	listen := func(network, address string) string {
		l, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = l.Close() })
		return l.Addr().String()
	}
	// A socket's path must be short.
	inside, outside := shortTempDir(t), shortTempDir(t)
	engine, local := listen("unix", filepath.Join(outside, "engine")), listen("tcp", "127.0.0.1:0")
	_, port, _ := net.SplitHostPort(local)
	free, err := process.ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	defer free.Release()
	webhook := map[string]string{"linux": "127.0.0.2:", "darwin": "127.0.0.1:"}[runtime.GOOS] + free.String()
	if err := os.Symlink(engine, filepath.Join(inside, "link")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args, variable, prints, reports string
		// isolated runs it where there is no network, since only the seal would keep it from a real address.
		isolated bool
	}{
		{args: "dial tcp " + local, prints: "<nil>", reports: "port " + port + "\n"},
		{args: "dial tcp localhost:" + port, prints: "<nil>", reports: "port " + port + "\n"},
		{args: "dial tcp cloud.invalid:443", prints: "cloud.invalid", reports: "refused a call to cloud.invalid\n"},
		{args: "dial tcp api.invalid:" + port, variable: "SIMCTL_SEAL_API_SERVER=api.invalid 127.0.0.1", prints: "<nil>", reports: "port " + port + "\n"},
		{args: "lookup cloud.invalid", prints: "name servers", reports: "refused a call to a name server\n"},
		{args: "dial udp " + local, prints: "not permitted", reports: "refused a UDP or raw socket\n"},
		{args: "dial unix " + engine, prints: "not permitted", reports: "refused a call to " + engine + "\n"},
		{args: "dial unix link", prints: "not permitted", reports: "refused a call to link\n"},
		{args: "dial unix " + listen("unix", filepath.Join(inside, "own")), prints: "<nil>"},
		{args: "listen :0", prints: "127.0.0.1:"},
		{args: "listen 0.0.0.0:0", prints: "127.0.0.1:"},
		{args: "listen :" + free.String(), variable: "SIMCTL_SEAL_WEBHOOK=" + webhook, prints: webhook},
		{args: "listen :9443", variable: "SIMCTL_SEAL_WEBHOOK=0.0.0.0:9443", prints: ":]:9443", isolated: true},
		{args: "dial tcp 192.0.2.1:443", prints: "not permitted", reports: "refused a call to 192.0.2.1:443\n", isolated: true},
		{args: "dial tcp [2001:db8::1]:443", prints: "not permitted", reports: "refused a call to [2001:db8::1]:443\n", isolated: true},
		{args: "dial tcp 192.0.2.1:443", variable: "SIMCTL_SEAL_API_SERVER=192.0.2.1 192.0.2.1", prints: "unreachable", isolated: true},
	} {
		t.Run(c.args, func(t *testing.T) {
			reports, args := filepath.Join(inside, "reports"), append([]string{program}, strings.Fields(c.args)...)
			if c.isolated {
				if args = append([]string{"unshare", "-rn"}, args...); exec.Command("unshare", "-rn", "true").Run() != nil {
					t.Skip("no network namespace can be made here")
				}
			}
			cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
			cmd.Dir, cmd.Env = inside, []string{"SIMCTL_SEAL=" + reports, c.variable}
			if err := os.WriteFile(reports, nil, 0o600); err != nil {
				t.Fatal(err)
			}
			output, err := cmd.CombinedOutput()
			if reported, _ := os.ReadFile(reports); err != nil || !strings.Contains(string(output), c.prints) || string(reported) != c.reports {
				t.Errorf("%v: it printed %q and reported %q, want %q and %q", err, output, reported, c.prints, c.reports)
			}
		})
	}
}

func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "seal")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func TestAProgramGoesWithoutWhatDoesNotWork(t *testing.T) {
	for name, c := range map[string]struct {
		script, notice string
		lacks          AgentPart
	}{
		"a part does not link":    {`case "$*" in *-seal-*./probe) echo "relocation target not defined" >&2; exit 1;; esac`, "simctl's seal does not work with go", Seal},
		"a part has no effect":    {`case "$*" in *-seal-*./probe) for a; do shift; case $a in -toolexec*|-gcflags*) ;; *) set -- "$@" "$a";; esac; done;; esac`, "the seal reported", Seal},
		"the clock has no effect": {`case "$*" in *-clock-*./probe) for a; do shift; case $a in -toolexec*|-gcflags*) ;; *) set -- "$@" "$a";; esac; done;; esac`, "a timer does not follow", Clock},
		"only the program fails":  {`case "$*" in *-toolexec*./.) echo "fingerprint mismatch" >&2; exit 1;; esac`, "guest has neither simctl's clock nor its seal", Clock},
	} {
		t.Run(name, func(t *testing.T) {
			if c.lacks == Clock && !ClockSupported {
				t.Skip("this platform has only the real clock")
			}
			if program, notices := buildGuest(t, c.script); slices.Contains(AgentOf(program), c.lacks) || !strings.Contains(notices, c.notice) {
				t.Errorf("it has %q, and the notices are:\n%s", AgentOf(program), notices)
			}
		})
	}
}
