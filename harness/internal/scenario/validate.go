package scenario

import (
	"cmp"
	"fmt"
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
	// Others names the managers that its definition runs beside that.
	Others []string
	// Cloud names its simulator, if it has one.
	Cloud string
	// Gates lists the feature gates of its managers. With AnyGate they are not
	// known until the managers are built.
	Gates   []string
	AnyGate bool
	// ZoneKinds are the kinds that addZones creates, ClusterKinds those of addCluster, and SharedZoneKinds
	// those of a cloud.SharedZoneVerb. A provider without one lacks the verb.
	ZoneKinds, SharedZoneKinds, ClusterKinds []string
	// ZonesClusterScoped is set if zones belong to no namespace, and
	// ZonesIsolated if one scenario's clusters still cannot see another's zones.
	ZonesClusterScoped, ZonesIsolated bool
	// CloudKinds are held by the scenario's own cloud, and not by the API server.
	CloudKinds []string
	// Lacks names the verbs of the core that its cloud rules out.
	Lacks []string
	// Selector, ZoneList and Machines say which fields of addCluster it supports.
	Selector, ZoneList, Machines bool
	// VMs is set if its cloud has them, and Alone if that serves one scenario of an environment at a time.
	VMs, Alone bool
	// MachineTemplateKind is the kind of its infrastructure machine templates.
	MachineTemplateKind string
	// Contract is set if its failure domains are modelled well enough for that expectation.
	Contract bool
}

// Validator walks a scenario's steps in order, knowing what they have created so far.
type Validator struct {
	yamlfile.Problems
	Scenario *Scenario
	Provider Provider
	Needs    *Needs
	// Cloud is the vocabulary of the provider's cloud, if it has one.
	Cloud Vocabulary
	// Created holds the names that steps have created.
	Created map[Place]map[string]*Created
	// Unsure is set once a step could not be read, so that what it would have
	// created is not reported as missing too.
	Unsure bool
	// Stopped holds the managers that are not running, and Faults counts those in progress.
	Stopped map[string]bool
	Faults  int

	format Format
	// refused holds the objects that steps expect the API server to refuse.
	refused []placed
}

// Validate reports every problem of a decoded scenario, and works out its Needs.
func (f Format) Validate(s *Scenario) yamlfile.Problems { return f.validate(s, false) }

// ValidateFragment is Validate for steps that may rely on objects made in some other way, and need expect nothing.
func (f Format) ValidateFragment(s *Scenario) yamlfile.Problems { return f.validate(s, true) }

func (f Format) validate(s *Scenario, unsure bool) yamlfile.Problems {
	s.Needs = Needs{}
	v := &Validator{format: f, Scenario: s, Needs: &s.Needs, Unsure: unsure, Created: map[Place]map[string]*Created{}, Stopped: map[string]bool{}}
	v.header(f.Providers)
	v.releases()
	if s.Survey.CrashPoints {
		s.Needs.Intercept(v.Provider.Family)
	}
	expects := false
	for i := range s.Steps {
		step, before := &s.Steps[i], len(v.Problems)
		e := step.Expect()
		expects = expects || e != nil && !e.Optional
		switch {
		case step.Invalid && e != nil:
			if e.Cluster != "" {
				v.Cluster(e.At.Field("cluster"), e.Namespace, e.Cluster)
			}
		case !step.Invalid && v.One(step.At, Verbs, step.Verbs, "a step", "verb"):
			v.Supports(step.At.Field(step.Verb()), !slices.Contains(v.Provider.Lacks, step.Verb()), step.Verb())
			if step.Action().Validate(v); e != nil && step.Immediately {
				v.Addf(step.At.Field("immediately"), "only a change waits for the managers; remove immediately from this expectation")
			}
		case step.Invalid || len(step.Verbs) > 0:
			v.Unsure = true
		}
		// What follows from the lack is no mistake.
		if s.Needs.Unsupported != "" {
			v.Problems = v.Problems[:before]
		}
	}
	if !expects && s.At.Has("steps") && !v.Unsure {
		v.Addf(s.At.Field("steps"), "scenario %q has no expectation, so it could not fail; add an expect step that is not optional", s.Name)
	}
	s.Needs.Exclusive = s.Needs.Exclusive || s.Needs.Disposable || v.Provider.Alone
	return v.Problems
}

