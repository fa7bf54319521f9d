// Package explore searches for provider defects: it generates scenarios, has
// them checked against the contract, and shrinks those that fail.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// batchSize bounds the results held at once. It is large because a batch ends with a few stragglers.
const batchSize = 250

// The ways to search.
const (
	Sequences = "sequences"
	Machines  = "machines"
	Roads     = "roads"
	Crashes   = "crashes"
)

// Techniques lists them.
var Techniques = []string{Sequences, Machines, Roads, Crashes}

// Options say what to explore. Exactly one of Runs and For is set, but Crashes, which come to an end, need neither.
type Options struct {
	// By is one of Techniques. The default is Sequences.
	By string
	// Scenarios are those whose crash points to try. They take the place of Provider.
	Scenarios []*scenario.Scenario
	// Provider is the name of one of Definitions.
	Provider    string
	Definitions map[string]*cloud.Definition
	// Flags returns those that simctl run needs to repeat a finding about a provider.
	Flags func(provider string) []string
	Seed  uint64
	// Runs is the number of sequences. For is how long to run them; shrinking comes on top.
	Runs int
	For  time.Duration
	// IncludeKnown treats known defects as new ones.
	IncludeKnown bool
	// Progress, if set, is told of each phase, and of each scenario that ends. Calls do not overlap.
	Progress func(Progress)
}

// Progress says how far an exploration is.
type Progress struct {
	// Phase reads like "exploring" or "shrinking, round 2".
	Phase string
	// Total is 0 if the phase is bounded by time.
	Done, Total, Failed int
}

// Executor validates scenarios and runs them, many at once, calling finished
// for each in turn. If alone is set, no two share an environment at one time.
// It returns an error if the run as a whole failed.
type Executor func(ctx context.Context, scenarios []*scenario.Scenario, alone bool, finished func(result.Scenario)) error

type explorer struct {
	Options
	execute  Executor
	report   *Report
	progress Progress
	// groups hold the failures so far.
	groups []*group
	// scripts counts those made after exploring, to keep their names apart.
	scripts int
}

// Check reports bad options.
func (o Options) Check() error {
	by := cmp.Or(o.By, Sequences)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(o.Definitions)), func(name string) bool { return !suits(by, o.Definitions[name]) })
	moving := slices.IndexFunc(o.Scenarios, steps.Moves)
	switch {
	case !slices.Contains(Techniques, by):
		return fmt.Errorf("cannot explore by %q; %s", by, yamlfile.Suggest(by, Techniques))
	case by != Crashes && o.Scenarios != nil:
		return fmt.Errorf("only --by %s takes scenarios", Crashes)
	case o.Scenarios == nil && !slices.Contains(names, o.Provider):
		return fmt.Errorf("cannot explore provider %q by %s; %s", o.Provider, by, yamlfile.Suggest(o.Provider, names))
	case by == Crashes && o.Scenarios == nil:
		return fmt.Errorf("%s has no pr scenario; name the scenarios whose crash points to try", o.Provider)
	case moving >= 0:
		return fmt.Errorf("%s: a crash point cannot follow a cluster that moves; leave out scenario %s", o.Scenarios[moving].At, o.Scenarios[moving].Name)
	case o.Runs < 0 || o.For < 0 || o.Runs > 0 && o.For > 0 || o.Runs == 0 && o.For == 0 && by != Crashes:
		return errors.New("give either a number of runs, such as --runs 100, or a time, such as --for 10m")
	}
	return nil
}

func suits(by string, d *cloud.Definition) bool {
	m := modeOf(d)
	return by == Crashes || by == Roads || m != nil && (by == Sequences || m.Machines && m.VMs && !m.InCloud(m.zoneKind))
}

// source returns the script of a run, counted from 1, or nil if there are no more.
type source func(run int, name, prefix string) *script

func (e *explorer) source(ctx context.Context) (source, error) {
	switch e.By {
	case Crashes:
		return e.crashes(ctx)
	case Roads:
		return e.roads(ctx)
	}
	m := modeOf(e.Definitions[e.Provider])
	if e.By == Machines {
		m = m.forMachines()
	}
	return func(run int, name, prefix string) *script { return generate(m, e.Seed, run).script(name, prefix) }, nil
}

// Run explores. Unless the options are bad it returns a report, even with an error.
func Run(ctx context.Context, o Options, execute Executor) (*Report, error) {
	if err := o.Check(); err != nil {
		return nil, result.Blamed(result.BlameInput, err)
	}
	start := time.Now()
	providers := strings.Fields(o.Provider)
	for _, s := range o.Scenarios {
		providers = append(providers, s.Provider)
	}
	e := &explorer{Options: o, execute: execute, report: &Report{
		APIVersion: result.APIVersion, Provider: strings.Join(slices.Compact(slices.Sorted(slices.Values(providers))), ","), By: cmp.Or(o.By, Sequences),
		Seed: o.Seed, flags: o.Flags, Findings: []Finding{}, Known: []Finding{}, Exercised: newExercised(),
	}}
	next, err := e.source(ctx)
	if err == nil {
		err = e.search(ctx, next)
	}
	if err == nil {
		err = e.triage(ctx)
	}
	e.report.Interrupted = ctx.Err() != nil
	err = errors.Join(err, e.conclude())
	e.report.DurationSeconds = time.Since(start).Seconds()
	return e.report, err
}

