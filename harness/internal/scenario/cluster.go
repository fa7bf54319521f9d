package scenario

import (
	"slices"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// AddCluster creates a Cluster and its infrastructure cluster, both of one name.
type AddCluster struct {
	Name      string            `json:"name"`
	Namespace string            `json:"namespace,omitempty"`
	Labels    map[string]string `json:"labels,omitempty" doc:"Go on the Cluster."`
	Selector  *Selector         `json:"selector,omitempty" doc:"The failureDomainSelector. Leaving it out and {} differ."`
	Zones     *[]string         `json:"zones,omitempty" doc:"For a provider whose clusters name their zones. The default is every zone of the namespace so far."`
	Patches   Patches           `json:"patches,omitempty" doc:"A JSON merge patch for each kind, applied before the object is created."`
	Rejected  string            `json:"rejected,omitempty" doc:"The API server must refuse the cluster with a message that contains this."`

	Class        *Class        `json:"class,omitempty" doc:"Creates only a Cluster, with a topology of this ClusterClass."`
	ControlPlane *ControlPlane `json:"controlPlane,omitempty" doc:"Asks for control-plane Machines."`
	Workers      []WorkerPool  `json:"workers,omitempty"`

	VPC     string   `json:"vpc,omitempty" doc:"IBM Cloud: the VPC to adopt or create. The default is NAME-vpc."`
	Subnets []Subnet `json:"subnets,omitempty" doc:"IBM Cloud: the vpcSubnets to ask for."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (a *AddCluster) Summary() string { return "addCluster " + a.Name + in(a.Namespace) }

func (a *AddCluster) validate(v *validator) {
	v.name(a.At.Field("name"), "cluster", a.Name)
	v.namespace(a.At, a.Namespace)
	v.labels(a.At.Field("labels"), a.Labels)
	v.rejected(a.At, a.Rejected)
	kinds := []string{clusterKind}
	if a.Class == nil {
		kinds = slices.Concat(kinds, v.provider.ClusterKinds, a.machineKinds(v))
	}
	a.Patches.validate(v, a.At, kinds)
	a.validateClass(v)
	if a.Selector != nil {
		v.supports(a.At.Field("selector"), v.provider.Selector, "selector")
		a.Selector.validate(v)
	}
	if a.Zones != nil {
		v.supports(a.At.Field("zones"), v.provider.ZoneList, "zones")
	}
	a.validateMachines(v)
	a.validateIBM(v)
	if a.Rejected == "" {
		v.createOnce(a.At.Field("name"), clusterKind, a.Namespace, a.Name)
	} else {
		v.refuse(clusterKind, a.Namespace, a.Name)
	}
}

// Selector is a Kubernetes label selector.
type Selector struct {
	MatchLabels      map[string]string `json:"matchLabels,omitempty"`
	MatchExpressions []Requirement     `json:"matchExpressions,omitempty"`

	At yamlfile.Position `json:"-"`
}

// Requirement is one of a selector's matchExpressions.
type Requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator" jsonschema:"enum=In,enum=NotIn,enum=Exists,enum=DoesNotExist"`
	Values   []string `json:"values,omitempty"`

	At yamlfile.Position `json:"-"`
}

func (s *Selector) validate(v *validator) {
	v.labels(s.At.Field("matchLabels"), s.MatchLabels)
	operators := []string{"In", "NotIn", "Exists", "DoesNotExist"}
	for _, r := range s.MatchExpressions {
		v.labels(r.At.Field("key"), map[string]string{r.Key: ""})
		switch i := slices.Index(operators, r.Operator); {
		case i < 0:
			v.addf(r.At.Field("operator"), "unknown operator %q; %s", r.Operator, yamlfile.Suggest(r.Operator, operators))
		case i < 2 && len(r.Values) == 0:
			v.addf(r.At, "operator %s needs values; add at least one", r.Operator)
		case i >= 2 && len(r.Values) > 0:
			v.addf(r.At.Field("values"), "operator %s takes no values; remove them", r.Operator)
		}
	}
}
