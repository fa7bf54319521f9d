package cloud

import (
	"sync"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Warnings keeps a provider's retries from repeating a warning. The zero value is ready.
type Warnings struct{ given sync.Map }

// Once records a warning, unless it has recorded the same text before.
func (w *Warnings) Once(h *history.History, source, text string) {
	if _, given := w.given.LoadOrStore(text, true); !given {
		h.Add(history.Event{Type: history.Warning, Source: source, Text: text})
	}
}
