// Package result holds the outcome of a run. Its JSON form is report.json, so
// a field may be added but never renamed, removed or given another meaning.
package result

import (
	"slices"
	"time"
)

// APIVersion is the format version of report.json.
const APIVersion = "simctl/v1"

// Status is the outcome of a scenario or a step. The zero value is not a pass.
type Status string

// The statuses of a scenario or a step.
const (
	Passed   Status = "passed"
	Failed   Status = "failed"
	Error    Status = "error"
	KnownBug Status = "known-bug"
	Fixed    Status = "fixed"
	Skipped  Status = "skipped"
	// Accepted is that of a scenario or a rule that failed, as an Acceptance says that it does.
	Accepted Status = "accepted"
	// Unmet is only that of a step: an optional expectation that did not come true.
	Unmet Status = "unmet"
)

// OK reports whether the status lets a run succeed.
func (s Status) OK() bool {
	return s == Passed || s == KnownBug || s == Fixed || s == Accepted || s == Unmet
}

// ConformanceLabel marks the scenarios whose named expectations make up a table of what each provider does.
const ConformanceLabel = "conformance"

// Blame says whose fault a failure is.
type Blame string

// The parties that can be blamed.
const (
	BlameProvider    Blame = "provider"
	BlameInput       Blame = "input"
	BlameEnvironment Blame = "environment"
)

// ExitCode is the process exit code for a failure with this blame.
func (b Blame) ExitCode() int {
	switch b {
	case BlameProvider:
		return 1
	case BlameInput:
		return 2
	default:
		return 3
	}
}

// Status is that of a scenario or a step that fails with this blame.
func (b Blame) Status() Status {
	if b == BlameProvider {
		return Failed
	}
	return Error
}

// Clock says how time passes in an environment.
type Clock string

// A simulated clock skips the time in which everything is idle.
const (
	SimulatedClock Clock = "simulated"
	RealClock      Clock = "real"
)

// Report is the outcome of one run.
type Report struct {
	APIVersion      string        `json:"apiVersion"`
	SimctlVersion   string        `json:"simctlVersion,omitempty"`
	StartedAt       time.Time     `json:"startedAt"`
	DurationSeconds float64       `json:"durationSeconds"`
	Components      []Component   `json:"components"`
	Environments    []Environment `json:"environments,omitempty"`
	Shard           *Shard        `json:"shard,omitempty"`
	// Interrupted is set when a signal or the run's timeout ended it early.
	Interrupted bool `json:"interrupted,omitempty"`
	// Failure is a problem of the whole run, such as a component that did not build.
	Failure   *Failure   `json:"failure,omitempty"`
	Scenarios []Scenario `json:"scenarios"`
	// Base is set if the run was compared with one.
	Base *Base `json:"base,omitempty"`
}

// ExitCode is 0 only if scenarios ran and each is passed, known-bug, fixed or accepted, or needs what the release or the platform lacks.
// A broken environment outranks bad input, which outranks a failed provider.
func (r *Report) ExitCode() int {
	code, ran, due := 0, 0, len(r.Scenarios)
	if r.Untested() != nil {
		code = BlameInput.ExitCode()
	}
	if r.Failure != nil {
		code = max(code, r.Failure.Blame.ExitCode())
	}
	for _, s := range r.Scenarios {
		switch {
		case s.Status.OK():
			ran++
		case s.Lacking():
			due--
		case s.Status == Skipped:
		case s.Status == Failed:
			code = max(code, BlameProvider.ExitCode())
		case s.Failure != nil:
			code = max(code, s.Failure.Blame.ExitCode())
		default:
			code = BlameEnvironment.ExitCode()
		}
	}
	emptyShard := r.Shard != nil && due == 0
	if r.Interrupted || code == 0 && !emptyShard && (ran == 0 || ran < due) {
		return BlameEnvironment.ExitCode()
	}
	return code
}

// Untested names the providers whose release lacked something for every one of their scenarios. A shard cannot tell.
func (r *Report) Untested() (providers []string) {
	for _, s := range r.Scenarios {
		if s.Lacking() && !s.Unsupported && r.Shard == nil && !slices.Contains(providers, s.Provider) &&
			!slices.ContainsFunc(r.Scenarios, func(o Scenario) bool { return o.Provider == s.Provider && !o.Lacking() }) {
			providers = append(providers, s.Provider)
		}
	}
	return providers
}

// Component is one program that the run used.
type Component struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Source is "pinned", "version", "checkout" or "assets".
	Source string `json:"source"`
}