func (v *Validator) header(providers map[string]Provider) {
	s := v.Scenario
	if s.At.Has("apiVersion") && s.APIVersion != APIVersion {
		v.Addf(s.At.Field("apiVersion"), "unknown apiVersion %q; use %s", s.APIVersion, APIVersion)
	}
	if s.At.Has("name") && (strings.TrimSpace(s.Name) == "" || len(s.Name) > 128 || strings.ContainsAny(s.Name, "\n\t")) {
		v.Addf(s.At.Field("name"), "a scenario's name must be one line of 1 to 128 characters")
	}
	for _, label := range s.Labels {
		if strings.TrimSpace(label) == "" {
			v.Addf(s.At.Field("labels"), "a label is empty; remove it")
		}
	}
	var rules []string
	for _, rule := range v.format.Rules() {
		rules = append(rules, rule.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Waive)) {
		if !slices.Contains(rules, name) {
			v.Addf(s.At.Field("waive"), "unknown rule %q; %s", name, yamlfile.Suggest(name, rules))
		} else if strings.TrimSpace(s.Waive[name]) == "" {
			v.Addf(s.At.Field("waive"), "the waiver of %s has no reason; say why the rule does not apply", name)
		}
	}
	var known bool
	if v.Provider, known = providers[s.Provider]; !known {
		if s.At.Has("provider") {
			v.Addf(s.At.Field("provider"), "unknown provider %q; %s (--provider-file adds your own)", s.Provider, yamlfile.Suggest(s.Provider, slices.Collect(maps.Keys(providers))))
		}
		return
	}
	v.Gates(s.At.Field("featureGates"), s.FeatureGates)
	for _, vocabulary := range v.format.Vocabularies {
		if vocabulary.Cloud == v.Provider.Cloud {
			v.Cloud = vocabulary
		}
	}
}

// Gates reports the feature gates that no manager declares.
func (v *Validator) Gates(at yamlfile.Position, gates map[string]bool) {
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		if v.Provider.Name != "" && !v.Provider.AnyGate && !slices.Contains(v.Provider.Gates, gate) {
			v.Addf(at, "no manager of %s declares the feature gate %q; %s", v.Provider.Name, gate, yamlfile.Suggest(gate, v.Provider.Gates))
		}
	}
}

// Supports reports a feature that the scenario's provider lacks.
func (v *Validator) Supports(at yamlfile.Position, has bool, feature string) {
	switch {
	case has || v.Provider.Name == "":
	case v.Scenario.Generic:
		v.Needs.Unsupported = cmp.Or(v.Needs.Unsupported, fmt.Sprintf("provider %s does not support %s, which line %d needs", v.Provider.Name, feature, at.Line))
	default:
		v.Addf(at, "provider %s does not support %s; remove it, or use another provider", v.Provider.Name, feature)
	}
}

// Claim keeps apart the scenarios that use the same name for the same kind of thing.
func (v *Validator) Claim(kind, name string) {
	if claim := claimOf(kind, name); !slices.Contains(v.Needs.Claims, claim) {
		v.Needs.Claims = append(v.Needs.Claims, claim)
	}
}

func claimOf(kind, name string) string { return kind + " " + name }

// Name checks the name of an object to be created.
func (v *Validator) Name(at yamlfile.Position, what, name string) {
	if len(name) > validation.DNS1123LabelMaxLength || validation.IsDNS1123Subdomain(name) != nil {
		v.Addf(at, "%q is not a valid %s name; use up to 63 lower-case letters, digits, dashes and dots", name, what)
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

// Namespace checks the namespace field of the mapping at a position.
func (v *Validator) Namespace(at yamlfile.Position, namespace string) {
	if suffix := Suffix(namespace); suffix != "" && (len(suffix) > MaxSuffix || validation.IsDNS1123Label(suffix) != nil) {
		v.Addf(at.Field("namespace"), "%q is not a valid namespace; use up to %d lower-case letters, digits and dashes", namespace, MaxSuffix)
	}
}

// Labels checks Kubernetes labels.
func (v *Validator) Labels(at yamlfile.Position, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if validation.IsQualifiedName(key) != nil || validation.IsValidLabelValue(labels[key]) != nil {
			v.Addf(at, "%q is not a valid Kubernetes label; use up to 63 letters, digits, dashes, dots and underscores on each side", key+"="+labels[key])
		}
	}
}

// NamespaceAt checks a namespace that is not under the key "namespace".
func (v *Validator) NamespaceAt(at yamlfile.Position, namespace string) {
	v.Namespace(yamlfile.Position{File: at.File, Line: at.Line}, namespace)
}
