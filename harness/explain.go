package harness

import (
	"context"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/explain"
)

// ExplainOptions name the manifests or the cluster to explain.
type ExplainOptions = explain.Options

// Explanation is what `simctl explain` prints, with its methods WriteText, WriteJSON and ExitCode.
type Explanation = explain.Report

// Explain says why each zone is or is not a failure domain of each cluster. It
// starts and fetches nothing, and only reads a cluster that it is given.
func Explain(ctx context.Context, options ExplainOptions) (*Explanation, error) {
	return explain.Run(ctx, cloud.Models(clouds), options)
}
