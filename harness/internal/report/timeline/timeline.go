// Package timeline turns a scenario's history into the entries that reports show.
package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// The bounds of a timeline.
const (
	maxObjectsOfKind  = 12
	maxWritesOfObject = 45
	maxWrites         = 600
	maxEventsOfSort   = 150
)

// Build lists a record's events and writes in order of time, counted from
// start, with the judge's marks among them. A large record is
// thinned, and the last entries say what was left out. Warnings are not
// entries: they belong in result.Scenario.Warnings.
func Build(record *history.Record, marks []history.Event, start time.Time, role func(kind string) history.Role) []result.Entry {
	b := builder{record: record, start: start, role: role}
	// Writes go first, so that a convergence follows the write that it shares its time with.
	b.addWrites()
	b.addEvents(slices.Concat(record.Events, marks))
	slices.SortStableFunc(b.entries, func(x, y result.Entry) int { return cmp.Compare(x.Seconds, y.Seconds) })
	end := b.seconds(record.Until)
	if n := len(b.entries); n > 0 {
		end = max(end, b.entries[n-1].Seconds)
	}
	for _, text := range b.omissions {
		b.entries = append(b.entries, result.Entry{Seconds: end, Type: result.EntryOmitted, Text: text})
	}
	return b.entries
}

type builder struct {
	record    *history.Record
	start     time.Time
	role      func(kind string) history.Role
	entries   []result.Entry
	omissions []string
}

func (b *builder) seconds(at time.Time) float64 {
	return float64(max(at.Sub(b.start), 0).Microseconds()) / 1e6
}

func (b *builder) omit(n int, format string, args ...any) {
	if n > 0 {
		b.omissions = append(b.omissions, "left out: "+fmt.Sprintf(format, append([]any{n}, args...)...))
	}
}

// ends keeps the first third and the last two thirds of at most limit items,
// since a failure shows at the end, and returns how many it dropped.
func ends[T any](items []T, limit int) ([]T, int) {
	if len(items) <= limit {
		return items, 0
	}
	head := limit / 3
	return slices.Concat(items[:head], items[len(items)-(limit-head):]), len(items) - limit
}

func (b *builder) addEvents(events []history.Event) {
	// Each sort has its own allowance, so that routine calls never crowd out refused ones.
	sorts := map[string][]history.Event{}
	for _, e := range events {
		switch {
		case e.EntryType() == "":
		case e.Type == history.Call && e.Error != "":
			sorts["refused calls"] = append(sorts["refused calls"], e)
		default:
			name := string(e.EntryType()) + " events"
			sorts[name] = append(sorts[name], e)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sorts)) {
		kept, dropped := ends(sorts[name], maxEventsOfSort)
		b.omit(dropped, "%d %s from the middle of the run", name)
		for _, e := range kept {
			b.entries = append(b.entries, b.event(e))
		}
	}
}

func (b *builder) event(e history.Event) result.Entry {
	entry := result.Entry{Seconds: b.seconds(e.At), Type: e.EntryType(), Text: e.Text}
	if e.Type == history.Call {
		entry.Hop = string(history.CloudRole)
		if e.Source != "" {
			entry.Text = e.Source + ": " + entry.Text
		}
		if e.Target != "" {
			entry.Text += " on " + e.Target
		}
		if e.User != "" {
			entry.Text += " as " + e.User
		}
	}
	if e.Error != "" {
		entry.Text += ", refused: " + e.Error
	}
	entry.Text = shorten(redact.Text(entry.Text, nil), 2*maxLineLength)
	return entry
}

// write is a version with the one before it.
type write struct {
	history.Version
	before history.Object
}

func (b *builder) addWrites() {
	kinds := map[string][]history.Key{}
	namesakes := map[history.Key]int{}
	seen := map[history.Key]bool{}
	for _, v := range slices.Backward(b.record.Versions()) {
		if !seen[v.Key] {
			seen[v.Key] = true
			kinds[v.Key.Kind] = append(kinds[v.Key.Kind], v.Key)
			namesakes[history.Key{Kind: v.Key.Kind, Name: v.Key.Name}]++
		}
	}
	var writes []write
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		writes = append(writes, b.writesOfKind(kind, kinds[kind])...)
	}
	slices.SortStableFunc(writes, func(x, y write) int { return x.At.Compare(y.At) })
	writes, dropped := ends(writes, maxWrites)
	b.omit(dropped, "%d writes from the middle of the run")
	for _, w := range writes {
		b.entries = append(b.entries, b.write(w, namesakes[history.Key{Kind: w.Key.Kind, Name: w.Key.Name}] > 1))
	}
}

// writesOfKind takes keys in order of their last write, so that it keeps the
// objects most likely to explain a failure: the slowest and the stalest.
func (b *builder) writesOfKind(kind string, keys []history.Key) []write {
	keys, dropped := ends(keys, maxObjectsOfKind)
	b.omit(dropped, "the writes to %d more %s objects", kind)
	var writes []write
	thinned := 0
	for _, key := range keys {
		var ofObject []write
		var before history.Object
		for _, v := range b.record.Of(key) {
			ofObject = append(ofObject, write{v, before})
			before = v.Object
		}
		ofObject, dropped = ends(ofObject, maxWritesOfObject)
		thinned += dropped
		writes = append(writes, ofObject...)
	}
	b.omit(thinned, "%d writes to the busiest %s objects", kind)
	return writes
}

func (b *builder) write(w write, qualify bool) result.Entry {
	name := w.Key.Name
	if b.role(w.Key.Kind) == history.CloudRole {
		name = cmp.Or(w.Object.Text("name"), w.before.Text("name"), name)
	} else if qualify {
		name = w.Key.Namespace + "/" + name
	}
	what := "updated"
	switch {
	case w.Object == nil:
		what = "deleted"
	case w.before == nil:
		what = "created"
	case w.Object.Deleting() && !w.before.Deleting():
		what = "marked for deletion"
	}
	entry := result.Entry{Seconds: b.seconds(w.At), Type: result.EntryWrite, Hop: string(b.role(w.Key.Kind)), Text: w.Key.Kind + " " + name + " " + what}
	if w.Object != nil {
		entry.Diff = diff(tidy(w.Key, w.before), tidy(w.Key, w.Object))
	}
	if what == "updated" && entry.Diff == nil {
		entry.Diff = []string{"only bookkeeping or redacted fields changed"}
	}
	return entry
}
