package extension

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/run/template"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

const success, mergePatch = "Success", "JSONMergePatch"

// request holds what is read of any hook's request.
type request struct {
	// Cluster comes with a lifecycle hook, Current and Desired with one of an update in place, and the rest with the patch hook.
	Cluster   history.Object `json:"cluster"`
	Current   updated        `json:"current"`
	Desired   updated        `json:"desired"`
	Variables []struct {
		Name  string          `json:"name"`
		Value json.RawMessage `json:"value"`
	} `json:"variables"`
	Items []item `json:"items"`
}

type item struct {
	UID    string          `json:"uid"`
	Object json.RawMessage `json:"object"`
}

// response holds what is written of any hook's response.
type response struct {
	Status            string    `json:"status"`
	Message           string    `json:"message,omitempty"`
	RetryAfterSeconds int       `json:"retryAfterSeconds,omitempty"`
	Handlers          []handler `json:"handlers,omitempty"`
	Items             []patch   `json:"items,omitempty"`
	offer
}

type handler struct {
	Name           string   `json:"name"`
	RequestHook    hookName `json:"requestHook"`
	TimeoutSeconds int      `json:"timeoutSeconds"`
}

type hookName struct {
	APIVersion string `json:"apiVersion"`
	Hook       string `json:"hook"`
}

type patch struct {
	UID       string `json:"uid,omitempty"`
	PatchType string `json:"patchType"`
	Patch     []byte `json:"patch"`
}

// target returns NAMESPACE/NAME of the Cluster, the Machine or the MachineSet that the request is about.
func (r request) target() string {
	var metadata history.Object
	for _, object := range []history.Object{r.Cluster, r.Desired.Machine, r.Desired.MachineSet} {
		if object != nil {
			metadata = object.Map("metadata")
		}
	}
	for _, variable := range r.Variables {
		var builtin history.Object
		if variable.Name == "builtin" && json.Unmarshal(variable.Value, &builtin) == nil {
			metadata = builtin.Map("cluster")
		}
	}
	return metadata.Text("namespace") + "/" + metadata.Text("name")
}

// patches returns a merge patch for each template that an edit chooses.
func (s *Server) patches(items []item) ([]patch, error) {
	var patches []patch
	for _, item := range items {
		var object scenario.Object
		err := json.Unmarshal(item.Object, &object)
		chosen := false
		for _, edit := range s.options.Edits {
			if err == nil && template.Chooses(edit, object, s.options.Variables) {
				chosen = true
				object, err = template.Patch(object, edit, s.options.Variables)
			}
		}
		if err != nil {
			return nil, err
		}
		if !chosen {
			continue
		}
		data, err := json.Marshal(object)
		if err == nil {
			data, err = jsonpatch.CreateMergePatch(item.Object, data)
		}
		if err != nil {
			return nil, err
		}
		patches = append(patches, patch{UID: item.UID, PatchType: mergePatch, Patch: data})
	}
	return patches, nil
}

// The lifecycle hooks of a runtime extension. Only some can make Cluster API wait.
var (
	BlockingHooks = []string{"BeforeClusterCreate", "BeforeClusterUpgrade", "AfterControlPlaneUpgrade", "BeforeClusterDelete"}
	otherHooks    = []string{"AfterControlPlaneInitialized", "AfterClusterUpgrade"}
)
