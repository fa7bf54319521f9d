// Package steps holds the verbs, faults and expectations that need no particular cloud.
// Each has its type, validation, traits and action in one file, and a row in Vocabulary.
package steps

import (
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Vocabulary is the core of the format.
var Vocabulary = scenario.Vocabulary{Rules: judge.Rules(), Words: []yamlfile.Key{
	verbWord[AddZones]("addZones", "Creates working zones, in the cloud and in Kubernetes."),
	verbWord[DeleteZones]("deleteZones", "Deletes zones."),
	verbWord[ReleaseZones]("releaseZones", "Removes the finalizer that deleteZones with hold added."),
	verbWord[AddCluster]("addCluster", "Creates a Cluster and its infrastructure cluster."),
	verbWord[SetZones]("setZones", "Gives an infrastructure cluster other zones, if it names any, and in any case has it reconciled."),
	verbWord[Apply]("apply", "Creates or updates any objects."),
	verbWord[Patch]("patch", "Changes an object with a JSON merge patch, a CloudVM's power, or whether a CloudZone is available."),
	verbWord[Detour]("detour", "Gives a field another value, waits for the managers to be idle, and puts the old one back."),
	verbWord[Delete]("delete", "Deletes an object, without waiting, or destroys a CloudVM or another resource of the cloud."),
	verbWord[Scale]("scale", "Sets the replicas of the control plane or of a worker pool."),
	verbWord[Rollout]("rollout", "Replaces the Machines of the control plane or of a worker pool."),
	verbWord[ApplyTemplate]("applyTemplate", "Applies a template: one that the provider ships, or your own."),
	verbWord[Generate]("generate", "Runs clusterctl generate cluster on a template, and applies the output."),
	verbWord[AddExtension]("addExtension", "Starts a runtime extension, and registers it."),
	verbWord[Move]("move", "Runs clusterctl move to a new management cluster, in which the later steps run."),
	verbWord[StopManager]("stopManager", "Ends a manager with SIGTERM."),
	verbWord[KillManager]("killManager", "Ends a manager with SIGKILL."),
	verbWord[StartManager]("startManager", "Starts a manager that was stopped or killed."),
	verbWord[RestartManager]("restartManager", "Stops a manager and starts it again."),
	verbWord[Crash]("crash", "Lets the next such write or call take effect, kills the provider's manager before it gets the answer, and starts it again."),
	verbWord[Fault]("fault", "Begins a fault, which lasts until clearFaults or the scenario's end."),
	verbWord[ClearFaults]("clearFaults", "Ends every fault."),
	scenario.Word[scenario.Expect](scenario.Verbs, "expect", "States what must become or stay true."),

	faultWord[APIFault]("api", "A fault between one manager and the Kubernetes API."),
	faultWord[Outage]("outage", "Zones of the cloud go down: their VMs stop, and none can be made or started there."),
	faultWord[ExtensionFault]("extension", "A lifecycle hook of a runtime extension makes Cluster API wait."),

	claimWord[FailureDomains]("failureDomains", "The provisioned infrastructure cluster and the Cluster both list exactly these."),
	claimWord[CEL]("cel", "A CEL expression over self, true of every chosen object."),
	claimWord[Absent]("absent", "The object does not exist."),
	claimWord[Quiet]("quiet", "The object exists and nothing writes to it. Needs holds."),
	claimWord[Machines]("machines", "The cluster's Machines run, each where it claims to, and are shared among the zones like this."),
	claimWord[VMs]("vms", "The cloud holds this many virtual machines."),
	claimWord[Calls]("calls", "A simulator got these calls, in this order."),
	claimWord[NoCalls]("noCalls", "No simulator got any of these calls since the scenario began or, with always, gets one from this step on."),
	claimWord[Contract]("contract", "Every cluster of the scenario is as the failure-domain contract says. With holds, nothing writes to them or their zones."),
	claimWord[State]("state", "These facts about the objects and the cloud have these values, as explore found them in a clean run."),
	scenario.Word[Count](scenario.ExpectFields, "count", "With cel: how many objects must be chosen. The default is at least one."),
}}
