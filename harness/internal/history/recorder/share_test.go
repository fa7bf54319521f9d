package recorder

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

func randomValue(random *rand.Rand, depth int) any {
	switch n := random.IntN(3); {
	case depth == 0 || n == 0:
		return []any{nil, "a", int64(1), 1.0, true}[random.IntN(5)]
	case n == 1:
		list := []any{}
		for range random.IntN(3) {
			list = append(list, randomValue(random, depth-1))
		}
		return list
	}
	fields := map[string]any{}
	for range random.IntN(3) {
		fields[[]string{"x", "y"}[random.IntN(2)]] = randomValue(random, depth-1)
	}
	return fields
}

func TestPropertySharingChangesNeitherVersion(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		value, former := randomValue(random, 3), randomValue(random, 3)
		want, wantFormer := runtime.DeepCopyJSONValue(value), runtime.DeepCopyJSONValue(former)
		got, equal := share(value, former)
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(former, wantFormer) || equal != reflect.DeepEqual(want, former) {
			t.Fatalf("%#v after %#v became %#v after %#v, equal %t", want, wantFormer, got, former, equal)
		}
	}
}

func TestAnUnchangedPartIsKeptOnce(t *testing.T) {
	spec := map[string]any{"zone": "a"}
	value := map[string]any{"spec": map[string]any{"zone": "a"}, "status": "new"}
	share(value, map[string]any{"spec": spec, "status": "old"})
	if reflect.ValueOf(value["spec"]).UnsafePointer() != reflect.ValueOf(spec).UnsafePointer() {
		t.Error("the spec is a copy")
	}
}
