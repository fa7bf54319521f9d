package steps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/check"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// mostEvents bounds each group of moments in a failure. The timeline has the rest.
const mostEvents = 4

// diagnose describes a failed expectation: what was seen, what happened since the change, and what that points to.
func (x *Execution) diagnose(e *scenario.Expect, c check.Condition, w check.Window, verdict check.Verdict) *result.Failure {
	failure := &result.Failure{Blame: result.BlameProvider, Message: e.Summary()}
	if w.Within > 0 {
		failure.Message += fmt.Sprintf(" within %s of %q", w.Within, x.last.summary)
	}
	if w.Holds > 0 {
		failure.Message += fmt.Sprintf(", for %s", w.Holds)
	}
	record, _ := x.history.Snapshot()
	if whole, ok := c.(check.Contract); ok {
		verdict = settledVerdict(whole, record, w, verdict)
		failure.Why = whyContract(whole, record.At(verdict.At))
	}
	defect, rows := check.Stuck(x.Definition.Model, c, record.At(verdict.At), verdict.Finding.Rows)
	if defect != nil {
		failure.Why = append(failure.Why, fmt.Sprintf("This fits the known defect %s: %s.", defect.ID, defect.Summary))
	}
	for _, row := range rows {
		failure.Observed = append(failure.Observed, result.Observation(row))
	}

	view := record.At(verdict.At)
	subjects := subjectsOf(c, record, view)
	failure.Events = moments(record, subjects, w, verdict)
	if domains, ok := c.(check.FailureDomains); ok {
		failure.Why = x.whyDomains(domains, record, w, verdict)
	}
	failure.Why = slices.Concat(failure.Why, x.unreconciledHints(view, subjects), complaints(view, subjects), x.Denials())
	if w.Deadline().Before(w.Start) {
		failure.Why = append(failure.Why, fmt.Sprintf(
			"This step began %.1fs after the change, when its deadline had passed. To check the state as of the step, use holds alone.", w.Start.Sub(w.Accepted).Seconds()))
	}
	return failure
}

// subjectsOf returns the objects that a condition is about, the one nearest to the cause first.
func subjectsOf(c check.Condition, record *history.Record, view history.View) []history.Key {
	if domains, ok := c.(check.FailureDomains); ok {
		infrastructure, cluster := domains.Keys(view)
		return []history.Key{infrastructure, cluster}
	}
	var keys []history.Key
	for _, scope := range c.Scopes() {
		keys = append(keys, record.Keys(scope)...)
	}
	return keys
}

func writesBetween(record *history.Record, key history.Key, from, to time.Time) []history.Version {
	return slices.DeleteFunc(slices.Clone(record.Of(key)), func(v history.Version) bool { return !v.At.After(from) || v.At.After(to) })
}

func moments(record *history.Record, subjects []history.Key, w check.Window, verdict check.Verdict) []result.Entry {
	entry := func(at time.Time, entryType result.EntryType, text string) result.Entry {
		return result.Entry{Seconds: max(0, at.Sub(w.Accepted).Seconds()), Type: entryType, Text: text}
	}
	var changes, faults, writes []result.Entry
	for _, e := range record.Events {
		switch {
		case e.At.Before(w.Sent) || e.At.After(verdict.At):
		case e.Type == history.Change:
			changes = append(changes, entry(e.At, result.EntryChange, e.Text))
		case e.Type == history.Fault:
			faults = append(faults, entry(e.At, result.EntryFault, e.Text))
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
	case verdict.Outcome == check.Broken && verdict.Finding.OK:
		end = "a write broke the hold"
	case verdict.Outcome == check.Broken:
		end = "it had been true, and stopped being so"
	case w.Within == 0:
		end = "it was false when the hold began"
	case len(silent) > 0:
		end += "; nothing wrote to " + silent[0] + " after the change"
	}
	entries := slices.Concat(changes[max(0, len(changes)-mostEvents):], faults[:min(mostEvents, len(faults))], writes)
	slices.SortStableFunc(entries, func(a, b result.Entry) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return append(entries, entry(verdict.At, result.EntryDeadline, end))
}

// whyDomains gives the contract's word on each zone in dispute, and points at a watch if a change went unanswered.
func (x *Execution) whyDomains(c check.FailureDomains, record *history.Record, w check.Window, verdict check.Verdict) []string {
	view := record.At(verdict.At)
	var objects []map[string]any
	for _, object := range view.All() {
		objects = append(objects, object)
	}
	disputed := c.Disputed(view)
	why := x.Definition.Model.Why(objects, x.gates(), c.Namespace, c.Cluster, disputed)

	infrastructure, _ := c.Keys(view)
	if x.inCloud(x.Definition.ZoneKind()) || len(writesBetween(record, infrastructure, w.Sent, verdict.At)) > 0 {
		return why
	}
	for _, version := range record.Versions() {
		kind := version.Key.Kind
		if !version.At.After(w.Sent) || x.hop(kind) != "zone" || !slices.Contains(disputed, version.Key.Name) || !x.offersZones(kind) {
			continue
		}
		if x.Unwatched(x.Definition.Family, kind) {
			return append(why, fmt.Sprintf("%s has started no watch on %s, so it cannot see the change.", x.Definition.Family, kind))
		}
		return append(why, fmt.Sprintf("%s changed and %s did not react: look at its watch on %s.", version.Key, x.Definition.Family, kind))
	}
	return why
}

// offersZones reports whether a kind is the one that makes a zone available, and not one that it refers to.
func (x *Execution) offersZones(kind string) bool {
	i := slices.Index(x.zoneKinds(), kind)
	return i < 0 || i == len(x.zoneKinds())-1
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
