package vcenter

import (
	"slices"
	"sync"

	"github.com/vmware/govmomi/pbm"
	"github.com/vmware/govmomi/pbm/methods"
	pbmsim "github.com/vmware/govmomi/pbm/simulator"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

const zonalPolicy = "Zonal Storage Policy"

// policies replaces the simulator's placement solver, which finds every datastore compatible, even
// those that it was not asked about.
type policies struct {
	*pbmsim.PlacementSolver
	server   *Server
	registry *simulator.Registry
	profiles *pbmsim.ProfileManager

	mu sync.Mutex
	// ids holds the ID of each policy that add has made, and datastores, by that ID, what satisfies it.
	// Every datastore satisfies any other policy.
	ids        map[string]string
	datastores map[string][]types.ManagedObjectReference
}

func newPolicies(server *Server) *policies {
	p := &policies{server: server, registry: pbmsim.New(), ids: map[string]string{}, datastores: map[string][]types.ManagedObjectReference{}}
	content := p.registry.Get(pbm.ServiceInstance).(*pbmsim.ServiceInstance).Content
	p.PlacementSolver = p.registry.Get(content.PlacementSolver).(*pbmsim.PlacementSolver)
	p.profiles = p.registry.Get(content.ProfileManager).(*pbmsim.ProfileManager)
	p.registry.Put(p)
	return p
}

// add makes datastores satisfy a policy, which is created on first use.
func (p *policies) add(name string, datastores ...types.ManagedObjectReference) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ids[name] == "" {
		ctx := p.server.operator()
		p.registry.WithLock(ctx, p.profiles, func() {
			body := p.profiles.PbmCreate(ctx, &pbmtypes.PbmCreate{CreateSpec: pbmtypes.PbmCapabilityProfileCreateSpec{
				Name: name, Category: string(pbmtypes.PbmProfileCategoryEnumREQUIREMENT),
				ResourceType: pbmtypes.PbmProfileResourceType{ResourceType: string(pbmtypes.PbmProfileResourceTypeEnumSTORAGE)},
				Constraints:  &pbmtypes.PbmCapabilityConstraints{},
			}})
			p.ids[name] = body.(*methods.PbmCreateBody).Res.Returnval.UniqueId
		})
	}
	p.datastores[p.ids[name]] = append(p.datastores[p.ids[name]], datastores...)
}

// PbmCheckRequirements judges the datastores that it is asked about, or else all of them.
func (p *policies) PbmCheckRequirements(ctx *simulator.Context, request *pbmtypes.PbmCheckRequirements) soap.HasFault {
	body := p.PlacementSolver.PbmCheckRequirements(ctx, request).(*methods.PbmCheckRequirementsBody)
	results := slices.DeleteFunc(body.Res.Returnval, func(result pbmtypes.PbmPlacementCompatibilityResult) bool {
		return len(request.HubsToSearch) > 0 && !slices.Contains(request.HubsToSearch, result.Hub)
	})
	for i, result := range results {
		for _, requirement := range request.PlacementSubjectRequirement {
			if policy, ok := requirement.(*pbmtypes.PbmPlacementCapabilityProfileRequirement); ok && !p.satisfies(result.Hub, policy.ProfileId) {
				results[i].Error = []types.LocalizedMethodFault{{
					Fault: &pbmtypes.PbmCompatibilityCheckFault{Hub: result.Hub}, LocalizedMessage: "The datastore does not match the storage policy.",
				}}
			}
		}
	}
	body.Res.Returnval = results
	return body
}

func (p *policies) satisfies(hub pbmtypes.PbmPlacementHub, policy pbmtypes.PbmProfileId) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	datastores, limited := p.datastores[policy.UniqueId]
	return !limited || slices.Contains(datastores, types.ManagedObjectReference{Type: hub.HubType, Value: hub.HubId})
}
