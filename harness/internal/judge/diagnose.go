package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// mostEvents bounds each group of moments in a failure. The timeline has the rest.
const mostEvents = 4

// diagnose describes a failed expectation: what was seen, what happened since the change, and what that points to.
func (j *Judge) diagnose(e expectation, w Window, out waited) *result.Failure {
	record, verdict := out.record, out.Verdict
	failure := &result.Failure{Blame: result.BlameProvider, Message: e.Summary}
	if w.Within > 0 && !e.OfVerb {
		failure.Message += fmt.Sprintf(" within %s of %q", w.Within, j.baseline.Text)
	}
	if w.Holds > 0 {
		failure.Message += fmt.Sprintf(", for %s", w.Holds)
	}
	switch c := e.condition.(type) {
	case Contract:
		// What lasts to the deadline names the defect; what broke the hold may be a passing state.
		if finding := c.Eval(record.At(w.Deadline())); verdict.At.Before(w.Deadline()) && !finding.OK {
			verdict = Verdict{Outcome: Missed, At: w.Deadline(), Finding: finding}
		}
		failure.Why = c.why(record.At(verdict.At))
	case FailureDomains:
		failure.Why, failure.Cause = j.whyDomains(c, record, w, verdict)
	}
	view := record.At(verdict.At)
	defect, rows := Stuck(j.cloud.Model, e.condition, view, verdict.Finding.Rows)
	if defect != nil {
		failure.Why = append(failure.Why, fmt.Sprintf("This fits the known defect %s: %s.", defect.ID, defect.Summary))
	}
	for _, row := range rows {
		failure.Observed = append(failure.Observed, row.observation())
	}
	subjects := subjectsOf(e.condition, view)
	failure.Events = keyMoments(record, subjects, w, verdict)
	failure.Why = slices.Concat(failure.Why, j.unreconciledHints(view, subjects), complaints(view, subjects), reconcileErrors(record, j.header.Provider.Manager), denials(record))
	failure.Cause = cmp.Or(cmp.Or(denials(record)...), failure.Cause, j.errorBehind(record, subjects))
	if w.Deadline().Before(w.Start) {
		failure.Why = append(failure.Why, fmt.Sprintf(
			"This step began %.1fs after the change, when its deadline had passed. To check the state as of the step, use holds alone.", w.Start.Sub(w.Accepted).Seconds()))
	}
	return failure
}

// subjectsOf returns the objects that a condition is about, the one nearest to the cause first.
func subjectsOf(c Condition, view history.View) []history.Key {
	if domains, ok := c.(FailureDomains); ok {
		infrastructure, cluster := domains.Keys(view)
		return []history.Key{infrastructure, cluster}
	}
	var keys []history.Key
	for _, scope := range c.Scopes() {
		keys = append(keys, view.Record().Keys(scope)...)
	}
	return keys
}

func writesBetween(record *history.Record, key history.Key, from, to time.Time) []history.Version {
	return slices.DeleteFunc(slices.Clone(record.Of(key)), func(v history.Version) bool { return !v.At.After(from) || v.At.After(to) })
}

