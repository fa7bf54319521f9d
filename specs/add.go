package specs

import (
	"context"
	"fmt"
	"net/rpc"
	"os"
	"path/filepath"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/capi-sim/simctl/harness"
)

// Add adds a spec, such as e2e.QuickStartSpec, under a name that is also a label. Each run gets a copy of the input, in which
// E2EConfig, ClusterctlConfigPath, BootstrapClusterProxy, ArtifactFolder and InfrastructureProvider are replaced, and
// PostNamespaceCreated is preceded by simctl's own. Any spec will do whose input has those fields. decorators are Ginkgo's.
func Add[Input any](p Provider, name string, spec func(context.Context, func() Input), input Input, decorators ...any) {
	p.suite.t.Helper()
	f, err := check(input)
	if err != nil {
		p.suite.t.Fatalf("%s: %v", name, err)
	}
	text := p.Name + " " + name
	ginkgo.Describe(text, append(decorators, ginkgo.Offset(1), ginkgo.Label(p.Name, name), func() {
		var r *run
		ginkgo.BeforeEach(func() {
			r = nil
			// The scale spec's namespaces are always scale, scale-00001 and so on.
			r = p.begin(harness.Spec{Name: text, Alone: f.postScale != nil})
		})
		ginkgo.JustAfterEach(func() {
			if r != nil && !cutShort() {
				must(r.call("Ran", failure(), nil))
			}
		})
		spec(context.Background(), func() Input { return fill(input, r) })
	})...)
}

// run is one spec in progress.
type run struct {
	harness.SpecSettings
	artifacts string
	client    *rpc.Client
}

func (r *run) call(method string, argument, reply any) error {
	return r.client.Call(service+"."+method, argument, reply)
}

func (p Provider) begin(spec harness.Spec) *run {
	client, err := rpc.Dial("unix", p.suite.socket)
	must(err)
	ginkgo.DeferCleanup(client.Close)
	r := &run{client: client, artifacts: ginkgo.GinkgoT().TempDir()}
	must(r.call("Begin", beginning{p.file, spec}, &r.SpecSettings))
	ginkgo.DeferCleanup(r.call, "Save", r.artifacts, &nothing{})
	ginkgo.DeferCleanup(r.end)
	// clusterctl would prefer these, and a developer's shell may have them point to a real cloud.
	for variable := range r.Variables {
		hide(strings.ToUpper(variable))
	}
	hide("PROVIDERS")
	return r
}

// hide unsets an environment variable until the spec ends.
func hide(name string) {
	if _, set := os.LookupEnv(name); set {
		ginkgo.GinkgoT().Setenv(name, "")
		must(os.Unsetenv(name))
	}
}

func (r *run) end() {
	if cutShort() {
		return
	}
	err := r.call("End", failure(), nil)
	if err != nil && failure() != "" {
		// Ginkgo shows only the first failure, and this one may have the cause.
		ginkgo.AddReportEntry("simctl", err.Error())
		return
	}
	must(err)
}

// cutShort reports whether Ginkgo has stopped or skipped the spec, which says nothing about the provider.
func cutShort() bool {
	return ginkgo.CurrentSpecReport().State.Is(types.SpecStateInterrupted | types.SpecStateAborted | types.SpecStateTimedout | types.SpecStateSkipped)
}

// failure returns that of the spec so far, or "".
func failure() string {
	report := ginkgo.CurrentSpecReport()
	if !report.Failed() {
		return ""
	}
	at := report.Failure.Location
	return fmt.Sprintf("%s at %s:%d: %s%s", report.State, filepath.Base(at.FileName), at.LineNumber, report.Failure.Message, report.Failure.ForwardedPanic)
}
