package steps

import (
	"context"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Contract claims that every cluster of the scenario is as the failure-domain contract says.
type Contract struct {
	Invalid []string `json:"invalid,omitempty" doc:"The zones that the cloud should find fault with. All others must check out."`

	At yamlfile.Position `json:"-"`
}

// Describe implements scenario.Claim.
func (*Contract) Describe(*scenario.Expect) string {
	return "every cluster should keep the failure-domain contract"
}

// Validate implements scenario.Claim.
func (c *Contract) Validate(v *scenario.Validator, e *scenario.Expect) {
	at := e.At.Field("contract")
	v.Supports(at, v.Provider.Contract, "the contract expectation")
	if e.Cluster != "" || e.Object != nil || e.Namespace != "" {
		v.Addf(at, "contract is about every cluster of the scenario; remove cluster, object and namespace")
	}
	var zones []string
	clusters := false
	for where, names := range v.Created {
		if where.Kind == capi.ClusterKind {
			clusters = true
		} else if v.Tracks(where.Kind) {
			zones = slices.AppendSeq(zones, maps.Keys(names))
		}
	}
	if v.Unsure {
		return
	}
	if !clusters {
		v.Addf(at, "no earlier step creates a cluster, so the contract could not be broken; add one before this step")
	}
	for _, name := range c.Invalid {
		if !slices.Contains(zones, name) {
			v.Addf(c.At.Field("invalid"), "no earlier step creates zone %q; %s", name, yamlfile.Suggest(name, zones))
		}
	}
}

// condition is about what any step so far has created, and whatever else of those kinds the scenario has.
func (c *Contract) condition(ctx context.Context, in *Context, _ *scenario.Expect) (judge.Condition, error) {
	store, provider := in.Objects, in.Objects.Definition.Recorded()
	whole := judge.Contract{InfrastructureKind: provider.InfrastructureKind, Gates: in.Managers.Gates(), Invalid: c.Invalid}
	if err := store.CatchUp(ctx, store.Defaults); err != nil {
		return nil, err
	}
	keys := map[history.Key]bool{}
	for _, t := range store.Created {
		keys[t.Key()] = true
	}
	view := in.History.Record().Latest()
	for _, scope := range store.Defaults {
		for _, object := range view.List(scope) {
			keys[object.Key()] = true
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(keys), history.Key.Compare) {
		switch role := provider.Role(key.Kind); {
		case role != history.ClusterRole && role != history.ZoneRole:
		case store.Deleted(key):
			whole.Gone = append(whole.Gone, key)
		case role == history.ClusterRole:
			whole.Clusters = append(whole.Clusters, key)
		default:
			whole.Zones = append(whole.Zones, key)
		}
	}
	return whole, nil
}
