// Package cloud says what a zone, a cluster and a Machine mean for one
// provider: its definition holds all that is data, and a Plugin all that is
// code. Each folder below gives one Plugin, and only package harness imports them.
package cloud

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Kind is the kind of a provider definition.
const Kind = "Provider"

// Definition makes an infrastructure provider runnable.
type Definition struct {
	APIVersion  string `json:"apiVersion"`
	Kind        string `json:"kind"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Family names the manager, and the component for --provider. The default is Name.
	Family string `json:"family,omitempty"`
	Source Source `json:"source"`
	// Main is the manager's package and Kustomize its config, both relative to the source's root.
	Main      string `json:"main,omitempty"`
	Kustomize string `json:"kustomize,omitempty"`
	// Variables are substituted into the rendered config, as clusterctl does.
	Variables map[string]string `json:"variables,omitempty"`
	// Flags are added to the shipped arguments, and replace those of the same
	// name. Env is added to the shipped environment. Files are written to ${DIR}.
	Flags []string          `json:"flags,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	Files map[string]string `json:"files,omitempty"`
	// FeatureGates lists the manager's gates, so that lint can check them without
	// a build. Without it they are checked once the manager is built.
	FeatureGates *[]string `json:"featureGates,omitempty"`
	// CRDs are installed beside those of the kustomize config.
	CRDs []CRDs `json:"crds,omitempty"`
	// Others run beside the provider's manager.
	Others []OtherManager `json:"managers,omitempty"`
	// Cloud names a simulator.
	Cloud string `json:"cloud,omitempty"`

	// Setup is created once in each environment, and Namespace in each namespace of a scenario.
	Setup     []scenario.Object `json:"setup,omitempty"`
	Namespace []scenario.Object `json:"namespace,omitempty"`
	Zone      *Zone             `json:"zone,omitempty"`
	// SharedZone holds the template of a SharedZoneVerb, under the key that its plugin gives.
	SharedZone yamlfile.Added `json:"+sharedZone,omitzero"`
	// Cluster is what addCluster creates before the Cluster. The last object is the infrastructure cluster.
	Cluster []scenario.Object `json:"cluster"`
	// ClusterSpec holds more fields for the spec of that Cluster.
	ClusterSpec scenario.Object `json:"clusterSpec,omitempty"`
	// MachineTemplate is the infrastructure template of a control plane or a worker pool.
	MachineTemplate scenario.Object `json:"machineTemplate,omitempty"`
	// Features say which release lines have what others lack. A checkout that lacks anything else has lost it.
	Features []scenario.Feature `json:"features,omitempty"`
	// Variants adapt the definition to releases with another layout or API.
	Variants []Variant `json:"variants,omitempty"`

	At yamlfile.Position `json:"-"`
	// BuiltIn is set if it came with simctl.
	BuiltIn bool `json:"-"`
	// APIVersions is that of the variant which applies.
	APIVersions map[string]string `json:"-"`
	// Extension is as in OtherManager, in the definition that stands for one.
	Extension bool `json:"-"`
	// Plugin is that of Cloud, or None.
	Plugin *Plugin `json:"-"`
	// Model is about its infrastructure cluster's group and kind, whatever its name and cloud. It may be empty.
	Model model.Model `json:"-"`
}

// Source is a module at a version, or a checkout relative to the definition's file.
type Source struct {
	Module   string `json:"module,omitempty"`
	Version  string `json:"version,omitempty"`
	Checkout string `json:"checkout,omitempty"`
	// ModFile is a go.mod to build that version with, in place of its own. Its sums are beside it, in a file that ends in .sum.
	ModFile string `json:"modFile,omitempty"`

	At yamlfile.Position `json:"-"`
}

// CRDs is a file or folder of the provider's source, or of another module.
type CRDs struct {
	Module  string `json:"module,omitempty"`
	Version string `json:"version,omitempty"`
	// Sum is the other module's go.sum hash, checked if given.
	Sum  string `json:"sum,omitempty"`
	Path string `json:"path"`
	// Optional leaves them out for a source that lacks the path.
	Optional bool `json:"optional,omitempty"`

	At yamlfile.Position `json:"-"`
}

// Zone is what addZones creates for each name.
type Zone struct {
	// Objects are created in order. The last one offers the zone: it gets the labels, and is what deleteZones deletes.
	// There are none if the zones exist only in the cloud.
	Objects []scenario.Object `json:"objects"`
	// ClusterScoped says that the objects belong to no namespace.
	ClusterScoped bool `json:"clusterScoped,omitempty"`
	// Isolated says that even so, a cluster cannot see the zones of another scenario.
	Isolated bool `json:"isolated,omitempty"`

	At yamlfile.Position `json:"-"`
}

// ZoneObjects returns the templates of a zone, if the provider has zones.
func (d *Definition) ZoneObjects() []scenario.Object {
	if d.Zone == nil {
		return nil
	}
	return d.Zone.Objects
}

// SharedZoneObjects returns the templates of a shared zone, if the provider has those.
func (d *Definition) SharedZoneObjects() []scenario.Object {
	return *cmp.Or(yamlfile.Find[*[]scenario.Object](d.SharedZone), new([]scenario.Object))
}

