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
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"

	"github.com/capi-sim/simctl/sim/workload"
)

const (
	finalizer = "vmoperator.vmware.com/virtualmachine"

	conditionCreated   = "VirtualMachineCreated"
	conditionClass     = "VirtualMachineClassReady"
	conditionBootstrap = "VirtualMachineBootstrapReady"
	conditionPlacement = "VirtualMachineConditionPlacementReady"
)

// virtualMachine is the part of a VirtualMachine that is read or written here.
type virtualMachine struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ClassName string   `json:"className"`
		GroupName string   `json:"groupName"`
		Affinity  affinity `json:"affinity"`
		Bootstrap struct {
			CloudInit struct {
				RawCloudConfig struct {
					Name string `json:"name"`
					Key  string `json:"key"`
				} `json:"rawCloudConfig"`
			} `json:"cloudInit"`
		} `json:"bootstrap"`
	} `json:"spec"`
	Status status `json:"status"`
}

type status struct {
	Conditions []metav1.Condition `json:"conditions"`
	PowerState string             `json:"powerState,omitempty"`
	BiosUUID   string             `json:"biosUUID,omitempty"`
	UniqueID   string             `json:"uniqueID,omitempty"`
	Zone       string             `json:"zone,omitempty"`
	Network    struct {
		PrimaryIP4 string `json:"primaryIP4,omitempty"`
	} `json:"network,omitzero"`
}

// unmet is a missing prerequisite of a VM, which is shown in a condition of its own.
type unmet struct {
	condition string
	error
}

func (u unmet) Unwrap() error { return u.error }

func get[T any](ctx context.Context, resource dynamic.ResourceInterface, name string) (*T, error) {
	object, err := resource.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}

func (o *Operator) reconcile(ctx context.Context, name cache.ObjectName) error {
	object, err := get[virtualMachine](ctx, o.resource(name.Namespace), name.Name)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if object == nil || object.DeletionTimestamp != nil {
		return o.remove(ctx, name)
	}
	if o.vms[name] == nil {
		o.vms[name] = &vm{}
		o.known.Store(name, true)
	}
	if !slices.Contains(object.Finalizers, finalizer) {
		if err := o.setFinalizers(ctx, object, append(object.Finalizers, finalizer)); err != nil {
			return err
		}
	}
	problem := o.run(ctx, object, o.vms[name])
	if err := cmp.Or(o.label(ctx, object, o.vms[name].zone), o.report(ctx, object, o.vms[name], problem)); err != nil || problem != nil {
		return errors.Join(problem, err)
	}
	if object.Spec.GroupName != "" {
		// A VM that was placed by its label shows in its group only now.
		if _, err := o.placeGroup(ctx, object.Namespace, object.Spec.GroupName); !errors.Is(err, errGroupIncomplete) {
			return err
		}
	}
	return nil
}

// run takes a VM from wherever an earlier attempt left it to a booted guest. Like VM Operator, it
// starts a VM that it finds off, makes one again that it finds gone, and leaves one that is disconnected.
func (o *Operator) run(ctx context.Context, object *virtualMachine, v *vm) error {
	if err := v.refresh(ctx); err != nil {
		return fmt.Errorf("read the VM's state: %w", err)
	}
	if v.booted && (!v.poweredOn || v.disconnected) {
		o.config.Guests.Shutdown(v.providerID())
		v.booted = false
	}
	if v.booted || v.disconnected || v.replaced && v.poweredOn {
		return nil
	}
	cloudInit, err := o.cloudInit(ctx, object)
	if err != nil {
		return unmet{conditionBootstrap, err}
	}
	if v.object == nil {
		if _, err := o.versioned(classes).Namespace(object.Namespace).Get(ctx, object.Spec.ClassName, metav1.GetOptions{}); err != nil {
			return unmet{conditionClass, err}
		}
		where, err := o.placeVM(ctx, object, v)
		if err != nil {
			return unmet{conditionPlacement, err}
		}
		if err := v.create(ctx, o.config.VCenter, cache.MetaObjectToName(object), where); err != nil {
			return fmt.Errorf("create the VM in zone %s: %w", where.zone, err)
		}
	}
	if err := v.powerOn(ctx); err != nil {
		return fmt.Errorf("power on: %w", err)
	}
	if v.replaced {
		return nil
	}
	ip, err := o.config.Guests.Boot(ctx, workload.Guest{Name: object.Name, ProviderID: v.providerID(), CloudInit: cloudInit})
	if err == nil {
		v.ip, v.booted = ip, true
	}
	return err
}

