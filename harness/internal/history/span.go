package history

import (
	"slices"
	"time"
)

// Span is a stretch of time.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Who names what the span is about.
	Who string `json:"who,omitempty"`
}

// Spans may overlap, and be in any order.
type Spans []Span

// Between returns how much of a stretch of time the spans cover.
func (spans Spans) Between(from, to time.Time) time.Duration {
	var covered time.Duration
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return a.From.Compare(b.From) }) {
		if begin, end := Latest(s.From, from), Earliest(s.To, to); end.After(begin) {
			covered, from = covered+end.Sub(begin), end
		}
	}
	return covered
}

// After returns the moment at which a length of time has passed outside the spans.
func (spans Spans) After(from time.Time, length time.Duration) time.Time {
	end := from.Add(length)
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return a.From.Compare(b.From) }) {
		if s.From.Before(end) && s.To.After(from) {
			end, from = end.Add(s.To.Sub(Latest(s.From, from))), s.To
		}
	}
	return end
}

// Longest returns the longest span, or the zero one.
func (spans Spans) Longest() (longest Span) {
	for _, s := range spans {
		if s.To.Sub(s.From) > longest.To.Sub(longest.From) {
			longest = s
		}
	}
	return longest
}

// Latest returns the last of some moments.
func Latest(moments ...time.Time) time.Time { return slices.MaxFunc(moments, time.Time.Compare) }

// Earliest returns the first of some moments.
func Earliest(moments ...time.Time) time.Time { return slices.MinFunc(moments, time.Time.Compare) }
