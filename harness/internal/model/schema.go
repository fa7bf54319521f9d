package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Shape is the type of a field, in the words of an error.
type Shape string

// The shapes of fields. Values is a list of users' own data, in which no field has a known type.
const (
	Mapping Shape = "a mapping"
	List    Shape = "a list"
	Values  Shape = "a list, with a dash for each item"
	Text    Shape = "text"
	Boolean Shape = "true or false"
)

// Fields maps paths such as spec.zones[].name to shapes.
type Fields map[string]Shape

// Schema is what the model knows of a kind. A template shares that of the kind that it makes.
type Schema struct {
	// Versions are the API versions whose rules are known, and which agree on Fields. Without any, all are.
	Versions []string
	// Fields are those of its spec that decide a verdict. One of another type would be read
	// as missing, which would give a wrong answer in silence. Trim drops the rest of the spec.
	Fields Fields
	// Newer are fields with which a later release changed the rules, and not the API version.
	Newer []string
	// Conditions are those that are read. With Complains, so is any that is false.
	Conditions []string
	Complains  bool
}

// Beta are the versions of Cluster API's contract that are known.
var Beta = []string{"v1beta1", "v1beta2"}

var commonFields = Fields{
	"metadata": Mapping, "metadata.name": Text, "metadata.namespace": Text, "metadata.labels": Mapping, "metadata.annotations": Mapping,
	"spec": Mapping, "status": Mapping, "status.ready": Boolean, "status.initialization": Mapping, "status.initialization.provisioned": Boolean,
}

var (
	clusterKind = Kind{CoreGroup, "Cluster", true, &Schema{Versions: Beta, Conditions: []string{topologyCondition}, Fields: Fields{
		"spec.clusterNetwork": Mapping, "spec.paused": Boolean, "spec.infrastructureRef": Mapping, "spec.topology": Mapping, "spec.topology.variables": Values,
		"spec.topology.class": Text, "spec.topology.classNamespace": Text, "spec.topology.classRef": Mapping,
	}}}
	classKind = Kind{CoreGroup, "ClusterClass", true, &Schema{Versions: Beta, Fields: Fields{
		"spec.infrastructure": Mapping, "spec.variables": Values, "spec.patches": Values, "spec.workers": Mapping,
	}}}
	poolSchema            = &Schema{Versions: Beta, Fields: Fields{"spec.clusterName": Text, "spec.failureDomains": List, "spec.template": Mapping}}
	machineDeploymentKind = Kind{CoreGroup, "MachineDeployment", true, poolSchema}
	machinePoolKind       = Kind{CoreGroup, "MachinePool", true, poolSchema}
	// CloudZoneKind is a zone that only a cloud has. A scenario records them, and a user can write them for explain. Otherwise the kind is unread.
	CloudZoneKind = Kind{"simctl", history.ZoneKind, false, &Schema{Versions: []string{"v1"}, Fields: Fields{"spec.available": Boolean}}}
	// DeploymentKind is read only for the arguments of a provider's manager.
	DeploymentKind = Kind{"apps", "Deployment", true, &Schema{Versions: []string{"v1"}, Fields: Fields{"spec.template": Mapping}}}
)

func (k Kind) template() Kind { return Kind{k.Group, k.Name + "Template", true, k.Schema} }

// path is where this kind keeps a field of its schema.
func (k Kind) path(field string) string {
	if strings.HasSuffix(k.Name, "Template") {
		return "spec.template." + field
	}
	return field
}

// Knows reports whether the rules of an apiVersion are known.
func (k Kind) Knows(apiVersion string) bool {
	return k.Versions == nil || slices.Contains(k.Versions, strings.TrimPrefix(apiVersion, k.Group+"/"))
}

// Shapes returns the types of an object's fields. Of an unknown version only the metadata has known types.
func (k Kind) Shapes(apiVersion string) Fields {
	shapes := maps.Clone(commonFields)
	if !k.Knows(apiVersion) {
		maps.DeleteFunc(shapes, func(path string, _ Shape) bool { return !strings.HasPrefix(path, "metadata") })
		return shapes
	}
	for field, shape := range k.Fields {
		shapes[k.path(field)] = shape
	}
	return shapes
}

// valuesAt returns what an object has at a path of Fields.
func valuesAt(value any, path string) []any {
	if value == nil {
		return nil
	} else if path == "" {
		return []any{value}
	}
	step, rest, _ := strings.Cut(path, ".")
	name, each := strings.CutSuffix(step, "[]")
	fields, _ := value.(map[string]any)
	if !each {
		return valuesAt(fields[name], rest)
	}
	var values []any
	items, _ := fields[name].([]any)
	for _, item := range items {
		values = append(values, valuesAt(item, rest)...)
	}
	return values
}

// Trim deletes the bulk of an object that no rule reads, so that a large fleet fits in memory.
func (k Kind) Trim(o object) {
	only := func(fields object, names ...string) {
		maps.DeleteFunc(fields, func(name string, _ any) bool { return !slices.Contains(names, name) })
	}
	only(o.Map("metadata"), "name", "namespace", "labels", "annotations", "uid", "generation", "creationTimestamp", "deletionTimestamp")
	delete(o.Map("metadata", "annotations"), "kubectl.kubernetes.io/last-applied-configuration")
	delete(o.Map("metadata", "annotations"), CoreGroup+"/conversion-data")
	var read []string
	for _, path := range slices.AppendSeq(slices.Clone(k.Newer), maps.Keys(k.Fields)) {
		read = append(read, strings.Split(k.path(path), ".")[1])
	}
	only(o.Map("spec"), read...)
	if status := o.Map("status"); len(status) > 0 {
		var kept []any
		for _, c := range Conditions(o) {
			if kind := c.Text("type"); slices.Contains(k.Conditions, kind) || kind == "Paused" || k.Complains && c.Text("status") == "False" {
				kept = append(kept, map[string]any(c))
			}
		}
		status["conditions"] = kept
		only(status, "conditions", "failureDomains", "initialization", "ready", "infrastructureReady", "markedForRemoval")
	}
	switch k {
	case machineDeploymentKind, machinePoolKind:
		delete(o, "status")
		only(o.Map("spec", "template"), "spec")
		only(o.Map("spec", "template", "spec"), "failureDomain")
	case clusterKind:
		if o.Map("spec", "infrastructureRef") != nil {
			delete(o.Map("spec", "topology"), "variables")
		}
	}
}
