package judge

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

var flagKey = history.Key{Kind: "Flag", Name: "f"}

func second(n int) time.Time { return time.Unix(1000, 0).Add(time.Duration(n) * time.Second) }

// flagRecord reads a character a second: T and F write the flag, and a dot writes nothing.
func flagRecord(script string) *history.Record {
	var versions []history.Version
	for i, c := range script {
		if c != '.' {
			object := history.Object{"on": c == 'T', "metadata": map[string]any{"resourceVersion": strconv.Itoa(i)}}
			versions = append(versions, history.Version{Key: flagKey, At: second(i), Object: object})
		}
	}
	return history.NewRecord(second(len(script)-1), versions)
}

var flagIsOn = Satisfies{Choice: Choice{Scope: history.Scope(flagKey)}, Expression: &Expression{Source: "self.on"}}

// changedAtOne is a window whose change was made at second 1.
func changedAtOne(start, within, holds int) Window {
	return Window{Sent: second(1), Accepted: second(1), Start: second(start), Within: time.Duration(within) * time.Second, Holds: time.Duration(holds) * time.Second}
}

func TestJudge(t *testing.T) {
	quiet := Quiet{flagIsOn.Choice}
	for _, c := range []struct {
		name, script         string
		condition            Condition
		start, within, holds int
		want                 Outcome
		at                   int
	}{
		{"in time", "F..T", flagIsOn, 1, 3, 0, Met, 3},
		{"on the deadline", "F...T", flagIsOn, 1, 3, 0, Met, 4},
		{"late", "F....T", flagIsOn, 1, 3, 0, Missed, 4},
		{"late, though true when the step begins", "F....T.", flagIsOn, 6, 3, 0, Missed, 4},
		{"in time, though the step begins late", "F.T....", flagIsOn, 6, 3, 0, Met, 2},
		{"true only before the step", "T.F....", flagIsOn, 3, 4, 0, Missed, 5},
		{"true before the change, and no longer", "T.F...", flagIsOn, 1, 3, 0, Broken, 2},
		{"true before the change, and true again", "T.FT..", flagIsOn, 1, 3, 0, Met, 3},
		{"true for a moment after the change", "F.TF..", flagIsOn, 1, 3, 0, Met, 2},
		{"too soon to tell", "F..", flagIsOn, 1, 3, 0, Undecided, 4},
		{"no object", ".....", flagIsOn, 1, 3, 0, Missed, 4},
		{"held", "F.T..", flagIsOn, 1, 3, 2, Met, 2},
		{"still holding", "F.T.", flagIsOn, 1, 3, 2, Undecided, 4},
		{"held at the second try", "F.TFT..", flagIsOn, 1, 3, 2, Met, 4},
		{"the second try begins late", "F.T.FT...", flagIsOn, 1, 3, 3, Broken, 4},
		{"a hold alone begins at the step", "T....", flagIsOn, 3, 0, 2, Undecided, 5},
		{"a hold alone, false at first", "F.T...", flagIsOn, 1, 0, 2, Missed, 1},
		{"a hold broken by one version", "T.FT...", flagIsOn, 1, 0, 3, Broken, 2},
		{"quiet", "T...", quiet, 1, 0, 2, Met, 1},
		{"a write that changes nothing else", "T.T...", quiet, 1, 0, 2, Broken, 2},
		{"quiet after writes stop", "TTTT..", quiet, 1, 3, 2, Met, 3},
		{"writes never stop", "TTTTTTT", quiet, 1, 3, 2, Broken, 5},
	} {
		got := changedAtOne(c.start, c.within, c.holds).Judge(c.condition, flagRecord(c.script), true)
		if got.Outcome != c.want || !got.At.Equal(second(c.at)) {
			t.Errorf("%s: got outcome %d at %s, want %d at %ds", c.name, got.Outcome, got.At.Sub(second(0)), c.want, c.at)
		}
	}
}

