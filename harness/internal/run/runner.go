// Package run runs scenarios: it plans their environments, schedules them and
// has package engine run each. It knows providers only through their
// definitions and drivers.
package run

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/env/pool"
	"github.com/capi-sim/simctl/harness/internal/env/process"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Config holds what stays the same for all of a runner's runs.
type Config struct {
	// Backend is the control plane, or nil for envtest.
	Backend env.Backend
	// Persistent keeps idle environments from one run to the next.
	Persistent bool
	// External names a manager that the user starts.
	External string
	// RealClock, if it is set, is why no time may be skipped.
	RealClock string
	// Coverage is the folder, as an absolute path, for the profiles of the managers under test. Without it they count nothing.
	Coverage string
}

// Runner owns environments, and the processes and files that they consist of.
type Runner struct {
	config   Config
	cacheDir string
	// release lets the cache be cleared.
	release func()
	group   *process.Group
	pool    *pool.Pool[site]
	sites   atomic.Int64

	mu sync.Mutex
	// kept holds the scenarios that are left as they are, with their clouds running.
	kept []execution
}

// New returns a runner, which must be closed.
func New(config Config) (*Runner, error) {
	cacheDir, err := build.DefaultDir()
	if err != nil {
		return nil, err
	}
	// This waits only for as long as a clearing takes.
	release, err := (&build.Cache{Dir: cacheDir}).MarkInUse(context.Background())
	if err != nil {
		return nil, err
	}
	group, err := process.NewGroup()
	if err != nil {
		release()
		return nil, err
	}
	r := &Runner{cacheDir: cacheDir, release: release, group: group}
	r.Configure(config)
	return r, nil
}

// Configure replaces the configuration of a runner that has not yet run anything.
func (r *Runner) Configure(config Config) {
	cores := runtime.GOMAXPROCS(0)
	options := pool.Options{Size: min(2*cores+3, 12), Starts: cores, Patience: 15 * time.Second, Persistent: config.Persistent}
	if config.Backend != nil {
		options.Size = 1
	}
	r.config, r.pool = config, pool.New[site](options)
}

// Dir is the folder of the runner's temporary files.
func (r *Runner) Dir() string { return r.group.Dir }

// Close stops everything. No run may be in progress.
func (r *Runner) Close() {
	for _, x := range r.kept {
		x.Close()
	}
	r.pool.Close()
	r.group.Close()
	r.release()
}

// Toolbox returns the components for one or more runs. notice takes lines about builds.
func (r *Runner) Toolbox(overrides toolbox.Overrides, notice func(string)) *toolbox.Toolbox {
	tools := toolbox.New(&build.Cache{Dir: r.cacheDir, Bundle: build.FindBundle(), Group: r.group, Notice: notice}, overrides)
	tools.Cover = r.config.Coverage != ""
	return tools
}

// WriteProfiles stops every environment, and writes and returns the profiles that Config.Coverage asks for. Only Close may follow.
func (r *Runner) WriteProfiles(ctx context.Context) ([]string, error) {
	r.pool.Close()
	return (&build.Cache{Dir: r.cacheDir, Group: r.group}).WriteProfiles(ctx, r.config.Coverage)
}

// Request is one run.
type Request struct {
	// Scenarios must be valid, and Definitions must hold their providers.
	Scenarios   []*scenario.Scenario
	Definitions map[string]*cloud.Definition
	Tools       *toolbox.Toolbox
	// Parallel is the most scenarios at once, or 0 to suit the machine.
	Parallel int
	// Repeat runs each scenario this many times, if it is more than 1.
	Repeat   int
	FailFast bool
	// NoSkip makes it an error for a release to lack what a scenario or a step needs.
	NoSkip bool
	// Keep leaves a failed scenario's environment as it is, until the runner is closed.
	Keep bool
	// Artifacts is the folder for logs and object dumps, if any.
	Artifacts string
	// Progress, if set, is called from many goroutines.
	Progress func(result.Progress)
	// Rerun, if set, returns the words of the command that runs a scenario again.
	Rerun func(*scenario.Scenario) []string
}

var errFailFast = errors.New("another scenario failed")

// run is a request in progress.
type run struct {
	Request
	runner *Runner
	// admission ends when no more scenarios should begin.
	admission context.Context
	failFast  context.CancelCauseFunc
	// mixed is set if the scenarios need more than one sort of environment.
	mixed bool

	mu    sync.Mutex
	sites []result.Environment
}

