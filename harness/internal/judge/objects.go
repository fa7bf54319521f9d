package judge

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
)

// Choice chooses objects of one scope: all of it, those with some labels, or those that others refer to.
type Choice struct {
	Scope  history.Scope
	Labels map[string]string
	// From chooses the referring objects, and Path is their field that holds a name, or a mapping with one.
	From *Choice
	Path []string
	// Where, if set, keeps some of those. Oldest or Newest then keeps one.
	Where          *Expression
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

// errDangling says that a reference leads nowhere.
var errDangling = errors.New("there is no such object; create it, or expect it first")

// Objects returns the chosen objects that exist. One that lacks a field which Where reads is left out.
// The error says that the choice is incomplete: a reference leads nowhere, or Where fails in another way.
func (c Choice) Objects(view history.View) ([]history.Object, error) {
	return c.objects(view, expression.ErrUnset)
}

// objects leaves out those for which Where gives the tolerated error.
func (c Choice) objects(view history.View, tolerated error) ([]history.Object, error) {
	objects, incomplete := c.candidates(view)
	if c.Where != nil {
		objects = slices.DeleteFunc(objects, func(o history.Object) bool {
			keep, err := c.Where.Eval(o)
			if err != nil && !errors.Is(err, tolerated) {
				incomplete = fmt.Errorf("where cannot be evaluated for %s: %w", o.Title(), err)
			}
			return !keep
		})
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
	return objects, incomplete
}

func (c Choice) candidates(view history.View) (objects []history.Object, incomplete error) {
	if c.From == nil {
		return slices.DeleteFunc(view.List(c.Scope), func(o history.Object) bool { return !c.matches(o) }), nil
	}
	referrers, incomplete := c.From.Objects(view)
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
			incomplete = cmp.Or(incomplete, errDangling)
		} else if !slices.ContainsFunc(objects, func(o history.Object) bool { return o.Name() == key.Name }) {
			objects = append(objects, target)
		}
	}
	return objects, incomplete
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
	objects, err := c.Objects(view)
	finding := Finding{OK: true}
	if len(objects) == 0 || err != nil {
		finding = Finding{Rows: []Row{{Subject: c.Description, State: "-", Note: "does not exist"}}}
	}
	if !errors.Is(err, errDangling) {
		finding.Mistake = err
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
	Expression *Expression
	// Count is how many must be chosen, or 0 for at least one.
	Count int
}

// Eval implements Condition.
func (s Satisfies) Eval(view history.View) Finding {
	chosen := 0
	var mistake error
	finding := s.each(view, func(object history.Object) Row {
		chosen++
		switch ok, err := s.Expression.Eval(object); {
		case err != nil:
			if !errors.Is(err, expression.ErrUnset) {
				mistake = fmt.Errorf("the CEL expression cannot be evaluated for %s: %w", object.Title(), err)
			}
			row := Row{State: "false", Note: err.Error()}
			if key := expression.UnsetKey(err); key != "" {
				row.Fact = result.Fact{Kind: s.Scope.Kind, Path: key, Value: "unset"}
			}
			return row
		case !ok:
			return Row{State: "false", Note: "the expression is not true"}
		}
		return Row{State: "true"}
	})
	finding.Mistake = cmp.Or(finding.Mistake, mistake)
	finding.Final = errors.Is(finding.Mistake, expression.ErrCost)
	if s.Count != 0 && chosen != s.Count {
		finding.OK = false
		finding.Rows = append(finding.Rows, Row{Subject: s.Description, State: fmt.Sprint(chosen, " chosen"), Note: fmt.Sprint("expected ", s.Count)})
	}
	return finding
}

// Absent is true when no object is chosen. An object of which Where is neither true nor false is not known to be left out.
type Absent struct{ Choice }

// Eval implements Condition.
func (a Absent) Eval(view history.View) Finding {
	objects, err := a.objects(view, nil)
	if errors.Is(err, expression.ErrUnset) {
		err = fmt.Errorf("%w; test for it first, with has() or in", err)
	}
	if len(objects) == 0 {
		return Finding{OK: err == nil, Mistake: err}
	}
	var finding Finding
	for _, object := range objects {
		row := Row{Object: history.Key{Kind: a.Scope.Kind, Namespace: a.Scope.Namespace, Name: object.Name()}, Subject: object.Title(), State: "exists", Note: "not marked for deletion"}
		if object.Deleting() {
			row.Note = fmt.Sprint("marked for deletion, held by ", object.Field("metadata", "finalizers"))
			row.Fact = result.Fact{Kind: a.Scope.Kind, Path: "metadata.finalizers", Value: set(object.Texts("metadata", "finalizers"))}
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
