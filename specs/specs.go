// Package specs runs Cluster API's own e2e specs, unmodified, against a provider's real manager and a simulated
// cloud, and judges each by simctl's standing rules too.
//
// A test calls NewSuite, then Provider for each file of the kind Specs, then Add for each spec, and then Run.
// Ginkgo's parallel processes share their environments.
package specs

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-sim/simctl/harness"
)

// Options are those of a whole suite.
type Options struct {
	// Providers and ProviderFiles are as in harness.Selection, but an empty value in Providers stands for the pin.
	Providers     map[string]string
	ProviderFiles []string
	// Artifacts is the folder for simctl's reports and logs, and, in upstream, for what the specs write.
	Artifacts string
}

// Suite is a Ginkgo suite. It takes the place of BeforeSuite and AfterSuite, so it needs a Go package to itself.
type Suite struct {
	t       *testing.T
	options Options
	files   []harness.Specs
	// socket is where the first process hosts the specs of all.
	socket string
}

// NewSuite returns a suite with no specs.
func NewSuite(t *testing.T, options Options) *Suite {
	options.Providers = maps.Clone(options.Providers)
	maps.DeleteFunc(options.Providers, func(_, value string) bool { return value == "" })
	return &Suite{t: t, options: options}
}

// Provider is what a file of the kind Specs describes.
type Provider struct {
	// Name is that of its definition, such as capv-govmomi. It is a label of its specs.
	Name string

	suite *Suite
	file  int
}

// Provider reads a file, and fails the test at once with every problem that it has.
func (s *Suite) Provider(file string) Provider {
	s.t.Helper()
	specs, err := harness.LoadSpecs(file, harness.Selection{Providers: s.options.Providers, ProviderFiles: s.options.ProviderFiles})
	if err != nil {
		s.t.Fatal(err)
	}
	s.files = append(s.files, specs)
	return Provider{Name: specs.Provider, suite: s, file: len(s.files) - 1}
}

// Run runs the specs, and leaves nothing running. It fails the test at once if no file uses one of Providers or ProviderFiles.
func (s *Suite) Run() {
	s.t.Helper()
	if err := harness.CheckSpecs(s.files...); err != nil {
		s.t.Fatal(err)
	}
	gomega.RegisterFailHandler(ginkgo.Fail)
	log.SetLogger(ginkgo.GinkgoLogr)
	var stop func() error
	ginkgo.SynchronizedBeforeSuite(func() []byte {
		runner, err := harness.NewRunner(harness.Options{Artifacts: s.options.Artifacts})
		must(err)
		stop = runner.Close
		server, err := serve(context.Background(), runner, s.files)
		must(err)
		stop = func() error { return errors.Join(server.close(), runner.Close()) }
		return []byte(server.socket())
	}, func(socket []byte) {
		s.socket = string(socket)
		// The specs leave a temporary kubeconfig behind each time that they reach a workload cluster.
		s.t.Setenv("TMPDIR", s.t.TempDir())
	})
	ginkgo.SynchronizedAfterSuite(func() {}, func() {
		if stop != nil {
			must(stop())
		}
	})
	ginkgo.RunSpecs(s.t, "Cluster API's specs")
}

// must fails with an error's text alone, which Gomega would bury in a dump of its value.
func must(err error) {
	ginkgo.GinkgoHelper()
	if err != nil {
		ginkgo.Fail(err.Error())
	}
}
