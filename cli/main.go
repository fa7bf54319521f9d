// Package cli is simctl's command line: flags, streams and exit codes.
package cli

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-sim/simctl/harness"
	"github.com/capi-sim/simctl/sim"
)

// echoWindow is how long a second signal counts as the first: timeout(1) signals both the process and its group.
const echoWindow = time.Second

// Main runs the command line, with more clouds beside the built-in ones, and exits.
func Main(clouds ...sim.Plugin) {
	for _, plugin := range clouds {
		harness.Register(plugin)
	}
	// The libraries behind the simulators log globally. What matters of that reaches the report another way.
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())

	// The first signal ends the run with its reports; the second ends simctl at once, and the watchdog clears up.
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithCancelCause(context.Background())
	context.AfterFunc(signalled, func() {
		// Ctrl-C also ends the reader of a pipe, and writing to that must not end simctl before its reports.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		cancel(context.Cause(signalled))
		time.AfterFunc(echoWindow, stop)
	})
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
