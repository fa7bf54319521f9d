package scenario

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Provider is what validation needs to know of a provider.
type Provider struct {
	Name string
	// Family is the name of its manager, and of its component for --provider.
	Family string
	// Cloud names its built-in simulator, if it has one.
	Cloud string
	// Gates lists the feature gates of its managers. With AnyGate they are not
	// known until the managers are built.
	Gates   []string
	AnyGate bool
	// ZoneKinds are the kinds that addZones creates, and AvailabilityZoneKinds
	// and ClusterKinds likewise. A provider without one lacks the verb.
	ZoneKinds, AvailabilityZoneKinds, ClusterKinds []string
	// ZonesClusterScoped is set if zones belong to no namespace, and
	// ZonesIsolated if one scenario's clusters still cannot see another's zones.
	ZonesClusterScoped, ZonesIsolated bool
	// Selector, ZoneList and Machines say which fields of addCluster it supports.
	Selector, ZoneList, Machines bool
	// MachineTemplateKind is the kind of its infrastructure machine templates.
	MachineTemplateKind string
	// Contract is set if its failure domains are modelled well enough for that expectation.
	Contract bool
}

// validator walks a scenario's steps in order, knowing what they have created so far.
type validator struct {
	scenario *Scenario
	provider Provider
	needs    *Needs
	problems yamlfile.Problems

	// created holds the names that steps have created, by kind and namespace.
	created map[place]map[string]*createdObject
	// refused holds the objects that steps expect the API server to refuse.
	refused []placed
	// unsure is set once a step could not be read, so that what it would have
	// created is not reported as missing too.
	unsure  bool
	stopped map[string]bool
	faults  int
}

type place struct{ kind, namespace string }

type placed struct {
	place
	name string
}

type createdObject struct {
	line                   int
	deleted, held, patched bool
}

// Validate reports every problem of a decoded scenario, and works out its Needs.
func Validate(s *Scenario, providers map[string]Provider) yamlfile.Problems {
	return validate(s, providers, false)
}

// ValidateFragment is Validate for steps that may rely on objects made in some other way, and need expect nothing.
func ValidateFragment(s *Scenario, providers map[string]Provider) yamlfile.Problems {
	return validate(s, providers, true)
}

func validate(s *Scenario, providers map[string]Provider, unsure bool) yamlfile.Problems {
	s.Needs = Needs{}
	v := &validator{scenario: s, needs: &s.Needs, unsure: unsure, created: map[place]map[string]*createdObject{}, stopped: map[string]bool{}}
	v.header(providers)
	expectations := 0
	for i := range s.Steps {
		step := &s.Steps[i]
		actions := setFields[Action](step)
		if step.Expect != nil {
			expectations++
		}
		switch {
		case step.Invalid:
			v.unreadable(step)
		case len(actions) == 0:
			v.addf(step.At, "the step has no verb; add one of: %s", fieldNames[Step, Action]())
		case len(actions) > 1:
			v.addf(step.At.Field(actions[1].name), "a step has one verb, and this has %s and %s; start each with its own dash", actions[0].name, actions[1].name)
			v.unsure = true
		default:
			actions[0].value.validate(v)
		}
	}
	if expectations == 0 && s.At.Has("steps") && !v.unsure {
		v.addf(s.At.Field("steps"), "scenario %q has no expectation, so it could not fail; add an expect step", s.Name)
	}
	s.Needs.Exclusive = s.Needs.Exclusive || s.Needs.Disposable
	return v.problems
}

// unreadable checks what can still be checked of a step that Decode has complained of.
func (v *validator) unreadable(step *Step) {
	if step.Expect == nil {
		v.unsure = true
		return
	}
	if step.Expect.CEL != nil && *step.Expect.CEL != "" {
		step.Expect.CEL.compile(v, step.Expect)
	}
	if step.Expect.Cluster != "" {
		v.cluster(step.Expect.At.Field("cluster"), step.Expect.Namespace, step.Expect.Cluster)
	}
}