func (e *explorer) search(parent context.Context, next source) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	e.begin("exploring", e.Runs)
	// The time for exploring begins once there is a result, so that a first build does not use it up.
	var timer *time.Timer
	defer func() {
		if timer != nil {
			timer.Stop()
		}
	}()
	// An error of the search would only come again. One of a clean run has already cost its scenario.
	for run, errs := 1, len(e.report.Errors); ctx.Err() == nil && len(e.report.Errors) == errs; {
		var scripts []*script
		runs := map[*script]int{}
		for ; len(scripts) < batchSize && (e.Runs == 0 || run <= e.Runs); run++ {
			s := next(run, fmt.Sprintf("explore-%d-%d", e.Seed, run), fmt.Sprint("run-", run))
			if s == nil {
				break
			}
			scripts, runs[s] = append(scripts, s), run
		}
		if scripts == nil {
			break
		}
		err := e.run(ctx, scripts, false, func(s *script, r result.Scenario, f *failure) {
			if e.For > 0 && timer == nil {
				timer = time.AfterFunc(e.For, cancel)
			}
			e.report.Sequences++
			switch disturbed := e.report.Exercised.count(s, r); {
			case f != nil:
				f.run = runs[s]
				e.file(f)
			case s.variant != nil && s.variant.single() && len(s.faults) > 0 && !disturbed:
				e.report.Idle++
			default:
				e.report.Passed++
			}
		})
		if err != nil {
			return err
		}
	}
	return context.Cause(parent)
}

func (e *explorer) begin(phase string, total int) {
	e.progress = Progress{Phase: phase, Total: total}
	e.notify()
}

func (e *explorer) notify() {
	if e.Progress != nil {
		e.Progress(e.progress)
	}
}

// run passes on each verdict, with a nil failure for a pass. Scenarios that had
// none go in the report's errors, unless the context cut them short.
func (e *explorer) run(ctx context.Context, scripts []*script, alone bool, verdict func(*script, result.Scenario, *failure)) error {
	if len(scripts) == 0 {
		return nil
	}
	var scenarios []*scenario.Scenario
	pending := map[string]*script{}
	for _, s := range scripts {
		// A known defect that breaks only a standing rule is otherwise a pass. A clean run is only there to be compared with.
		s.Fixed = e.IncludeKnown && s.Survey == scenario.Survey{} && !s.HasKnownBug()
		scenarios, pending[s.Name] = append(scenarios, s.Scenario), s
	}
	err := e.execute(ctx, scenarios, alone, func(r result.Scenario) {
		s := pending[r.Name]
		delete(pending, r.Name)
		switch {
		case r.Status.OK():
			verdict(s, r, nil)
		case r.Failure != nil && r.Failure.Blame == result.BlameProvider:
			e.progress.Failed++
			verdict(s, r, newFailure(s, r))
		case ctx.Err() != nil:
			return
		case s.strict && r.Failure != nil && r.Failure.Blame == result.BlameInput:
			verdict(s, r, nil) // The replay missed its crash point, so nothing repeated.
		case r.Failure != nil:
			e.report.Errors = append(e.report.Errors, r.Name+": "+r.Failure.Message)
		default:
			e.report.Errors = append(e.report.Errors, r.Name+": "+string(r.Status))
		}
		e.progress.Done++
		e.notify()
	})
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // An interrupt ends exploring, and the report says so.
	case err == nil && len(pending) > 0:
		return fmt.Errorf("%d generated scenarios did not run", len(pending))
	}
	return err
}

// Reread returns a generated scenario as simctl run would read it from a file, ready to run.
func Reread(generated *scenario.Scenario, format scenario.Format) (*scenario.Scenario, error) {
	text, err := generated.YAML()
	if err != nil {
		return nil, err
	}
	s := &scenario.Scenario{Survey: generated.Survey, Fixed: generated.Fixed}
	documents, problems := yamlfile.Parse(generated.Name+".yaml", text, yamlfile.Authored)
	if problems == nil {
		problems = slices.Concat(yamlfile.Decode(documents[0], s, format.Keys()...), format.Validate(s))
	}
	if len(problems) > 0 {
		return nil, fmt.Errorf("simctl generated a scenario that is not valid: %s\n%s", problems.Error(), text)
	}
	return s, nil
}
