package scenario

import "github.com/capi-sim/simctl/harness/internal/yamlfile"

// Class makes addCluster create only a Cluster, whose topology follows a ClusterClass.
type Class struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty" doc:"Left out, the reference has none, which means the Cluster's. ${NAMESPACE} is the scenario's own."`
	Variables Object `json:"variables,omitempty" doc:"The topology's variables by name. They may use ${NAME}, ${ENDPOINT_HOST} and ${ENDPOINT_PORT}."`

	At yamlfile.Position `json:"-"`
}

func (a *AddCluster) validateClass(v *validator) {
	for _, pool := range a.Workers {
		if a.Class == nil && pool.Class != "" {
			v.addf(pool.At.Field("class"), "a pool has a class only if its cluster has; remove it, or give the step a class")
		} else if a.Class != nil && pool.Class == "" {
			v.addf(pool.At, "pool %q needs class: one of the ClusterClass's machineDeployments", pool.Name)
		}
	}
	if a.Class == nil {
		return
	}
	v.name(a.Class.At.Field("name"), "class", a.Class.Name)
	v.namespace(a.Class.At, a.Class.Namespace)
	v.gate(a.At.Field("class"), "ClusterTopology")
	if a.ControlPlane == nil && len(a.Workers) == 0 {
		v.addf(a.At.Field("class"), "every class has a control plane; add controlPlane: {replicas: 1}")
	}
	for _, key := range []string{"selector", "zones", "vpc", "subnets"} {
		if a.At.Has(key) {
			v.addf(a.At.Field(key), "the class makes the infrastructure cluster, so %s would do nothing; use the class's variables, or edit its template", key)
		}
	}
}

// gate reports a feature gate that is off by default, and that the scenario does not mention.
func (v *validator) gate(at yamlfile.Position, name string) {
	if _, set := v.scenario.FeatureGates[name]; !set && !v.unsure {
		v.addf(at, "this needs a feature gate; add featureGates: {%s: true} to the scenario", name)
	}
}
