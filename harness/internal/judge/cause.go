package judge

import (
	"regexp"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// errorBehind returns the error with which the provider keeps failing to reconcile one of some objects, as it would read in any scenario, or "".
func (j *Judge) errorBehind(r *history.Record, subjects []history.Key) string {
	for _, f := range failing(r) {
		if f.Manager == j.header.Provider.Manager && slices.Contains(subjects, f.Object) {
			return f.Manager + " fails to reconcile " + f.Object.Kind + ": " + impersonal(f.Error, r)
		}
	}
	return ""
}

var (
	nameLike = regexp.MustCompile(`[a-z0-9][a-z0-9.-]*[a-z0-9]|[a-z0-9]`)
	number   = regexp.MustCompile(`\d+`)
)

// impersonal returns a text without its numbers, and without the names of a record's objects and namespaces.
func impersonal(text string, r *history.Record) string {
	names := map[string]bool{}
	for _, key := range r.AllKeys() {
		names[key.Name], names[key.Namespace] = true, true
	}
	return nameLike.ReplaceAllStringFunc(text, func(word string) string {
		if names[word] {
			return "*"
		}
		return number.ReplaceAllString(word, "*")
	})
}
