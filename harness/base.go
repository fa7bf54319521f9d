package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/base"
	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/build/toolbox"
	"github.com/capi-sim/simctl/harness/internal/reach"
	"github.com/capi-sim/simctl/harness/internal/report"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

// comparison is a run of a checkout beside its base.
type comparison struct {
	options             Options
	set                 *catalog.Set
	component, checkout string
	base                *base.Base
	// identity is the same whenever the base's code is.
	identity string
	plan     *reach.Plan
}

// newComparison finds the base, and builds nothing.
func newComparison(ctx context.Context, set *catalog.Set, options Options) (c *comparison, err error) {
	c = &comparison{options: options, set: set}
	if c.component, err = set.UnderTest(); err != nil {
		return nil, err
	}
	c.checkout = set.Checkouts()[c.component]
	if c.base, err = base.Find(ctx, c.checkout, options.Base); err != nil {
		return nil, err
	}
	c.identity, err = c.base.Identity(ctx)
	return c, err
}

// unpacked calls a function with the folder of the base's module.
func (c *comparison) unpacked(ctx context.Context, cache *build.Cache, use func(dir string) error) error {
	work, unlock, err := cache.BaseFolder(ctx, c.checkout)
	if err != nil {
		return err
	}
	defer unlock()
	dir, err := c.base.Unpack(ctx, work)
	if err != nil {
		return fmt.Errorf("--base %s: %w", c.options.Base, err)
	}
	return use(dir)
}

// prepare makes the checkout's run note all that the comparison needs.
func (c *comparison) prepare(ctx context.Context, tools *toolbox.Toolbox) error {
	if c.base.Diverged {
		tools.Cache.Notice(fmt.Sprintf("%[1]s has commits that the checkout lacks, and they will show as changes; --base %[1]s... leaves them out", c.options.Base))
	}
	for _, entry := range c.set.Entries {
		entry.Survey.Conduct = true
	}
	return c.unpacked(ctx, tools.Cache, func(dir string) error {
		difference, err := base.Diff(ctx, c.checkout, dir)
		if err != nil {
			return err
		}
		scratch, err := os.MkdirTemp(tools.Cache.Group.Dir, "probes-")
		if err != nil {
			return err
		}
		c.plan, err = reach.New(c.checkout, difference, scratch)
		tools.Probes = map[string]build.Probes{c.component: {Overlay: c.plan.Overlay, Hits: c.plan.Hits}}
		return err
	})
}

// complete adds the comparison to the checkout's report. The base runs second, so that nothing of it delays or spoils the verdict.
func (c *comparison) complete(ctx context.Context, r *run.Runner, cache *build.Cache, outcome *Report) {
	outcome.Base = &result.Base{Ref: c.options.Base, Commit: c.base.Commit}
	if outcome.Failure != nil {
		outcome.Base.Problem = "the checkout's run did not finish"
		return
	}
	outcome.Base.Lines = c.plan.Lines(outcome.Scenarios)
	saved := newBaseCache(c, cache)
	var before []result.Scenario
	var due []*scenario.Scenario
	for _, entry := range c.set.Entries {
		if !slices.ContainsFunc(outcome.Scenarios, func(s result.Scenario) bool { return s.Name == entry.Name && s.Status != result.Skipped }) {
			continue
		}
		s := onBase(entry.Scenario)
		if runs := saved.get(s); runs != nil {
			before, outcome.Base.Cached = append(before, runs...), outcome.Base.Cached+1
		} else {
			due = append(due, s)
		}
	}
	if due != nil {
		runs, err := c.runBase(ctx, r, cache, due)
		if err != nil {
			outcome.Base.Problem = result.FailureOf(err).Message
		} else if err := saved.put(ctx, due, runs); err != nil {
			cache.Notice("the base's runs are not cached: " + err.Error())
		}
		before = append(before, runs...)
	}
	// A timeout that ends the base's run leaves the checkout's verdict standing.
	if outcome.Interrupted = errors.Is(ctx.Err(), context.Canceled); outcome.Interrupted {
		outcome.Failure = result.FailureOf(context.Cause(ctx))
	}
	report.CompareWithBase(outcome, before)
}

// onBase returns a scenario as the base runs it, which need not have the changes that the checkout accepts.
func onBase(s *scenario.Scenario) *scenario.Scenario {
	same := *s
	same.Acceptable, same.Accepted = false, nil
	for _, a := range s.Accepted {
		same.Accepted = append(same.Accepted, result.Acceptance{Waive: a.Waive, Optional: true})
	}
	return &same
}

func (c *comparison) runBase(ctx context.Context, r *run.Runner, cache *build.Cache, scenarios []*scenario.Scenario) (runs []result.Scenario, _ error) {
	cache.Notice(fmt.Sprintf("running %d scenario(s) on the base, %s", len(scenarios), cmp.Or(c.base.Commit, c.options.Base)))
	err := c.unpacked(ctx, cache, func(dir string) error {
		overrides := maps.Clone(c.set.Overrides)
		overrides[c.component] = toolbox.Override{Checkout: dir}
		ran := r.Run(ctx, run.Request{
			Scenarios: scenarios, Definitions: c.set.Definitions, Tools: r.Toolbox(overrides, cache.Notice), Parallel: c.options.Parallel, Repeat: c.options.Repeat,
			Progress: func(p result.Progress) {
				if p.Finished != nil {
					cache.Notice(fmt.Sprintf("on the base, %s: %s", p.Finished.Name, p.Finished.Status))
				}
			},
		})
		if ran.Failure != nil {
			return errorOf(result.Scenario{Failure: ran.Failure})
		}
		runs = ran.Scenarios
		return nil
	})
	return runs, err
}
