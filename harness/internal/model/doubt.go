package model

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// A blank is a part of a template that has no value yet: a variable of clusterctl, or an action of Helm.
var (
	variable = regexp.MustCompile(`\$\{\w+\}`)
	blank    = regexp.MustCompile(variable.String() + `|\{\{.*?\}\}`)
)

// HasBlank reports whether text from a template has a part without a value.
func HasBlank(text string) bool { return strings.Contains(text, "{") && blank.MatchString(text) }

// Blanks returns the blanks in decoded JSON, if the input may have any.
func (w *World) Blanks(values ...any) []string {
	if !w.Templates {
		return nil
	}
	var found []string
	for _, value := range values {
		switch v := value.(type) {
		case string:
			if HasBlank(v) {
				found = append(found, blank.FindAllString(v, -1)...)
			}
		case []any:
			found = append(found, w.Blanks(v...)...)
		case map[string]any:
			for name, item := range v {
				found = append(found, w.Blanks(name, item)...)
			}
		}
	}
	return found
}

// MayEqual reports whether two texts are the same, or could be once their blanks have values.
func (w *World) MayEqual(a, b string) bool {
	if a == b || !w.Templates || !HasBlank(a) && !HasBlank(b) {
		return a == b
	}
	if !HasBlank(a) {
		a, b = b, a
	}
	// A blank can stand for anything, so only the text before the first and after the last can rule that out.
	x, y := blank.Split(a, -1), blank.Split(b, -1)
	head, tail := x[0], x[len(x)-1]
	return (strings.HasPrefix(y[0], head) || len(y) > 1 && strings.HasPrefix(head, y[0])) &&
		(strings.HasSuffix(y[len(y)-1], tail) || len(y) > 1 && strings.HasSuffix(tail, y[len(y)-1]))
}

// doubt is why an object cannot be judged.
type doubt struct {
	sentence string
	// blanks stand where a whole mapping, list or boolean should.
	blanks []any
}

func (w *World) doubtOf(r ref, o object) (d doubt) {
	if w.AnyVersion {
		return d
	}
	name, apiVersion := r.kind.Name+" "+r.name, o.Text("apiVersion")
	if where := w.Disputed[history.Key{Kind: r.kind.Name, Namespace: r.namespace, Name: r.name}]; where != "" {
		return doubt{sentence: fmt.Sprintf("%s comes from both %s; explain one of them at a time", name, where)}
	}
	if !r.kind.Knows(apiVersion) {
		return doubt{sentence: fmt.Sprintf("%s is of %s, and only the rules of %s are known", name, apiVersion, strings.Join(r.kind.Versions, " and "))}
	}
	for _, field := range r.kind.Newer {
		if valuesAt(map[string]any(o), r.kind.path(field)) != nil {
			return doubt{sentence: fmt.Sprintf("%s has %s, so it is for a later release than those whose rules are known", name, field)}
		}
	}
	for path, shape := range r.kind.Shapes(apiVersion) {
		for _, value := range valuesAt(map[string]any(o), path) {
			if _, text := value.(string); text && shape != Text {
				d.blanks = append(d.blanks, value)
			}
		}
	}
	return d
}

// Doubt records something that leaves the answer unknown. The cluster then gets no verdicts.
func (s *Subject) Doubt(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(s.doubts, sentence) {
		s.doubts = append(s.doubts, sentence)
	}
}

// Unknown says that the answer depends on some values, and reports whether they have blanks.
func (s *Subject) Unknown(values ...any) bool {
	found := s.World.Blanks(values...)
	for _, name := range found {
		s.blanks[name] = true
	}
	return found != nil
}

func (s *Subject) doubted() bool { return len(s.doubts)+len(s.blanks) > 0 }

// depends says that the answer depends on an object, which may be nil.
func (s *Subject) depends(kind Kind, o object) {
	if o == nil {
		return
	}
	if d := s.World.doubts[refOf(kind, o)]; d.sentence != "" {
		s.Doubt("%s", d.sentence)
	} else {
		s.Unknown(d.blanks...)
	}
}

// unplaced reports whether an object of a namespaced kind leaves its namespace to whoever applies it.
func unplaced(o object) bool { return o != nil && o.Text("metadata", "namespace") == "" }

// Candidate returns an object that may yet turn out to have a namespace and name. With no name, any will do.
func (w *World) Candidate(kind Kind, namespace, name string) history.Object {
	objects := w.vague[kind]
	if w.Blanks(namespace, name) != nil {
		objects = w.List(kind, "")
	}
	for _, o := range objects {
		here := !kind.Namespaced || unplaced(o) || w.MayEqual(namespace, NamespaceOf(o))
		if here && (name == "" && NamespaceOf(o) != namespace || name != "" && w.MayEqual(name, o.Name())) {
			return o
		}
	}
	return nil
}

// suspect doubts the answer if there is a Candidate.
func (s *Subject) suspect(kind Kind, namespace, name string) {
	o := s.World.Candidate(kind, namespace, name)
	if o != nil && name != "" && name != o.Name() {
		s.Unknown(name, o.Name())
	}
	if o != nil && kind.Namespaced && namespace != NamespaceOf(o) && !s.Unknown(namespace, NamespaceOf(o)) {
		s.Doubt("%s %s has no namespace, so it may or may not be applied in %s; say where with -n", kind.Name, o.Name(), namespace)
	}
}

// Get returns an object that the answer depends on, or nil.
func (s *Subject) Get(kind Kind, namespace, name string) history.Object {
	o := s.World.Get(kind, namespace, name)
	if s.depends(kind, o); o == nil && name != "" {
		s.suspect(kind, namespace, name)
	}
	return o
}

// Beside returns the objects of a kind in the cluster's namespace, on all of which the answer depends.
func (s *Subject) Beside(kind Kind) []history.Object {
	s.suspect(kind, s.Namespace, "")
	return s.World.List(kind, s.Namespace)
}

// concludeDoubts puts them first among the open questions, and adds those about the input as a whole.
func (s *Subject) concludeDoubts() {
	if names := slices.Sorted(maps.Keys(s.blanks)); names != nil {
		fix := "set it in the environment"
		if len(names) > 1 {
			fix = "set them in the environment"
		}
		if strings.HasPrefix(names[len(names)-1], "{{") {
			fix = "render the template first"
		}
		s.Doubt("The answer depends on the value of %s; %s", Some(names), fix)
	}
	if s.World.placed && unplaced(s.cluster) {
		s.Unsettle("The Cluster has no namespace, and is taken to be in default; say where it is applied with -n")
	}
	s.Undetermined = s.Undetermined || s.doubted()
	s.Unsettled = slices.Concat(s.doubts[:min(len(s.doubts), MaxForeign)], s.Unsettled, s.World.Caveats)
	if s.Undetermined && len(s.Unsettled) > 0 {
		s.Gap = s.Unsettled[0]
	}
}
