package cloud

import (
	"cmp"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// OtherManager runs beside the provider's, as an IPAM provider or a runtime extension does. Its fields are as in Definition.
type OtherManager struct {
	Name string `json:"name"`
	// Source is the provider's by default, and is then replaced along with that.
	Source       *Source           `json:"source,omitempty"`
	Main         string            `json:"main,omitempty"`
	Kustomize    string            `json:"kustomize,omitempty"`
	Variables    map[string]string `json:"variables,omitempty"`
	Flags        []string          `json:"flags,omitempty"`
	Env          map[string]string `json:"env,omitempty"`
	Files        map[string]string `json:"files,omitempty"`
	FeatureGates *[]string         `json:"featureGates,omitempty"`
	// Extension registers its webhook server with Cluster API as a runtime extension.
	Extension bool `json:"extension,omitempty"`

	At yamlfile.Position `json:"-"`

	definition *Definition
}

// Managers names the managers that a scenario uses. The provider's is the second.
func (d *Definition) Managers(kubeadm bool) []string {
	names := []string{scenario.CoreManager, d.Family}
	if kubeadm {
		names = append(names, scenario.BootstrapManager, scenario.ControlPlaneManager)
	}
	for _, other := range d.Others {
		names = append(names, other.Name)
	}
	return names
}

// Of returns what says how to build and run one of those, or nil for Cluster API's own. Its Family names its source.
func (d *Definition) Of(manager string) *Definition {
	if d == nil || manager == d.Family {
		return d
	}
	if i := slices.IndexFunc(d.Others, func(o OtherManager) bool { return o.Name == manager }); i >= 0 {
		return d.Others[i].definition
	}
	return nil
}

// others checks a definition's other managers, and gives each a definition of its own.
func (c *checker) others(d *Definition) {
	for i, o := range d.Others {
		own := &Definition{
			Name: o.Name, Family: o.Name, Main: cmp.Or(o.Main, "."), Kustomize: cmp.Or(o.Kustomize, "config/default"), Extension: o.Extension,
			Variables: o.Variables, Flags: o.Flags, Env: o.Env, Files: o.Files, At: o.At, Plugin: None,
		}
		c.name(o.At, "name", o.Name)
		if d.Of(o.Name) != nil {
			c.Addf(o.At.Field("name"), "two managers are named %q; rename one", o.Name)
		}
		if o.Source != nil {
			own.Source = *o.Source
			c.source(own)
		} else if own.Source, own.Family = d.Source, d.Family; own.Main == d.Main || own.Kustomize == d.Kustomize {
			c.Addf(o.At, "%s would be the provider's own manager; give it a source, or its own main and kustomize", o.Name)
		} else {
			c.paths(own)
		}
		c.manager(own, yamlfile.Child(c.doc.Root, "managers").Content[i])
		d.Others[i].definition = own
	}
}
