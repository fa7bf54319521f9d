package scenario

import (
	"cmp"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Contract claims that every cluster of the scenario is as the failure-domain contract says.
type Contract struct {
	Invalid []string `json:"invalid,omitempty" doc:"The zones that vCenter or Prism Central should find fault with. All others must check out."`

	At yamlfile.Position `json:"-"`
	// Objects are the Clusters and zones that earlier steps create. Validate lists them.
	Objects []ContractObject `json:"-"`
}

// ContractObject is a Cluster or a part of a zone, as the steps so far leave it.
type ContractObject struct {
	Kind, Name string
	// Namespace is as a step would name it, and means nothing if ClusterScoped.
	Namespace     string
	ClusterScoped bool
	// Gone is true if a step has deleted it and no step holds it.
	Gone bool
}

func (*Contract) describe(*Expect) string {
	return "every cluster should keep the failure-domain contract"
}

func (c *Contract) validateIn(v *validator, e *Expect) {
	at := e.At.Field("contract")
	v.supports(at, v.provider.Contract, "the contract expectation")
	if e.Cluster != "" || e.Object != nil || e.Namespace != "" {
		v.addf(at, "contract is about every cluster of the scenario; remove cluster, object and namespace")
	}
	c.Objects = nil
	var zones []string
	clusters := false
	for where, names := range v.created {
		if !v.tracks(where.kind) {
			continue
		}
		for name, object := range names {
			if where.kind == clusterKind {
				clusters = true
			} else {
				zones = append(zones, name)
			}
			c.Objects = append(c.Objects, ContractObject{Kind: where.kind, Name: name, Namespace: where.namespace,
				ClusterScoped: v.clusterScoped(where.kind), Gone: object.deleted && !object.held})
		}
	}
	slices.SortFunc(c.Objects, func(a, b ContractObject) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	if v.unsure {
		return
	}
	if !clusters {
		v.addf(at, "no earlier step creates a cluster, so the contract could not be broken; add one before this step")
	}
	for _, name := range c.Invalid {
		if !slices.Contains(zones, name) {
			v.addf(c.At.Field("invalid"), "no earlier step creates zone %q; %s", name, yamlfile.Suggest(name, zones))
		}
	}
}
