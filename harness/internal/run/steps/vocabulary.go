// Package steps holds the verbs, faults and claims that need no particular cloud, and performs one
// scenario's steps. Each word has its type, validation and action in one file, and a row in Vocabulary.
package steps

import (
	"context"
	"sync/atomic"

	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Vocabulary is the core of the format.
var Vocabulary = scenario.Vocabulary{Rules: ruleWords(), Words: []yamlfile.Key{
	scenario.Word[AddZones](scenario.Verbs, "addZones", "Creates working zones, in the cloud and in Kubernetes."),
	scenario.Word[DeleteZones](scenario.Verbs, "deleteZones", "Deletes zones."),
	scenario.Word[ReleaseZones](scenario.Verbs, "releaseZones", "Removes the finalizer that deleteZones with hold added."),
	scenario.Word[AddCluster](scenario.Verbs, "addCluster", "Creates a Cluster and its infrastructure cluster."),
	scenario.Word[Apply](scenario.Verbs, "apply", "Creates or updates any objects."),
	scenario.Word[Patch](scenario.Verbs, "patch", "Changes an object with a JSON merge patch, a CloudVM's power, or whether a CloudZone is available."),
	scenario.Word[Detour](scenario.Verbs, "detour", "Gives a field another value, waits for the managers to be idle, and puts the old one back."),
	scenario.Word[Delete](scenario.Verbs, "delete", "Deletes an object, without waiting, or destroys a CloudVM."),
	scenario.Word[Scale](scenario.Verbs, "scale", "Sets the replicas of the control plane or of a worker pool."),
	scenario.Word[Rollout](scenario.Verbs, "rollout", "Replaces the Machines of the control plane or of a worker pool."),
	scenario.Word[ApplyTemplate](scenario.Verbs, "applyTemplate", "Applies a template: one that the provider ships, or your own."),
	scenario.Word[Generate](scenario.Verbs, "generate", "Runs clusterctl generate cluster on a template, and applies the output."),
	scenario.Word[AddExtension](scenario.Verbs, "addExtension", "Starts a runtime extension, and registers it."),
	scenario.Word[Move](scenario.Verbs, "move", "Runs clusterctl move to a new management cluster, in which the later steps run."),
	scenario.Word[StopManager](scenario.Verbs, "stopManager", "Ends a manager with SIGTERM."),
	scenario.Word[KillManager](scenario.Verbs, "killManager", "Ends a manager with SIGKILL."),
	scenario.Word[StartManager](scenario.Verbs, "startManager", "Starts a manager that was stopped or killed."),
	scenario.Word[RestartManager](scenario.Verbs, "restartManager", "Stops a manager and starts it again."),
	scenario.Word[Crash](scenario.Verbs, "crash", "Lets the next such write or call take effect, kills the provider's manager before it gets the answer, and starts it again."),
	scenario.Word[Fault](scenario.Verbs, "fault", "Begins a fault, which lasts until clearFaults or the scenario's end."),
	scenario.Word[ClearFaults](scenario.Verbs, "clearFaults", "Ends every fault."),
	scenario.Word[scenario.Expect](scenario.Verbs, "expect", "States what must become or stay true."),

	scenario.Word[APIFault](scenario.Faults, "api", "A fault between one manager and the Kubernetes API."),
	scenario.Word[Outage](scenario.Faults, "outage", "Zones of the cloud go down: their VMs stop, and none can be made or started there."),
	scenario.Word[ExtensionFault](scenario.Faults, "extension", "A lifecycle hook of a runtime extension makes Cluster API wait."),

	scenario.Word[FailureDomains](scenario.Claims, "failureDomains", "The provisioned infrastructure cluster and the Cluster both list exactly these."),
	scenario.Word[CEL](scenario.Claims, "cel", "A CEL expression over self, true of every chosen object."),
	scenario.Word[Absent](scenario.Claims, "absent", "The object does not exist."),
	scenario.Word[Quiet](scenario.Claims, "quiet", "The object exists and nothing writes to it. Needs holds."),
	scenario.Word[Machines](scenario.Claims, "machines", "The cluster's Machines run, each where it claims to, and are shared among the zones like this."),
	scenario.Word[VMs](scenario.Claims, "vms", "The cloud holds this many virtual machines."),
	scenario.Word[Calls](scenario.Claims, "calls", "A simulator got these calls, in this order."),
	scenario.Word[NoCalls](scenario.Claims, "noCalls", "No simulator got any of these calls since the scenario began or, with always, gets one from this step on."),
	scenario.Word[Contract](scenario.Claims, "contract", "Every cluster of the scenario is as the failure-domain contract says. With holds, nothing writes to them or their zones."),
	scenario.Word[State](scenario.Claims, "state", "These facts about the objects and the cloud have these values, as explore found them in a clean run."),
	scenario.Word[Count](scenario.ExpectFields, "count", "With cel: how many objects must be chosen. The default is at least one."),
}}

// verb is a step of the core. A cloud's is a cloud.Verb.
type verb interface {
	perform(context.Context, *Execution) error
}

// fault is a kind of fault of the core. inject is as in cloud.Fault.
type fault interface {
	inject(ctx context.Context, x *Execution, hits *atomic.Int64) (end func(), err error)
}

// claim is a kind of expectation of the core. condition is called at the
// scenario's start, so that recording begins then, and again at its step.
type claim interface {
	condition(context.Context, *Execution, *scenario.Expect) (check.Condition, error)
}