// keyMoments returns the few that matter, timed from the last change.
func keyMoments(record *history.Record, subjects []history.Key, w Window, verdict Verdict) []result.Entry {
	entry := func(at time.Time, entryType result.EntryType, text string) result.Entry {
		return result.Entry{Seconds: max(0, at.Sub(w.Accepted).Seconds()), Type: entryType, Text: text}
	}
	var changes, faults, writes []result.Entry
	for _, e := range record.Cut(verdict.At).EventsAfter(w.Sent) {
		switch entryType := e.EntryType(); entryType {
		case result.EntryChange:
			changes = append(changes, entry(e.At, entryType, e.Text))
		case result.EntryFault:
			faults = append(faults, entry(e.At, entryType, e.Text))
		}
	}
	var silent []string
	for _, key := range subjects[:min(mostEvents, len(subjects))] {
		if versions := writesBetween(record, key, w.Sent, verdict.At); len(versions) > 0 {
			writes = append(writes, entry(versions[len(versions)-1].At, result.EntryWrite, fmt.Sprintf("last write to %s, of %d since the change", record.Title(key), len(versions))))
		} else {
			silent = append(silent, record.Title(key))
		}
	}
	end := "deadline"
	switch {
	case verdict.Outcome == Broken && verdict.Finding.OK:
		end = "a write broke the hold"
	case verdict.Outcome == Broken:
		end = "it had been true, and stopped being so"
	case w.Within == 0:
		end = "it was false when the hold began"
	case verdict.At.Before(w.Deadline()) && verdict.Finding.Final:
		end = "it could no longer come true"
	case len(silent) > 0:
		end += "; nothing wrote to " + silent[0] + " after the change"
	}
	entries := slices.Concat(changes[max(0, len(changes)-mostEvents):], faults[:min(mostEvents, len(faults))], writes)
	slices.SortStableFunc(entries, func(a, b result.Entry) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return append(entries, entry(verdict.At, result.EntryDeadline, end))
}

// whyDomains gives the model's word on each zone in dispute, and points at a watch if a change went unanswered. That is then the cause.
func (j *Judge) whyDomains(c FailureDomains, record *history.Record, w Window, verdict Verdict) (why []string, cause string) {
	view, provider := record.At(verdict.At), j.header.Provider
	var objects []map[string]any
	for _, object := range view.All() {
		objects = append(objects, object)
	}
	disputed := c.Disputed(view)
	why = j.cloud.Model.Why(objects, j.past(record).Gates(verdict.At), c.Namespace, c.Cluster, disputed)

	infrastructure, _ := c.Keys(view)
	if len(writesBetween(record, infrastructure, w.Sent, verdict.At)) > 0 {
		return why, ""
	}
	for _, version := range record.Versions() {
		kind := version.Key.Kind
		if !version.At.After(w.Sent) || !slices.Contains(provider.OfferKinds, kind) || slices.Contains(provider.CloudKinds, kind) || !slices.Contains(disputed, version.Key.Name) {
			continue
		}
		cause = provider.Manager + " does not react to " + kind
		if unwatched(record, kind) {
			return append(why, fmt.Sprintf("%s has started no watch on %s, so it cannot see the change.", provider.Manager, kind)), cause
		}
		return append(why, fmt.Sprintf("%s changed and %s did not react: look at its watch on %s.", version.Key, provider.Manager, kind)), cause
	}
	return why, ""
}

// unreconciledHints points out the infrastructure clusters that nothing has written to since the cloud's own zones last changed.
func (j *Judge) unreconciledHints(view history.View, subjects []history.Key) (why []string) {
	provider := j.header.Provider
	var changed time.Time
	for _, kind := range provider.OfferKinds {
		if slices.Contains(provider.CloudKinds, kind) {
			changed = view.Written(history.Scope{Kind: kind})
		}
	}
	for _, key := range subjects {
		if key.Kind == provider.InfrastructureKind && view.Get(key) != nil && changed.After(view.Written(history.Scope(key))) {
			why = append(why, fmt.Sprintf("Nothing has written to %s since the cloud's zones changed, and no watch tells %s of those. To have it look before its resync, patch an annotation on it.",
				key, provider.Manager))
		}
	}
	return why
}

// complaints quotes the first subjects' own conditions that are false and say why.
func complaints(view history.View, subjects []history.Key) []string {
	var out, said []string
	for _, key := range subjects {
		// A Cluster's conditions mostly repeat those of its parts, or miss a control plane that was never asked for.
		for _, condition := range view.Get(key).Items("status", "conditions") {
			kind, message := condition.Text("type"), strings.Join(strings.Fields(condition.Text("message")), " ")
			relevant := key.Kind != capi.ClusterKind || kind == "TopologyReconciled"
			repeated := slices.ContainsFunc(said, func(s string) bool { return strings.Contains(s, message) })
			if relevant && !repeated && condition.Text("status") == "False" && message != "" && len(out) < mostEvents {
				said = append(said, message)
				out = append(out, fmt.Sprintf("%s has %s=False: %.600s", key, kind, message))
			}
		}
	}
	return out
}

// failingReconcile is the last error of a controller for one object, and how many it has had since it last succeeded.
type failingReconcile struct {
	history.Reconcile
	times int
}

func (f failingReconcile) String() string {
	times := "once"
	if f.times > 1 {
		times = fmt.Sprintf("%d times", f.times)
	}
	return fmt.Sprintf("%s failed %s to reconcile %s: %.600s", f.Manager, times, f.Object, f.Error)
}

// putOff reports whether a run was only put off by the rate limit, and so has tried nothing.
func putOff(run history.Reconcile) bool {
	return run.Error == "" && run.Again > 0 && run.Again <= history.Pace
}

// failing returns the reconciles that have not succeeded since their last error, the most often failed first.
func failing(r *history.Record) (all []failingReconcile) {
	last := map[history.Queue]failingReconcile{}
	for _, run := range r.Reconciles {
		switch id := run.Queue(); {
		case run.Foreign:
		case run.Error != "":
			last[id] = failingReconcile{run, last[id].times + 1}
		case !putOff(run):
			delete(last, id)
		}
	}
	for _, f := range last {
		all = append(all, f)
	}
	slices.SortFunc(all, func(a, b failingReconcile) int { return cmp.Or(b.times-a.times, a.Ended.Compare(b.Ended)) })
	return all
}

// reconcileErrors quotes what the managers keep failing at, the provider's first.
func reconcileErrors(r *history.Record, provider string) []string {
	var own, others []string
	for _, f := range failing(r) {
		if f.Manager == provider {
			own = append(own, f.String())
		} else {
			others = append(others, f.String())
		}
	}
	all := slices.Concat(own, others)
	return all[:min(len(all), mostEvents)]
}
