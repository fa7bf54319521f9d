package judge

import (
	"fmt"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

func TestAnErrorOfCELNeverPasses(t *testing.T) {
	now, scope := time.Now(), history.Scope{Kind: "Zone"}
	var versions []history.Version
	for _, name := range []string{"a", "b"} {
		versions = append(versions, history.Version{At: now, Key: history.Key{Kind: "Zone", Name: name}, Object: history.Object{"name": name}})
	}
	view := history.NewRecord(now, versions).Latest()
	// ofB gives one result for b, and another, which may be an error, for a.
	ofB := func(truth bool, ofA string) *Expression {
		return &Expression{Source: fmt.Sprintf(`self.name == "a" ? %s : %t`, ofA, truth)}
	}
	const unset, broken = "self.none == 1", "1 / (size(self.name) - 1) == 1"
	for name, c := range map[string]struct {
		Condition
		ok, mistake bool
	}{
		"absent":                 {Absent{Choice{Scope: scope, Where: ofB(false, "false")}}, true, false},
		"absent, where is unset": {Absent{Choice{Scope: scope, Where: ofB(false, unset)}}, false, true},
		"absent, where fails":    {Absent{Choice{Scope: scope, Where: ofB(false, broken)}}, false, true},
		"absent, one is chosen":  {Absent{Choice{Scope: scope, Where: ofB(true, unset)}}, false, false},
		"quiet, where fails":     {Quiet{Choice{Scope: scope, Where: ofB(true, broken)}}, false, true},
		"cel, where is unset":    {Satisfies{Choice: Choice{Scope: scope, Where: ofB(true, unset)}, Expression: ofB(true, "false")}, true, false},
		"cel, where fails":       {Satisfies{Choice: Choice{Scope: scope, Where: ofB(true, broken)}, Expression: ofB(true, "false")}, false, true},
		"cel is unset":           {Satisfies{Choice: Choice{Scope: scope}, Expression: ofB(true, unset)}, false, false},
		"cel fails":              {Satisfies{Choice: Choice{Scope: scope}, Expression: ofB(true, broken)}, false, true},
	} {
		if finding := c.Eval(view); finding.OK != c.ok || (finding.Mistake != nil) != c.mistake {
			t.Errorf("%s: got %+v", name, finding)
		}
	}
}
