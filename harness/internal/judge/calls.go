package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Call describes a call to a simulator. Target is a prefix. A field that is empty matches any call.
type Call struct {
	Method string `json:"method,omitempty"`
	Target string `json:"target,omitempty"`
	User   string `json:"user,omitempty"`
	Zone   string `json:"zone,omitempty"`
	// Refused asks for a call that the simulator refused, in place of one that succeeded.
	Refused bool `json:"refused,omitempty"`
}

func (c Call) String() string {
	text := strings.Join(strings.Fields(cmp.Or(c.Method, "call")+" "+c.Target), " ")
	if c.Zone != "" {
		text += " about " + c.Zone
	}
	if c.User != "" {
		text += " by " + c.User
	}
	return text
}

func (c Call) describes(e history.Event) bool {
	return cmp.Or(c.Method, e.Text) == e.Text && strings.HasPrefix(e.Target, c.Target) && cmp.Or(c.User, e.User) == e.User &&
		(c.Zone == "" || slices.Contains(e.Zones, c.Zone))
}

func (c Call) matches(e history.Event) bool { return (e.Error != "") == c.Refused && c.describes(e) }

// NoCalls is true when none of the calls has been made. One that was refused was still made.
type NoCalls struct {
	Calls []Call
	// FromNow leaves out those from before Begun, when its expectation began.
	FromNow bool
	Begun   time.Time `json:"-"`
}

// Scopes implements Condition.
func (NoCalls) Scopes() []history.Scope { return nil }

// Eval implements Condition.
func (n NoCalls) Eval(view history.View) Finding {
	events, finding := view.Events(history.Call), Finding{OK: true}
	for _, call := range n.Calls {
		var made []history.Event
		for _, e := range events {
			if (!n.FromNow || !e.At.Before(n.Begun)) && call.describes(e) && (!call.Refused || e.Error != "") {
				made = append(made, e)
			}
		}
		row := Row{Subject: call.String(), State: fmt.Sprint(len(made), " made")}
		if made != nil {
			finding.OK, finding.Final = false, true
			row.Note = "the first was " + Call{Method: made[0].Text, Target: made[0].Target, User: made[0].User, Zone: strings.Join(made[0].Zones, " and ")}.String()
		}
		finding.Rows = append(finding.Rows, row)
	}
	return finding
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
	previous, awaited := -1, ""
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
			row.Note, finding.Final = "too early: before "+events[previous].Text, true
		case awaited != "":
			row.Note, finding.Final = "too early: before "+awaited, true
		default:
			previous = i
		}
		if i >= len(events) {
			awaited = call.String()
		}
		finding.OK = finding.OK && row.Note == ""
		finding.Rows = append(finding.Rows, row)
	}
	return finding
}

// awaits reports whether a condition describes a call.
func awaits(c Condition, e history.Event) bool {
	switch c := c.(type) {
	case remembering:
		return awaits(c.Condition, e)
	case NoCalls:
		return awaits(Calls(c.Calls), e)
	case Calls:
		return slices.ContainsFunc(c, func(call Call) bool { return call.describes(e) })
	}
	return false
}
