package history

import (
	"math/rand/v2"
	"testing"
	"time"
)

func at(seconds int) time.Time { return time.Unix(1000+int64(seconds), 0) }

func TestPropertySpansAgreeWithCountingSeconds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var spans Spans
		covered := map[int]bool{}
		for range random.IntN(5) {
			from, length := random.IntN(30), 1+random.IntN(8)
			spans = append(spans, Span{From: at(from), To: at(from + length)})
			for i := range length {
				covered[from+i] = true
			}
		}
		from, length := random.IntN(20), 1+random.IntN(10)
		end, inside := from, 0
		for free := 0; free < length; end++ {
			if covered[end] {
				inside++
			} else {
				free++
			}
		}
		if got := spans.After(at(from), time.Duration(length)*time.Second); !got.Equal(at(end)) {
			t.Fatalf("%v: %ds from %d end at %s, want %d", spans, length, from, got, end)
		}
		if got := spans.Between(at(from), at(end)); got != time.Duration(inside)*time.Second {
			t.Fatalf("%v cover %s from %d to %d, want %d", spans, got, from, end, inside)
		}
	}
}

func TestWorkKnowsWhatIsRunningOrDue(t *testing.T) {
	var w Work
	for _, c := range []struct {
		run          Reconcile
		now          int
		running, due bool
	}{
		{Reconcile{Controller: "a", Began: at(0)}, 1, true, false},
		{Reconcile{Controller: "a", Began: at(0), Ended: at(1), Again: time.Second}, 1, false, true},
		{Reconcile{Controller: "b", Began: at(1), Ended: at(1), Again: time.Minute}, 3, false, true},
		{Reconcile{Controller: "a", Began: at(3), Ended: at(3)}, 3, false, false},
		{Reconcile{Controller: "c", Began: at(4), Ended: at(4)}, 60, false, true},
	} {
		w.Note(c.run)
		if running, due, _ := w.State(at(c.now)); (running != nil) != c.running || due != c.due {
			t.Errorf("after %+v: running %v, due %t", c.run, running, due)
		}
	}
}
