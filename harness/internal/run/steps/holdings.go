package steps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/extension"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// holdings is what a scenario has made in the API server.
type holdings struct {
	namespaces []string
	// defaults are the scopes that are recorded whatever the steps ask about.
	defaults []history.Scope
	// created is in order of creation.
	created []target
	// refused holds what could not be created, and deleted what steps have deleted. held are the zones that they hold.
	refused       []history.Key
	deleted, held map[history.Key]bool
	// forged holds the objects whose status a step has written.
	forged map[history.Key]bool
	// zones holds the objects that addZones last made for each zone.
	zones map[zoneKey][]target
	// extensions holds the server behind each ExtensionConfig that addExtension made.
	extensions map[string]*extension.Server
}

// target is one object in the API server.
type target struct {
	resource        kube.Resource
	namespace, name string
}

func (t target) String() string { return t.resource.Kind + " " + t.name }

func (t target) key() history.Key {
	return history.Key{Kind: t.resource.Kind, Namespace: t.namespace, Name: t.name}
}

// missing reports whether an error says that the object, or its namespace, does not exist. A webhook's NotFound is a refusal.
func (t target) missing(err error) bool {
	return apierrors.IsNotFound(err) && slices.Contains([]string{
		fmt.Sprintf("%s %q not found", t.resource.GroupResource(), t.name), fmt.Sprintf("namespaces %q not found", t.namespace),
	}, kube.Message(err))
}

// namespaceOf returns the namespace that a step's namespace field means, without creating it.
func (x *Execution) namespaceOf(field string) string {
	return strings.TrimSuffix(x.base+"-"+scenario.Suffix(field), "-")
}

// namespace is namespaceOf, and creates the namespace on first use.
func (x *Execution) namespace(ctx context.Context, field string) (string, error) {
	name := x.namespaceOf(field)
	if slices.Contains(x.namespaces, name) {
		return name, nil
	}
	if err := x.recordDefaults(ctx, name); err != nil {
		return "", err
	}
	object := &unstructured.Unstructured{Object: scenario.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": scenario.Object{"name": name}}}
	object.SetLabels(map[string]string{scenarioLabel: x.base})
	resource, err := x.resolve(ctx, "v1", "Namespace")
	if err == nil {
		_, err = x.Client.For(resource, "").Create(ctx, object, metav1.CreateOptions{})
	}
	// A spec makes its own.
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return "", fmt.Errorf("creating namespace %s: %w", name, err)
	}
	x.namespaces = append(x.namespaces, name)
	for _, template := range x.Definition.Namespace {
		if _, err := x.create(ctx, name, x.variables().Object(template)); err != nil {
			return "", err
		}
	}
	return name, x.cloud.AddNamespace(ctx, name)
}

// variables returns those that any manifest or patch of the scenario can use.
func (x *Execution) variables() cloud.Variables {
	return x.cloud.Variables().With(cloud.Variables{"NAMESPACE": x.base})
}

// resolve finds a kind. One that does not exist is the fault of whoever named it.
func (x *Execution) resolve(ctx context.Context, apiVersion, kind string) (kube.Resource, error) {
	resource, err := x.Client.Resolve(ctx, x.Release.APIVersion(apiVersion), kind)
	if unknown := (*kube.UnknownKindError)(nil); errors.As(err, &unknown) {
		return resource, result.Blamed(result.BlameInput, err)
	}
	return resource, err
}

// locate works out where an object belongs: in its own namespace if it names
// one, which is created if it is the scenario's, and otherwise in the one given.
func (x *Execution) locate(ctx context.Context, namespace string, object scenario.Object) (*unstructured.Unstructured, target, error) {
	x.Release.Rewrite(object)
	u := &unstructured.Unstructured{Object: object}
	resource, err := x.resolve(ctx, u.GetAPIVersion(), u.GetKind())
	if err != nil {
		return nil, target{}, err
	}
	own := u.GetNamespace()
	if own != "" {
		namespace = own
	} else if u.GetKind() == "Namespace" {
		own = u.GetName()
	}
	if suffix, ok := strings.CutPrefix(own, x.base+"-"); ok {
		if _, err := x.namespace(ctx, suffix); err != nil {
			return nil, target{}, err
		}
	}
	if u.SetNamespace(resource.In(namespace)); !resource.Namespaced {
		x.activity.names.Store(strconv.Quote(u.GetName()), nil)
	}
	return u, target{resource, u.GetNamespace(), u.GetName()}, nil
}

