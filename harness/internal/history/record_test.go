package history

import (
	"reflect"
	"testing"
	"testing/synctest"
	"time"
)

// The clock stands still in a bubble, so only the history's own keeps the order.
func TestARecordStaysAsItWasAndCutGivesItBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type contents struct {
			keys       []Key
			versions   []Version
			events     []Event
			reconciles int
		}
		read := func(r *Record) contents {
			return contents{r.OfKind(thing.Kind), r.Versions(), r.Latest().Events(Change), len(r.Reconciles)}
		}
		var h History
		var records []*Record
		var then []contents
		for _, add := range []func(){
			func() {},
			func() { h.Put(thing, Object{}) },
			func() { h.Changef("one") },
			func() { h.AddReconcile(Reconcile{}) },
			func() { h.Put(Key{Kind: thing.Kind, Namespace: thing.Namespace, Name: "earlier"}, Object{}) },
			func() { h.Put(thing, nil) },
			func() { h.Changef("two") },
		} {
			add()
			records, then = append(records, h.Record()), append(then, read(h.Record()))
		}
		whole := h.Record()
		for i, r := range records {
			for how, got := range map[string]*Record{"kept": r, "cut from the whole": whole.Cut(r.Until), "cut at a later time": r.Cut(whole.Until.Add(time.Hour))} {
				if !reflect.DeepEqual(read(got), then[i]) {
					t.Errorf("record %d, %s, has %+v, want %+v", i, how, read(got), then[i])
				}
			}
			if got := len(whole.EventsAfter(r.Until)); got != 2-len(then[i].events) {
				t.Errorf("%d events follow record %d", got, i)
			}
		}
	})
}

func TestASnapshotTellsWhenThereIsMore(t *testing.T) {
	var h History
	for name, add := range map[string]func(){"a version": func() { h.Put(thing, nil) }, "an event": func() { h.Warnf("hello") }} {
		_, more := h.Snapshot()
		closed := func() bool {
			select {
			case <-more:
				return true
			default:
				return false
			}
		}
		before := closed()
		if add(); before || !closed() {
			t.Errorf("%s: closed before %t, and after %t", name, before, closed())
		}
	}
}
