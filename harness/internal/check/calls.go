package check

import (
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Call describes a call to a simulator. Target is a prefix; it and User may be empty.
type Call struct {
	Method, Target, User string
	// Refused asks for a call that the simulator refused, in place of one that succeeded.
	Refused bool
}

func (c Call) String() string {
	return strings.Join(strings.Fields(c.Method+" "+c.Target), " ")
}

func (c Call) matches(e history.Event) bool {
	return (e.Error != "") == c.Refused && e.Text == c.Method && strings.HasPrefix(e.Target, c.Target) && (c.User == "" || e.User == c.User)
}

// Calls is true when each call has been made, and the first of each came in this order.
// Taking the first means that a call made too early is not excused by a later one.
type Calls []Call

// Scopes implements Condition.
func (Calls) Scopes() []history.Scope { return nil }

// Eval implements Condition.
func (calls Calls) Eval(view history.View) Finding {
	events := view.Events(history.Call)
	finding := Finding{OK: len(calls) > 0}
	// next holds where to look for each description, so that one given twice needs two calls.
	next := map[Call]int{}
	previous := -1
	for _, call := range calls {
		i := next[call]
		for i < len(events) && !call.matches(events[i]) {
			i++
		}
		next[call] = i + 1
		row := Row{Subject: call.String(), State: "called"}
		switch {
		case i >= len(events) && call.Refused:
			row.State, row.Note = "-", "no such call was refused"
		case i >= len(events):
			row.State, row.Note = "-", "no such call succeeded"
		case i < previous:
			row.Note = "too early: before " + events[previous].Text
		default:
			previous = i
		}
		finding.OK = finding.OK && row.Note == ""
		finding.Rows = append(finding.Rows, row)
	}
	return finding
}
