package vsphere

import "github.com/capi-sim/simctl/harness/internal/model"

const (
	stillPaused   = `VSphereCluster \S+ status\.conditions\.Paused = True`
	conditionLeft = `VSphereCluster \S+ status\.conditions = \{FailureDomainsReady Paused Ready VCenterAvailable\}`
	oldOneLeft    = `VSphereCluster \S+ status\.deprecated\.v1beta1\.conditions = \{FailureDomainsAvailable Ready VCenterAvailable\}`
	listLeft      = `VSphereCluster \S+ status = \{conditions deprecated failureDomains initialization vCenterVersion\}`
)

var (
	supervisorTraces = []model.Trace{
		model.NewTrace(unpauseNotWatched, `paused to .*`, stillPaused, `(VSphere)?Cluster \S+ status(\.failureDomains.*| = .*)`),
	}
	govmomiTraces = []model.Trace{
		model.NewTrace(staleCondition, `(paused )?to no-(zones|choice)`, conditionLeft),
		model.NewTrace(selectorRemoval, `(paused )?to no-choice`, listLeft, conditionLeft, oldOneLeft),
	}
)
