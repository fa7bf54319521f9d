package process

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func group(t *testing.T) *Group {
	t.Helper()
	g, err := NewGroup()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Close)
	return g
}

func TestChildrenEndWithTheGroup(t *testing.T) {
	g := group(t)
	running := make(chan struct{})
	p, err := g.Start(Spec{Path: "/bin/sh", Args: []string{"-c", "echo; sleep 600"}, Env: []string{systemPath()}, Stdout: &Lines{Each: func([]byte) { close(running) }}})
	if err != nil {
		t.Fatal(err)
	}
	<-running
	g.Close()
	if _, statErr := os.Stat(g.Dir); p.Wait() == nil || statErr == nil {
		t.Errorf("the child ended with %v, and its folder gives %v", p.Wait(), statErr)
	}
}

func TestAChildGetsOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("KUBECONFIG", "mine")
	_, err := group(t).Run(t.Context(), Spec{Path: "/bin/sh", Args: []string{"-c", `echo "[$KUBECONFIG]" >&2; exit 4`}})
	if err == nil || !strings.HasSuffix(err.Error(), "exit status 4\n[]") {
		t.Errorf("got %v", err)
	}
}

func TestAChildsSleepsMayEndAMillisecondLate(t *testing.T) {
	const slack = "/proc/self/timerslack_ns"
	if _, err := os.Stat(slack); err != nil {
		t.Skip("this system has no timer slack")
	}
	if got, err := group(t).Run(t.Context(), Spec{Path: "/bin/cat", Args: []string{slack}}); string(got) != "1000000\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACommandRunsOnceWhenTheGroupClosesOrEarlier(t *testing.T) {
	log := filepath.Join(t.TempDir(), "it's a log")
	t.Setenv("LOG", log)
	g := group(t)
	_, lateErr := g.OnClose("/bin/sh", "-c", `echo late >>"$LOG"`)
	early, err := g.OnClose("/bin/sh", "-c", `echo early >>"$0"`, log)
	if err != nil || lateErr != nil {
		t.Fatal(err, lateErr)
	}
	early()
	g.Close()
	if got, _ := os.ReadFile(log); string(got) != "early\nlate\n" {
		t.Errorf("got %q", got)
	}
}
