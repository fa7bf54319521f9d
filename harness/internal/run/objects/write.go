package objects

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Create creates an object, strictly: a field that its schema lacks is an error.
func (s *Store) Create(ctx context.Context, namespace string, object scenario.Object) (Target, error) {
	return s.put(ctx, namespace, object, "creating", "created", func(t Target, u *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return s.Client.For(t.Resource, t.Namespace).Create(ctx, u, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	})
}

// Apply creates or updates an object, by server-side apply.
func (s *Store) Apply(ctx context.Context, namespace string, object scenario.Object) (Target, error) {
	return s.put(ctx, namespace, object, "applying", "applied", func(t Target, u *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return s.Client.For(t.Resource, t.Namespace).Apply(ctx, t.Name, u, metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true})
	})
}

func (s *Store) put(ctx context.Context, namespace string, object scenario.Object, doing, done string,
	send func(Target, *unstructured.Unstructured) (*unstructured.Unstructured, error),
) (Target, error) {
	u, t, err := s.locate(ctx, namespace, object)
	if err != nil {
		return t, err
	}
	stored, err := send(t, u)
	if err != nil {
		s.wrote(history.Refuse, t, nil, nil)
		return t, Failed(doing, t, err)
	}
	verb := history.Create
	// A timestamp has whole seconds.
	if gone, made := s.deleted[t.Key()]; made && !gone || stored.GetCreationTimestamp().Time.Before(s.began.Truncate(time.Second)) {
		verb = history.Update
	}
	if t.Resource.Kind != "Namespace" {
		s.Created, s.deleted[t.Key()] = append(s.Created, t), false
	}
	s.wrote(verb, t, object, stored)
	s.History.Changef("%s %s", t, done)
	return t, nil
}

// Patch sends a JSON merge patch to an object.
func (s *Store) Patch(ctx context.Context, t Target, patch scenario.Object) error {
	stored, err := SendPatch(ctx, s.Client, t, patch)
	if err == nil {
		s.wrote(history.Update, t, patch, stored)
	}
	return err
}

// PatchUnrecorded is Patch for simctl's own bookkeeping, which bears on no verdict.
func (s *Store) PatchUnrecorded(ctx context.Context, t Target, patch scenario.Object) error {
	_, err := SendPatch(ctx, s.Client, t, patch)
	return err
}

// SendPatch sends a JSON merge patch to any API server. A status goes to its subresource, since one sent to the object itself would be silently ignored.
func SendPatch(ctx context.Context, client *kube.Client, t Target, patch scenario.Object) (*unstructured.Unstructured, error) {
	send := func(patch scenario.Object, subresource ...string) (*unstructured.Unstructured, error) {
		data, err := json.Marshal(patch)
		if err != nil {
			return nil, err
		}
		stored, err := client.For(t.Resource, t.Namespace).Patch(ctx, t.Name, types.MergePatchType, data, metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict}, subresource...)
		return stored, Failed("patching", t, err)
	}
	if status, ok := patch["status"]; ok && t.Resource.HasStatus {
		if _, err := send(scenario.Object{"status": status}, "status"); err != nil {
			return nil, err
		}
		patch = maps.Clone(patch)
		delete(patch, "status")
	}
	return send(patch)
}

// Remove deletes an object, without waiting for it to go.
func (s *Store) Remove(ctx context.Context, t Target) error {
	err := s.Client.For(t.Resource, t.Namespace).Delete(ctx, t.Name, metav1.DeleteOptions{})
	if err == nil {
		s.deleted[t.Key()] = true
		s.wrote(history.Delete, t, nil, nil)
	}
	return Failed("deleting", t, err)
}

