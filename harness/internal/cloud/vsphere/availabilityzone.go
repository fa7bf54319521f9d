package vsphere

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/supervisor"
)

var availabilityZones = &cloud.SharedZone{
	Template: "availabilityZone",
	Verb:     scenario.Word[AddAvailabilityZones](scenario.Verbs, "addAvailabilityZones", "Creates cluster-scoped AvailabilityZones, which list the scenario's namespaces."),
}

// isSupervisor goes by AvailabilityZones, which only a Supervisor has.
func isSupervisor(p scenario.Provider) bool { return len(p.SharedZoneKinds) > 0 }

// lacks rules out a move from a Supervisor, which is itself the cloud that its clusters run in.
func lacks(p scenario.Provider) []string {
	if isSupervisor(p) {
		return []string{"move"}
	}
	return nil
}

// AddAvailabilityZones creates cluster-scoped AvailabilityZones.
type AddAvailabilityZones struct {
	Names []string `json:"names"`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (a *AddAvailabilityZones) Summary() string {
	return "addAvailabilityZones " + strings.Join(a.Names, " ")
}

// Validate implements scenario.Action.
func (a *AddAvailabilityZones) Validate(v *scenario.Validator) {
	v.Supports(a.At, isSupervisor(v.Provider), "addAvailabilityZones")
	v.CreateZones(a.At, v.Provider.SharedZoneKinds, "", a.Names)
	// Every cluster of an environment can see them.
	v.Needs.Exclusive = true
}

// Zones implements cloud.SharedZoneVerb.
func (a *AddAvailabilityZones) Zones() []string { return a.Names }

// Complete gives each of the scenario's namespaces a pool and a folder in the zone, as a Supervisor does.
// VM Operator refuses the VMs of any other. A template that lists namespaces itself is left alone.
func (*AddAvailabilityZones) Complete(in sim.Cloud, zone cloud.Variables, objects []scenario.Object) {
	c, ok := in.(*instance)
	object := history.Object(objects[len(objects)-1])
	spec := object.Map("spec")
	if !ok || c.operator.Load() == nil || object.Text("kind") != availabilityZoneKind.Name || spec == nil || spec["namespaces"] != nil {
		return
	}
	place, listed := scenario.Object{"poolMoIDs": []any{zone["ZONE_POOL_ID"]}, "folderMoId": zone["ZONE_FOLDER_ID"]}, scenario.Object{}
	for _, namespace := range c.namespaces {
		listed[namespace] = place
	}
	spec["namespaces"], c.places[object.Name()] = listed, place
}

// listNamespace adds a new namespace to the AvailabilityZones that were made before it.
func (c *instance) listNamespace(ctx context.Context, namespace string) error {
	c.namespaces = append(c.namespaces, namespace)
	for name, place := range c.places {
		patch, err := json.Marshal(scenario.At([]string{"spec", "namespaces", namespace}, place))
		if err == nil {
			_, err = c.kubernetes.Resource(supervisor.AvailabilityZones).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("listing namespace %s in AvailabilityZone %s: %w", namespace, name, err)
		}
	}
	return nil
}
