package vcenter

import (
	"fmt"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim"
)

// SetMaintenance puts a zone's own datastore into maintenance, or takes it out. Storage policies still find it compatible, and no
// VM can be made on it. It must be empty, since vCenter would first move its VMs away.
func (s *Server) SetMaintenance(zoneName string, on bool) error {
	return s.withZone(zoneName, func(z *zone) error {
		mode := types.DatastoreSummaryMaintenanceModeStateNormal
		if on {
			mode = types.DatastoreSummaryMaintenanceModeStateInMaintenance
		}
		if on && slices.ContainsFunc(s.Placements(), func(p sim.Placement) bool { return slices.Contains(p.Datastores, z.Datastore) }) {
			return fmt.Errorf("%s has VMs, and moving them off is not simulated; begin the maintenance before they are made", z.Datastore)
		}
		datastore := s.registry().Get(types.ManagedObjectReference{Type: "Datastore", Value: z.DatastoreID})
		s.locked(datastore, func(ctx *simulator.Context) {
			ctx.Update(datastore, []types.PropertyChange{{Name: "summary.maintenanceMode", Val: string(mode)}})
		})
		return nil
	})
}

// checkMaintenance refuses a new VM's datastore unless that is in its normal state.
func (s *Server) checkMaintenance(datastore *simulator.Datastore) (fault types.BaseMethodFault) {
	s.locked(datastore, func(*simulator.Context) {
		if datastore.Summary.MaintenanceMode != string(types.DatastoreSummaryMaintenanceModeStateNormal) {
			fault = &types.InvalidDatastoreState{DatastoreName: datastore.Name}
		}
	})
	return fault
}