// Run runs scenarios, and always returns a whole report. It may be called concurrently.
func (r *Runner) Run(ctx context.Context, request Request) *result.Report {
	report := &result.Report{APIVersion: result.APIVersion, StartedAt: time.Now(), Scenarios: []result.Scenario{}}
	u := &run{Request: request, runner: r}
	u.admission, u.failFast = context.WithCancelCause(ctx)
	defer u.failFast(nil)
	if u.Progress == nil {
		u.Progress = func(result.Progress) {}
	}

	var tasks []*task
	for _, s := range request.Scenarios {
		tasks = append(tasks, u.newTask(s, 0))
	}
	fitting, err := u.fit(ctx, tasks)
	if err == nil {
		err = u.plan(ctx, fitting)
	}
	if err == nil {
		tasks = append(tasks, u.perform(ctx, fitting)[len(fitting):]...)
	} else if ctx.Err() == nil {
		report.Failure = result.FailureOf(err)
		for _, t := range tasks {
			if t.outcome.Failure != nil || t.outcome.Status == result.Accepted {
				continue
			}
			t.outcome.Lacks, t.outcome.Status = nil, report.Failure.Blame.Status()
			t.outcome.Failure = &result.Failure{Blame: report.Failure.Blame, Message: "it could not be prepared; see the run's failure"}
		}
	}

	for _, t := range tasks {
		report.Scenarios = append(report.Scenarios, t.outcome)
	}
	if report.Interrupted = ctx.Err() != nil; report.Interrupted {
		report.Failure = result.FailureOf(context.Cause(ctx))
	}
	report.Components, report.Environments = append([]result.Component{}, request.Tools.Components()...), u.sites
	report.DurationSeconds = time.Since(report.StartedAt).Seconds()
	return report
}

// lookahead is about how many tasks wait in the pool at once, which is more than a machine can run.
// Further repeats are made as those end, so that any number of them costs only what has run.
const lookahead = 256

// perform runs each scenario's first task and its repeats. It returns the first tasks, and then the repeats that were not skipped.
func (u *run) perform(ctx context.Context, first []*task) []*task {
	times, scenarios := max(1, u.Repeat), max(1, len(first))
	u.Progress(result.Progress{Planned: len(first) * min(times, math.MaxInt/scenarios)})
	u.mixed = slices.ContainsFunc(first, func(t *task) bool { return t.blueprint.key != first[0].blueprint.key })
	// Those that share go first, so that the others can take over their environments; and long ones before short.
	queue := slices.SortedStableFunc(slices.Values(first), func(a, b *task) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.scenario.Estimate(), a.scenario.Estimate()))
	})
	// Each scenario has several tasks waiting, or the pool would stop its environment between two of them.
	ahead := min(times, max(4, lookahead/scenarios))
	for i := range len(first) * (ahead - 1) {
		queue = append(queue, u.after(queue[i], 1))
	}
	jobs := make([]pool.Job[site], len(queue))
	for i, t := range queue {
		jobs[i] = u.job(t)
	}
	var running sync.WaitGroup
	repeats := make([][]*task, len(queue))
	for i, lease := range u.runner.pool.Enqueue(jobs...) {
		running.Go(func() {
			for t := queue[i]; ; {
				began := u.execute(ctx, t, lease)
				if t.outcome.Repeat > 1 {
					if t.outcome.Status == result.Skipped {
						return
					}
					repeats[i] = append(repeats[i], t)
				}
				u.Progress(result.Progress{Finished: &t.outcome})
				// An environment that did not start would only fail again.
				if !began || u.admission.Err() != nil || times-max(1, t.outcome.Repeat) < ahead {
					return
				}
				t = u.after(t, ahead)
				lease = u.runner.pool.Enqueue(u.job(t))[0]
			}
		})
	}
	running.Wait()
	all := slices.Concat(first, slices.Concat(repeats...))
	slices.SortStableFunc(all, func(a, b *task) int { return cmp.Compare(a.outcome.Repeat, b.outcome.Repeat) })
	return all
}

// after returns the task that comes some repeats after another.
func (u *run) after(t *task, repeats int) *task {
	next := u.newTask(t.scenario, t.outcome.Repeat-1+repeats)
	next.blueprint, next.outcome.Lacks = t.blueprint, t.outcome.Lacks
	return next
}

func rank(t *task) int {
	switch needs := t.scenario.Needs; {
	case needs.Kubeadm:
		// It would be left to run alone at the end, with a core idle.
		return 0
	case needs.Disposable:
		return 2
	case needs.Exclusive:
		return 1
	}
	return 0
}
