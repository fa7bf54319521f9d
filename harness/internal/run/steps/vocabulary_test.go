package steps

import (
	"reflect"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func TestEveryWordHasItsAction(t *testing.T) {
	needs := map[string][]reflect.Type{
		scenario.Verbs:  {reflect.TypeFor[scenario.Action](), reflect.TypeFor[verb]()},
		scenario.Faults: {reflect.TypeFor[scenario.Action](), reflect.TypeFor[fault]()},
		scenario.Claims: {reflect.TypeFor[scenario.Claim](), reflect.TypeFor[claim]()},
	}
	for _, word := range Vocabulary.Words {
		for _, need := range needs[word.Slot] {
			if word.Name != "expect" && !word.Type.Implements(need) {
				t.Errorf("%s is no %s", word.Name, need)
			}
		}
	}
}
