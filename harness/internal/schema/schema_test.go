package schema

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"
)

func TestCheckRefusesWhatAKindLacks(t *testing.T) {
	data, _ := yaml.YAMLToJSON([]byte(`{spec: {versions: [{name: v1, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
		paused: {type: boolean}, port: {x-kubernetes-int-or-string: true}, free: {type: object, x-kubernetes-preserve-unknown-fields: true},
		zones: {type: array, items: {type: object, properties: {name: {type: string}}}}, sizes: {type: object, additionalProperties: {type: integer}}}}}}}}]}}`))
	versions, err := OfCRD(data)
	if err != nil {
		t.Fatal(err)
	}
	custom, secret := versions["v1"], OfType(reflect.TypeFor[*corev1.Secret]())
	crd := OfType(reflect.TypeFor[*apiextensionsv1.CustomResourceDefinition]())
	vm := OfExamples([]map[string]any{{"on": true, "networks": []any{}}, {"networks": []any{"a"}, "ids": map[string]any{"a": "b"}}})
	for _, c := range []struct {
		schema       *spec.Schema
		object, want string
	}{
		{custom, `{kind: K, metadata: {labels: {a: b}, finalizers: null}, spec: {paused: true, port: a, free: {a: [1]}, zones: [{name: a}], sizes: {a: 1}}}`, "<nil>"},
		{custom, `{spec: {pasued: null}}`, `has no field spec.pasued; did you mean "paused"`},
		{custom, `{metadata: {lables: {}}}`, `did you mean "labels"`},
		{custom, `{spec: {zones: [{title: a}]}}`, "spec.zones[].title"},
		{custom, `{spec: {zones: {name: a}}}`, "spec.zones of type array, not object"},
		{custom, `{spec: {paused: "yes"}}`, "of type boolean, not string"},
		{secret, `{apiVersion: v1, data: {a: YQ==}, metadata: {creationTimestamp: x}}`, "<nil>"},
		{secret, `{stringdata: {}}`, `did you mean "stringData"`},
		{crd, `{spec: {versions: [{schema: {openAPIV3Schema: {properties: {a: {not: {type: string}}}}}}]}}`, "<nil>"},
		{crd, `{spec: {versions: [{schema: {openAPIV3Schema: {tpye: string}}}]}}`, `did you mean "type"`},
		{vm, `{networks: [b], ids: {c: d}}`, "<nil>"},
		{vm, `{networks: [1]}`, "of type string"},
		{vm, `{network: []}`, `did you mean "networks"`},
		{nil, `{any: thing}`, "<nil>"},
	} {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(c.object), &object); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(Check(c.schema, object)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", c.object, got)
		}
	}
}

func TestEveryBuiltInKindFitsItsOwnSchema(t *testing.T) {
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if kind.Version == runtime.APIVersionInternal {
			continue
		}
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(reflect.New(goType).Interface())
		if err == nil {
			err = Check(OfType(goType), object)
		}
		if err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}