func (o *Operator) cloudInit(ctx context.Context, object *virtualMachine) ([]byte, error) {
	ref := object.Spec.Bootstrap.CloudInit.RawCloudConfig
	if ref.Name == "" {
		return nil, errors.New("spec.bootstrap.cloudInit.rawCloudConfig names no Secret")
	}
	secret, err := get[corev1.Secret](ctx, o.config.Kubernetes.Resource(secrets).Namespace(object.Namespace), ref.Name)
	if err != nil {
		return nil, err
	}
	// CAPV asks for "user-data" and relies on VM Operator to fall back on the key that Cluster API writes.
	for _, key := range []string{ref.Key, "value"} {
		if data, ok := secret.Data[key]; ok {
			return data, nil
		}
	}
	return nil, fmt.Errorf("the Secret %s has no key %q", ref.Name, ref.Key)
}

// label gives a VirtualMachine that named no zone the one that its VM was made in.
func (o *Operator) label(ctx context.Context, object *virtualMachine, zone string) error {
	if zone == "" || object.Labels[corev1.LabelTopologyZone] != "" {
		return nil
	}
	return o.patch(ctx, object, map[string]any{"metadata": map[string]any{"labels": map[string]string{corev1.LabelTopologyZone: zone}}})
}

// report writes the state of a VM, and what holds it up, to its object's status.
func (o *Operator) report(ctx context.Context, object *virtualMachine, v *vm, problem error) error {
	next := status{BiosUUID: v.uuid, Zone: v.zone}
	next.Network.PrimaryIP4 = v.ip
	condition := metav1.Condition{Type: conditionCreated, Status: metav1.ConditionTrue, Reason: "True"}
	if v.object == nil {
		var prerequisite unmet
		errors.As(problem, &prerequisite)
		condition = metav1.Condition{Type: cmp.Or(prerequisite.condition, conditionCreated), Status: metav1.ConditionFalse, Reason: "NotReady", Message: problem.Error()}
	}
	if v.id != "" {
		next.UniqueID, next.PowerState = v.id, "PoweredOff"
	}
	if v.poweredOn {
		next.PowerState = "PoweredOn"
	}
	if previous := meta.FindStatusCondition(object.Status.Conditions, condition.Type); previous != nil {
		next.Conditions = []metav1.Condition{*previous}
	}
	meta.SetStatusCondition(&next.Conditions, condition)
	if reflect.DeepEqual(next, object.Status) {
		return nil
	}
	return o.patch(ctx, object, map[string]status{"status": next}, "status")
}

func (o *Operator) remove(ctx context.Context, name cache.ObjectName) error {
	v := o.vms[name]
	if v != nil && v.id != "" {
		o.config.Guests.Shutdown(v.providerID())
		if err := v.destroy(ctx); err != nil {
			return fmt.Errorf("destroy the VM: %w", err)
		}
	}
	if err := o.release(ctx, name); err != nil {
		return err
	}
	delete(o.vms, name)
	o.known.Delete(name)
	return nil
}

func (o *Operator) release(ctx context.Context, name cache.ObjectName) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object, err := get[virtualMachine](ctx, o.resource(name.Namespace), name.Name)
		if err != nil || !slices.Contains(object.Finalizers, finalizer) {
			return err
		}
		return o.setFinalizers(ctx, object, slices.DeleteFunc(object.Finalizers, func(f string) bool { return f == finalizer }))
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (o *Operator) setFinalizers(ctx context.Context, object *virtualMachine, finalizers []string) error {
	type metadata struct {
		ResourceVersion string   `json:"resourceVersion"`
		Finalizers      []string `json:"finalizers"`
	}
	return o.patch(ctx, object, map[string]metadata{"metadata": {object.ResourceVersion, finalizers}})
}

func (o *Operator) patch(ctx context.Context, object *virtualMachine, merge any, subresources ...string) error {
	data, err := json.Marshal(merge)
	if err != nil {
		return err
	}
	_, err = o.resource(object.Namespace).Patch(ctx, object.Name, types.MergePatchType, data, metav1.PatchOptions{}, subresources...)
	return err
}
