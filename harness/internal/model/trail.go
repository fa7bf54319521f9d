package model

import (
	"reflect"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Lag is how long after a change a reconcile that has not seen it may still write.
const Lag = 2 * time.Second

// Trail is the history of one cluster. It tells a known defect from something else that leaves the same status.
type Trail struct {
	history.View
	Cluster, Infra history.Key
}

// Fits returns a defect unless there is a history, and that lacks its cause.
func (s *Subject) Fits(defect *Defect, caused func(Trail) bool) *Defect {
	if past := s.World.Past; past != nil && !caused(Trail{*past, s.cluster.Key(), s.Infra.Key()}) {
		return nil
	}
	return defect
}

// Ceased returns the last version of an object that was such, and when that was replaced. It is nil if none was, or the present one is.
func (t Trail) Ceased(key history.Key, such func(history.Object) bool) (history.Object, time.Time) {
	versions := t.versions(key)
	for i, v := range slices.Backward(versions) {
		switch {
		case !such(v.Object):
		case i == len(versions)-1:
			return nil, time.Time{}
		default:
			return v.Object, versions[i+1].At
		}
	}
	return nil, time.Time{}
}

// versions leaves out those of an earlier object of the same name.
func (t Trail) versions(key history.Key) []history.Version {
	uid := t.Get(key).Text("metadata", "uid")
	return slices.DeleteFunc(t.Past(history.Scope(key)), func(v history.Version) bool { return v.Object.Text("metadata", "uid") != uid })
}

// Since returns the versions of the infrastructure cluster that were written from a moment on.
func (t Trail) Since(from time.Time) []history.Version {
	return slices.DeleteFunc(t.versions(t.Infra), func(v history.Version) bool { return v.At.Before(from) })
}

// Edited returns when the infrastructure cluster was created, or its spec or annotations last changed.
func (t Trail) Edited() time.Time {
	now := t.Get(t.Infra)
	_, at := t.Ceased(t.Infra, func(o history.Object) bool {
		return !reflect.DeepEqual(o.Field("spec"), now.Field("spec")) || !reflect.DeepEqual(o.Field("metadata", "annotations"), now.Field("metadata", "annotations"))
	})
	if versions := t.versions(t.Infra); at.IsZero() && len(versions) > 0 {
		return versions[0].At
	}
	return at
}

// ListKept reports whether the recorded failure domains have stayed as they were at a moment, allowing for Lag.
func (t Trail) ListKept(from time.Time) bool {
	now := RecordedDomains(t.Get(t.Infra))
	_, changed := t.Ceased(t.Infra, func(o history.Object) bool { return !reflect.DeepEqual(RecordedDomains(o), now) })
	return changed.Before(from.Add(Lag))
}

// Changes returns the moments, from one on, at which an object of a scope came, changed or went.
func (t Trail) Changes(scope history.Scope, from time.Time) (moments []time.Time) {
	until, _ := t.Settled()
	for _, key := range t.Record().Keys(scope) {
		for _, v := range t.Record().Of(key) {
			if !v.At.Before(from) && !v.At.After(until) {
				moments = append(moments, v.At)
			}
		}
	}
	return moments
}
