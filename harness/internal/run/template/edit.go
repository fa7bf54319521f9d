package template

import (
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Edit returns the objects with the edits made in order. An edit that chooses
// nothing is an error, since the scenario would not test what it says.
func Edit(objects []scenario.Object, edits []scenario.Edit, variables cloud.Variables) ([]scenario.Object, error) {
	for _, edit := range edits {
		if !slices.ContainsFunc(objects, func(o scenario.Object) bool { return Chooses(edit, o, variables) }) {
			return nil, yamlfile.Problem{At: edit.At, Message: choseNothing(objects, edit.Kind, variables.Text(edit.Name))}
		}
		var edited []scenario.Object
		for _, object := range objects {
			if !Chooses(edit, object, variables) {
				edited = append(edited, object)
			} else if !edit.Omit {
				patched, err := Patch(object, edit, variables)
				if err != nil {
					return nil, err
				}
				edited = append(edited, patched)
			}
		}
		objects = edited
	}
	return objects, nil
}

func choseNothing(objects []scenario.Object, kind, name string) string {
	if names := Names(objects, kind); names != nil {
		return fmt.Sprintf("the template has no %s %q; %s", kind, name, yamlfile.Suggest(name, names))
	}
	kinds := slices.Compact(slices.Sorted(slices.Values(cloud.Kinds(objects))))
	return fmt.Sprintf("the template has no %s; %s", kind, yamlfile.Suggest(kind, kinds))
}

// Chooses reports whether an edit is for an object.
func Chooses(edit scenario.Edit, object scenario.Object, variables cloud.Variables) bool {
	u := unstructured.Unstructured{Object: object}
	return u.GetKind() == edit.Kind && (edit.Name == "" || u.GetName() == variables.Text(edit.Name))
}

// Patch returns a copy of an object with an edit's merge patch or JSON patch applied.
func Patch(object scenario.Object, edit scenario.Edit, variables cloud.Variables) (scenario.Object, error) {
	data, err := json.Marshal(object)
	if err == nil {
		data, err = patch(data, edit, variables)
	}
	var u unstructured.Unstructured
	if err == nil {
		err = u.UnmarshalJSON(data)
	}
	if err != nil {
		u.Object = object
		return nil, yamlfile.Problem{At: edit.At, Message: fmt.Sprintf("the edit does not fit %s %s: %v", u.GetKind(), u.GetName(), err)}
	}
	return u.Object, nil
}

func patch(original []byte, edit scenario.Edit, variables cloud.Variables) ([]byte, error) {
	if len(edit.JSON) == 0 {
		changes, err := json.Marshal(variables.Object(edit.Merge))
		if err != nil {
			return nil, err
		}
		return jsonpatch.MergePatch(original, changes)
	}
	operations := make([]scenario.Object, len(edit.JSON))
	for i, o := range edit.JSON {
		operations[i] = variables.Object(scenario.Object{"op": o.Op, "path": o.Path, "from": o.From, "value": o.Value})
	}
	data, err := json.Marshal(operations)
	if err != nil {
		return nil, err
	}
	decoded, err := jsonpatch.DecodePatch(data)
	if err != nil {
		return nil, err
	}
	return decoded.Apply(original)
}
