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

// ByObject returns a function that picks the reconciles of a namespaced object, in their order.
func ByObject(runs []Reconcile) func(Key) []Reconcile {
	byWord := map[string][]int{}
	for i, r := range runs {
		for word := range strings.FieldsFuncSeq(r.Subject, func(c rune) bool { return c == '"' || c == '/' }) {
			if known := byWord[word]; known == nil || known[len(known)-1] != i {
				byWord[word] = append(known, i)
			}
		}
	}
	return func(key Key) (own []Reconcile) {
		for _, i := range byWord[key.Name] {
			has := func(text string) bool { return strings.Contains(runs[i].Subject, strconv.Quote(text)) }
			if has(key.Kind) && (has(key.Namespace+"/"+key.Name) || has(key.Namespace) && has(key.Name)) {
				own = append(own, runs[i])
			}
		}
		return own
	}
}

// Pace is the longest pause in the managers' work on a change. They reconcile an object at most once a second.
const Pace = 1200 * time.Millisecond

// Work is what the managers have done for one scenario, in the order they began. It is safe for concurrent use.
type Work struct {
	mu   sync.Mutex
	runs []Reconcile
	// latest holds the index of each subject's last run, and subjects each subject's place in that.
	latest   []int
	subjects map[[2]string]int
}

// Note records the beginning or the end of a reconcile.
func (w *Work) Note(r Reconcile) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.subjects == nil {
		w.subjects = map[[2]string]int{}
	}
	id := [2]string{r.Manager, r.Subject}
	n, seen := w.subjects[id]
	if !seen {
		w.subjects[id], w.latest, w.runs = len(w.latest), append(w.latest, len(w.runs)), append(w.runs, r)
		return
	}
	last := &w.runs[w.latest[n]]
	// One copy of the subject serves all its runs.
	if r.Subject = last.Subject; last.Ended.IsZero() {
		*last = r
	} else {
		w.latest[n], w.runs = len(w.runs), append(w.runs, r)
	}
}

// State says whether a reconcile is running, whether one is due at the managers' pace, and when the last one ended.
func (w *Work) State(now time.Time) (running, due bool, ended time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, i := range w.latest {
		r := &w.runs[i]
		if running = running || r.Ended.IsZero(); r.Ended.After(ended) {
			ended = r.Ended
		}
		// One that is overdue may be waiting for a worker.
		due = due || r.Again > 0 && (r.Again-now.Sub(r.Ended)).Abs() <= Pace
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