// ZonesClusterScoped reports whether its zones belong to no namespace.
func (d *Definition) ZonesClusterScoped() bool { return d.Zone != nil && d.Zone.ClusterScoped }

// ZoneKinds are the kinds that addZones creates, the one that offers the zone last.
func (d *Definition) ZoneKinds() []string {
	if slices.Contains(d.Plugin.Kinds, history.ZoneKind) && len(d.ZoneObjects()) == 0 {
		return []string{history.ZoneKind}
	}
	return Kinds(d.ZoneObjects())
}

// ZoneKind is the kind that offers a zone, or "" if the provider has no zones.
func (d *Definition) ZoneKind() string { return scenario.Provider{ZoneKinds: d.ZoneKinds()}.ZoneKind() }

// Recorded returns what a record holds of the definition.
func (d *Definition) Recorded() history.Provider {
	p := history.Provider{
		Manager: d.Family, Cloud: d.Cloud, CloudKinds: d.Plugin.Kinds, DeletesWithin: d.Plugin.DeletesWithin, Modelled: d.Model != nil,
		InfrastructureGroup: model.Group(history.Object(d.Cluster[len(d.Cluster)-1]).Text("apiVersion")), InfrastructureKind: d.InfrastructureKind(),
	}
	if objects := d.ZoneObjects(); len(objects) > 0 {
		p.ZoneGroup, p.ZonesClusterScoped = model.Group(history.Object(objects[len(objects)-1]).Text("apiVersion")), d.Zone.ClusterScoped
	}
	for _, kinds := range [][]string{d.ZoneKinds(), Kinds(d.SharedZoneObjects())} {
		p.ZoneKinds, p.OfferKinds = append(p.ZoneKinds, kinds...), append(p.OfferKinds, kinds[max(0, len(kinds)-1):]...)
	}
	return p
}

// InfrastructureKind is the kind of the infrastructure cluster.
func (d *Definition) InfrastructureKind() string { return Kinds(d.Cluster)[len(d.Cluster)-1] }

// Describe tells validation what the provider supports. coreGates are Cluster API's feature gates.
func (d *Definition) Describe(coreGates []string) scenario.Provider {
	cluster, _ := json.Marshal(d.Cluster)
	uses := func(variable string) bool { return strings.Contains(string(cluster), "${"+variable+"}") }
	p := scenario.Provider{
		Name: d.Name, Family: d.Family, Cloud: d.Cloud, AnyGate: d.FeatureGates == nil,
		ZoneKinds: d.ZoneKinds(), SharedZoneKinds: Kinds(d.SharedZoneObjects()), ClusterKinds: Kinds(d.Cluster), CloudKinds: d.Plugin.Kinds,
		Selector: uses("SELECTOR"), ZoneList: uses("ZONES") || uses("ZONE_REFS"), Machines: d.MachineTemplate != nil, Contract: d.Model.Predicts(),
	}
	p.VMs, p.Alone = slices.Contains(d.Plugin.Kinds, history.VMKind), d.Plugin.Hosts != nil
	p.MachineTemplateKind, _ = d.MachineTemplate["kind"].(string)
	if d.FeatureGates != nil {
		p.Gates = slices.Concat(coreGates, *d.FeatureGates)
	}
	for _, other := range d.Others {
		p.Others, p.AnyGate = append(p.Others, other.Name), p.AnyGate || other.FeatureGates == nil
		p.Gates = append(p.Gates, *cmp.Or(other.FeatureGates, new([]string))...)
	}
	if d.Zone != nil {
		p.ZonesClusterScoped, p.ZonesIsolated = d.Zone.ClusterScoped, d.Zone.Isolated
	}
	if d.Plugin.Lacks != nil {
		p.Lacks = d.Plugin.Lacks(p)
	}
	return p
}

// Kinds returns the kind of each object.
func Kinds(objects []scenario.Object) []string {
	var out []string
	for _, object := range objects {
		kind, _ := object["kind"].(string)
		out = append(out, kind)
	}
	return out
}

// Secrets returns the credentials in what it gives its manager: the values of the variables whose names say so, and
// whatever has the shape of one.
func (d *Definition) Secrets() (secrets []string) {
	texts := slices.Concat(d.Flags, slices.Collect(maps.Values(d.Files)))
	for _, variant := range d.Variants {
		texts = append(texts, variant.Flags...)
	}
	for _, variables := range []map[string]string{d.Variables, d.Env} {
		for name, value := range variables {
			texts = append(texts, value)
			if credentialName.MatchString(name) {
				secrets = append(secrets, value)
			}
		}
	}
	for _, other := range d.Others {
		secrets = append(secrets, other.definition.Secrets()...)
	}
	secrets = append(secrets, redact.Find(strings.Join(texts, "\n"))...)
	return slices.DeleteFunc(secrets, func(value string) bool { return strings.Contains(value, "${DIR}") })
}

var credentialName = regexp.MustCompile(`(?i)password|secret|token|api_?key|credentials`)
