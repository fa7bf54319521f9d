package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// maxShards is far more than any CI matrix allows.
const maxShards = 10_000

// Labels returns what a label filter sees of a scenario: its labels, its provider and that provider's family.
func (s *Set) Labels(entry Entry) []string {
	labels := slices.Clone(entry.Labels)
	for _, label := range []string{entry.Provider, s.Definitions[entry.Provider].Family} {
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// Scenarios returns the set's scenarios.
func (s *Set) Scenarios() []*scenario.Scenario {
	all := make([]*scenario.Scenario, len(s.Entries))
	for i, entry := range s.Entries {
		all[i] = entry.Scenario
	}
	return all
}

func (s *Set) narrow(q Query) error {
	if len(s.Entries) == 0 && !q.AllowEmpty {
		return errors.New("no scenario found; name a built-in one (see `simctl list`), a file or a folder")
	}
	if len(q.Only) > 0 {
		if err := s.checkOnly(q); err != nil {
			return err
		}
		s.Entries = slices.DeleteFunc(s.Entries, func(e Entry) bool { return !slices.Contains(q.Only, e.Name) })
	}
	if q.LabelFilter != "" {
		matches, err := types.ParseLabelFilter(q.LabelFilter)
		if err != nil {
			return fmt.Errorf("--label-filter %q is not valid; join labels with &&, ||, ! and parentheses", q.LabelFilter)
		}
		var labels []string
		for _, entry := range s.Entries {
			labels = append(labels, s.Labels(entry)...)
		}
		for _, word := range strings.FieldsFunc(q.LabelFilter, func(r rune) bool { return strings.ContainsRune("&|!,() ", r) }) {
			if meant := yamlfile.NearMiss(word, labels); meant != "" && !strings.EqualFold(meant, word) {
				return fmt.Errorf("--label-filter: no scenario has the label %q; did you mean %q?", word, meant)
			}
		}
		if s.Entries = slices.DeleteFunc(s.Entries, func(e Entry) bool { return !matches(s.Labels(e)) }); len(s.Entries) == 0 {
			return fmt.Errorf("--label-filter %q matches no scenario; `simctl list` shows the labels", q.LabelFilter)
		}
	}
	// This comes before the shard is cut, so that one command line serves every shard.
	if err := s.checkSelection(q); err != nil {
		return err
	}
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

// Text returns a built-in scenario as it is written, with its comments.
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
	return strings.Join(lines[begin:end], "")
}

// Arguments returns what selects the scenario alone on a command line.
func (e Entry) Arguments() []string {
	file := e.At.File
	if strings.HasPrefix(file, "-") || !strings.ContainsAny(file, "/.") {
		file = "./" + file
	}
	arguments := []string{file}
	switch {
	case e.BuiltIn:
		arguments = []string{e.Name}
	case e.shared:
		arguments = append(arguments, "--only", e.Name)
	}
	if e.Fixed {
		arguments = append(arguments, "--fixed", e.Name)
	}
	return arguments
}
