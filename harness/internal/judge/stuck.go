package judge

import (
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// Stuck returns the known defect that holds up every Machine which is being deleted, if one does, and the rows of
// a failed condition with that on those which it accounts for: the Machines', and those of what waits for them.
func Stuck(m model.Model, c Condition, view history.View, rows []Row) (*model.Defect, []Row) {
	var namespace string
	switch c := c.(type) {
	case Absent:
		namespace = c.Scope.Namespace
	case Machines:
		namespace = c.Namespace
	}
	if len(m) == 0 || m[0].Stuck == nil {
		return nil, rows
	}
	var defect *model.Defect
	// The row about all their VMs has no name.
	subjects := []history.Key{{Kind: history.VMKind}}
	for _, machine := range view.List(history.Scope{Kind: capi.MachineKind, Namespace: namespace}) {
		if !machine.Deleting() {
			continue
		}
		if defect = m[0].Stuck(view, machine); defect == nil {
			return nil, rows
		}
		subjects = append(subjects, machine.Key(), history.Key{Kind: capi.ClusterKind, Namespace: namespace, Name: Placed{Machine: machine}.Cluster()})
	}
	rows = slices.Clone(rows)
	for i, row := range rows {
		if defect != nil && row.Note != "" && slices.Contains(subjects, row.Object) {
			rows[i].Note, rows[i].Defect = row.Note+" (known defect "+defect.ID+")", defect.ID
		}
	}
	return defect, rows
}
