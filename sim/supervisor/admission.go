package supervisor

import (
	"context"

	admission "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
)

const policyName = "simctl-vm-operator"

// installPolicy has the API server refuse what VM Operator's webhook does of a change to a VirtualMachine's placement.
// Administrators may change the zone, as they must after a restore.
func installPolicy(ctx context.Context, client dynamic.Interface) error {
	type object = map[string]any
	const zone = ".metadata.?labels[?'" + corev1.LabelTopologyZone + "'].orValue('')"
	create := func(resource, kind string, spec object) error {
		return ensure(ctx, client.Resource(admission.SchemeGroupVersion.WithResource(resource)), object{
			"apiVersion": admission.SchemeGroupVersion.String(), "kind": kind, "metadata": object{"name": policyName}, "spec": spec,
		})
	}
	err := create("validatingadmissionpolicies", "ValidatingAdmissionPolicy", object{
		"matchConstraints": object{"resourceRules": []any{object{
			"apiGroups": []any{vmOperator.Group}, "apiVersions": []any{"*"}, "resources": []any{virtualMachines.Resource}, "operations": []any{"UPDATE"},
		}}},
		"validations": []any{object{
			"expression": "oldObject" + zone + " in ['', object" + zone + "] || 'system:masters' in request.userInfo.groups",
			"message":    "the label " + corev1.LabelTopologyZone + " is immutable",
		}, object{
			"expression": "oldObject.?spec.?affinity == object.?spec.?affinity",
			"message":    "spec.affinity is immutable",
		}},
	})
	if err != nil {
		return err
	}
	return create("validatingadmissionpolicybindings", "ValidatingAdmissionPolicyBinding", object{"policyName": policyName, "validationActions": []any{"Deny"}})
}
