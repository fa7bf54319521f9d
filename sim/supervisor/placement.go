package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

// placement is where a VM is to be created, as managed object IDs.
type placement struct {
	zone string
	// pool may be empty if computeCluster is not; its root pool is then used.
	pool, computeCluster string
	// folder may be empty; the datacenter's VM folder is then used.
	folder string
}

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
		ComputeCluster  string   `json:"clusterComputeResourceMoId"`
		ComputeClusters []string `json:"clusterComputeResourceMoIDs"`
		Namespaces      map[string]struct {
			Pool   string   `json:"poolMoId"`
			Pools  []string `json:"poolMoIDs"`
			Folder string   `json:"folderMoId"`
		} `json:"namespaces"`
	} `json:"spec"`
}

// place finds a zone's place in vCenter, or picks a zone if name is empty.
//
// A zone that is asked for by name is used even if it is marked for deletion,
// or is not one of the namespace's: refusing would hide where the provider
// tried to put the VM from a check of placement.
func (o *Operator) place(ctx context.Context, namespace, name string) (placement, error) {
	local, global := o.config.Kubernetes.Resource(zones).Namespace(namespace), o.config.Kubernetes.Resource(availabilityZones)
	if name == "" {
		var err error
		if name, err = pickZone(ctx, local, global); err != nil {
			return placement{}, err
		}
	}
	z, err := get[zone](ctx, local, name)
	if err == nil {
		if len(z.Spec.ManagedVMs.Pools) == 0 {
			return placement{}, fmt.Errorf("the Zone %s has no spec.managedVMs.poolMoIDs", name)
		}
		return placement{zone: name, pool: z.Spec.ManagedVMs.Pools[0], folder: z.Spec.ManagedVMs.Folder}, nil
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
	own := az.Spec.Namespaces[namespace]
	where := placement{
		zone: name, folder: own.Folder,
		pool:           cmp.Or(append(own.Pools, own.Pool)...),
		computeCluster: cmp.Or(append(az.Spec.ComputeClusters, az.Spec.ComputeCluster)...),
	}
	if where.pool == "" && where.computeCluster == "" {
		return placement{}, fmt.Errorf("the AvailabilityZone %s names no pool for the namespace and no compute cluster", name)
	}
	return where, nil
}

// pickZone returns the first usable zone, by name, of the first source that has any zones.
func pickZone(ctx context.Context, sources ...dynamic.ResourceInterface) (string, error) {
	for _, source := range sources {
		list, err := source.List(ctx, metav1.ListOptions{})
		if err != nil {
			return "", err
		}
		var names []string
		for _, item := range list.Items {
			if item.GetDeletionTimestamp() == nil {
				names = append(names, item.GetName())
			}
		}
		if len(names) > 0 {
			return slices.Min(names), nil
		}
		if len(list.Items) > 0 {
			break
		}
	}
	return "", errors.New("the namespace has no usable zone")
}
