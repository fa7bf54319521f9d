package env

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/build"
)

// Upgrade starts a stopped manager from another release, with extra in place of Spec.Extra.
// Like clusterctl upgrade, it deletes what only the old release had, but for CRDs and namespaces.
func (e *Environment) Upgrade(ctx context.Context, spec ManagerSpec, extra []build.Object) error {
	old, err := e.Spec(spec.Name)
	if err != nil {
		return err
	}
	for _, item := range old.Config.Objects {
		stays := slices.ContainsFunc(spec.Config.Objects, func(o build.Object) bool { return o.Kind == item.Kind && o.Name == item.Name })
		if stays || item.Kind == build.CRDKind || item.Kind == "Namespace" {
			continue
		}
		if err := e.uninstall(ctx, item); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting %s %s of the old release: %w", item.Kind, item.Name, err)
		}
	}
	e.spec.Extra = extra
	delete(e.installed, extraKey)
	return e.Update(ctx, []ManagerSpec{spec})
}

func (e *Environment) uninstall(ctx context.Context, item build.Object) error {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(item.JSON); err != nil {
		return err
	}
	resource, err := e.Client.Resolve(ctx, object.GetAPIVersion(), item.Kind)
	if err != nil {
		return err
	}
	return e.Client.For(resource, object.GetNamespace()).Delete(ctx, item.Name, metav1.DeleteOptions{})
}
