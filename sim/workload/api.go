package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const maxBody = 3 << 20

var (
	requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	kinds    = sync.OnceValue(func() map[schema.GroupVersionResource]schema.GroupVersionKind {
		kinds := map[schema.GroupVersionResource]schema.GroupVersionKind{}
		for kind := range scheme().AllKnownTypes() {
			resource, _ := meta.UnsafeGuessKindToResource(kind)
			kinds[resource] = kind
		}
		return kinds
	})
)

// serveAPI adds to the in-memory API what it lacks: the status subresource, patches of each kind as
// kube-apiserver applies them, and the removal of a Node's Pods with it.
func (c *cluster) serveAPI(w http.ResponseWriter, r *http.Request) {
	info, err := requests.NewRequestInfo(r)
	if err != nil {
		writeError(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	if info.IsResourceRequest && (info.Subresource == "status" || info.Subresource == "" && info.Verb == "patch") {
		if object, err := c.answer(w, r, info); err != nil {
			writeError(w, err)
		} else {
			writeJSON(w, http.StatusOK, object)
		}
		return
	}
	if info.Verb == "delete" && info.Resource == "nodes" {
		if err := c.deletePods(r.Context(), info.Name); err != nil {
			writeError(w, err)
			return
		}
	}
	// The handler keeps process-wide metrics for each host that it has seen.
	r.Host = resourceGroup
	c.api.ServeHTTP(w, r)
}

func (c *cluster) answer(w http.ResponseWriter, r *http.Request, info *request.RequestInfo) (client.Object, error) {
	resource := schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}
	kind, known := kinds()[resource]
	if !known {
		return nil, apierrors.NewNotFound(resource.GroupResource(), info.Name)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	for {
		old, err := c.get(r.Context(), kind, client.ObjectKey{Namespace: info.Namespace, Name: info.Name})
		if err != nil || info.Verb == "get" {
			return old, err
		}
		if info.Verb != "patch" && info.Verb != "update" {
			return nil, apierrors.NewMethodNotSupported(resource.GroupResource(), info.Verb)
		}
		next, err := edit(old, info, types.PatchType(r.Header.Get("Content-Type")), body)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		// Only a client that names a version is told that another writer got there first.
		pinned := next.GetResourceVersion() != old.GetResourceVersion()
		if err := c.objects.Update(r.Context(), next); pinned || !apierrors.IsConflict(err) {
			return next, err
		}
	}
}

func (c *cluster) get(ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey) (client.Object, error) {
	blank, err := scheme().New(kind)
	object, ok := blank.(client.Object)
	if err != nil || !ok {
		return nil, apierrors.NewBadRequest(kind.Kind + " is not a stored kind")
	}
	return object, c.objects.Get(ctx, key, object)
}

// edit returns what a request makes of an object. One to the status subresource changes nothing but
// the status and the metadata, and any other leaves the status alone.
func edit(old client.Object, info *request.RequestInfo, patchType types.PatchType, body []byte) (client.Object, error) {
	before, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	var after []byte
	switch {
	case info.Verb == "update":
		var sent runtime.Object
		if sent, err = runtime.Decode(serializer.NewCodecFactory(scheme()).UniversalDeserializer(), body); err == nil {
			after, err = json.Marshal(sent)
		}
	case patchType == types.MergePatchType:
		after, err = jsonpatch.MergePatch(before, body)
	case patchType == types.StrategicMergePatchType:
		after, err = strategicpatch.StrategicMergePatch(before, body, old)
	case patchType == types.JSONPatchType:
		var patch jsonpatch.Patch
		if patch, err = jsonpatch.DecodePatch(body); err == nil {
			after, err = patch.Apply(before)
		}
	default:
		err = fmt.Errorf("the simulator does not model patches of type %s", patchType)
	}
	if err != nil {
		return nil, err
	}
	var kept, asked map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(before, &kept), json.Unmarshal(after, &asked)); err != nil || asked == nil {
		return nil, errors.Join(errors.New("the result is not an object"), err)
	}
	if info.Subresource == "status" {
		asked["spec"] = kept["spec"]
	} else {
		asked["status"] = kept["status"]
	}
	blank, err := scheme().New(old.GetObjectKind().GroupVersionKind())
	if err == nil {
		after, err = json.Marshal(asked)
	}
	if err == nil {
		err = json.Unmarshal(after, blank)
	}
	if err != nil {
		return nil, err
	}
	next := blank.(client.Object)
	if client.ObjectKeyFromObject(next) != client.ObjectKeyFromObject(old) {
		return nil, errors.New("an object's name and namespace cannot be changed")
	}
	if next.GetResourceVersion() == "" {
		next.SetResourceVersion(old.GetResourceVersion())
	}
	return next, nil
}

func writeError(w http.ResponseWriter, err error) {
	refusal := apierrors.NewInternalError(err)
	errors.As(err, &refusal)
	status := refusal.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	writeJSON(w, int(status.Code), &status)
}

func writeJSON(w http.ResponseWriter, code int, object runtime.Object) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(object)
}
