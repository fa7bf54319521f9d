// Package scenario is the scenario format: its types, parsing, validation and JSON Schema.
//
// A verb is a field of Step whose type implements Action, and a kind of
// expectation is a field of Expect whose type implements Claim.
package scenario

import (
	"reflect"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// APIVersion is the format version of scenario files and provider definitions.
const APIVersion = "simctl/v1"

// Kind is the kind of a scenario document.
const Kind = "Scenario"

// Scenario is a script of changes and expectations for one provider.
type Scenario struct {
	APIVersion   string          `json:"apiVersion" jsonschema:"enum=simctl/v1"`
	Kind         string          `json:"kind" jsonschema:"enum=Scenario"`
	Name         string          `json:"name" doc:"Unique among the scenarios of a run."`
	Description  string          `json:"description,omitempty"`
	Labels       []string        `json:"labels,omitempty" doc:"Words for --label-filter and suites."`
	Provider     string          `json:"provider" doc:"capv-supervisor, capv-govmomi, capibm, capx, or the name of a provider definition: what --env takes."`
	FeatureGates map[string]bool `json:"featureGates,omitempty" doc:"Each goes to every manager that declares it."`
	Steps        []Step          `json:"steps"`

	At yamlfile.Position `json:"-"`
	// Needs is worked out by Validate.
	Needs Needs `json:"-"`
}

// Needs is what a scenario asks of its environment.
type Needs struct {
	// Kubeadm asks for the kubeadm bootstrap and control-plane managers.
	Kubeadm bool
	// Clusterctl asks for the clusterctl binary.
	Clusterctl bool
	// Exclusive keeps every other scenario out of the environment meanwhile.
	Exclusive bool
	// Disposable is Exclusive, and nothing may use the environment afterwards.
	Disposable bool
	// Claims are names that no other scenario in the environment may hold at the same time.
	Claims []string
	// Proxied names the managers that reach the API server through a fault proxy.
	Proxied []string
}

// Step is one verb with its fields.
type Step struct {
	Name string `json:"name,omitempty" doc:"Shown in reports."`

	AddZones             *AddZones             `json:"addZones,omitempty" doc:"Creates working zones, in the cloud and in Kubernetes."`
	AddAvailabilityZones *AddAvailabilityZones `json:"addAvailabilityZones,omitempty" doc:"Creates cluster-scoped AvailabilityZones."`
	DeleteZones          *DeleteZones          `json:"deleteZones,omitempty" doc:"Deletes zones."`
	ReleaseZones         *ReleaseZones         `json:"releaseZones,omitempty" doc:"Removes the finalizer that deleteZones with hold added."`
	AddCluster           *AddCluster           `json:"addCluster,omitempty" doc:"Creates a Cluster and its infrastructure cluster."`

	Apply  *Apply  `json:"apply,omitempty" doc:"Creates or updates any objects."`
	Patch  *Patch  `json:"patch,omitempty" doc:"Changes an object with a JSON merge patch."`
	Delete *Delete `json:"delete,omitempty" doc:"Deletes an object, without waiting."`

	Scale   *Scale   `json:"scale,omitempty" doc:"Sets the replicas of the control plane or of a worker pool."`
	Rollout *Rollout `json:"rollout,omitempty" doc:"Replaces the Machines of the control plane or of a worker pool."`

	ApplyTemplate *ApplyTemplate `json:"applyTemplate,omitempty" doc:"Applies a template that the provider ships."`
	Generate      *Generate      `json:"generate,omitempty" doc:"Runs clusterctl generate cluster on a template that the provider ships, and applies the output."`
	AddExtension  *AddExtension  `json:"addExtension,omitempty" doc:"Starts a runtime extension, and registers it."`

	AddVPC  *AddVPC  `json:"addVPC,omitempty" doc:"Creates a VPC and its subnets in IBM Cloud."`
	Prism   *Prism   `json:"prism,omitempty" doc:"Adds or removes a Prism Element in Prism Central."`
	VCenter *VCenter `json:"vcenter,omitempty" doc:"Changes a tag, a pool, the sessions or a user in vCenter."`

	StopManager    *StopManager    `json:"stopManager,omitempty" doc:"Ends a manager with SIGTERM."`
	KillManager    *KillManager    `json:"killManager,omitempty" doc:"Ends a manager with SIGKILL."`
	StartManager   *StartManager   `json:"startManager,omitempty" doc:"Starts a manager that was stopped or killed."`
	RestartManager *RestartManager `json:"restartManager,omitempty" doc:"Stops a manager and starts it again."`
	Fault          *Fault          `json:"fault,omitempty" doc:"Begins a fault, which lasts until clearFaults or the scenario's end."`
	ClearFaults    *ClearFaults    `json:"clearFaults,omitempty" doc:"Ends every fault."`

	Expect *Expect `json:"expect,omitempty" doc:"States what must become or stay true."`

	At      yamlfile.Position `json:"-"`
	Invalid bool              `json:"-"`
}

// Action is the value of a step's verb.
type Action interface {
	// Summary describes the step in a few words, beginning with its verb unless it is an expectation.
	Summary() string
	validate(v *validator)
}

// Verb returns the name of a valid step's verb.
func (s *Step) Verb() string { return setFields[Action](s)[0].name }

// Action returns the value of a valid step's verb.
func (s *Step) Action() Action { return setFields[Action](s)[0].value }

type named[T any] struct {
	name  string
	value T
}

// setFields returns those pointer fields of a struct that implement T and are not nil.
func setFields[T any](pointer any) []named[T] {
	var set []named[T]
	for field, value := range reflect.ValueOf(pointer).Elem().Fields() {
		if field.Type.Implements(reflect.TypeFor[T]()) && !value.IsNil() {
			implementation, _ := reflect.TypeAssert[T](value)
			set = append(set, named[T]{jsonName(field), implementation})
		}
	}
	return set
}

// fieldNames lists the keys of the fields of S that implement T.
func fieldNames[S, T any]() string {
	var names []string
	for field := range reflect.TypeFor[S]().Fields() {
		if field.Type.Implements(reflect.TypeFor[T]()) {
			names = append(names, jsonName(field))
		}
	}
	return strings.Join(names, ", ")
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}
