package history

import (
	"sync"
	"time"
)

// Reconcile is one run of a controller for one object.
type Reconcile struct {
	Manager string `json:"manager"`
	// Controller and Object are as the manager's log names them.
	Controller string `json:"controller,omitempty"`
	Object     Key    `json:"object"`
	// Foreign is set if the object is another scenario's.
	Foreign bool      `json:"foreign,omitempty"`
	Began   time.Time `json:"began"`
	// Ended is zero while it runs.
	Ended time.Time `json:"ended"`
	// Again is how soon the controller means to run again with no event, or 0. Failed says that this is a retry, whose delay is a guess.
	Again  time.Duration `json:"again,omitempty"`
	Failed bool          `json:"failed,omitempty"`
	Error  string        `json:"error,omitempty"`
}

// Queue is the same for the reconciles of one controller for one object.
type Queue struct {
	Manager, Controller string
	Object              Key
}

// Queue returns that of a reconcile.
func (r Reconcile) Queue() Queue { return Queue{r.Manager, r.Controller, r.Object} }

// Busy returns the time in which its manager had it in hand or may have had: the run, and a pause before it.
func (r Reconcile) Busy() Span { return Span{From: r.Began.Add(-Pace), To: r.Ended} }

const (
	// Pace is the longest pause in the managers' work on a change. They reconcile an object at most once a second.
	Pace = 1200 * time.Millisecond
	// InFlight is how long a write may take to reach a manager that is answering, and to start a reconcile.
	InFlight = 300 * time.Millisecond
	// QuietPeriod is a time without writes after which reconciles that go on, such as retries, are taken to lead nowhere.
	// It is also all that there is to go by with a manager that does not log its reconciles.
	QuietPeriod = 2 * time.Second
)

// Work is what the managers are doing for one scenario. It is safe for concurrent use.
type Work struct {
	mu sync.Mutex
	// latest holds the last run of each queue.
	latest map[Queue]Reconcile
}

// Note records the beginning or the end of a reconcile. It returns that with the strings of the last, so that one copy serves all.
func (w *Work) Note(r Reconcile) Reconcile {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.latest == nil {
		w.latest = map[Queue]Reconcile{}
	}
	if last, seen := w.latest[r.Queue()]; seen {
		r.Controller, r.Object = last.Controller, last.Object
	}
	w.latest[r.Queue()] = r
	return r
}

// State returns the times so far of the reconciles that are running, whether one is due at the managers' pace, and when the last one ended.
func (w *Work) State(now time.Time) (running Spans, due bool, ended time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.latest {
		if r.Ended.IsZero() {
			running = append(running, Span{From: r.Busy().From, To: now})
		}
		ended = Latest(ended, r.Ended)
		// One that is overdue may be waiting for a worker.
		due = due || r.Again > 0 && (r.Again-now.Sub(r.Ended)).Abs() <= Pace
	}
	return running, due, ended
}
