package history

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Reconcile is one run of a controller for one object.
type Reconcile struct {
	Manager string
	// Subject names the controller and the object, in the manager's own words.
	Subject string
	// Ended is zero while it runs.
	Began, Ended time.Time
	// Again is how soon the controller means to run again with no event, or 0. Failed says that this is a retry, whose delay is a guess.
	Again  time.Duration
	Failed bool
}

// About reports whether it is for a namespaced object.
func (r Reconcile) About(key Key) bool {
	has := func(text string) bool { return strings.Contains(r.Subject, strconv.Quote(text)) }
	return has(key.Kind) && (has(key.Namespace+"/"+key.Name) || has(key.Namespace) && has(key.Name))
}

// Pace is the longest pause in the managers' work on a change. They reconcile an object at most once a second.
const Pace = 1200 * time.Millisecond

// Work is what the managers have done for one scenario, in the order they began. It is safe for concurrent use.
type Work struct {
	mu   sync.Mutex
	runs []Reconcile
	// latest holds the index of each subject's last run.
	latest map[[2]string]int
}

// Note records the beginning or the end of a reconcile.
func (w *Work) Note(r Reconcile) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.latest == nil {
		w.latest = map[[2]string]int{}
	}
	id := [2]string{r.Manager, r.Subject}
	if i, seen := w.latest[id]; seen && w.runs[i].Ended.IsZero() {
		w.runs[i] = r
		return
	}
	w.latest[id], w.runs = len(w.runs), append(w.runs, r)
}

// State says whether a reconcile is running, whether one is due at the managers' pace, and when the last one ended.
func (w *Work) State(now time.Time) (running, due bool, ended time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, i := range w.latest {
		r := w.runs[i]
		running, ended = running || r.Ended.IsZero(), Latest(ended, r.Ended)
		// One that is overdue may be waiting for a worker.
		due = due || r.Again > 0 && r.Ended.Add(r.Again).Sub(now).Abs() <= Pace
	}
	return running, due, ended
}

// Runs returns every reconcile so far.
func (w *Work) Runs() []Reconcile {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.runs)
}

// Busy returns the times up to now at which the managers had work in hand or may have had: each reconcile, and a pause before it.
func (w *Work) Busy(now time.Time) Spans {
	var spans Spans
	for _, r := range w.Runs() {
		if r.Ended.IsZero() {
			r.Ended = now
		}
		spans = append(spans, Span{From: r.Began.Add(-Pace), To: r.Ended})
	}
	return spans
}
