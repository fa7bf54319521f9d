package steps

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/run/extension"
	"github.com/capi-sim/simctl/harness/internal/run/managers"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/clock"
)

// Timeout bounds a step that does not bound its own waits, so that a hung API server cannot hang the run.
const Timeout = 5 * time.Minute

// Verb is what a step does.
type Verb interface {
	scenario.Action
	Traits() Traits
	// Run makes the step's changes, and records each with History.Changef once it is accepted, since time bounds count from
	// the last. It judges nothing. result.Blamed marks where an error arose.
	Run(context.Context, *Context) error
}

// Traits is all that the rest of simctl needs to know of a valid step, without running it.
type Traits struct {
	// Objects are those that the scenario's author wrote. The data of their Secrets is kept out of reports.
	Objects []scenario.Object
	// Templates returns those of a definition that the step creates, and Patches change them.
	Templates func(*cloud.Definition) []scenario.Object
	Patches   Patches
	// Uses are the existing objects that it reads or writes.
	Uses []Use
	// ClusterTemplate is set if it needs the template kind of the infrastructure cluster, which a provider need not have.
	ClusterTemplate bool
	// Shipped is a path that it reads in the provider's source. File is one beside the scenario's file.
	Shipped string
	File    *string
	// Variables can be used in it, besides those of every step.
	Variables []string
	// Starts is the manager that it starts, if it does.
	Starts *scenario.Start
	// NoIdleWait is set if it need not wait for idle managers, since no queued reconcile could stand in for a watch of its change.
	NoIdleWait bool
	// NoTimeout is set if it bounds its own waits.
	NoTimeout bool
	// CountsEffects is set if it can run and yet have no effect, so that it counts those with Context.effects.
	CountsEffects bool
}

// Use is a reference to objects, with the CEL that reads them or the patch that writes to them.
type Use struct {
	Ref   *scenario.ObjectRef
	CEL   string
	Merge scenario.Object
}

// Context is what a verb works with.
type Context struct {
	// Clock is the environment's. It skips only while the scenario waits through it.
	Clock *clock.Hold
	// Step is the index of the step in progress.
	Step     int
	Objects  *objects.Store
	Managers *managers.Set
	Cloud    *cloud.Cloud
	History  *history.History
	Judge    Judge
	// Tools has the programs and the releases, which it knows by the Original definition, as that was written.
	Tools    *toolbox.Toolbox
	Original *cloud.Definition

	faults     []activeFault
	counters   []*counter
	extensions map[string]*extension.Server
}

// Judge has a verdict passed while a step is in progress.
type Judge interface {
	// Await records an event, such as history.Expecting, and returns once it has been judged. An error is the step's failure.
	Await(context.Context, history.Event) error
	// Fail makes an error the step's failure, though the step goes on.
	Fail(context.Context, error)
}

// counter is how often a step has taken effect, and how much of that is recorded.
type counter struct {
	step, recorded int
	atomic.Int64
}

// effects returns the count of the times that the step in progress takes effect.
func (c *Context) effects() *atomic.Int64 {
	count := &counter{step: c.Step}
	c.counters = append(c.counters, count)
	return &count.Int64
}

// Observe records what has happened without an event of its own: stalls, denials and the effects of faults.
func (c *Context) Observe() {
	c.Managers.Observe()
	for _, count := range c.counters {
		if n := int(count.Load()); n != count.recorded {
			count.recorded = n
			c.History.Add(history.Event{Type: history.Effects, Step: count.step, Count: n})
		}
	}
}

// Close ends what the steps have started.
func (c *Context) Close() {
	for _, server := range c.extensions {
		server.Close()
	}
}

// VerbOf returns what a valid step does.
func VerbOf(step *scenario.Step) Verb {
	switch a := step.Action().(type) {
	case Verb:
		return a
	case *scenario.Expect:
		return expect{a}
	case cloud.SharedZoneVerb:
		return sharedZones{step.Action(), a}
	}
	return cloudVerb{step.Action()}
}

// cloudVerb is a cloud's own step.
type cloudVerb struct{ scenario.Action }

func (cloudVerb) Traits() Traits { return Traits{} }

func (v cloudVerb) Run(ctx context.Context, c *Context) error {
	verb, ok := v.Action.(cloud.Verb)
	if !ok {
		return fmt.Errorf("%T has no action", v.Action)
	}
	if err := verb.Perform(ctx, c.Cloud.Simulator); err != nil {
		return err
	}
	c.cloudChanged(v.Summary())
	return nil
}

func (c *Context) cloudChanged(text string) {
	c.Cloud.Sync()
	c.History.Add(history.Event{Type: history.CloudChanged})
	c.History.Changef("%s", text)
}

// fault is a kind of fault of the core. inject is as in cloud.Fault.
type fault interface {
	scenario.Action
	inject(ctx context.Context, c *Context, hits *atomic.Int64) (end func(), err error)
}

// claim is a kind of expectation of the core. condition is called at the
// scenario's start, so that recording begins then, and again at its step.
type claim interface {
	scenario.Claim
	condition(context.Context, *Context, *scenario.Expect) (judge.Condition, error)
}

// verbWord, faultWord and claimWord make the rows of Vocabulary. A type that lacks a method does not compile.
func verbWord[T any, _ interface {
	*T
	Verb
}](name, doc string) yamlfile.Key {
	return scenario.Word[T](scenario.Verbs, name, doc)
}

func faultWord[T any, _ interface {
	*T
	fault
}](name, doc string) yamlfile.Key {
	return scenario.Word[T](scenario.Faults, name, doc)
}

func claimWord[T any, _ interface {
	*T
	claim
}](name, doc string) yamlfile.Key {
	return scenario.Word[T](scenario.Claims, name, doc)
}

// Anchor makes the files that a valid scenario names absolute, so that it can be written to another folder.
func Anchor(s *scenario.Scenario) {
	for step := range slices.Values(s.Steps) {
		if file := VerbOf(&step).Traits().File; file != nil && *file != "" {
			if path, err := filepath.Abs(beside(step.At, *file)); err == nil {
				*file = path
			}
		}
	}
}
