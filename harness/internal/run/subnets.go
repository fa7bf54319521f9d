package run

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func (x *execution) subnets(_ context.Context, e *scenario.Expect) (check.Condition, error) {
	var want []check.WantedSubnet
	for _, s := range *e.Subnets {
		want = append(want, check.WantedSubnet{Name: s.Name, Zone: s.Zone, CIDR: s.CIDR, Adopted: s.Adopted})
	}
	if e.VPC != "" {
		return check.VPCSubnets{VPC: e.VPC, Want: want}, nil
	}
	infrastructure := history.Key{Kind: x.definition.InfrastructureKind(), Namespace: x.namespaceOf(e.Namespace), Name: e.Cluster}
	return check.ClusterSubnets{Infrastructure: infrastructure, Want: want}, nil
}
