package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// maxShards is far more than any CI matrix allows.
const maxShards = 10_000

// Scenarios returns the set's scenarios.
func (s *Set) Scenarios() []*scenario.Scenario {
	all := make([]*scenario.Scenario, len(s.Entries))
	for i, entry := range s.Entries {
		all[i] = entry.Scenario
	}
	return all
}

func (l *loader) narrow(q Query) error {
	l.seen = slices.Clone(l.Entries)
	if len(l.Entries) == 0 && !q.AllowEmpty {
		return errors.New("no scenario found; name a built-in one (see `simctl list`), a file or a folder")
	}
	if len(q.Only) > 0 {
		if err := l.checkOnly(q); err != nil {
			return err
		}
		l.Entries = slices.DeleteFunc(l.Entries, func(e Entry) bool { return !slices.Contains(q.Only, e.Name) })
	}
	if q.LabelFilter != "" {
		matches, err := l.labelFilter(q.LabelFilter)
		if err != nil {
			return fmt.Errorf("--label-filter %w", err)
		}
		if l.Entries = slices.DeleteFunc(l.Entries, func(e Entry) bool { return !matches(l.Labels(e)) }); len(l.Entries) == 0 {
			return fmt.Errorf("--label-filter %q matches no scenario; `simctl list` shows the labels", q.LabelFilter)
		}
	}
	// A scenario that is replaced checks nothing without its replacement.
	for _, e := range l.seen {
		_, kept := named(l.Entries, e.Name)
		if _, replaced := named(l.Entries, e.replaces); replaced && !kept {
			l.Entries = append(l.Entries, e)
		}
	}
	// This comes before the shard is cut, so that one command line serves every shard.
	if err := l.checkSelection(q); err != nil {
		return err
	}
	l.whole = slices.Clone(l.Entries)
	return l.cut(q)
}

// cut keeps the scenarios of the query's shard.
func (s *Set) cut(q Query) error {
	if q.Shard == "" {
		return nil
	}
	before, after, _ := strings.Cut(q.Shard, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 1 || index > count || count > maxShards {
		return fmt.Errorf("--shard %q is not valid; write I/N with I from 1 to N, such as 1/4", q.Shard)
	}
	s.Shard = &result.Shard{Index: index, Count: count}
	for _, entry := range s.Entries {
		s.Shard.Selection = append(s.Shard.Selection, entry.Name)
	}
	slices.Sort(s.Shard.Selection)
	shards := assign(s.Entries, count)
	s.Entries = slices.DeleteFunc(s.Entries, func(e Entry) bool { return shards[e.Name] != index-1 })
	return nil
}

// assign gives each scenario, longest first, to the shard with the least work so far.
func assign(entries []Entry, count int) map[string]int {
	estimates := map[string]time.Duration{}
	for _, entry := range entries {
		estimates[entry.Name] = entry.Estimate()
	}
	entries = slices.SortedFunc(slices.Values(entries), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(estimates[b.Name], estimates[a.Name]), cmp.Compare(a.Name, b.Name))
	})
	work, shards := make([]time.Duration, count), map[string]int{}
	for _, entry := range entries {
		least := slices.Index(work, slices.Min(work))
		shards[entry.Name] = least
		work[least] += estimates[entry.Name]
	}
	return shards
}

// Text returns a scenario as it is written, with its comments.
func (e Entry) Text() string {
	text, _ := yamlfile.Text(e.At.File, e.text)
	lines := strings.SplitAfter(string(text), "\n")
	separator := func(line string) bool { return strings.TrimSpace(line) == "---" && line[0] == '-' }
	// YAML counts a few more characters as line ends.
	end := min(e.At.Line, len(lines))
	begin := end - 1
	for begin > 0 && !separator(lines[begin-1]) {
		begin--
	}
	for end < len(lines) && !separator(lines[end]) {
		end++
	}
	// A failure gives the line of its step in the whole file.
	if i := slices.IndexFunc(e.Steps, func(step scenario.Step) bool { return step.At.Line == e.line }); i >= 0 && e.line <= len(lines) {
		if indent, _, isItem := strings.Cut(lines[e.line-1], "- "); isItem && strings.TrimSpace(indent) == "" {
			lines[e.line-1] = fmt.Sprintf("%s# line %d:\n%s", indent, e.line, lines[e.line-1])
		}
	}
	return strings.Join(lines[begin:end], "")
}