// wrote records what a verdict may need to know of a write.
func (s *Store) wrote(verb history.WriteVerb, t Target, sent history.Object, stored *unstructured.Unstructured) {
	w := &history.Write{Verb: verb, Key: t.Key(), Finalizers: sent.Texts("metadata", "finalizers"), Annotations: annotationKeys(map[string]any(sent))}
	// Only a patch has no kind, and only that is sent to the subresource.
	if _, ok := sent["status"]; ok && (sent["kind"] == nil || !t.Resource.HasStatus) {
		if w.Status = slices.Sorted(maps.Keys(sent.Map("status"))); sent["status"] == nil {
			w.Status = []string{"failureDomains"}
		}
	}
	if stored != nil && t.Resource.Kind != build.CRDKind {
		stored.SetManagedFields(nil)
		w.Object = history.Object{"metadata": stored.Object["metadata"], "spec": stored.Object["spec"]}
	}
	s.History.Add(history.Event{Type: history.Wrote, Write: w})
}

func annotationKeys(value any) (keys []string) {
	switch value := value.(type) {
	case map[string]any:
		keys = slices.Collect(maps.Keys(history.Object(value).Map("annotations")))
		for _, field := range value {
			keys = append(keys, annotationKeys(field)...)
		}
	case []any:
		for _, item := range value {
			keys = append(keys, annotationKeys(item)...)
		}
	}
	return keys
}

// WriteError is a write that the API server refused, or for which it could not reach a webhook.
type WriteError struct {
	error
	// Refusal is nil in the second case.
	Refusal *history.Refusal
}

func (e *WriteError) Unwrap() error { return e.error }

// Failed describes the error of a write, if there is one. One that a webhook or a CRD may be behind is marked as the provider's.
func Failed(doing string, t Target, err error) error {
	if err == nil {
		return nil
	}
	message, unanswered := kube.Message(err), apierrors.IsInternalError(err) && strings.Contains(err.Error(), "webhook")
	failed := &WriteError{error: fmt.Errorf("%s %s: %w", doing, t, err)}
	switch {
	case t.Namespace != "" && !strings.HasPrefix(t.Namespace, artifact.NamespacePrefix) && message == fmt.Sprintf("namespaces %q not found", t.Namespace):
		return result.Blamed(result.BlameInput, fmt.Errorf("%w; in a manifest, write %s or %[2]s-SUFFIX, which is created on first use", failed.error, scenario.NamespaceVariable))
	case kube.Refused(err):
		failed.Refusal = &history.Refusal{
			ByWebhook: strings.Contains(message, "admission webhook") || strings.Contains(message, "ValidatingAdmissionPolicy"),
			Custom:    !t.Resource.BuiltIn(), Exists: apierrors.IsAlreadyExists(err),
		}
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
			for _, cause := range status.ErrStatus.Details.Causes {
				failed.Refusal.Fields = append(failed.Refusal.Fields, cause.Field)
			}
		}
	case !unanswered:
		return failed.error
	}
	return result.Blamed(result.BlameProvider, failed)
}

// patched returns an object with the patch for its kind, if there is one, applied.
func (s *Store) patched(ctx context.Context, object scenario.Object, patches map[string]scenario.Object, strict bool, more []cloud.Variables) (scenario.Object, error) {
	u := unstructured.Unstructured{Object: object}
	patch, ok := patches[u.GetKind()]
	if !ok {
		return object, nil
	}
	patch = cloud.Variables{}.With(more...).With(s.Variables()).Object(patch)
	if strict {
		if err := s.CheckFieldsOf(ctx, object, patch); err != nil {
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

// CreateAll creates objects in order, each with its patch, which may use more variables than the scenario's.
// With strict, a patch that does not fit its kind is bad input.
func (s *Store) CreateAll(ctx context.Context, namespace string, objects []scenario.Object, patches map[string]scenario.Object, strict bool, more ...cloud.Variables) ([]Target, error) {
	targets := make([]Target, len(objects))
	for i, object := range objects {
		object, err := s.patched(ctx, object, patches, strict, more)
		if err != nil {
			return nil, err
		}
		if targets[i], err = s.Create(ctx, namespace, object); err != nil {
			return nil, err
		}
	}
	return targets, nil
}
