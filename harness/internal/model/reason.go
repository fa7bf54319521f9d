package model

import (
	"regexp"
	"slices"
	"strings"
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
type Trace struct {
	Defect *Defect
	// Cause must match one of the run's disturbances, such as "crash after CreateVM".
	Cause *regexp.Regexp
	// Shows must match one of the facts that differ, and Explains each of them. They read "FACT = VALUE" or,
	// if a claim of the scenario's own failed first, "SUBJECT = STATE: NOTE".
	Shows, Explains *regexp.Regexp
}

// NewTrace takes regular expressions that match a whole cause or fact: the one that shows the defect, and those that may follow from it.
func NewTrace(defect *Defect, cause, shows string, follows ...string) Trace {
	whole := func(patterns ...string) *regexp.Regexp {
		return regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
	}
	return Trace{Defect: defect, Cause: whole(cause), Shows: whole(shows), Explains: whole(append(follows, shows)...)}
}

// Traced returns the known defect that accounts for all the facts, or nil.
func (m Model) Traced(causes, facts []string) *Defect {
	for _, rules := range m {
		for _, t := range rules.Traces {
			unexplained := slices.ContainsFunc(facts, func(fact string) bool { return !t.Explains.MatchString(fact) })
			if !unexplained && slices.ContainsFunc(causes, t.Cause.MatchString) && slices.ContainsFunc(facts, t.Shows.MatchString) {
				return t.Defect
			}
		}
	}
	return nil
}
