package harness

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/capi-sim/simctl/harness/internal/explore"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
	"github.com/capi-sim/simctl/internal/plain"
)

// ExploreOptions say what to search. Exactly one of Runs and For is set, but crashes need neither.
type ExploreOptions struct {
	// By is one of ExploreTechniques. The default is sequences.
	By string
	// Scenarios, as in Selection, are those whose crash points to try. The default is Provider's pr scenarios.
	Scenarios []string
	// Provider names a definition. Sequences and machines need one with the cloud and kinds of a built-in one that has failure domains.
	Provider string
	// Providers and ProviderFiles are as in Selection.
	Providers     map[string]string
	ProviderFiles []string
	Seed          uint64
	// Runs is the number of sequences. For is how long to run them; shrinking comes on top.
	Runs int
	For  time.Duration
	// IncludeKnown treats known defects as new ones.
	IncludeKnown bool
	// Clock is as in Options.
	Clock string
	// Parallel is the most scenarios at once, or 0 to suit the machine.
	Parallel int
	// Artifacts is the folder for the findings' scenarios and explore.json.
	Artifacts string
	// Output takes the progress and the summary.
	Output io.Writer
}

// ExploreTechniques names the ways to search.
func ExploreTechniques() []string { return slices.Clone(explore.Techniques) }

// Exploration is the outcome of Explore, as in explore.json.
type Exploration = explore.Report

// Explore runs generated scenarios against the failure-domain contract, shrinks
// those that fail, and leaves nothing running. If it ends early it returns an
// error with what it had found. Otherwise see the report's ExitCode.
func Explore(ctx context.Context, o ExploreOptions) (*Exploration, error) {
	if err := ClearExploration(o.Artifacts); err != nil {
		return nil, err
	}
	output := cmp.Or(o.Output, io.Discard)
	meter := explore.NewMeter(output)
	query := catalog.Query{Args: o.Scenarios, Providers: o.Providers, ProviderFiles: o.ProviderFiles, AllowEmpty: len(o.Scenarios) == 0}
	if o.By == explore.Crashes && len(o.Scenarios) == 0 {
		query.Suite = "pr"
	}
	set, err := load(query)
	if err != nil {
		return nil, err
	}
	options := explore.Options{By: o.By, Provider: o.Provider, Definitions: set.Definitions,
		Seed: o.Seed, Runs: o.Runs, For: o.For, IncludeKnown: o.IncludeKnown, Progress: meter.Show}
	for _, s := range set.Scenarios() {
		if query.Suite == "" || s.Provider == o.Provider && !steps.Moves(s) {
			options.Scenarios = append(options.Scenarios, s)
		}
	}
	if err := options.Check(); err != nil {
		return nil, badInput(err)
	}
	used := options.Scenarios
	if used == nil {
		used = []*scenario.Scenario{{Provider: o.Provider}}
	}
	if err := set.CheckProviders(used...); err != nil {
		return nil, badInput(err)
	}
	options.Flags = func(provider string) []string {
		return append(set.Flags(&scenario.Scenario{Provider: provider}), clockFlags(o.Clock)...)
	}
	r, err := newRunner(Options{Clock: o.Clock, Parallel: o.Parallel, Artifacts: o.Artifacts}, run.Config{Persistent: true})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	request := run.Request{Definitions: set.Definitions, Tools: r.Toolbox(set.Overrides, meter.Notice), Parallel: o.Parallel}
	found, err := explore.Run(ctx, options, executor(r, request, set.Format))
	meter.Clear()
	if o.Artifacts != "" {
		err = errors.Join(err, found.Save(o.Artifacts))
	}
	return found, errors.Join(err, found.WriteText(plain.Writer{To: output}))
}

// executor runs generated scenarios from their text, so that what is handed over is what was run.
func executor(r *run.Runner, base run.Request, format scenario.Format) explore.Executor {
	return func(ctx context.Context, scenarios []*scenario.Scenario, alone bool, finished func(result.Scenario)) error {
		request := base
		for _, generated := range scenarios {
			s, err := explore.Reread(generated, format)
			if err != nil {
				return err
			}
			s.Needs.Exclusive = s.Needs.Exclusive || alone
			request.Scenarios = append(request.Scenarios, s)
		}
		var mu sync.Mutex
		request.Progress = func(p result.Progress) {
			if p.Finished != nil {
				mu.Lock()
				defer mu.Unlock()
				finished(*p.Finished)
			}
		}
		if failure := r.Run(ctx, request).Failure; failure != nil {
			return result.Blamed(failure.Blame, errors.New(failure.Message))
		}
		return nil
	}
}
