package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// placement is where a VM is to be created, as managed object IDs.
type placement struct{ zone, pool, folder string }

type zone struct {
	Spec struct {
		ManagedVMs struct {
			Pools  []string `json:"poolMoIDs"`
			Folder string   `json:"folderMoID"`
		} `json:"managedVMs"`
	} `json:"spec"`
}

type availabilityZone struct {
	Spec struct {
		Namespaces map[string]struct {
			Pool   string   `json:"poolMoId"`
			Pools  []string `json:"poolMoIDs"`
			Folder string   `json:"folderMoId"`
		} `json:"namespaces"`
	} `json:"spec"`
}

// placeVM finds the place of a VM: in the zone that its label names, or else the one that it was in,
// the one that its group gives it, or the first.
func (o *Operator) placeVM(ctx context.Context, object *virtualMachine, v *vm) (placement, error) {
	name := cmp.Or(object.Labels[corev1.LabelTopologyZone], v.zone)
	switch {
	case name != "":
	case object.Spec.GroupName != "":
		placed, err := o.placeGroup(ctx, object.Namespace, object.Spec.GroupName)
		if err != nil {
			return placement{}, err
		}
		if name = placed[object.Name]; name == "" {
			return placement{}, fmt.Errorf("%w: %s does not list this VM", errGroupIncomplete, object.Spec.GroupName)
		}
	default:
		usable, err := o.usableZones(ctx, object.Namespace)
		if err != nil {
			return placement{}, err
		}
		name = usable[0]
	}
	return o.place(ctx, object.Namespace, name)
}

// place finds a zone's place in vCenter. A zone that is marked for deletion is used, as VM Operator does for CAPV.
func (o *Operator) place(ctx context.Context, namespace, name string) (placement, error) {
	local, global := o.config.Kubernetes.Resource(zones).Namespace(namespace), o.config.Kubernetes.Resource(AvailabilityZones)
	z, err := get[zone](ctx, local, name)
	if err == nil {
		return newPlacement(name, cmp.Or(z.Spec.ManagedVMs.Pools...), z.Spec.ManagedVMs.Folder)
	}
	if !apierrors.IsNotFound(err) {
		return placement{}, err
	}
	az, err := get[availabilityZone](ctx, global, name)
	if apierrors.IsNotFound(err) {
		return placement{}, fmt.Errorf("there is no Zone or AvailabilityZone %s", name)
	}
	if err != nil {
		return placement{}, err
	}
	own, listed := az.Spec.Namespaces[namespace]
	if !listed {
		return placement{}, fmt.Errorf("the AvailabilityZone %s does not list the namespace %s in spec.namespaces", name, namespace)
	}
	return newPlacement(name, cmp.Or(append(own.Pools, own.Pool)...), own.Folder)
}

// newPlacement has no defaults, since VM Operator has none.
func newPlacement(zone, pool, folder string) (placement, error) {
	if pool == "" || folder == "" {
		return placement{}, fmt.Errorf("zone %s names no pool or no folder for the namespace", zone)
	}
	return placement{zone, pool, folder}, nil
}

// usableZones returns, sorted, the namespace's Zones that are not being deleted or, if it has no
// Zones, such AvailabilityZones as list it. There is at least one.
func (o *Operator) usableZones(ctx context.Context, namespace string) ([]string, error) {
	list, err := o.config.Kubernetes.Resource(zones).Namespace(namespace).List(ctx, metav1.ListOptions{})
	global := err == nil && len(list.Items) == 0
	if global {
		list, err = o.config.Kubernetes.Resource(AvailabilityZones).List(ctx, metav1.ListOptions{})
	}
	if err != nil {
		return nil, err
	}
	var names []string
	for _, item := range list.Items {
		var az availabilityZone
		if global {
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &az); err != nil {
				return nil, err
			}
		}
		if _, listed := az.Spec.Namespaces[namespace]; item.GetDeletionTimestamp() == nil && (!global || listed) {
			names = append(names, item.GetName())
		}
	}
	if len(names) == 0 {
		return nil, errors.New("the namespace has no usable zone")
	}
	slices.Sort(names)
	return names, nil
}
