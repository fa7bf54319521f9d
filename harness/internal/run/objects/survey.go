package objects

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/capi-sim/simctl/harness/internal/behaviour"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/history/recorder"
)

// survey records every kind of the provider's that is not recorded anyway. It has a history of its own, so no verdict depends on whether there is one.
type survey struct {
	history   *history.History
	recorder  *recorder.Recorder
	resources []kube.Resource
	broken    atomic.Bool
}

func (s *Store) surveyNamespace(ctx context.Context, namespace string) {
	if !s.scenario.Survey.Conduct {
		return
	}
	if s.survey == nil {
		v := &survey{history: &history.History{Clock: s.History.Clock}}
		v.recorder = recorder.New(s.Client, v.history, func(error) { v.broken.Store(true) })
		resources, err := s.Client.Resources(ctx)
		v.broken.Store(err != nil)
		for _, r := range resources {
			// The preferred version comes first.
			if r.Namespaced && !r.BuiltIn() && !behaviour.CoreGroup(r.Group) && !slices.ContainsFunc(v.resources, func(o kube.Resource) bool { return o.Kind == r.Kind }) {
				v.resources = append(v.resources, r)
			}
		}
		s.survey = v
	}
	for _, r := range s.survey.resources {
		if scope := (history.Scope{Kind: r.Kind, Namespace: namespace}); !slices.Contains(s.Defaults, scope) {
			s.survey.recorder.Watch(recorder.Source{Scope: scope, Resource: r})
		}
	}
}

// Surveyed returns a record's events and reconciles with the objects that are recorded whatever the steps ask about, and those of the survey.
// It returns nil if that has a gap.
func (s *Store) Surveyed(record *history.Record) *history.Record {
	if s.survey == nil || s.survey.broken.Load() {
		return nil
	}
	versions := slices.DeleteFunc(record.Versions(), func(v history.Version) bool {
		return !slices.Contains(s.Definition.Plugin.Kinds, v.Key.Kind) && !slices.Contains(s.Defaults, history.Scope{Kind: v.Key.Kind, Namespace: v.Key.Namespace})
	})
	surveyed := history.NewRecord(record.Until, append(versions, s.survey.history.Record().Versions()...), record.Events...)
	surveyed.Reconciles = record.Reconciles
	return surveyed
}
