package vsphere

import (
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
)

func inStatus(path, value string) result.Fact {
	return result.Fact{Kind: "VSphereCluster", Path: `status` + path, Value: value}
}

var (
	conditionLeft = inStatus(`\.conditions`, `\{FailureDomainsReady Paused Ready VCenterAvailable\}`)

	supervisorTraces = []model.Trace{{
		Defect: unpauseNotWatched, Cause: `paused to .*`, Shows: inStatus(`\.conditions\.Paused`, "True"),
		Follows: []result.Fact{{Kind: `(VSphere)?Cluster`, Path: `status(\.failureDomains.*)?`, Value: `.*`}},
	}}
	govmomiTraces = []model.Trace{{Defect: staleCondition, Cause: `(paused )?to no-(zones|choice)`, Shows: conditionLeft}, {
		Defect: selectorRemoval, Cause: `(paused )?to no-choice`, Shows: inStatus("", `\{conditions deprecated failureDomains initialization vCenterVersion\}`),
		Follows: []result.Fact{conditionLeft, inStatus(`\.deprecated\.v1beta1\.conditions`, `\{FailureDomainsAvailable Ready VCenterAvailable\}`)},
	}}
)
