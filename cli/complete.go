package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
)

// argumentCompletions is keyed by a command's path.
var argumentCompletions = map[string]cobra.CompletionFunc{
	"simctl run":          completeScenarios(cobra.ShellCompDirectiveDefault),
	"simctl run scenario": completeScenarios(cobra.ShellCompDirectiveDefault),
	"simctl explore":      completeScenarios(cobra.ShellCompDirectiveDefault),
	"simctl show":         completeScenarios(cobra.ShellCompDirectiveNoFileComp),
	"simctl setup": completeWords(func() []string {
		return append(families(), "etcd", "kind", "kube-apiserver", "kube-controller-manager")
	}),
}

// flagCompletions serves every command that has a flag of the name.
var flagCompletions = map[string]cobra.CompletionFunc{
	"env":          completeWords(harness.Providers),
	"by":           completeWords(harness.ExploreTechniques),
	"external":     completeWords(families),
	"label-filter": completeWords(labels),
	"backend":      completeWords(func() []string { return []string{"envtest", "kind", "existing"} }),
	"provider":     completeOverride,
	"artifacts":    cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	"coverage":     cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
}

// addCompletions teaches a command and those below it the names of scenarios, providers and labels.
func addCompletions(cmd *cobra.Command) {
	if complete := argumentCompletions[cmd.CommandPath()]; complete != nil {
		cmd.ValidArgsFunction = complete
	}
	for name, complete := range flagCompletions {
		// It fails only for a flag that this command lacks, or that its parent has registered.
		_ = cmd.RegisterFlagCompletionFunc(name, complete)
	}
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

func catalogue() []harness.Scenario {
	scenarios, _ := harness.Load(harness.Selection{Suite: "all"})
	return scenarios
}

func completeScenarios(directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var names []cobra.Completion
		for _, s := range catalogue() {
			if strings.HasPrefix(s.Name, prefix) && !slices.Contains(given, s.Name) {
				names = append(names, cobra.CompletionWithDesc(s.Name, oneLine(s.Description)))
			}
		}
		return names, directive
	}
}

func completeWords(words func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return beginningWith(prefix, words()), cobra.ShellCompDirectiveNoFileComp
	}
}

func completeOverride(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if strings.Contains(prefix, "=") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	names := beginningWith(prefix, families())
	for i := range names {
		names[i] += "="
	}
	return names, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
}

func beginningWith(prefix string, words []string) []string {
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool { return !strings.HasPrefix(word, prefix) })
}

// families names the components that --provider takes. A built-in provider is named FAMILY or FAMILY-MODE.
func families() []string {
	names := []string{"capi"}
	for _, provider := range harness.Providers() {
		family, _, _ := strings.Cut(provider, "-")
		names = append(names, family)
	}
	return names
}

func labels() []string {
	var all []string
	for _, s := range catalogue() {
		all = append(all, s.Labels...)
	}
	return all
}