func TestJudgeTellsConvergenceFromAlreadyTrue(t *testing.T) {
	if got := changedAtOne(1, 3, 0).Judge(flagIsOn, flagRecord("T.."), true); !got.AlreadyTrue {
		t.Errorf("true before the change: got %+v", got)
	}
	if got := changedAtOne(1, 3, 0).Judge(flagIsOn, flagRecord("F..T"), true); got.AlreadyTrue || got.Convergence != 2*time.Second {
		t.Errorf("true after it: got %+v", got)
	}
}

func TestPropertyJudgeAgreesWithASecondBySecondModel(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	met := 0
	for range 5000 {
		script, on := make([]byte, 16), make([]bool, 16)
		for i := range script {
			script[i] = "TF..."[random.IntN(5)]
			on[i] = script[i] == 'T' || script[i] == '.' && i > 0 && on[i-1]
		}
		start, within, holds := 1+random.IntN(6), 1+random.IntN(6), random.IntN(3)
		want := false
		for begin := 1; begin <= 1+within; begin++ {
			end := max(begin, start)
			// What has been true since before the change must last, like a hold.
			if holds > 0 || !slices.Contains(on[1:begin+1], false) {
				end = len(on) - 1
			}
			whole := true
			for i := begin; i <= end; i++ {
				whole = whole && on[i]
			}
			want = want || whole
		}
		got := changedAtOne(start, within, holds).Judge(flagIsOn, flagRecord(string(script)), true)
		if got.Outcome == Undecided || (got.Outcome == Met) != want {
			t.Fatalf("%s, start %d, within %d, holds %d: got %+v", script, start, within, holds, got)
		}
		if want {
			met++
		}
	}
	if met == 0 || met == 5000 {
		t.Errorf("%d were met, so the cases are one-sided", met)
	}
}

func TestAHoldDoesNotCountWhileAProgramIsSilent(t *testing.T) {
	w := changedAtOne(1, 0, 2)
	w.Stalls = history.Spans{{From: second(2), To: second(6)}}
	for script, want := range map[string]Outcome{"T......": Undecided, "T.......": Met, "T.....F.": Broken} {
		if got := w.Judge(flagIsOn, flagRecord(script), true); got.Outcome != want {
			t.Errorf("%s: got %+v", script, got)
		}
	}
}

func TestOnlyTimeWithWorkInHandIsLost(t *testing.T) {
	span := func(from, to int) history.Spans {
		return history.Spans{{From: second(from), To: second(to), Who: "capv"}}
	}
	load := func(busy, running, runnable time.Duration) contention {
		return contention{Sync: history.Sync{Busy: busy * time.Second, Running: running * time.Second, Runnable: runnable * time.Second}}
	}
	for name, c := range map[string]struct {
		given contention
		lost  time.Duration
		says  string
	}{
		"a quiet machine":     {load(10, 60, 0), 0, ""},
		"loaded, but idle":    {load(0, 1, 60), 0, ""},
		"loaded and busy":     {load(8, 10, 30), 6 * time.Second, "overloaded"},
		"no more than waited": {load(10, 1, 1), time.Second, "overloaded"},
		"stopped":             {contention{Stalls: span(-5, 4)}, 4 * time.Second, "capv did not answer for 4.0s"},
	} {
		c.given.From, c.given.To = second(0), second(10)
		if c.given.total() != c.lost || !strings.Contains(c.given.String(), c.says) {
			t.Errorf("%s: lost %s: %s", name, c.given.total(), c.given)
		}
	}
}

func TestOnlyCallsThatMatterAreMoments(t *testing.T) {
	began := time.Now()
	events := []history.Event{{Type: history.Call, Text: "Create"}, {Type: history.Call, Text: "Get", Error: "refused"}}
	for range 1000 {
		events = append(events, history.Event{Type: history.Call, Text: "Get"})
	}
	for i := range events {
		events[i].At = began.Add(time.Duration(i + 1))
	}
	record, create := history.NewRecord(began.Add(time.Second), nil, events...), []Call{{Method: "Create"}}
	for _, c := range []Condition{Calls(create), remembering{Condition: NoCalls{Calls: create}}} {
		if got := momentsSince(c, record, began); len(got) != 3 || got[1] != events[0].At {
			t.Errorf("%T is evaluated at %d moments", c, len(got))
		}
	}
}