// Environment is one control plane with its managers.
type Environment struct {
	Name         string          `json:"name"`
	Provider     string          `json:"provider"`
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
	// StartSeconds runs from the first process to the last manager being ready.
	StartSeconds float64 `json:"startSeconds"`
	// Differences lists each way a manager's arguments differ from the shipped ones.
	Differences []string `json:"differences,omitempty"`
}

// Shard says which part of a selection a report covers.
type Shard struct {
	// Index counts from 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Selection names the scenarios of all shards together, sorted.
	Selection []string `json:"selection"`
}

// Scenario is the outcome of one run of one scenario.
type Scenario struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	File        string   `json:"file,omitempty"`
	Line        int      `json:"line,omitempty"`
	Provider    string   `json:"provider,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	// Repeat counts from 1 when the run repeats its scenarios, and is 0 otherwise.
	Repeat int    `json:"repeat,omitempty"`
	Status Status `json:"status"`
	// DurationSeconds is in real time. SimulatedSeconds is the same on a simulated clock, which all other times of the scenario are then in.
	DurationSeconds  float64 `json:"durationSeconds"`
	SimulatedSeconds float64 `json:"simulatedSeconds,omitempty"`
	// Clock is the one that ran at the scenario's end, and ClockReason says why that was the real one.
	Clock       Clock  `json:"clock,omitempty"`
	ClockReason string `json:"clockReason,omitempty"`
	Environment string `json:"environment,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	Steps       []Step `json:"steps"`
	// Failure is set when the status is failed or error.
	Failure *Failure `json:"failure,omitempty"`
	// Accepted holds what the repository's config accepts of it, and Evidence the failure that this excused.
	Accepted []Acceptance `json:"accepted,omitempty"`
	Evidence *Failure     `json:"evidence,omitempty"`
	// ToAccept would accept its failure. It is set if a built-in scenario fails on a checkout.
	ToAccept *Acceptance `json:"toAccept,omitempty"`
	// Lacks says what the release under test lacks: why the scenario was skipped, or else which steps were left out.
	Lacks []string `json:"lacks,omitempty"`
	// Unsupported is set if the lack is this platform's, and not the release's.
	Unsupported bool `json:"unsupported,omitempty"`
	// Rules says how each standing rule was judged, if the steps all passed.
	Rules []Rule `json:"rules,omitempty"`
	// Reasons are those that the model gave for zones and clusters when a contract expectation was met.
	Reasons []string `json:"reasons,omitempty"`
	// Warnings hold what a reader should know whatever the status, such as a
	// refused outbound call or a route that a simulator lacks.
	Warnings  []string    `json:"warnings,omitempty"`
	Timeline  []Entry     `json:"timeline,omitempty"`
	Placement []Placement `json:"placement,omitempty"`
	// Lives has every Machine that the scenario had, even those that are gone, oldest first.
	Lives []Life       `json:"lives,omitempty"`
	Logs  []LogExcerpt `json:"logs,omitempty"`
	// Rerun is a shell command, quoted, that runs this scenario again, and RerunArgs its words.
	Rerun     string   `json:"rerun,omitempty"`
	RerunArgs []string `json:"rerunArgs,omitempty"`
	// Base and Conduct are set if the run was compared with a base.
	Base    *BaseVerdict `json:"base,omitempty"`
	Conduct *Conduct     `json:"-"`
	// Survey is set if explore asked for one, and the steps all passed.
	Survey *Survey `json:"-"`
}

// Lacking reports whether the scenario was skipped for what the release under test lacks.
func (s Scenario) Lacking() bool { return s.Status == Skipped && len(s.Lacks) > 0 }

// Step is the outcome of one step. Steps after a failure are skipped.
type Step struct {
	Name string `json:"name,omitempty"`
	Verb string `json:"verb"`
	// Summary reads like "deleteZones zone-3" or "web should have failure domains [zone-2]".
	Summary         string  `json:"summary"`
	Line            int     `json:"line,omitempty"`
	Status          Status  `json:"status"`
	DurationSeconds float64 `json:"durationSeconds"`
	// ConvergenceSeconds runs from the last change to the expectation becoming true.
	ConvergenceSeconds *float64 `json:"convergenceSeconds,omitempty"`
	// AlreadyTrue is set in its place when the expectation held before that change.
	AlreadyTrue   bool    `json:"alreadyTrue,omitempty"`
	WithinSeconds float64 `json:"withinSeconds,omitempty"`
	HoldsSeconds  float64 `json:"holdsSeconds,omitempty"`
	KnownBug      string  `json:"knownBug,omitempty"`
	// Optional is set for an expectation that is only reported.
	Optional bool `json:"optional,omitempty"`
	// Effects counts the times that the step's fault took effect.
	Effects int `json:"effects,omitempty"`
	// Evidence shows how a known bug failed, or an optional expectation.
	Evidence *Failure `json:"evidence,omitempty"`
}

