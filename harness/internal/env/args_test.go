package env

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/build"
)

func TestOnlyWhatIsAskedForDiffersFromTheShippedArguments(t *testing.T) {
	shipped := []string{"--leader-elect", "--v=4", "--feature-gates=A=false,B=true", "--sync-period=10m"}
	spec := ManagerSpec{
		Manager: &build.Manager{Config: &build.Config{Args: shipped}, Gates: []string{"A", "B", "C"}, Flags: []string{"leader-elect"}},
		Gates:   map[string]bool{"A": true, "B": true, "C": false, "OfAnotherManager": true},
		Flags:   []string{"--v=2"},
	}
	args := spec.args()
	if want := []string{"--leader-elect=false", "--v=2", "--feature-gates=A=true,B=true,C=false", "--sync-period=10m"}; !slices.Equal(args, want) {
		t.Errorf("got %v", args)
	}
	want := []string{"m: --leader-elect=false", "m: --v=2", "m: feature gate A=true", "m: feature gate C=false"}
	if got := differences("m", shipped, args); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestReconcilesAreLoggedInAWayThatTheFormatAllows(t *testing.T) {
	for _, c := range []struct{ shipped, flags, want string }{
		{"--v=2", "", "--v=2 --vmodule=controller=5"},
		{"--v=2", "--logging-format=json", "--v=5 --logging-format=json"},
		{"--logging-format json", "", "--logging-format json --v=5"},
		{"--logging-format=json --v=7", "", "--logging-format=json --v=7"},
		{"--logging-format=json", "--v=1", "--logging-format=json --v=1"},
		{"--logging-format=json", "--logging-format=text", "--logging-format=text --vmodule=controller=5"},
	} {
		spec := ManagerSpec{
			Manager: &build.Manager{Config: &build.Config{Args: strings.Fields(c.shipped)}, Flags: []string{"v", "vmodule", "logging-format"}},
			Flags:   strings.Fields(c.flags),
		}
		if got := strings.Join(spec.args(), " "); got != c.want {
			t.Errorf("%q with %q gives %q, want %q", c.shipped, c.flags, got, c.want)
		}
	}
}

func TestADefinitionsVariablesReachItsManager(t *testing.T) {
	spec := ManagerSpec{
		Manager: &build.Manager{Layout: build.Layout{Name: "m"}, Config: &build.Config{Env: map[string]string{"no_proxy": "*", "PATH": "/pod", "A": "shipped"}}},
		Env:     map[string]string{"SSL_CERT_FILE": "/mine.crt", "HOME": "/mine"},
	}
	got := spec.environment([]string{"HOME=/env/home", "PATH=/bin", "SSL_CERT_FILE=/env/trusted/hosts.crt"})
	want := []string{"A=shipped", "HOME=/mine", "KUBE_FEATURE_WatchListClient=false", "PATH=/bin", "SSL_CERT_DIR=/env/trusted", "SSL_CERT_FILE=/mine.crt"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := spec.replacedVariables(got); !slices.Equal(got, []string{"m: without the shipped value of $PATH", "m: without the shipped value of $no_proxy"}) {
		t.Errorf("the differences are %q", got)
	}
}

func TestDifferencesHoldNoCredential(t *testing.T) {
	m := &manager{name: "m", spec: ManagerSpec{Manager: &build.Manager{Config: &build.Config{}}, Secrets: []string{"CANARY2"}}}
	m.command.Args = []string{"--id=https://admin:CANARY@vc.invalid", "--note=CANARY2"}
	got := (&Environment{managers: map[string]*manager{"m": m}}).Differences()
	if len(got) != 2 || strings.Contains(strings.Join(got, " "), "CANARY") {
		t.Errorf("got %q", got)
	}
}

func TestACommandWithACredentialIsRunFromAFile(t *testing.T) {
	e := &Environment{Dir: t.TempDir()}
	if got := e.Printable("m", "echo plain"); got != "echo plain" {
		t.Errorf("got %q", got)
	}
	command := e.Printable("m", "echo --password=CANARY")
	out, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", command).Output()
	if strings.Contains(command, "CANARY") || string(out) != "--password=CANARY\n" {
		t.Errorf("%q gives %q, %v", command, out, err)
	}
}
