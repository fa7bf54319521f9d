// Package check judges a recorded history. Everything in it is a pure function:
// nothing here polls, sleeps or talks to a cluster.
package check

import (
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Condition is a statement about the world at one moment.
type Condition interface {
	// Scopes lists everything that Eval reads. The runner records these from
	// the scenario's start, and catches up with them before it accepts a verdict.
	Scopes() []history.Scope
	Eval(history.View) Finding
}

// Finding is the truth of a condition with its evidence. The zero value is false.
type Finding struct {
	OK   bool
	Rows []Row
	// Stamp, if a condition sets it, must stay the same throughout a hold.
	Stamp string
	// Mistake, if it is false, may say that this is only because the scenario's CEL could not be evaluated.
	Mistake error
}

// Row is the state of one thing that a condition reads, and what is wrong with it.
type Row struct {
	Subject, State, Note string
	// Guarantee is the part of the contract that is broken, and Defect the id of the known defect that fits, if any.
	Guarantee, Defect string
}

// Remembering returns a condition that evaluates each past moment only once, for judging one record as it grows.
func Remembering(c Condition) Condition { return remembering{c, map[time.Time]Finding{}} }

type remembering struct {
	Condition
	findings map[time.Time]Finding
}

func (r remembering) Eval(view history.View) Finding {
	at, settled := view.Settled()
	finding, known := r.findings[at]
	if !known {
		finding = r.Condition.Eval(view)
	}
	if settled {
		r.findings[at] = finding
	}
	return finding
}
