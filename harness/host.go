package harness

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

// Specs is a valid file of the kind Specs: the zones, templates and variables that a provider gives Cluster API's own specs.
type Specs struct {
	Provider string

	file *steps.Specs
	set  *catalog.Set
}

// LoadSpecs reads and validates a file, without building or starting anything. Of the selection it uses Providers and ProviderFiles.
func LoadSpecs(file string, selection Selection) (Specs, error) {
	set, err := load(catalog.Query{ProviderFiles: selection.ProviderFiles, Providers: selection.Providers, AllowEmpty: true})
	if err != nil {
		return Specs{}, err
	}
	specs, problems := steps.ReadSpecs(file, set.Format)
	if problems != nil {
		return Specs{}, badInput(problems.Err())
	}
	return Specs{Provider: specs.Provider, file: specs, set: set}, nil
}

// CheckSpecs reports each of Providers and ProviderFiles that none of a suite's files uses. LoadSpecs cannot, since
// it may be meant for another of them. All must come from one selection.
func CheckSpecs(files ...Specs) error {
	if len(files) == 0 || files[0].set == nil {
		return badInput(errors.New("no file of specs was loaded"))
	}
	var used []*scenario.Scenario
	for _, file := range files {
		used = append(used, &scenario.Scenario{Provider: file.Provider})
	}
	return badInput(files[0].set.CheckProviders(used...))
}

// SpecSettings is a kubeconfig, and a clusterctl config with its variables.
type SpecSettings = steps.SpecSettings

// Host is a scenario in which a Ginkgo spec makes the changes. Package specs calls it for you. It is safe for concurrent use.
type Host struct {
	Settings SpecSettings

	spec  *steps.Spec
	files artifact.Folder
	// running ends with the scenario, after verdict is set.
	running context.Context
	verdict error
}

// Spec is one run of a spec.
type Spec struct {
	Name string
	// Alone asks for an environment that no other spec shares or inherits, as one needs whose namespaces have fixed names.
	Alone bool
}

// Host waits for room in an environment, and starts the scenario of a spec. It lasts until End, or the end of the context.
func (r *Runner) Host(ctx context.Context, specs Specs, of Spec) (*Host, error) {
	if specs.set == nil {
		return nil, badInput(errors.New("the specs do not come from LoadSpecs"))
	}
	spec, s := specs.file.NewSpec(of.Name, of.Alone)
	if problems := specs.set.Format.ValidateFragment(s); problems != nil {
		return nil, badInput(problems)
	}
	s.Needs.RealClock = "Cluster API's test framework cannot follow another"
	running, over := context.WithCancel(context.Background())
	h := &Host{spec: spec, running: running}
	h.files = artifact.Folder{
		Root: r.options.Artifacts, Name: filepath.Join("upstream", strings.ReplaceAll(of.Name, " ", "-")),
		Secrets: specs.set.Definitions[specs.Provider].Secrets(),
	}
	go func() {
		defer over()
		rerun := []string{"go", "test", "-timeout=0", "-ginkgo.focus=" + regexp.QuoteMeta(of.Name)}
		h.verdict = r.run(ctx, Scenario{entry: catalog.Entry{Scenario: s}, set: specs.set}, rerun)
	}()
	var err error
	if h.Settings, err = spec.Begin(running); err != nil {
		return nil, h.End("")
	}
	return h, nil
}

// Adopt records a namespace that the spec has made, and gives it the cloud and the zones.
// The names of later ones must begin with the first and a dash.
func (h *Host) Adopt(namespace string) error { return h.explain(h.spec.Adopt(h.running, namespace)) }

// Reserve returns a port for one more cluster, to take the place of CONTROL_PLANE_ENDPOINT_PORT.
func (h *Host) Reserve() (int, error) {
	port, err := h.spec.Reserve(h.running)
	return port, h.explain(err)
}

// Ran is called before the spec cleans up, with its failure if it has one. End reports what it finds.
func (h *Host) Ran(failure string) { _ = h.spec.Ran(h.running, failure) }

// End is called after the spec has cleaned up, with its failure if it has one. It judges the standing rules, and returns as Runner.Run does.
func (h *Host) End(failure string) error {
	_ = h.spec.End(h.running, failure)
	return h.Wait()
}

// Save copies what the spec has written to a folder into upstream in Options.Artifacts, with credentials left out.
func (h *Host) Save(dir string) error {
	if h.files.Root == "" {
		return nil
	}
	return h.files.SaveTree(dir)
}

// Wait returns what End does, once the scenario is over.
func (h *Host) Wait() error {
	<-h.running.Done()
	return h.verdict
}

// explain returns the verdict in place of the news that there is one.
func (h *Host) explain(err error) error {
	if errors.Is(err, steps.ErrOver) {
		return h.Wait()
	}
	return err
}
