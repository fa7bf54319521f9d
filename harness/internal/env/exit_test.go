package env

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

func TestWhoseFaultAManagersExitIs(t *testing.T) {
	const (
		provider, input, environment = result.BlameProvider, result.BlameInput, result.BlameEnvironment
		stopping                     = `I1226 internal.go:571] "Stopping and waiting for non leader election runnables"`
	)
	for _, c := range []struct {
		script, log, stall string
		want               result.Blame
	}{
		{script: "kill -KILL $$", want: environment},
		{script: "kill -TERM $$", want: environment},
		{script: "exit 0", log: stopping, want: environment},
		{script: "exit 2", log: "SIGQUIT: quit", want: environment},
		{script: "exec /dev/null", want: environment},
		{script: "exit 1", stall: "it did not answer", want: environment},
		{script: "exit 1", log: "listen tcp: address already in use", want: environment},

		{script: "exit 0", want: provider},
		{script: "exit 1", log: stopping, want: provider},
		{script: "exit 2", log: "panic: oops", stall: "it did not answer", want: provider},
		{script: "exit 2", log: "unknown flag: --shipped", want: provider},

		{script: "exit 2", log: "unknown flag: --my.flag\nUsage:", want: input},
		{script: "exit 2", log: "flag provided but not defined: -my.flag", want: input},
		{script: "exit 2", log: "unknown shorthand flag: 'x' in -x=1", want: input},
		{script: "exit 2", log: `invalid argument "CANARY" for "-m, --my.flag" flag: not a number`, want: input},
		{script: "exit 2", log: `invalid value "CANARY" for flag -my.flag: parse error`, want: input},
	} {
		var hints logHints
		for line := range strings.SplitSeq(c.log, "\n") {
			hints.read([]byte(line))
		}
		spec := ManagerSpec{Flags: []string{"--my.flag=CANARY", "-x=1"}, FlagsAt: "provider.yaml:7", FlagsBlame: input, Secrets: []string{"CANARY"}}
		err := blameExit(&ExitError{Manager: "m", Status: exec.CommandContext(t.Context(), "/bin/sh", "-c", c.script).Run(), Log: c.log}, spec, hints, c.stall)
		failure := result.FailureOf(err)
		if failure.Blame != c.want || failure.Crashed != (c.want == provider) || !errors.As(err, new(*ExitError)) {
			t.Errorf("%q after %q: %+v, want the blame on the %s", c.script, c.log, failure, c.want)
		}
		if c.want == input && (!strings.HasPrefix(failure.Message, "provider.yaml:7: ") || strings.Contains(failure.Message, "CANARY")) {
			t.Errorf("%q gives %q", c.log, failure.Message)
		}
	}
}
