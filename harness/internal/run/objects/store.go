// Package objects is one scenario's objects in the API server: it writes them, records them and cleans them up.
package objects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/history/recorder"
	"github.com/capi-sim/simctl/harness/internal/release"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// ScenarioLabel is on each namespace of a scenario, and holds the name of its own.
const ScenarioLabel = "simctl/scenario"

// Store holds the objects of one scenario. Its methods must be called one at a time.
type Store struct {
	// Definition is adapted to the Release that runs now.
	Definition *cloud.Definition
	Release    *release.Release
	Client     *kube.Client
	Cloud      *cloud.Cloud
	History    *history.History
	// Base is the scenario's own namespace, and Namespaces all that it has made.
	Base       string
	Namespaces []string
	// Defaults are the scopes that are recorded whatever the steps ask about.
	Defaults []history.Scope
	// Created is in order of creation.
	Created []Target
	// Zones holds the objects that addZones last made for each zone.
	Zones map[ZoneKey][]Target

	scenario *scenario.Scenario
	began    time.Time
	recorder *recorder.Recorder
	// claim is told of each cluster-scoped object before it is written.
	claim func(history.Key)
	// deleted holds what steps have deleted, and held the zones that they hold.
	deleted, held map[history.Key]bool
	// former holds the releases of the provider that ran before this one.
	former    []*release.Release
	workloads workloads
	survey    *survey
}

// Open makes a store of one that has its exported fields up to Base. broke is called if the record can no longer be trusted. It must be closed.
func (s *Store) Open(of *scenario.Scenario, claim func(history.Key), broke func(error)) {
	s.scenario, s.began, s.claim, s.recorder = of, s.History.Clock.Now(), claim, recorder.New(s.Client, s.History, broke)
	s.Zones, s.deleted, s.held = map[ZoneKey][]Target{}, map[history.Key]bool{}, map[history.Key]bool{}
}

// Close ends the watches.
func (s *Store) Close() {
	if s.recorder.Close(); s.survey != nil {
		s.survey.recorder.Close()
	}
}

// Deleted reports whether a step has deleted an object, and does not hold it.
func (s *Store) Deleted(key history.Key) bool { return s.deleted[key] && !s.held[key] }

// Target is one object in the API server.
type Target struct {
	Resource        kube.Resource
	Namespace, Name string
}

func (t Target) String() string { return t.Resource.Kind + " " + t.Name }

// Key returns that under which it is recorded.
func (t Target) Key() history.Key {
	return history.Key{Kind: t.Resource.Kind, Namespace: t.Namespace, Name: t.Name}
}

// Missing reports whether an error says that the object, or its namespace, does not exist. A webhook's NotFound is a refusal.
func (t Target) Missing(err error) bool {
	return apierrors.IsNotFound(err) && slices.Contains([]string{
		fmt.Sprintf("%s %q not found", t.Resource.GroupResource(), t.Name), fmt.Sprintf("namespaces %q not found", t.Namespace),
	}, kube.Message(err))
}

// NamespaceOf returns the namespace that a step's namespace field means, without creating it.
func (s *Store) NamespaceOf(field string) string {
	return strings.TrimSuffix(s.Base+"-"+scenario.Suffix(field), "-")
}

// Namespace is NamespaceOf, and creates the namespace on first use.
func (s *Store) Namespace(ctx context.Context, field string) (string, error) {
	name := s.NamespaceOf(field)
	if slices.Contains(s.Namespaces, name) {
		return name, nil
	}
	if err := s.recordDefaults(ctx, name); err != nil {
		return "", err
	}
	s.surveyNamespace(ctx, name)
	object := &unstructured.Unstructured{Object: scenario.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": scenario.Object{"name": name}}}
	object.SetLabels(map[string]string{ScenarioLabel: s.Base})
	resource, err := s.Resolve(ctx, "v1", "Namespace")
	if err == nil {
		_, err = s.Client.For(resource, "").Create(ctx, object, metav1.CreateOptions{})
	}
	// A spec makes its own.
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return "", fmt.Errorf("creating namespace %s: %w", name, err)
	}
	s.Namespaces = append(s.Namespaces, name)
	s.History.Add(history.Event{Type: history.NamespaceAdded, Target: name})
	for _, template := range s.Definition.Namespace {
		if _, err := s.Create(ctx, name, s.Variables().Object(template)); err != nil {
			return "", err
		}
	}
	return name, s.Cloud.AddNamespace(ctx, name)
}

// Variables returns those that any manifest or patch of the scenario can use.
func (s *Store) Variables() cloud.Variables {
	return s.Cloud.Variables.With(cloud.Variables{"NAMESPACE": s.Base})
}

// Resolve finds a kind. One that does not exist is the fault of whoever named it.
func (s *Store) Resolve(ctx context.Context, apiVersion, kind string) (kube.Resource, error) {
	resource, err := s.Client.Resolve(ctx, s.Release.APIVersion(apiVersion), kind)
	if unknown := (*kube.UnknownKindError)(nil); errors.As(err, &unknown) {
		return resource, result.Blamed(result.BlameInput, err)
	}
	return resource, err
}

// locate works out where an object belongs: in its own namespace if it names
// one, which is created if it is the scenario's, and otherwise in the one given.
func (s *Store) locate(ctx context.Context, namespace string, object scenario.Object) (*unstructured.Unstructured, Target, error) {
	s.Release.Rewrite(object)
	u := &unstructured.Unstructured{Object: object}
	resource, err := s.Resolve(ctx, u.GetAPIVersion(), u.GetKind())
	if err != nil {
		return nil, Target{}, err
	}
	own := u.GetNamespace()
	if own != "" {
		namespace = own
	} else if u.GetKind() == "Namespace" {
		own = u.GetName()
	}
	if suffix, ok := strings.CutPrefix(own, s.Base+"-"); ok {
		if _, err := s.Namespace(ctx, suffix); err != nil {
			return nil, Target{}, err
		}
	}
	if u.SetNamespace(resource.In(namespace)); !resource.Namespaced {
		s.claim(history.Key{Name: u.GetName()})
	}
	return u, Target{resource, u.GetNamespace(), u.GetName()}, nil
}