// Rule is the outcome of one standing rule.
type Rule struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Reason says why it was skipped, which known bug broke it, or what breach was accepted.
	Reason string `json:"reason,omitempty"`
}

// Failure explains what went wrong.
type Failure struct {
	Blame Blame `json:"blame"`
	// Line is that of the failed step in the scenario's file.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	// Cause is the same for failures that have one cause, if the record points to one.
	Cause string `json:"cause,omitempty"`
	// Crashed is true if a manager exited or panicked.
	Crashed bool `json:"crashed,omitempty"`
	// Unfit is true if the run was set up so that no provider could pass. It is not saved.
	Unfit bool `json:"-"`
	// Observed is the state of each object that the expectation reads.
	Observed []Observation `json:"observed,omitempty"`
	// Events are the few moments that matter, timed from the last change.
	Events []Entry `json:"events,omitempty"`
	// Why holds sentences that point at the cause.
	Why []string `json:"why,omitempty"`
}

// Observation is one row of evidence.
type Observation struct {
	Subject string `json:"subject"`
	State   string `json:"state"`
	Note    string `json:"note,omitempty"`
	// Guarantee is the part of the failure-domain contract that is broken, and Defect the id of the known defect that fits.
	Guarantee string `json:"guarantee,omitempty"`
	Defect    string `json:"knownDefect,omitempty"`
	// Fact is what is wrong, if that is one value. Known defects are recognised by it, and never by the words above.
	Fact Fact `json:"fact,omitzero"`
}

// Fact is the value at a path in an object of some kind. A set reads like "{a b}", and what is not there "unset".
// The paths "count" and "names" are of all the objects of the kind.
type Fact struct {
	Kind  string `json:"kind"`
	Path  string `json:"path"`
	Value string `json:"value"`
}

// EntryType classes the entries of a timeline.
type EntryType string

// The types of timeline entries.
const (
	EntryChange    EntryType = "change"    // a step's change was accepted
	EntryWrite     EntryType = "write"     // an object got a new version
	EntryCall      EntryType = "call"      // a simulator was called
	EntryFault     EntryType = "fault"     // a fault began, bit or ended
	EntryConverged EntryType = "converged" // an expectation became true
	EntryDeadline  EntryType = "deadline"  // an expectation's time bound
	EntryOmitted   EntryType = "omitted"   // what a long timeline leaves out
)

// Entry is one moment of a scenario.
type Entry struct {
	// Seconds counts from the scenario's start, or in a Failure from the last change.
	Seconds float64   `json:"seconds"`
	Type    EntryType `json:"type"`
	// Hop is "zone", "infrastructure", "cluster", "machine", "cloud" or empty.
	Hop  string `json:"hop,omitempty"`
	Text string `json:"text"`
	// Diff has a line for each field that a write changed.
	Diff []string `json:"diff,omitempty"`
}

// Placement is where one Machine claims to be, and where its VM is.
type Placement struct {
	Namespace     string `json:"namespace"`
	Cluster       string `json:"cluster"`
	Machine       string `json:"machine"`
	ControlPlane  bool   `json:"controlPlane,omitempty"`
	FailureDomain string `json:"failureDomain,omitempty"`
	CloudZone     string `json:"cloudZone,omitempty"`
	// Fit is "inside" or "outside", as the VM lies to where the failure domain points, or empty if either is lacking.
	Fit string `json:"fit,omitempty"`
}

// The values of Placement.Fit.
const (
	FitInside  = "inside"
	FitOutside = "outside"
)

// Life is one Machine's time in a scenario. Its Placement is the last that it had with a VM, if it had one.
type Life struct {
	Placement
	Phases []Phase `json:"phases"`
}

// Phase is what a Machine was from a moment until its next phase.
type Phase struct {
	// Seconds counts from the scenario's start.
	Seconds float64      `json:"seconds"`
	State   MachineState `json:"state"`
}

// MachineState is what a Machine and its VM are doing.
type MachineState string

// The states of a Machine. One that is stopped has had a Node, and its VM is off or gone.
const (
	MachineStarting MachineState = "starting"
	MachineRunning  MachineState = "running"
	MachineStopped  MachineState = "stopped"
	MachineDeleting MachineState = "deleting"
	MachineGone     MachineState = "gone"
)

// LogExcerpt holds the lines of one manager's log that bear on a scenario.
type LogExcerpt struct {
	Component string `json:"component"`
	// Path is the full log among the artifacts, if any were written.
	Path  string   `json:"path,omitempty"`
	Lines []string `json:"lines,omitempty"`
}
