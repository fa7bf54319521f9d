package judge

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// listing is a write that added a domain to a list, changed its controlPlane or took it out.
type listing struct {
	pair
	history.Version
	name                     string
	was, is, forControlPlane bool
	// departures counts the times that the domain has left this list before.
	departures int
}

func (l listing) breach(format string, args ...any) Breach {
	return Breach{At: l.At, Row: Row{Object: l.Key, Subject: l.Key.String(), State: fmt.Sprint(capi.DomainNames(l.Object)), Note: fmt.Sprintf(format, args...)}}
}

func (p Past) listings() []listing {
	var all []listing
	for _, c := range p.pairs() {
		for _, key := range []history.Key{c.infrastructure, c.cluster} {
			before, left := map[string]bool{}, map[string]int{}
			for _, version := range p.Of(key) {
				now := model.RecordedDomains(version.Object)
				names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(now)))
				for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
					flagWas, was := before[name]
					flag, is := now[name]
					if version.Object != nil && (was != is || flag != flagWas) {
						all = append(all, listing{c, version, name, was, is, flag, left[name]})
					}
					if !is {
						left[name]++
					}
				}
				before = now
			}
		}
	}
	return all
}

// DomainsStay finds a domain that left a list though it had been eligible throughout.
func (p Past) DomainsStay() (breaches []Breach) {
	for _, l := range p.listings() {
		if !l.is && p.stayedEligible(l) {
			breaches = append(breaches, l.breach("it lost %s, which had stayed eligible", l.name))
		}
	}
	return breaches
}

// stayedEligible reports whether a domain was eligible from some moment until just after it left a list, but for lapses
// that its earlier departures account for. The provider may lag by any time, so each lapse excuses one departure.
func (p Past) stayedEligible(l listing) bool {
	if zone, _ := p.verdict(l.pair, l.name, l.At); !zone.Included {
		return false
	}
	eligible, lapses := false, 0
	for _, at := range slices.Backward(p.moments(l.pair, l.At)) {
		zone, known := p.verdict(l.pair, l.name, at)
		if eligible && (!zone.Included || !known) {
			lapses++
		}
		eligible = zone.Included && known
	}
	return eligible && lapses <= l.departures
}

// DomainsEligible finds a domain that entered a list though it had never been eligible.
func (p Past) DomainsEligible() (breaches []Breach) {
	for _, l := range p.listings() {
		if !l.was && !p.ever(l.pair, l.name, l.At, func(z model.Zone) bool { return z.Included }) {
			breaches = append(breaches, l.breach("it gained %s, which had never been eligible", l.name))
		}
	}
	return breaches
}

// ControlPlaneFlags finds a domain that was listed with a controlPlane that it never had.
func (p Past) ControlPlaneFlags() (breaches []Breach) {
	for _, l := range p.listings() {
		if l.is && !p.ever(l.pair, l.name, l.At, func(z model.Zone) bool { return z.Included && z.ControlPlane == l.forControlPlane }) &&
			p.ever(l.pair, l.name, l.At, func(z model.Zone) bool { return z.Included }) {
			breaches = append(breaches, l.breach("it has %s with controlPlane: %t", l.name, l.forControlPlane))
		}
	}
	return breaches
}

// Polled finds a change to a zone or to a spec that the provider took in only when a timer of its own ran out, and was set again.
// runs are the provider's reconciles, and crowded the times at which they may have waited for a worker.
// setAside says why no watch could have told it of a change at some moment, if none could.
func (p Past) Polled(runs []history.Reconcile, crowded history.Spans, setAside func(changed time.Time) string) (breaches []Breach) {
	// An event starts a reconcile well within prompt, even if the rate limit then puts it off, which is for less than timer.
	const prompt, timer = 500 * time.Millisecond, time.Second
	runsOf := map[history.Key][]history.Reconcile{}
	for _, run := range runs {
		runsOf[run.Object] = append(runsOf[run.Object], run)
	}
	for _, l := range p.listings() {
		changed := p.zoneChanged(l)
		if l.Key != l.infrastructure || changed.IsZero() {
			continue
		}
		// Several controllers may serve one object. The first to run after the change is the one that could have been told of it.
		last := map[string]history.Reconcile{}
		for _, run := range runsOf[l.Key] {
			if run.Began.Before(changed) {
				last[run.Controller] = run
				continue
			}
			previous := last[run.Controller]
			due := previous.Ended.Add(previous.Again)
			onTimer := min(previous.Again, run.Again) >= timer && !previous.Failed && !run.Failed && run.Began.After(due.Add(-prompt/10))
			wrote := run.Began.Before(l.At) && run.Ended.Add(prompt).After(l.At)
			if onTimer && wrote && changed.After(previous.Ended) && slices.Concat(p.Stalls, crowded, queue(runs, changed, due)).After(changed, prompt).Before(due) {
				breach := l.breach("it followed %s only when its reconcile of every %s came round, %.1fs after the change, so nothing watches what changed",
					l.name, previous.Again, run.Began.Sub(changed).Seconds())
				breach.SetAside = setAside(changed)
				breaches = append(breaches, breach)
			}
			break
		}
	}
	return breaches
}

// queue returns the times between two moments at which a manager was working through other objects. One zone can queue a whole fleet.
func queue(runs []history.Reconcile, from, to time.Time) (spans history.Spans) {
	// handover is how long a busy worker may take from one object to the next.
	const handover = 50 * time.Millisecond
	for _, run := range runs {
		if run.Ended.After(from) && run.Began.Before(to) {
			spans = append(spans, history.Span{From: run.Began.Add(-handover), To: run.Ended})
		}
	}
	return spans
}

// zoneChanged returns when an object of a listing's zone, or the spec of its infrastructure cluster, was last written before it.
// Nothing can watch a zone that exists only in the cloud.
func (p Past) zoneChanged(l listing) (changed time.Time) {
	versions := p.Of(l.infrastructure)
	for i := 1; i < len(versions) && versions[i].At.Before(l.At); i++ {
		if versions[i].Object.Field("metadata", "generation") != versions[i-1].Object.Field("metadata", "generation") {
			changed = versions[i].At
		}
	}
	for _, scope := range p.Zones {
		if scope.Kind == history.ZoneKind {
			continue
		}
		for _, version := range p.Of(history.Key{Kind: scope.Kind, Namespace: scope.Namespace, Name: l.name}) {
			if version.At.Before(l.At) && (scope.Namespace == "" || scope.Namespace == l.Key.Namespace) {
				changed = history.Latest(changed, version.At)
			}
		}
	}
	return changed
}