func (v *validator) header(providers map[string]Provider) {
	s := v.scenario
	if s.At.Has("apiVersion") && s.APIVersion != APIVersion {
		v.addf(s.At.Field("apiVersion"), "unknown apiVersion %q; use %s", s.APIVersion, APIVersion)
	}
	if s.At.Has("name") && (strings.TrimSpace(s.Name) == "" || len(s.Name) > 128 || strings.ContainsAny(s.Name, "\n\t")) {
		v.addf(s.At.Field("name"), "a scenario's name must be one line of 1 to 128 characters")
	}
	for _, label := range s.Labels {
		if strings.TrimSpace(label) == "" {
			v.addf(s.At.Field("labels"), "a label is empty; remove it")
		}
	}
	var known bool
	if v.provider, known = providers[s.Provider]; !known {
		if s.At.Has("provider") {
			v.addf(s.At.Field("provider"), "unknown provider %q; %s", s.Provider, yamlfile.Suggest(s.Provider, slices.Collect(maps.Keys(providers))))
		}
		return
	}
	v.gates(s.At.Field("featureGates"), s.FeatureGates)
}

func (v *validator) addf(at yamlfile.Position, format string, args ...any) {
	v.problems.Addf(at, format, args...)
}

func (v *validator) gates(at yamlfile.Position, gates map[string]bool) {
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		if v.provider.Name != "" && !v.provider.AnyGate && !slices.Contains(v.provider.Gates, gate) {
			v.addf(at, "no manager of %s declares the feature gate %q; %s", v.provider.Name, gate, yamlfile.Suggest(gate, v.provider.Gates))
		}
	}
}

// supports reports a feature that the scenario's provider lacks.
func (v *validator) supports(at yamlfile.Position, has bool, feature string) {
	if !has && v.provider.Name != "" {
		v.addf(at, "provider %s does not support %s; remove it, or use another provider", v.provider.Name, feature)
	}
}

// cloud reports a step or field meant for another simulator.
func (v *validator) cloud(at yamlfile.Position, name string) {
	v.supports(at, v.provider.Cloud == name, name)
}

// claim keeps apart the scenarios that use the same name for the same kind of thing.
func (v *validator) claim(kind, name string) {
	if claim := claimOf(kind, name); !slices.Contains(v.needs.Claims, claim) {
		v.needs.Claims = append(v.needs.Claims, claim)
	}
}

func claimOf(kind, name string) string { return kind + " " + name }

// name checks the name of an object to be created.
func (v *validator) name(at yamlfile.Position, what, name string) {
	if len(name) > validation.DNS1123LabelMaxLength || validation.IsDNS1123Subdomain(name) != nil {
		v.addf(at, "%q is not a valid %s name; use up to 63 lower-case letters, digits, dashes and dots", name, what)
	}
}

// MaxSuffix is the longest namespace that a step can name.
const MaxSuffix = 30

// Suffix returns what follows the scenario's own namespace in one that a step names.
func Suffix(namespace string) string {
	if rest, ok := strings.CutPrefix(namespace, NamespaceVariable); ok {
		return strings.TrimPrefix(rest, "-")
	}
	return namespace
}

// NamespaceVariable stands for the scenario's own namespace.
const NamespaceVariable = "${NAMESPACE}"

// namespace checks the namespace field of the mapping at a position.
func (v *validator) namespace(at yamlfile.Position, namespace string) {
	if suffix := Suffix(namespace); suffix != "" && (len(suffix) > MaxSuffix || validation.IsDNS1123Label(suffix) != nil) {
		v.addf(at.Field("namespace"), "%q is not a valid namespace; use up to %d lower-case letters, digits and dashes", namespace, MaxSuffix)
	}
}

func (v *validator) labels(at yamlfile.Position, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if validation.IsQualifiedName(key) != nil || validation.IsValidLabelValue(labels[key]) != nil {
			v.addf(at, "%q is not a valid Kubernetes label; use up to 63 letters, digits, dashes, dots and underscores on each side", key+"="+labels[key])
		}
	}
}
