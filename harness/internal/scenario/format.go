package scenario

import (
	"reflect"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim/rest"
)

// The slots of the format: the mappings that a Vocabulary can add keys to.
const (
	// Verbs and Faults implement Action, and Claims implement Claim.
	Verbs  = "+verb"
	Faults = "+fault"
	Claims = "+claim"
	// These are more keys of addZones, addCluster and expect. They may implement Field.
	ZoneFields    = "+addZones"
	ClusterFields = "+addCluster"
	ExpectFields  = "+expect"
)

var slots = []string{Verbs, Faults, Claims, ZoneFields, ClusterFields, ExpectFields}

// Word defines a key of a slot, whose value is a T.
func Word[T any](slot, name, doc string) yamlfile.Key {
	return yamlfile.Key{Slot: slot, Name: name, Doc: doc, Type: reflect.TypeFor[*T]()}
}

// Field is a key's value that checks itself, given the position of its mapping.
type Field interface {
	ValidateField(v *Validator, at yamlfile.Position)
}

// Vocabulary is what the core, or one cloud, adds to the format.
type Vocabulary struct {
	// Cloud, unless empty, is the only one whose providers can use the words.
	Cloud string
	// Title names that cloud in sentences, and Routes are those of its API.
	Title  string
	Routes []rest.Route
	Words  []yamlfile.Key
	// Rules are the standing rules.
	Rules []Rule
	// ClusterScoped are kinds that have no namespace. So are PrivateKinds, but one
	// of those affects no other scenario if its name holds the scenario's namespace.
	ClusterScoped, PrivateKinds []string
	// Method says why no call of a method could be recorded, with or without a refusal, or returns nil.
	Method func(name string, refused bool) error
	// ClaimCluster is set if an environment's scenarios share the cloud's names. It claims those of a new cluster.
	ClaimCluster func(v *Validator, at yamlfile.Position, name string, fields yamlfile.Added)
	// NamingKinds can hold those names too, beside the provider's infrastructure cluster.
	NamingKinds []string
}

// Rule is something that every scenario is held to.
type Rule struct{ Name, Doc string }

// Format is the registry through which scenarios are decoded and validated.
type Format struct {
	Vocabularies []Vocabulary
	Providers    map[string]Provider
}

// Keys returns every word, for yamlfile.Decode.
func (f Format) Keys() []yamlfile.Key {
	var keys []yamlfile.Key
	for _, vocabulary := range f.Vocabularies {
		keys = append(keys, vocabulary.Words...)
	}
	return keys
}

// Rules returns every standing rule.
func (f Format) Rules() []Rule {
	var rules []Rule
	for _, vocabulary := range f.Vocabularies {
		rules = append(rules, vocabulary.Rules...)
	}
	return rules
}

// names lists the keys of a slot.
func (f Format) names(slot string) string {
	var names []string
	for _, key := range f.Keys() {
		if key.Slot == slot {
			names = append(names, key.Name)
		}
	}
	return strings.Join(names, ", ")
}

// Added checks the keys that a mapping has in a slot: that the provider's cloud has them, and each Field.
// It reports whether the provider has them all.
func (v *Validator) Added(at yamlfile.Position, slot string, added yamlfile.Added) bool {
	for _, entry := range added {
		for _, vocabulary := range v.format.Vocabularies {
			owns := slices.ContainsFunc(vocabulary.Words, func(k yamlfile.Key) bool { return k.Slot == slot && k.Name == entry.Key })
			if owns && vocabulary.Cloud != "" && v.Provider.Name != "" && vocabulary.Cloud != v.Provider.Cloud {
				v.Supports(at.Field(entry.Key), false, entry.Key)
				return false
			}
		}
		if field, ok := entry.Value.(Field); ok {
			field.ValidateField(v, at)
		}
	}
	return true
}

// One checks a slot that takes exactly one key, and reports whether that can be validated in its turn.
// whole and part read like "a step" and "verb".
func (v *Validator) One(at yamlfile.Position, slot string, added yamlfile.Added, whole, part string) bool {
	switch len(added) {
	case 0:
		v.Addf(at, "%s has no %s; add one of: %s", whole, part, v.format.names(slot))
	case 1:
		return v.Added(at, slot, added)
	default:
		v.Addf(at.Field(added[1].Key), "%s has one %s, and this has %s and %s; start a step for each, with its own dash", whole, part, added[0].Key, added[1].Key)
	}
	return false
}
