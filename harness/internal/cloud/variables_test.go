package cloud

import (
	"reflect"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/scenario"
)

func TestValuesNeverChangeATemplatesStructure(t *testing.T) {
	variables := Variables{"TEXT": "a: b\n${PORT}", "PORT": int64(1), "UNSET": nil, "EMPTY": scenario.Object{}}
	got := variables.Object(scenario.Object{
		"text": "${TEXT}", "port": "${PORT}", "url": "h:${PORT}", "gone": "${UNSET}", "empty": "${EMPTY}", "null": nil,
		"list": []any{"${UNSET}", "${OTHER}", "$${PORT}"},
	})
	want := scenario.Object{"text": "a: b\n${PORT}", "port": int64(1), "url": "h:1", "empty": scenario.Object{}, "null": nil, "list": []any{"${OTHER}", "${PORT}"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}
