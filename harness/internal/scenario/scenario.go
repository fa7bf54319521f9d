// Package scenario is the scenario format: its types, parsing, validation and JSON Schema.
//
// It knows no verb but expect. The others, and all faults and claims, come from a Vocabulary.
package scenario

import (
	"slices"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// APIVersion is the format version of scenario files and provider definitions.
const APIVersion = "simctl/v1"

// Kind is the kind of a scenario document.
const Kind = "Scenario"

// AnyProvider is the provider of a scenario that is written for all.
const AnyProvider = "*"

// Scenario is a script of changes and expectations for one provider.
type Scenario struct {
	APIVersion   string            `json:"apiVersion" jsonschema:"enum=simctl/v1"`
	Kind         string            `json:"kind" jsonschema:"enum=Scenario"`
	Name         string            `json:"name" doc:"Unique among the scenarios of a run."`
	Description  string            `json:"description,omitempty"`
	Labels       []string          `json:"labels,omitempty" doc:"Words for --label-filter and suites."`
	Provider     string            `json:"provider" doc:"The name of a provider definition, built in or your own. It is what simctl up calls --env. With \"*\" the scenario runs on each provider, as NAME-PROVIDER."`
	FeatureGates map[string]bool   `json:"featureGates,omitempty" doc:"Each goes to every manager that declares it."`
	Waive        map[string]string `json:"waive,omitempty" doc:"Standing rules that do not apply, each with the reason."`
	Requires     []Feature         `json:"requires,omitempty" doc:"What the release under test must have, beside all that the steps name. The scenario is skipped if its release line is known to lack it, and otherwise fails without it."`
	StartWith    map[string]string `json:"startWith,omitempty" doc:"For capi or the provider's family: a release to start on, in place of the one under test."`
	Steps        []Step            `json:"steps"`

	At yamlfile.Position `json:"-"`
	// BuiltIn says that it is of the catalogue.
	BuiltIn bool `json:"-"`
	// Generic says that it was written for AnyProvider, and has been given one.
	Generic bool `json:"-"`
	// Fixed says that the provider under test no longer has the scenario's known bugs.
	Fixed bool `json:"-"`
	// Cured are the IDs of the known defects that it no longer has, in any scenario.
	Cured []string `json:"-"`
	// Accepted holds what a repository's config accepts of it. Acceptable says that one could: it is built in, and runs a checkout.
	Accepted   []result.Acceptance `json:"-"`
	Acceptable bool                `json:"-"`
	// Survey asks for more in its outcome.
	Survey Survey `json:"-"`
	// Needs is worked out by Validate.
	Needs Needs `json:"-"`
}

// Survey says which parts of a result.Survey to fill in, and whether to give a result.Conduct.
type Survey struct{ State, CrashPoints, Conduct bool }

// Needs is what a scenario asks of its environment.
type Needs struct {
	// Kubeadm asks for the kubeadm bootstrap and control-plane managers.
	Kubeadm bool
	// Machines is set if a step applies one. With Kubeadm there may be some anyway.
	Machines bool
	// Clusterctl asks for the clusterctl binary.
	Clusterctl bool
	// Sibling asks for a second management cluster.
	Sibling bool
	// Lookups asks the cloud to record the reads that succeed, which outnumber all other calls.
	Lookups bool
	// Exclusive keeps every other scenario out of the environment meanwhile.
	Exclusive bool
	// Disposable is Exclusive, and nothing may use the environment afterwards.
	Disposable bool
	// Claims are names that no other scenario in the environment may hold at the same time.
	Claims []string
	// Proxied names the managers that reach the API server through a fault proxy.
	Proxied []string
	// Intercepted makes each write and call of the provider's manager a place at which it can be killed.
	Intercepted bool
	// Manifests are the files that steps apply, and Sources those of the provider's source that they read.
	Manifests []string
	Sources   []Source
	// Unsupported, if it is set, is what a generic scenario uses and its provider lacks. It is then skipped.
	Unsupported string
	// RealClock, if it is set, is why no time may be skipped.
	RealClock string
	// Starts are the managers that steps start.
	Starts []Start
}

// Intercept sets Intercepted, and all that this takes for a manager. It is started again as it was, so its environment can be used afterwards.
func (n *Needs) Intercept(manager string) {
	n.Intercepted, n.Exclusive = true, true
	if !slices.Contains(n.Proxied, manager) {
		n.Proxied = append(n.Proxied, manager)
	}
}

// Source is a path in the provider's source, with where a step names it.
type Source struct {
	Path string
	At   yamlfile.Position
}

// Start is a manager as a step starts it. Version may be empty.
type Start struct {
	Manager, Version string
	Gates            map[string]bool
	At               yamlfile.Position
}

// Step is one verb with its fields.
type Step struct {
	Name        string         `json:"name,omitempty" doc:"Shown in reports."`
	Immediately bool           `json:"immediately,omitempty" doc:"Makes the change without first waiting for the managers to be idle."`
	Requires    []Feature      `json:"requires,omitempty" doc:"What the release under test must have. Only this step is left out if its release line is known to lack it."`
	Verbs       yamlfile.Added `json:"+verb,omitzero"`

	At      yamlfile.Position `json:"-"`
	Invalid bool              `json:"-"`
}

// NewStep returns the step that has a verb.
func NewStep(verb string, action Action) Step {
	return Step{Verbs: yamlfile.Added{{Key: verb, Value: action}}}
}

// Verb returns the name of a valid step's verb.
func (s *Step) Verb() string { return s.Verbs[0].Key }

// Action returns the value of a valid step's verb.
func (s *Step) Action() Action { return yamlfile.Find[Action](s.Verbs) }

// Expect returns the step's expectation, or nil if it has another verb.
func (s *Step) Expect() *Expect { return yamlfile.Find[*Expect](s.Verbs) }

// Action is the value of a step's verb.
type Action interface {
	// Summary describes the step in a few words, beginning with its verb unless it is an expectation.
	Summary() string
	Validate(v *Validator)
}

// The names of Cluster API's own managers. A provider's has the name of its family.
const (
	CoreManager         = "capi"
	BootstrapManager    = "kubeadm-bootstrap"
	ControlPlaneManager = "kubeadm-control-plane"
)

// OnlyForMachines reports whether a manager has no part in a cluster without Machines.
func OnlyForMachines(manager string) bool {
	return manager == BootstrapManager || manager == ControlPlaneManager
}

// HasKnownBug reports whether any expectation is marked as one.
func (s *Scenario) HasKnownBug() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Expect() != nil && step.Expect().KnownBug != "" })
}

// MustFail reports whether a repository has skipped or replaced it. It still runs, to show that this is needed.
func (s *Scenario) MustFail() bool {
	return slices.ContainsFunc(s.Accepted, func(a result.Acceptance) bool { return a.Waive == "" })
}
