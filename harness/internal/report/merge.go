package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// Part is the report of one shard, with the name by which messages refer to it.
type Part struct {
	Name string
	*result.Report
}

// Merge joins the reports of a run's shards. A report that is repeated, or is
// of another run, is an error. A missing shard or scenario is the Failure of
// the merged report, which can thus still be read but never succeeds.
func Merge(parts []Part) (*result.Report, error) {
	if err := checkParts(parts); err != nil {
		return nil, err
	}
	parts = slices.SortedFunc(slices.Values(parts), func(a, b Part) int { return a.Shard.Index - b.Shard.Index })
	merged := &result.Report{APIVersion: result.APIVersion, SimctlVersion: parts[0].SimctlVersion, StartedAt: parts[0].StartedAt, Base: mergeBases(parts)}
	for _, part := range parts {
		if part.StartedAt.Before(merged.StartedAt) {
			merged.StartedAt = part.StartedAt
		}
		merged.DurationSeconds = max(merged.DurationSeconds, part.DurationSeconds)
		merged.Interrupted = merged.Interrupted || part.Interrupted
		for _, c := range part.Components {
			if !slices.Contains(merged.Components, c) {
				merged.Components = append(merged.Components, c)
			}
		}
		// Each shard names its environments without regard to the others.
		prefix := fmt.Sprintf("shard-%d/", part.Shard.Index)
		for _, e := range part.Environments {
			e.Name = prefix + e.Name
			merged.Environments = append(merged.Environments, e)
		}
		for _, s := range part.Scenarios {
			if s.Environment != "" {
				s.Environment = prefix + s.Environment
			}
			merged.Scenarios = append(merged.Scenarios, s)
		}
		if part.Failure != nil {
			addFailure(merged, part.Failure.Blame, fmt.Sprintf("shard %d/%d: %s", part.Shard.Index, part.Shard.Count, part.Failure.Message))
		}
	}
	slices.SortStableFunc(merged.Scenarios, func(a, b result.Scenario) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Repeat-b.Repeat) })
	noteGaps(merged, parts)
	return merged, nil
}

func addFailure(r *result.Report, blame result.Blame, message string) {
	if r.Failure == nil {
		r.Failure = &result.Failure{Blame: blame, Message: message}
		return
	}
	r.Failure.Message += "\n" + message
	if blame.ExitCode() > r.Failure.Blame.ExitCode() {
		r.Failure.Blame = blame
	}
}

func noteGaps(merged *result.Report, parts []Part) {
	shard := parts[0].Shard
	present := map[int]bool{}
	for _, part := range parts {
		present[part.Shard.Index] = true
	}
	var missing []string
	for i := 1; i <= shard.Count && len(missing) <= maxListed; i++ {
		if !present[i] {
			missing = append(missing, fmt.Sprintf("%d/%d", i, shard.Count))
		}
	}
	if len(missing) > 0 {
		addFailure(merged, result.BlameInput, "missing shard "+list(missing)+"; name the report of every shard")
	}
	absent := slices.DeleteFunc(slices.Clone(shard.Selection), func(name string) bool {
		_, found := slices.BinarySearchFunc(merged.Scenarios, name, func(s result.Scenario, name string) int { return cmp.Compare(s.Name, name) })
		return found
	})
	if len(absent) > 0 {
		addFailure(merged, result.BlameInput, "no report has a result for "+list(absent))
	}
}

const maxListed = 20

func list(names []string) string {
	if len(names) > maxListed {
		return strings.Join(names[:maxListed], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}

func checkParts(parts []Part) error {
	if len(parts) == 0 {
		return badInput("no reports to merge")
	}
	shards := map[int]string{}
	owners := map[string]string{}
	for i, part := range parts {
		switch {
		case part.Shard == nil:
			return badInput("%s is not the report of a shard; merge joins runs made with --shard I/N", part.Name)
		case part.Shard.Index < 1 || part.Shard.Index > part.Shard.Count:
			return badInput("%s claims to be shard %d/%d, which cannot exist", part.Name, part.Shard.Index, part.Shard.Count)
		}
		for _, earlier := range parts[:i] {
			if why := foreign(earlier.Report, part.Report); why != "" {
				return badInput("%s and %s are not shards of one run: %s", earlier.Name, part.Name, why)
			}
		}
		if other, ok := shards[part.Shard.Index]; ok {
			return badInput("shard %d/%d is repeated, in %s and %s; name each shard once", part.Shard.Index, part.Shard.Count, other, part.Name)
		}
		shards[part.Shard.Index] = part.Name
		for _, s := range part.Scenarios {
			if other, ok := owners[title(s)]; ok {
				return badInput("scenario %s is in both %s and %s; were all shards run with the same arguments?", title(s), other, part.Name)
			}
			owners[title(s)] = part.Name
		}
	}
	return nil
}

// foreign says why two shards cannot be of one run, if they cannot.
func foreign(a, b *result.Report) string {
	switch {
	case a.Shard.Count != b.Shard.Count:
		return fmt.Sprintf("one is of %d shards and the other of %d", a.Shard.Count, b.Shard.Count)
	case !slices.Equal(a.Shard.Selection, b.Shard.Selection):
		return "they select different scenarios"
	case (a.Base == nil) != (b.Base == nil), a.Base != nil && cmp.Or(a.Base.Commit, a.Base.Ref) != cmp.Or(b.Base.Commit, b.Base.Ref):
		return "they were not compared with one base"
	case a.SimctlVersion != b.SimctlVersion:
		return fmt.Sprintf("they ran simctl %s and %s", a.SimctlVersion, b.SimctlVersion)
	}
	for _, c := range a.Components {
		ours, theirs := versions(a, c.Name), versions(b, c.Name)
		if theirs != nil && !slices.ContainsFunc(ours, func(v string) bool { return slices.Contains(theirs, v) }) {
			return fmt.Sprintf("they ran %s %s and %s", c.Name, list(ours), list(theirs))
		}
	}
	return ""
}

// versions lists those of a component. There are several if a scenario upgrades it.
func versions(r *result.Report, component string) []string {
	var out []string
	for _, c := range r.Components {
		if c.Name == component {
			out = append(out, c.Version)
		}
	}
	return out
}
