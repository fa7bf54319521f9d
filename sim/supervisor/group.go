package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	conditionLinked       = "GroupLinked"
	conditionMemberPlaced = "PlacementReady"
)

// errGroupIncomplete is routine: CAPV creates a group's members one by one.
var errGroupIncomplete = errors.New("waiting for the VirtualMachineGroup")

// group is the part of a VirtualMachineGroup that is read or written here.
type group struct {
	Spec struct {
		BootOrder []struct {
			Members []struct {
				Name string `json:"name"`
			} `json:"members"`
		} `json:"bootOrder"`
	} `json:"spec"`
	Status groupStatus `json:"status"`
}

type groupStatus struct {
	Members    []memberStatus     `json:"members"`
	Conditions []metav1.Condition `json:"conditions"`
}

type memberStatus struct {
	Name      string    `json:"name"`
	Kind      string    `json:"kind"`
	UID       types.UID `json:"uid,omitempty"`
	Placement struct {
		Zone string `json:"zoneID,omitempty"`
		Pool string `json:"pool,omitempty"`
	} `json:"placement,omitzero"`
	Conditions []metav1.Condition `json:"conditions"`
}

// member is a VirtualMachine of a group, with its zone if it has one yet.
type member struct {
	*virtualMachine
	zone string
}

// placeGroup gives a zone to each member of a group that has none, records that in the group's
// status, and returns every member's zone. Like VM Operator, it places none until all exist.
func (o *Operator) placeGroup(ctx context.Context, namespace, name string) (map[string]string, error) {
	resource := o.versioned(groups).Namespace(namespace)
	g, err := get[group](ctx, resource, name)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w: there is no %s", errGroupIncomplete, name)
	}
	if err != nil {
		return nil, err
	}
	members, err := o.members(ctx, namespace, name, g)
	if err != nil {
		return nil, err
	}
	next, placed := groupStatus{Conditions: slices.Clone(g.Status.Conditions)}, map[string]string{}
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "True"}
	for _, m := range members {
		status := g.statusOf(m.virtualMachine)
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: conditionLinked, Status: metav1.ConditionTrue, Reason: "True"})
		done := metav1.Condition{Type: conditionMemberPlaced, Status: metav1.ConditionTrue, Reason: "True"}
		switch {
		case m.zone == "":
			where, err := o.placeMember(ctx, m, members)
			if err != nil {
				return nil, fmt.Errorf("place %s of the VirtualMachineGroup %s: %w", m.Name, name, err)
			}
			m.zone, status.Placement.Zone, status.Placement.Pool = where.zone, where.zone, where.pool
			meta.SetStatusCondition(&status.Conditions, done)
		case meta.IsStatusConditionTrue(status.Conditions, done.Type):
		case m.Status.UniqueID != "":
			// CAPV reads the zone from the message.
			done.Reason, done.Message = "AlreadyPlaced", m.Status.Zone
			meta.SetStatusCondition(&status.Conditions, done)
		default:
			ready.Status, ready.Reason = metav1.ConditionFalse, "NotReady"
		}
		next.Members, placed[m.Name] = append(next.Members, status), m.zone
	}
	meta.SetStatusCondition(&next.Conditions, ready)
	if reflect.DeepEqual(next, g.Status) {
		return placed, nil
	}
	data, err := json.Marshal(map[string]groupStatus{"status": next})
	if err == nil {
		_, err = resource.Patch(ctx, name, types.MergePatchType, data, metav1.PatchOptions{}, "status")
	}
	return placed, err
}

func (o *Operator) members(ctx context.Context, namespace, name string, g *group) ([]*member, error) {
	var members []*member
	for _, stage := range g.Spec.BootOrder {
		for _, listed := range stage.Members {
			object, err := get[virtualMachine](ctx, o.resource(namespace), listed.Name)
			if apierrors.IsNotFound(err) || err == nil && object.Spec.GroupName != name {
				return nil, fmt.Errorf("%w: %s lacks its member %s", errGroupIncomplete, name, listed.Name)
			}
			if err != nil {
				return nil, err
			}
			zone := cmp.Or(object.Status.Zone, object.Labels[corev1.LabelTopologyZone], g.statusOf(object).Placement.Zone)
			members = append(members, &member{object, zone})
		}
	}
	return members, nil
}

// statusOf returns a copy of what the group says of a VM, leaving out what it said of an earlier one of that name.
func (g *group) statusOf(object *virtualMachine) memberStatus {
	for _, status := range g.Status.Members {
		if status.Name == object.Name && (status.UID == "" || status.UID == object.UID) {
			status.UID, status.Conditions = object.UID, slices.Clone(status.Conditions)
			return status
		}
	}
	return memberStatus{Name: object.Name, Kind: "VirtualMachine", UID: object.UID}
}

func (o *Operator) placeMember(ctx context.Context, m *member, members []*member) (placement, error) {
	usable, err := o.usableZones(ctx, m.Namespace)
	if err != nil {
		return placement{}, err
	}
	name, err := m.Spec.Affinity.choose(usable, members)
	if err != nil {
		return placement{}, err
	}
	return o.place(ctx, m.Namespace, name)
}
