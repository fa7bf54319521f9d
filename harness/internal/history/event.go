package history

import (
	"encoding/json"
	"time"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// EventType classes what happens apart from writes to objects. Its comment names the fields of Event that it uses.
type EventType string

// What the scenario does.
const (
	// StepBegan (Step) begins a step, which lasts until StepEnded.
	StepBegan EventType = "stepBegan"
	StepEnded EventType = "stepEnded"
	// Failed (Problem) ends whatever is in progress: a step, or the judging of the standing rules.
	Failed EventType = "failed"
	// Expecting (Expectation) begins a wait for something to be true.
	Expecting EventType = "expecting"
	// RulesDue (Rules) asks for the standing rules to be judged.
	RulesDue EventType = "rulesDue"
	// Change is one that a step has made, in words.
	Change EventType = "change"
	// Wrote (Write) is a step's write to the API server, and CloudChanged one to the cloud.
	Wrote        EventType = "wrote"
	CloudChanged EventType = "cloudChanged"
	// Baseline (Span) says that time bounds count from the end of the span, in which a step made its changes.
	Baseline EventType = "baseline"
	// Mentioned (Mention) gives names that a step uses and that need not exist.
	Mentioned EventType = "mentioned"
	// Watching (Scope) is a scope that is recorded whatever the steps ask about.
	Watching EventType = "watching"
	// NamespaceAdded (Target) is one of the scenario's namespaces.
	NamespaceAdded EventType = "namespaceAdded"
)

// Faults, and managers that come and go.
const (
	// FaultBegan (Fault) lasts until FaultsEnded.
	FaultBegan  EventType = "faultBegan"
	FaultsEnded EventType = "faultsEnded"
	// FaultHit is a fault taking effect, in words.
	FaultHit EventType = "faultHit"
	// CrashSet (Fault) is a crash point that has yet to be reached.
	CrashSet EventType = "crashSet"
	// Effects (Step, Count) is how often a step's fault, crash point or detour has taken effect so far.
	Effects EventType = "effects"
	// ManagerStopped (Source) has a Fault if that is a crash point. ManagerStarted (Source, Gates) also records the gates at the start.
	ManagerStopped EventType = "managerStopped"
	ManagerStarted EventType = "managerStarted"
)

// What the simulators and the programs under test do.
const (
	// Call (Source, Text, Target, User, Zones, Error) is one to a simulator.
	Call EventType = "call"
	// Stall (Span) is a time in which a program did not answer. One that goes on is recorded again.
	Stall EventType = "stall"
	// Denied (Text) is a kind of request that RBAC has refused a manager.
	Denied EventType = "denied"
	// Warning is shown in the report whatever the scenario's status.
	Warning EventType = "warning"
	// Gap is a Warning that a simulator lacks something which a manager asked of it.
	Gap EventType = "gap"
)

// What the judge asks for, and what it adds to the timeline.
const (
	// Synced (Span, Sync) says that the record has every write from before the span, and that the programs answered in it.
	Synced EventType = "synced"
	// RuleWaiting (Source) begins a wait that is part of a standing rule.
	RuleWaiting EventType = "ruleWaiting"
	// Decided (Span) ends a wait. Its verdict is that on the record up to the end of the span.
	Decided EventType = "decided"

	Converged EventType = "converged"
	Deadline  EventType = "deadline"
)

// Event is something that happened apart from a write to an object.
type Event struct {
	At   time.Time `json:"at"`
	Type EventType `json:"type"`
	// Text is the method, route or hook of a call. Of any other event it is for people, and no verdict depends on it.
	Text string `json:"text,omitempty"`
	// Source is the simulator that was called, such as "vcenter" or "extension", or a manager.
	Source string `json:"source,omitempty"`
	// Target is the name of what a call acted on, if known.
	Target string `json:"target,omitempty"`
	// User is the login that made a call, if the simulator has logins.
	User string `json:"user,omitempty"`
	// Zones are those whose objects a call named.
	Zones []string `json:"zones,omitempty"`
	// Error is the simulator's answer to a call that it refused.
	Error string `json:"error,omitempty"`

	// Step counts from 0.
	Step        int             `json:"step,omitempty"`
	Count       int             `json:"count,omitempty"`
	Gates       map[string]bool `json:"gates,omitempty"`
	Span        *Span           `json:"span,omitempty"`
	Scope       *Scope          `json:"scope,omitempty"`
	Problem     *Problem        `json:"problem,omitempty"`
	Expectation *Expectation    `json:"expectation,omitempty"`
	Rules       *Rules          `json:"rules,omitempty"`
	Write       *Write          `json:"write,omitempty"`
	Mention     *Mention        `json:"mention,omitempty"`
	Fault       *Fault          `json:"fault,omitempty"`
	Sync        *Sync           `json:"sync,omitempty"`
}

// IsChange reports whether an event gives the managers something to react to, so that time bounds count from it.
func (e *Event) IsChange() bool {
	return e.Type == Change || e.EntryType() == result.EntryFault && e.Type != FaultHit
}

// EntryType returns the type under which a timeline shows an event, or "" if it does not.
func (e *Event) EntryType() result.EntryType {
	switch e.Type {
	case Change, Call, Gap, Converged, Deadline:
		return result.EntryType(e.Type)
	case FaultBegan, FaultHit, FaultsEnded, ManagerStopped, ManagerStarted:
		if e.Text != "" {
			return result.EntryFault
		}
	default:
	}
	return ""
}

// Problem is why a step could not go on, or a program's exit.
type Problem struct {
	Message string `json:"message"`
	// Line is set if the problem lies in another step than the one in progress.
	Line int `json:"line,omitempty"`
	// Origin is where the error arose. Whose fault it is depends on the rest of the record too.
	Origin  result.Blame `json:"origin"`
	Crashed bool         `json:"crashed,omitempty"`
	// Unfit is as in result.Failure.
	Unfit bool `json:"unfit,omitempty"`
	// Refusal is set if the API server judged a write, and said no. Unanswered is set if it could not reach a webhook.
	Refusal    *Refusal `json:"refusal,omitempty"`
	Unanswered bool     `json:"unanswered,omitempty"`
}

// Refusal is the API server's no to a write.
type Refusal struct {
	// ByWebhook is set if a webhook or an admission policy said it, and Custom if a CRD defines the kind.
	ByWebhook bool `json:"byWebhook,omitempty"`
	Custom    bool `json:"custom,omitempty"`
	// Exists is set if the name is taken. Fields are the paths at fault, if it names any.
	Exists bool     `json:"exists,omitempty"`
	Fields []string `json:"fields,omitempty"`
	// Shipped is set if the object is as the provider's own template has it.
	Shipped bool `json:"shipped,omitempty"`
}

// Expectation is a condition with its time bounds.
type Expectation struct {
	// Summary describes the step, and Statement the condition alone.
	Summary   string `json:"summary"`
	Statement string `json:"statement,omitempty"`
	Line      int    `json:"line,omitempty"`
	// Type names a type of condition, and Condition holds its fields.
	Type      string          `json:"type"`
	Condition json.RawMessage `json:"condition"`
	// Subject is the same for expectations of which the later replaces the earlier. Cluster is the one that it names, if any.
	Subject string `json:"subject,omitempty"`
	Cluster Key    `json:"cluster,omitzero"`

	Within   time.Duration `json:"within,omitempty"`
	Holds    time.Duration `json:"holds,omitempty"`
	Always   bool          `json:"always,omitempty"`
	KnownBug string        `json:"knownBug,omitempty"`
	// Optional is set if it is only reported.
	Optional bool         `json:"optional,omitempty"`
	Instead  *Expectation `json:"instead,omitempty"`
	// OfVerb is set if a verb needs it to go on, and it is no step of its own.
	OfVerb bool `json:"ofVerb,omitempty"`
}

// Rules says which standing rules are due.
type Rules struct {
	// InSpec is set while an upstream spec runs. It must have made Machines, and only the rules of Only are due.
	// NeedZones then asks for the Machines of control planes to have failure domains.
	InSpec    bool     `json:"inSpec,omitempty"`
	Only      []string `json:"only,omitempty"`
	NeedZones bool     `json:"needZones,omitempty"`
	// Last is set if no step follows, so that a rule may delete the scenario's objects.
	Last bool `json:"last,omitempty"`
	// Idle is set if the managers had nothing left to do.
	Idle bool `json:"idle,omitempty"`
}

// WriteVerb is what a write did.
type WriteVerb string

// The verbs of writes. A server-side apply is a Create or an Update.
const (
	Create WriteVerb = "create"
	Update WriteVerb = "update"
	Delete WriteVerb = "delete"
	// Refuse is a creation that the API server refused.
	Refuse WriteVerb = "refuse"
)

// Write is what a step wrote to one object.
type Write struct {
	Verb WriteVerb `json:"verb"`
	Key  Key       `json:"key"`
	// Object holds the metadata and the spec that it had afterwards.
	Object Object `json:"object,omitempty"`
	// Finalizers are those that were sent, Annotations the keys of any that were, even in a template, and Status the fields of the status.
	Annotations []string `json:"annotations,omitempty"`
	Finalizers  []string `json:"finalizers,omitempty"`
	Status      []string `json:"status,omitempty"`
}

// Mention holds the names in a step that makes a cluster.
type Mention struct {
	Cluster Key      `json:"cluster"`
	Line    int      `json:"line"`
	Zones   []string `json:"zones,omitempty"`
	Class   string   `json:"class,omitempty"`
	// Labels are those by which it selects zones of a scope.
	Labels map[string]string `json:"labels,omitempty"`
	Scope  Scope             `json:"scope,omitzero"`
}

// Fault describes a fault or a crash point.
type Fault struct {
	Summary string `json:"summary"`
	Step    int    `json:"step"`
	Line    int    `json:"line,omitempty"`
	// Optional is set if it need not take effect.
	Optional bool `json:"optional,omitempty"`
	// Manager is the one whose use of the API server it disturbs, and Watched the kind whose watch it does.
	Manager string `json:"manager,omitempty"`
	Watched string `json:"watched,omitempty"`
	// Delay is how late that watch gets each event, even once the fault has ended.
	Delay time.Duration `json:"delay,omitempty"`
}

// Sync is the state of the managers when the record was found to be complete.
type Sync struct {
	// Waited is set if simctl first waited for them to be idle.
	Waited bool `json:"waited,omitempty"`
	// Since the last Baseline: Busy is how long they had work in hand and answered. Running and Runnable add up, over all
	// the threads of the programs, the time on a core and the time spent waiting for one.
	Busy     time.Duration `json:"busy,omitempty"`
	Running  time.Duration `json:"running,omitempty"`
	Runnable time.Duration `json:"runnable,omitempty"`
	// Unwatched are the kinds of zones on which the provider's log announces no watch, though it announces others.
	Unwatched []string `json:"unwatched,omitempty"`
}
