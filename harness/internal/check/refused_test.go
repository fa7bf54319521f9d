package check

import (
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

func TestCallsTellRefusedFromSuccessful(t *testing.T) {
	now := time.Now()
	failed := history.Event{At: now, Type: history.Call, Text: "Clone", Error: "SystemError"}
	succeeded := history.Event{At: now, Type: history.Call, Text: "Clone"}
	retried := Calls{{Method: "Clone", Refused: true}, {Method: "Clone"}}
	for name, test := range map[string]struct {
		events []history.Event
		want   bool
	}{
		"retried":       {[]history.Event{failed, succeeded}, true},
		"never refused": {[]history.Event{succeeded, succeeded}, false},
		"never mended":  {[]history.Event{failed, failed}, false},
		"refused later": {[]history.Event{succeeded, failed}, false},
	} {
		if got := retried.Eval(history.NewRecord(now, nil, test.events...).Latest()).OK; got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
