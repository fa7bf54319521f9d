package explore

import (
	"cmp"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// What a failure can break besides the guarantees of the contract.
const (
	writesStop      = "writes-stop"
	managersStayUp  = "managers-stay-up"
	changesAccepted = "changes-accepted"
)

// failure is one run of a sequence that the provider failed.
type failure struct {
	// sequence ends with the operation whose check failed.
	sequence sequence
	// symptom is what was broken, or the id of the known defect that explains all of it.
	symptom string
	known   bool
	detail  *result.Failure
	run     int
}

func newFailure(s *script, r result.Scenario) *failure {
	step := slices.IndexFunc(r.Steps, func(step result.Step) bool { return !step.Status.OK() })
	if step < 0 || step >= len(s.Steps) {
		step = len(s.Steps) - 1
	}
	f := &failure{detail: r.Failure, sequence: s.sequence.with(s.sequence.operations[:s.operationOf[step]+1])}
	if f.sequence.operations == nil {
		f.sequence = s.sequence
	}
	var guarantees, defects []string
	for _, row := range r.Failure.Observed {
		if row.Defect != "" {
			defects = append(defects, row.Defect)
		} else if row.Guarantee != "" {
			guarantees = append(guarantees, row.Guarantee)
		}
	}
	switch {
	case guarantees != nil:
		f.symptom = slices.MinFunc(guarantees, byDepth)
	case defects != nil:
		f.symptom, f.known = slices.Min(defects), true
	case len(r.Failure.Observed) > 0:
		f.symptom = writesStop
	case s.Steps[step].Expect() == nil && !r.Failure.Crashed:
		f.symptom = changesAccepted
	default:
		f.symptom = managersStayUp
	}
	return f
}

// byDepth puts a cause before the symptoms that follow from it, so that one defect has one name.
func byDepth(a, b string) int {
	order := []string{check.NamespacesIsolated, check.DeletionsFinish, check.ClustersProvision, check.DomainsConverge, check.ClusterAgrees, check.ConditionsAgree}
	return cmp.Compare(slices.Index(order, a), slices.Index(order, b))
}

// trigger describes the last operation, apart from the names and values that it uses.
func (q sequence) trigger() string {
	op := q.operations[len(q.operations)-1]
	if op.fault != noFault {
		return string(op.fault)
	}
	if op.verb == edit {
		for p := range op.settings {
			return "edit-" + string(p)
		}
	}
	return string(op.verb) + "-" + string(op.target.class)
}

// key is equal for failures that are taken to be one.
func (f *failure) key() string {
	if f.known || f.symptom == managersStayUp {
		return f.symptom
	}
	return f.symptom + "-after-" + f.sequence.trigger()
}

func simplest(a, b *failure) int {
	return cmp.Or(compare(a.sequence, b.sequence), cmp.Compare(a.run, b.run))
}
