package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// Past is a scenario's whole history, for the standing rules.
type Past struct {
	*history.Record
	Model model.Model
	// InfrastructureKind is that of the infrastructure clusters. Zones are the scopes of all that bears on their failure
	// domains, and Unread the kinds of that which were not recorded.
	InfrastructureKind string
	Zones              []history.Scope
	Unread             []string
	// Gates returns the provider's feature gates at a moment.
	Gates func(time.Time) map[string]bool
	// Stalls are as in Window.
	Stalls history.Spans
	// Cured are the IDs of the known defects that the provider no longer has.
	Cured []string
	// Strict gives a list less of the benefit of the doubt over which write came first.
	Strict bool
}

func (j *Judge) past(r *history.Record) Past {
	provider := j.header.Provider
	p := Past{Record: r, Model: j.cloud.Model, InfrastructureKind: provider.InfrastructureKind, Stalls: stalls(r, j.header.Began), Cured: j.header.Cured}
	for _, e := range r.Latest().Events(history.Watching) {
		if provider.Role(e.Scope.Kind) == history.ZoneRole {
			p.Zones = append(p.Zones, *e.Scope)
		}
	}
	for _, rules := range p.Model {
		for _, kind := range rules.Reads {
			if provider.Role(kind.Name) != history.ZoneRole {
				p.Unread = append(p.Unread, kind.Name)
			}
		}
	}
	restarts := slices.DeleteFunc(r.Latest().Events(history.ManagerStopped, history.ManagerStarted), func(e history.Event) bool { return e.Source != provider.Manager })
	p.Gates = func(at time.Time) (gates map[string]bool) {
		for _, e := range restarts {
			// A manager may write before it is known to be ready, so its gates count from the stop of the one before.
			if e.Type == history.ManagerStarted {
				gates = e.Gates
			} else if e.At.After(at) {
				break
			}
		}
		return gates
	}
	return p
}

// skew is how much later than a write the watch of another kind may deliver the one that caused it.
const skew = 2 * time.Second

// pair is a Cluster and its infrastructure cluster.
type pair struct{ cluster, infrastructure history.Key }

func (p Past) pairs() []pair {
	var pairs []pair
	for _, key := range p.OfKind(capi.ClusterKind) {
		ref := p.Latest().Last(key).Map("spec", "infrastructureRef")
		infrastructure := history.Key{Kind: ref.Text("kind"), Namespace: key.Namespace, Name: ref.Text("name")}
		if infrastructure.Kind == p.InfrastructureKind {
			pairs = append(pairs, pair{key, infrastructure})
		}
	}
	return pairs
}

// explain returns what the model makes of one cluster at a moment. It takes a zone's readiness from the objects' status.
// A cloud's own zones are as they were at another moment, cloudAt.
func (p Past) explain(c pair, at, cloudAt time.Time) model.Cluster {
	view := p.At(at)
	in := model.Input{Model: p.Model, Gates: p.Gates(at), DefaultGates: true, Unread: p.Unread, Namespace: c.cluster.Namespace, Name: c.cluster.Name, Past: &view}
	for _, scope := range slices.Concat(p.Zones, []history.Scope{history.Scope(c.cluster), history.Scope(c.infrastructure)}) {
		from := view
		if scope.Kind == history.ZoneKind {
			from = p.At(cloudAt)
		}
		for _, object := range from.List(scope) {
			in.Objects = append(in.Objects, object)
		}
	}
	if clusters := model.Explain(in); len(clusters) == 1 && view.Get(c.cluster) != nil && !clusters[0].Has(model.Deleting) {
		return clusters[0]
	}
	return model.Cluster{Undetermined: true}
}

// moments returns those at which the model's word on a cluster may have changed, up to just after a write, latest first.
func (p Past) moments(c pair, write time.Time) []time.Time {
	moments := []time.Time{write}
	for _, scope := range append(slices.Clip(p.Zones), history.Scope(c.infrastructure)) {
		for _, key := range p.Keys(scope) {
			for _, version := range p.Of(key) {
				moments = append(moments, version.At)
			}
		}
	}
	for _, event := range p.Events {
		if event.Type == history.ManagerStopped || event.Type == history.ManagerStarted {
			moments = append(moments, event.At)
		}
	}
	allowed := skew
	if p.Strict {
		allowed = history.InFlight
	}
	moments = slices.DeleteFunc(moments, p.Stalls.After(write, allowed).Before)
	slices.SortFunc(moments, func(a, b time.Time) int { return b.Compare(a) })
	return moments
}

// verdict returns the model's on one zone. known is false if it has none.
func (p Past) verdict(c pair, name string, at time.Time) (zone model.Zone, known bool) {
	cluster := p.explain(c, at, at)
	if i := slices.IndexFunc(cluster.Zones, func(z model.Zone) bool { return z.Name == name && z.Included }); i >= 0 {
		zone = cluster.Zones[i]
	}
	return zone, !cluster.Undetermined
}

// ever reports whether a zone's verdict was such at any moment up to a write, or may have been.
func (p Past) ever(c pair, name string, write time.Time, such func(model.Zone) bool) bool {
	if zone, known := p.verdict(c, name, write); !known || such(zone) {
		return true
	}
	return slices.ContainsFunc(p.moments(c, write), func(at time.Time) bool {
		zone, known := p.verdict(c, name, at)
		return known && such(zone)
	})
}

// lastLook is explain with a cloud's zones as the provider must have seen them. No watch tells it of those, so that is
// as they were at the last write to its cluster, or at any moment at which that write may really have been made.
func (p Past) lastLook(c pair, at time.Time) model.Cluster {
	zones, written := history.Scope{Kind: history.ZoneKind}, p.At(at).Written(history.Scope(c.infrastructure))
	latest := p.explain(c, at, written)
	for then := written; latest.Differences != nil; {
		changed := p.At(then).Written(zones)
		if changed.IsZero() || p.Stalls.After(changed, skew).Before(written) {
			break
		}
		then = changed.Add(-time.Nanosecond)
		if earlier := p.explain(c, at, then); earlier.Differences == nil {
			return earlier
		}
	}
	return latest
}

// Settled returns a condition that is true when each cluster's lists and conditions are as the model says, but for its known defects.
func (p Past) Settled() Condition { return settled{p, p.pairs()} }

type settled struct {
	Past
	clusters []pair
}

// Scopes implements Condition.
func (s settled) Scopes() []history.Scope {
	scopes := slices.Clone(s.Zones)
	for _, c := range s.clusters {
		for _, key := range []history.Key{c.cluster, c.infrastructure} {
			if scope := (history.Scope{Kind: key.Kind, Namespace: key.Namespace}); !slices.Contains(scopes, scope) {
				scopes = append(scopes, scope)
			}
		}
	}
	return scopes
}

// Eval implements Condition. A row with a Defect does not make it false, unless that is cured.
func (s settled) Eval(view history.View) Finding {
	finding := Finding{OK: true}
	at, _ := view.Settled()
	s.Record = view.Record()
	for _, c := range s.clusters {
		cluster := s.lastLook(c, at)
		for _, d := range cluster.Differences {
			if !cluster.Has(model.Paused) {
				finding.OK = finding.OK && d.Defect != nil && !slices.Contains(s.Cured, d.Defect.ID)
				finding.Rows = append(finding.Rows, Row{Subject: d.Object, State: fmt.Sprint("should have ", cluster.FailureDomains), Note: d.Message, Defect: defectID(d.Defect)})
			}
		}
	}
	return finding
}

func defectID(d *model.Defect) string {
	if d == nil {
		return ""
	}
	return d.ID
}
