package steps

import (
	"context"
	"fmt"
	"strconv"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// SetZones does what an operator would once the zones have changed, whichever the provider.
type SetZones struct {
	Cluster   string    `json:"cluster"`
	Namespace string    `json:"namespace,omitempty"`
	Zones     *[]string `json:"zones,omitempty" doc:"As in addCluster, and with the same default."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (s *SetZones) Summary() string { return "setZones of " + s.Cluster + scenario.In(s.Namespace) }

// Validate implements scenario.Action.
func (s *SetZones) Validate(v *scenario.Validator) {
	v.Supports(s.At, v.Provider.ZoneKind() != "", "setZones")
	v.Supports(s.At.Field("zones"), s.Zones == nil || v.Provider.ZoneList, "zones")
	v.Namespace(s.At, s.Namespace)
	v.Cluster(s.At.Field("cluster"), s.Namespace, s.Cluster)
	if v.Created[v.PlaceOf(ofClassKind, s.Namespace)][s.Cluster] != nil {
		v.Addf(s.At.Field("cluster"), "the class of %q makes its infrastructure cluster; patch the Cluster's variables instead", s.Cluster)
	}
}

// Traits implements Verb.
func (*SetZones) Traits() Traits { return Traits{} }

// Run implements Verb.
func (s *SetZones) Run(ctx context.Context, c *Context) error {
	d, namespace := c.Objects.Definition, c.Objects.NamespaceOf(s.Namespace)
	variables, err := c.zoneVariables(ctx, namespace, s.Zones)
	if err != nil {
		return err
	}
	template := history.Object(d.Cluster[len(d.Cluster)-1])
	resource, err := c.Objects.Resolve(ctx, template.Text("apiVersion"), d.InfrastructureKind())
	if err != nil {
		return err
	}
	patch, t := fieldsSetBy(template, variables), objects.Target{Resource: resource, Namespace: namespace, Name: s.Cluster}
	if len(patch) == 0 && variables["ZONES"] != nil {
		return result.Blamed(result.BlameInput, fmt.Errorf("in %s, no field of the %s outside a list is just ${ZONES} or ${ZONE_REFS}; use patch instead", d.At.File, d.InfrastructureKind()))
	}
	patch["metadata"] = scenario.Object{"annotations": scenario.Object{"simctl.x-k8s.io/zones-set": strconv.Itoa(c.Step)}}
	if err := c.Objects.Patch(ctx, t, patch); err != nil {
		return err
	}
	c.History.Changef("%s given its zones", t)
	return nil
}

// fieldsSetBy returns a merge patch of the fields of a template that are just one of some variables.
func fieldsSetBy(template scenario.Object, variables cloud.Variables) scenario.Object {
	patch := scenario.Object{}
	for key, field := range template {
		switch field := field.(type) {
		case scenario.Object:
			if inner := fieldsSetBy(field, variables); len(inner) > 0 {
				patch[key] = inner
			}
		case string:
			for name, value := range variables {
				if field == "${"+name+"}" {
					patch[key] = value
				}
			}
		}
	}
	return patch
}

// zoneVariables returns ZONES and ZONE_REFS for the zones that a step gives or, by default, for all that a cluster could name.
func (c *Context) zoneVariables(ctx context.Context, namespace string, given *[]string) (_ cloud.Variables, err error) {
	var zones []string
	if given != nil {
		zones = *given
	} else if c.Objects.Definition.Describe(nil).ZoneList {
		zones, err = c.Objects.LiveZones(ctx, namespace)
	}
	if len(zones) == 0 {
		return cloud.Variables{"ZONES": nil, "ZONE_REFS": nil}, err
	}
	var names, references []any
	for _, zone := range zones {
		names, references = append(names, zone), append(references, scenario.Object{"name": zone})
	}
	return cloud.Variables{"ZONES": names, "ZONE_REFS": references}, err
}
