package model

import (
	"regexp"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// Reason is the stable name of a verdict, a finding or a difference. Each cloud adds its own.
type Reason string

// Why a zone is included.
const (
	Selected         Reason = "Selected"
	ReadinessUnknown Reason = "ReadinessUnknown"
	WorkersOnly      Reason = "WorkersOnly"
)

// Why a zone is left out. MarkedForDeletion also marks one that is included all the same.
const (
	OtherNamespace    Reason = "OtherNamespace"
	MarkedForDeletion Reason = "MarkedForDeletion"
	NotFound          Reason = "NotFound"
)

// Findings about a cluster, beside those that a zone's reason names.
const (
	NoZones               Reason = "NoZones"
	NoControlPlaneDomain  Reason = "NoControlPlaneDomain"
	ProvisioningBlocked   Reason = "ProvisioningBlocked"
	NotProvisioned        Reason = "NotProvisioned"
	Paused                Reason = "Paused"
	Deleting              Reason = "Deleting"
	InfrastructureMissing Reason = "InfrastructureMissing"
	ClassNotFound         Reason = "ClassNotFound"
	InvalidTopology       Reason = "InvalidTopology"
	UnknownWorkerDomain   Reason = "UnknownWorkerDomain"
)

// How recorded status differs.
const (
	DomainsDiffer      Reason = "DomainsDiffer"
	ClusterDisagrees   Reason = "ClusterDisagrees"
	ControlPlaneFlag   Reason = "ControlPlaneFlag"
	ConditionDisagrees Reason = "ConditionDisagrees"
)

// Defect is a defect or surprise in a pinned release.
type Defect struct {
	// ID never changes.
	ID      string `json:"id"`
	Summary string `json:"summary"`
	// Stalls is true if it also keeps a cluster from being provisioned.
	Stalls bool `json:"-"`
}

// Trace is how a known defect shows when a crash, or a history of edits, ends unlike a clean run.
// Its texts are regular expressions, each for the whole of a cause or of a field of a fact.
type Trace struct {
	Defect *Defect
	// Cause must match one of the run's disturbances, such as "crash after CreateVM".
	Cause string
	// Shows must match one of the facts that are wrong. Each of the others must match that, or one of Follows.
	Shows   result.Fact
	Follows []result.Fact
}

func matches(pattern, text string) bool {
	return regexp.MustCompile("^(" + pattern + ")$").MatchString(text)
}

func fits(pattern, fact result.Fact) bool {
	return matches(pattern.Kind, fact.Kind) && matches(pattern.Path, fact.Path) && matches(pattern.Value, fact.Value)
}

func (t Trace) accountsFor(causes []string, facts []result.Fact) bool {
	shown := false
	for _, fact := range facts {
		if fits(t.Shows, fact) {
			shown = true
		} else if !slices.ContainsFunc(t.Follows, func(pattern result.Fact) bool { return fits(pattern, fact) }) {
			return false
		}
	}
	return shown && slices.ContainsFunc(causes, func(cause string) bool { return matches(t.Cause, cause) })
}

// Traced returns the known defect that accounts for all the facts, or nil.
func (m Model) Traced(causes []string, facts []result.Fact) *Defect {
	for _, rules := range m {
		if i := slices.IndexFunc(rules.Traces, func(t Trace) bool { return t.accountsFor(causes, facts) }); i >= 0 {
			return rules.Traces[i].Defect
		}
	}
	return nil
}
