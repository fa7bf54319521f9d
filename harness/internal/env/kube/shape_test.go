package kube

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

func TestShapesRefuseWhatTheirKindLacks(t *testing.T) {
	var schema apiextensionsv1.JSONSchemaProps
	if err := yaml.Unmarshal([]byte(`{type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object, properties: {
		paused: {type: boolean}, port: {x-kubernetes-int-or-string: true}, free: {type: object, x-kubernetes-preserve-unknown-fields: true},
		zones: {type: array, items: {type: object, properties: {name: {type: string}}}}, sizes: {type: object, additionalProperties: {type: integer}}}}}}`), &schema); err != nil {
		t.Fatal(err)
	}
	custom, secret := shapeOfSchema(&schema), shapeOfType(reflect.TypeFor[*corev1.Secret]())
	crd := shapeOfType(reflect.TypeFor[*apiextensionsv1.CustomResourceDefinition]())
	for _, c := range []struct {
		shape        *Shape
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
		{crd, `{spec: {versions: [{schema: {openAPIV3Schema: {properties: {a: {not: {tpye: string}}}}}}]}}`, `did you mean "type"`},
		{nil, `{any: thing}`, "<nil>"},
	} {
		var object map[string]any
		if err := yaml.Unmarshal([]byte(c.object), &object); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(c.shape.Refuses(object)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", c.object, got)
		}
	}
}

func TestEveryBuiltInKindFitsItsOwnShape(t *testing.T) {
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if kind.Version == runtime.APIVersionInternal {
			continue
		}
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(reflect.New(goType).Interface())
		if err == nil {
			err = shapeOfType(goType).Refuses(object)
		}
		if err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}
