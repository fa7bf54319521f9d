package cloud

import (
	"sync"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Warnings keeps a provider's retries from repeating a warning. The zero value is ready.
type Warnings struct{ given sync.Map }

// Once records a Warning or a Gap, unless it has recorded the same text before.
func (w *Warnings) Once(h *history.History, eventType history.EventType, source, text string) {
	if _, given := w.given.LoadOrStore(text, true); !given {
		h.Add(history.Event{Type: eventType, Source: source, Text: text})
	}
}
