package judge

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/behaviour"
	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// SameState is the guarantee that State checks.
const SameState = "same-state"

// State is true when some facts have the values wanted. It knows nothing of any provider.
//
// "KIND count" and "KIND names" are of all the objects of a kind. "KIND NAME PATH" is a value in one object or, for a
// mapping or a list, its keys, so that nothing can be added unseen.
type State struct {
	// Namespace is the scenario's own. An object in another is named SUFFIX/NAME.
	Namespace, InfrastructureKind string
	// Described objects are the provider's to write. Counted ones, and those of the Cloud's kinds, may have generated names.
	Described, Counted []history.Scope
	Cloud              []string
	Want               map[string]string
}

var factName = regexp.MustCompile(`^[A-Z]\w* (count|names|\S+ \S.*)$`)

// IsFact reports whether text has the form of a fact's name.
func IsFact(text string) bool { return factName.MatchString(text) }

// Scopes implements Condition.
func (s State) Scopes() []history.Scope {
	scopes := slices.Concat(s.Described, s.Counted)
	for _, kind := range s.Cloud {
		scopes = append(scopes, history.Scope{Kind: kind})
	}
	return scopes
}

// Eval implements Condition.
func (s State) Eval(view history.View) Finding {
	facts := s.Facts(view)
	var rows []Row
	for _, name := range slices.Sorted(maps.Keys(s.Want)) {
		if got := cmp.Or(facts[name], "unset"); facts[name] != s.Want[name] {
			words := strings.SplitN(name, " ", 3)
			rows = append(rows, Row{
				Subject: name, State: got, Note: fmt.Sprintf("it is %s, but should be %s", got, s.Want[name]), Guarantee: SameState,
				Fact: result.Fact{Kind: words[0], Path: words[len(words)-1], Value: got},
			})
		}
	}
	return Finding{OK: rows == nil && len(s.Want) > 0, Rows: rows}
}

// Facts returns all of them.
func (s State) Facts(view history.View) map[string]string {
	f, byKind := facts{}, map[string][]string{}
	for _, scope := range s.Scopes() {
		names := byKind[scope.Kind]
		for _, o := range view.List(scope) {
			names = append(names, o.Name())
			switch subject := s.subject(o); {
			case slices.Contains(s.Described, scope):
				f.add(subject+" status", o.Field("status"))
				f[subject+" metadata.finalizers"] = set(o.Texts("metadata", "finalizers"))
			case scope.Kind == capi.ClusterKind:
				// The rest of its status follows the Machines at Cluster API's own pace.
				f.add(subject+" status.failureDomains", o.Field("status", "failureDomains"))
			}
		}
		byKind[scope.Kind] = names
	}
	for kind, names := range byKind {
		// A VM is recorded under its ID.
		if f[kind+" count"] = strconv.Itoa(len(names)); slices.Contains(s.Cloud, kind) && kind != history.VMKind {
			f[kind+" names"] = set(names)
		}
	}
	return f
}

func (s State) subject(o history.Object) string {
	key := o.Key()
	// A ClusterClass gives it a generated name.
	if cluster, ok := o.Label("cluster.x-k8s.io/cluster-name"); ok && key.Kind == s.InfrastructureKind {
		key.Name = cluster
	}
	if suffix, ok := strings.CutPrefix(key.Namespace, s.Namespace+"-"); ok {
		key.Name = suffix + "/" + key.Name
	}
	return key.String()
}

type facts map[string]string

func set(names []string) string {
	return "{" + strings.Join(slices.Sorted(slices.Values(names)), " ") + "}"
}

// add notes each value, and the keys of each mapping and list.
func (f facts) add(path string, value any) {
	behaviour.Walker{
		Leaf:   func(path, value string) { f[path] = value },
		Branch: func(path string, keys []string) { f[path] = set(keys) },
	}.Walk(path, value)
}
