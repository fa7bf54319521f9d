package harness

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/scenario/catalog"
)

// baseCache keeps each scenario's runs on a base, under a digest of all that they depend on.
type baseCache struct {
	cache *build.Cache
	set   *catalog.Set
	// common is the part that all scenarios share. It is empty if a run depends on something that has no digest, and then nothing is kept.
	common string
}

// baseRun is the saved form of one run.
type baseRun struct {
	Outcome result.Scenario
	Conduct *result.Conduct
}

func newBaseCache(c *comparison, cache *build.Cache) baseCache {
	saved := baseCache{cache: cache, set: c.set}
	others := maps.Clone(c.set.Overrides)
	delete(others, c.component)
	if self, err := ownDigest(); err == nil && len(c.set.Checkouts()) == 1 {
		o := c.options
		_, downloaded := os.Stat(cache.AssetsDir())
		saved.common = fmt.Sprint(self, c.component, c.identity, others, o.Backend.flags(), clockFlags(o.Clock), max(1, o.Repeat),
			os.Getenv("GOFLAGS"), os.Getenv("KUBEBUILDER_ASSETS"), downloaded == nil)
	}
	return saved
}

// ownDigest is that of this program, whose version does not change with each build.
func ownDigest() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// digest returns "" for a scenario that is not to be kept.
func (b baseCache) digest(s *scenario.Scenario) string {
	inputs := struct {
		Common   string
		Scenario *scenario.Scenario
		Provider json.RawMessage
		Config   string
		Files    [][]byte
		Objects  []scenario.Object
	}{Common: b.common, Scenario: s, Config: fmt.Sprint(s.BuiltIn, s.Fixed, s.Cured, s.Accepted)}
	// Where the checkout is has no bearing on its base.
	definition := *b.set.Definitions[s.Provider]
	definition.Source.Checkout = ""
	inputs.Provider, _ = json.Marshal(definition)
	for _, path := range s.Needs.Manifests {
		text, _ := os.ReadFile(path)
		inputs.Files = append(inputs.Files, text)
	}
	for i := range s.Steps {
		inputs.Objects = append(inputs.Objects, steps.VerbOf(&s.Steps[i]).Traits().Objects...)
	}
	data, err := json.Marshal(inputs)
	if err != nil || inputs.Provider == nil || b.common == "" {
		return ""
	}
	return build.Digest(string(data))
}

// get returns a scenario's runs, or nil.
func (b baseCache) get(s *scenario.Scenario) (runs []result.Scenario) {
	var saved []baseRun
	if digest := b.digest(s); digest == "" || json.Unmarshal(b.cache.BaseRun(digest), &saved) != nil {
		return nil
	}
	for _, run := range saved {
		run.Outcome.Conduct = run.Conduct
		runs = append(runs, run.Outcome)
	}
	return runs
}

// put keeps the runs of some scenarios, but not of one that the machine spoiled.
func (b baseCache) put(ctx context.Context, scenarios []*scenario.Scenario, runs []result.Scenario) (err error) {
	files := map[string][]byte{}
	for _, s := range scenarios {
		var saved []baseRun
		for _, run := range runs {
			if run.Timeline, run.Logs = nil, nil; run.Name == s.Name {
				saved = append(saved, baseRun{run, run.Conduct})
			}
		}
		spoiled := slices.ContainsFunc(saved, func(run baseRun) bool {
			return run.Outcome.Failure != nil && run.Outcome.Failure.Blame == result.BlameEnvironment
		})
		if digest := b.digest(s); digest != "" && !spoiled {
			if files[digest], err = json.Marshal(saved); err != nil {
				return err
			}
		}
	}
	return b.cache.SaveBaseRuns(ctx, files)
}
