package explore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// What a failure can break besides the guarantees of the contract, and the standing rules.
const (
	managersStayUp  = "managers-stay-up"
	changesAccepted = "changes-accepted"
	claimsHold      = "claims-hold"
)

// claimed names what a claim guarantees, if its rows do not. Any other is a scenario's own.
var claimed = map[string]string{"machines": "machines-run", "vms": "vms-match", "absent": judge.DeletionsFinish}

// failure is one run of a script that the provider failed.
type failure struct {
	// sequence ends with the operation whose check failed. Or else variant is set, with the facts that it got wrong.
	sequence sequence
	variant  *variant
	facts    map[string]string
	// symptom is what was broken, or the id of the known defect that explains all of it.
	symptom string
	known   bool
	// signs are each thing that was wrong, apart from names. Failures that share one are taken for one defect.
	signs   []string
	outcome result.Scenario
	run     int
}

func newFailure(s *script, r result.Scenario) *failure {
	f := &failure{outcome: r, sequence: s.sequence, variant: s.variant}
	// claim is empty if a change failed, or a standing rule.
	claim, what := "", "the end"
	if i := slices.IndexFunc(r.Steps, func(step result.Step) bool { return !step.Status.OK() }); i >= 0 {
		if what = s.Steps[i].Verb(); s.Steps[i].Expect() != nil {
			claim = s.Steps[i].Expect().Claims[0].Key
		}
		if s.variant == nil {
			if cut := s.sequence.with(s.sequence.operations[:s.operationOf[i]+1]); cut.operations != nil {
				f.sequence = cut
			}
		}
	}
	var guarantees, defects []string
	var facts []result.Fact
	for _, row := range r.Failure.Observed {
		if row.Defect != "" {
			defects = append(defects, row.Defect)
		} else if row.Note != "" || row.Guarantee != "" {
			guarantee := cmp.Or(row.Guarantee, claimed[claim], claimsHold)
			guarantees, f.signs, facts = append(guarantees, guarantee), append(f.signs, sign(guarantee, row.Subject)), append(facts, row.Fact)
		}
	}
	if s.variant != nil && s.variant.survey != nil {
		if claim == "state" {
			f.facts = s.disputed(r)
		}
		if defect := s.variant.model.Traced(s.variant.causes, facts); defect != nil {
			guarantees, defects = nil, []string{defect.ID}
		}
	}
	switch {
	case r.Failure.Crashed:
		f.symptom, f.signs = managersStayUp, []string{managersStayUp}
	case guarantees != nil:
		f.symptom = slices.MinFunc(guarantees, byDepth)
	case defects != nil:
		f.symptom, f.known, f.signs = slices.Min(defects), true, []string{slices.Min(defects)}
	case claim == "contract":
		f.symptom, f.signs = judge.WritesStop, []string{judge.WritesStop}
	case claim != "":
		f.symptom, f.signs = claimsHold, []string{claimsHold}
	default:
		f.symptom, f.signs = changesAccepted, []string{changesAccepted + " " + what}
	}
	return f
}

// sign has the kind of a subject and, of a fact, the last part of its name.
func sign(guarantee, subject string) string {
	kind, _, _ := strings.Cut(subject, " ")
	if guarantee == judge.SameState {
		kind += subject[max(0, strings.LastIndexAny(subject, " .")):]
	}
	return guarantee + " " + kind
}

// byDepth puts a cause before the symptoms that follow from it, so that one defect has one name.
func byDepth(a, b string) int {
	order := []string{judge.NamespacesIsolated, judge.DeletionsFinish, judge.ClustersProvision, judge.DomainsConverge, judge.ClusterAgrees, judge.ConditionsAgree}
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
	if op.target.class == sharedZone {
		return string(op.verb) + "-" + q.mode.SharedName
	}
	return string(op.verb) + "-" + string(op.target.class)
}

// key is equal for failures that have the same symptom after the same kind of change.
func (f *failure) key() string {
	if f.known || f.symptom == managersStayUp {
		return f.symptom
	}
	if f.variant != nil {
		return f.symptom + "-" + slug(strings.Join(f.variant.causes, " "))
	}
	return f.symptom + "-after-" + f.sequence.trigger()
}

func (f *failure) resembles(other *failure) bool {
	return slices.ContainsFunc(f.signs, func(sign string) bool { return slices.Contains(other.signs, sign) })
}

func simplest(a, b *failure) int {
	if a.variant != nil && len(a.variant.causes) != len(b.variant.causes) {
		return cmp.Compare(len(a.variant.causes), len(b.variant.causes))
	}
	return cmp.Or(compare(a.sequence, b.sequence), cmp.Compare(a.run, b.run))
}
