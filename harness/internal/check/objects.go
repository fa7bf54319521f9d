package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Choice chooses objects of one scope: all of it, those with some labels, or those that others refer to.
type Choice struct {
	Scope  history.Scope
	Labels map[string]string
	// From chooses the referring objects, and Path is their field that holds a name, or a mapping with one.
	From *Choice
	Path []string
	// Where, if set, keeps some of those. Oldest or Newest then keeps one.
	Where          func(history.Object) bool
	Oldest, Newest bool
	// Description names the choice when it is empty.
	Description string
}

// Scopes lists all that the choice reads.
func (c Choice) Scopes() []history.Scope {
	if c.From == nil {
		return []history.Scope{c.Scope}
	}
	return append(c.From.Scopes(), c.Scope)
}

// Objects returns the chosen objects that exist. whole is false if a reference leads nowhere.
func (c Choice) Objects(view history.View) (objects []history.Object, whole bool) {
	objects, whole = c.candidates(view)
	if c.Where != nil {
		objects = slices.DeleteFunc(objects, func(o history.Object) bool { return !c.Where(o) })
	}
	// A timestamp has whole seconds, and a VM has none.
	born := func(o history.Object) time.Time {
		at, _ := view.Born(history.Key{Kind: c.Scope.Kind, Namespace: c.Scope.Namespace, Name: o.Name()}).Settled()
		return at
	}
	byAge := func(a, b history.Object) int {
		return cmp.Or(cmp.Compare(a.Text("metadata", "creationTimestamp"), b.Text("metadata", "creationTimestamp")), born(a).Compare(born(b)))
	}
	switch {
	case len(objects) == 0:
	case c.Oldest:
		objects = []history.Object{slices.MinFunc(objects, byAge)}
	case c.Newest:
		objects = []history.Object{slices.MaxFunc(objects, byAge)}
	}
	return objects, whole
}

func (c Choice) candidates(view history.View) (objects []history.Object, whole bool) {
	if c.From == nil {
		return slices.DeleteFunc(view.List(c.Scope), func(o history.Object) bool { return !c.matches(o) }), true
	}
	referrers, whole := c.From.Objects(view)
	for _, referrer := range referrers {
		key, reference := history.Key(c.Scope), referrer.Map(c.Path...)
		key.Name = cmp.Or(referrer.Text(c.Path...), reference.Text("name"))
		if key.Kind == history.VMKind {
			// A provider ID ends with the VM's.
			key.Name = strings.ToLower(path.Base(key.Name))
		}
		target := view.Get(key)
		// A reference to another kind or namespace must not be taken for a namesake in this one.
		if target == nil || cmp.Or(reference.Text("kind"), target.Key().Kind) != target.Key().Kind || cmp.Or(reference.Text("namespace"), key.Namespace) != key.Namespace {
			whole = false
		} else if !slices.ContainsFunc(objects, func(o history.Object) bool { return o.Name() == key.Name }) {
			objects = append(objects, target)
		}
	}
	return objects, whole
}

// EverChose reports whether any version in a record has the choice's name and labels.
func (c Choice) EverChose(record *history.Record) bool {
	return slices.ContainsFunc(record.Latest().Past(c.Scope), func(v history.Version) bool { return c.matches(v.Object) })
}

func (c Choice) matches(object history.Object) bool {
	for name, want := range c.Labels {
		if value, ok := object.Label(name); !ok || value != want {
			return false
		}
	}
	return true
}

// each judges every chosen object. It is false if there is none.
func (c Choice) each(view history.View, judge func(history.Object) Row) Finding {
	objects, whole := c.Objects(view)
	finding := Finding{OK: true}
	if len(objects) == 0 || !whole {
		finding = Finding{Rows: []Row{{Subject: c.Description, State: "-", Note: "does not exist"}}}
	}
	for _, object := range objects {
		row := judge(object)
		row.Subject = object.Title()
		finding.OK = finding.OK && row.Note == ""
		finding.Rows = append(finding.Rows, row)
	}
	return finding
}

// Satisfies is true when objects are chosen and a predicate is true of each.
type Satisfies struct {
	Choice
	// Predicate is false, with an error that says why, if it cannot be evaluated.
	Predicate func(map[string]any) (bool, error)
	// Count is how many must be chosen, or 0 for at least one.
	Count int
}

// Eval implements Condition.
func (s Satisfies) Eval(view history.View) Finding {
	chosen := 0
	finding := s.each(view, func(object history.Object) Row {
		chosen++
		switch ok, err := s.Predicate(object); {
		case err != nil:
			return Row{State: "false", Note: err.Error()}
		case !ok:
			return Row{State: "false", Note: "the expression is not true"}
		}
		return Row{State: "true"}
	})
	if s.Count != 0 && chosen != s.Count {
		finding.OK = false
		finding.Rows = append(finding.Rows, Row{Subject: s.Description, State: fmt.Sprint(chosen, " chosen"), Note: fmt.Sprint("expected ", s.Count)})
	}
	return finding
}

// Absent is true when no object is chosen.
type Absent struct{ Choice }

// Eval implements Condition.
func (a Absent) Eval(view history.View) Finding {
	objects, _ := a.Objects(view)
	finding := Finding{OK: len(objects) == 0}
	for _, object := range objects {
		row := Row{Subject: object.Title(), State: "exists", Note: "not marked for deletion"}
		if object.Deleting() {
			row.Note = fmt.Sprint("marked for deletion, held by ", object.Field("metadata", "finalizers"))
		}
		finding.Rows = append(finding.Rows, row)
	}
	return finding
}

// Quiet is true when objects are chosen, and holds only while nothing writes to them.
type Quiet struct{ Choice }

// Eval implements Condition.
func (q Quiet) Eval(view history.View) Finding {
	var versions []string
	finding := q.each(view, func(object history.Object) Row {
		version := object.Text("metadata", "resourceVersion")
		versions = append(versions, version)
		return Row{State: "resourceVersion " + version}
	})
	finding.Stamp = strings.Join(versions, " ")
	return finding
}
