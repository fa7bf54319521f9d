package check

import (
	"errors"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario/expression"
)

func TestAnErrorOfCELNeverPasses(t *testing.T) {
	now, scope := time.Now(), history.Scope{Kind: "Zone"}
	var versions []history.Version
	for _, name := range []string{"a", "b"} {
		versions = append(versions, history.Version{At: now, Key: history.Key{Kind: "Zone", Name: name}, Object: history.Object{"name": name}})
	}
	view := history.NewRecord(now, versions).Latest()
	// ofB gives an error for a, and a result for b.
	ofB := func(truth bool, err error) Predicate {
		return func(o history.Object) (bool, error) {
			if o.Text("name") == "a" {
				return false, err
			}
			return truth, nil
		}
	}
	broken := errors.New("division by zero")
	for name, c := range map[string]struct {
		Condition
		ok, mistake bool
	}{
		"absent":                 {Absent{Choice{Scope: scope, Where: ofB(false, nil)}}, true, false},
		"absent, where is unset": {Absent{Choice{Scope: scope, Where: ofB(false, expression.ErrUnset)}}, false, true},
		"absent, where fails":    {Absent{Choice{Scope: scope, Where: ofB(false, broken)}}, false, true},
		"absent, one is chosen":  {Absent{Choice{Scope: scope, Where: ofB(true, expression.ErrUnset)}}, false, false},
		"quiet, where fails":     {Quiet{Choice{Scope: scope, Where: ofB(true, broken)}}, false, true},
		"cel, where is unset":    {Satisfies{Choice: Choice{Scope: scope, Where: ofB(true, expression.ErrUnset)}, Predicate: ofB(true, nil)}, true, false},
		"cel, where fails":       {Satisfies{Choice: Choice{Scope: scope, Where: ofB(true, broken)}, Predicate: ofB(true, nil)}, false, true},
		"cel is unset":           {Satisfies{Choice: Choice{Scope: scope}, Predicate: ofB(true, expression.ErrUnset)}, false, false},
		"cel fails":              {Satisfies{Choice: Choice{Scope: scope}, Predicate: ofB(true, broken)}, false, true},
	} {
		if finding := c.Eval(view); finding.OK != c.ok || (finding.Mistake != nil) != c.mistake {
			t.Errorf("%s: got %+v", name, finding)
		}
	}
}
