// Package judge turns the record of a scenario into its outcome: the expectations, the standing rules and whether each
// applies, known defects and blame. It does no I/O and reads no clock. What it cannot yet tell, it asks to have recorded.
package judge

import (
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// Condition is a statement about the world at one moment. One that a step states is recorded as JSON, and has a row in Judge.conditions.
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
	// Final, if it is false, says that nothing can make it true any more.
	Final bool
}

// Row is the state of one thing that a condition reads, and what is wrong with it.
type Row struct {
	// Object is the one that it is about, if there is one.
	Object               history.Key
	Subject, State, Note string
	// Guarantee is the part of the contract that is broken, and Defect the id of the known defect that fits, if any.
	Guarantee, Defect string
	Fact              result.Fact
}

func (r Row) observation() result.Observation {
	return result.Observation{Subject: r.Subject, State: r.State, Note: r.Note, Guarantee: r.Guarantee, Defect: r.Defect, Fact: r.Fact}
}
