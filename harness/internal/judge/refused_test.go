package judge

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

func TestNoCalls(t *testing.T) {
	now := time.Now()
	view := history.NewRecord(now, nil,
		history.Event{At: now.Add(-time.Minute), Type: history.Call, Text: "Clone", User: "blue", Zones: []string{"blue-a"}},
		history.Event{At: now, Type: history.Call, Text: "Find", User: "red", Zones: []string{"blue-b", "red-a"}, Error: "NoPermission"},
	).Latest()
	for _, test := range []struct {
		call  Call
		since time.Time
		want  bool
	}{
		{call: Call{User: "red", Zone: "blue-a"}, want: true},
		{call: Call{User: "red", Zone: "blue-b"}},
		{call: Call{Method: "Clone"}},
		{call: Call{Method: "Clone", Refused: true}, want: true},
		{call: Call{Method: "Clone"}, since: now, want: true},
		{call: Call{Method: "Find"}, since: now},
	} {
		if got := (NoCalls{Calls: []Call{{Method: "Destroy"}, test.call}, FromNow: true, Begun: test.since}).Eval(view); got.OK != test.want {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}