// create creates an object, strictly: a field that its schema lacks is an error.
func (x *Execution) create(ctx context.Context, namespace string, object scenario.Object) (target, error) {
	u, t, err := x.locate(ctx, namespace, object)
	if err != nil {
		return t, err
	}
	if _, err = x.Client.For(t.resource, t.namespace).Create(ctx, u, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}); err != nil {
		x.refused = append(x.refused, t.key())
		return t, blameWrite("creating", t, err)
	}
	x.made(t)
	x.changed("%s created", t)
	return t, nil
}

// applyObject creates or updates an object, by server-side apply.
func (x *Execution) applyObject(ctx context.Context, namespace string, object scenario.Object) error {
	u, t, err := x.locate(ctx, namespace, object)
	if err != nil {
		return err
	}
	if _, err = x.Client.For(t.resource, t.namespace).Apply(ctx, t.name, u, metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true}); err != nil {
		x.refused = append(x.refused, t.key())
		return blameWrite("applying", t, err)
	}
	if t.resource.Kind != "Namespace" {
		x.made(t)
	}
	x.changed("%s applied", t)
	if t.resource.Kind == build.CRDKind {
		return x.AwaitCRD(ctx, t.name)
	}
	return nil
}

// mergePatch sends a JSON merge patch to an object, or to one of its subresources.
func (x *Execution) mergePatch(ctx context.Context, t target, patch scenario.Object, subresource ...string) error {
	return sendPatch(ctx, x.Client, t, patch, subresource...)
}

func sendPatch(ctx context.Context, client *kube.Client, t target, patch scenario.Object, subresource ...string) error {
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = client.For(t.resource, t.namespace).Patch(ctx, t.name, types.MergePatchType, data, metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict}, subresource...)
	return blameWrite("patching", t, err)
}

func (x *Execution) remove(ctx context.Context, t target) error {
	err := x.Client.For(t.resource, t.namespace).Delete(ctx, t.name, metav1.DeleteOptions{})
	x.deleted[t.key()] = x.deleted[t.key()] || err == nil
	return blameWrite("deleting", t, err)
}

func (x *Execution) made(t target) {
	x.created = append(x.created, t)
	delete(x.deleted, t.key())
}

// blameWrite lays a refusal, or a webhook that does not answer, at the provider's door.
func blameWrite(doing string, t target, err error) error {
	if err == nil {
		return nil
	}
	webhook := apierrors.IsInternalError(err) && strings.Contains(err.Error(), "webhook")
	err = fmt.Errorf("%s %s: %w", doing, t, err)
	if t.namespace != "" && !strings.HasPrefix(t.namespace, namespacePrefix) && kube.Message(err) == fmt.Sprintf("namespaces %q not found", t.namespace) {
		return result.Blamed(result.BlameInput, fmt.Errorf("%w; in a manifest, write %s or %[2]s-SUFFIX, which is created on first use", err, scenario.NamespaceVariable))
	}
	if kube.Refused(err) || webhook {
		return result.Blamed(result.BlameProvider, err)
	}
	return err
}

// patched returns an object with the patch for its kind, if there is one, applied.
func (x *Execution) patched(ctx context.Context, object scenario.Object, patches Patches, strict bool) (scenario.Object, error) {
	u := unstructured.Unstructured{Object: object}
	patch, ok := patches[u.GetKind()]
	if !ok {
		return object, nil
	}
	patch = x.variables().Object(patch)
	if strict {
		if err := x.checkFieldsOf(ctx, object, patch); err != nil {
			return nil, err
		}
	}
	original, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	changes, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(original, changes)
	if err == nil {
		err = u.UnmarshalJSON(merged)
	}
	return u.Object, result.Blamed(result.BlameInput, err)
}

// createAll creates objects in order, each with its patch. With strict, a patch that does not fit its kind is bad input.
func (x *Execution) createAll(ctx context.Context, namespace string, objects []scenario.Object, patches Patches, strict bool) ([]target, error) {
	targets := make([]target, len(objects))
	for i, object := range objects {
		object, err := x.patched(ctx, object, patches, strict)
		if err != nil {
			return nil, err
		}
		if targets[i], err = x.create(ctx, namespace, object); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

func render(templates []scenario.Object, variables cloud.Variables) []scenario.Object {
	objects := make([]scenario.Object, len(templates))
	for i, template := range templates {
		objects[i] = variables.Object(template)
	}
	return objects
}

func addLabels(object scenario.Object, labels map[string]string) {
	for name, value := range labels {
		_ = unstructured.SetNestedField(object, value, "metadata", "labels", name)
	}
}
