package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
	"github.com/capi-sim/simctl/internal/plain"
)

func newList() *cobra.Command {
	selection := harness.Selection{Suite: "all"}
	cmd := &cobra.Command{
		Use: "list", Short: "List the built-in scenarios", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			scenarios, err := harness.Load(selection)
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			_, _ = fmt.Fprintln(table, "NAME\tPROVIDER\tLABELS\tDESCRIPTION")
			for _, s := range scenarios {
				labels := slices.DeleteFunc(s.Labels, func(label string) bool { return strings.HasPrefix(s.Provider, label) })
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", s.Name, s.Provider, strings.Join(labels, ","), oneLine(s.Description))
			}
			return table.Flush()
		},
	}
	bindOnce(cmd.Flags(), &selection.LabelFilter, "label-filter", "list only the scenarios that match this `EXPR`, in Ginkgo's syntax")
	bindOnce(cmd.Flags(), &selection.Shard, "shard", "list only part `I/N` of them")
	return cmd
}

func oneLine(text string) string { return plain.Line(strings.Join(strings.Fields(text), " ")) }

func newShow() *cobra.Command {
	return &cobra.Command{
		Use: "show NAME|FILE[:LINE]", Short: "Print a scenario's YAML, given its name or the place that a failure prints", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// A config is read only for the repository's own, since it may name the very file that this is to fill.
			scenarios, err := harness.Load(harness.Selection{Scenarios: args})
			if config := harness.FindConfig(); err != nil && config != "" {
				scenarios, err = harness.Load(harness.Selection{Scenarios: args, Config: config})
			}
			texts := make([]string, len(scenarios))
			for i, s := range scenarios {
				texts[i] = s.YAML()
			}
			cmd.Print(strings.Join(slices.Compact(texts), "---\n"))
			return err
		},
	}
}

func newLint() *cobra.Command {
	var selection harness.Selection
	var config configFlags
	cmd := &cobra.Command{
		Use: "lint [FILE|DIR...]", Short: "Check .simctl.yaml, scenarios and provider definitions, without building or starting anything",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if selection.Config, err = config.path(cmd); err != nil {
				return err
			}
			if selection.Scenarios = args; selection.Config == "" && len(args) == 0 {
				return usagef("there is no .simctl.yaml to check; name files or folders")
			}
			scenarios, definitions, err := harness.Lint(selection)
			if err == nil {
				cmd.Printf("ok: %d scenario(s), %d provider definition(s)\n", scenarios, definitions)
			}
			return err
		},
	}
	bindProviders(cmd.Flags(), &selection.Providers, &selection.ProviderFiles)
	config.bind(cmd.Flags())
	return cmd
}

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use: "schema [scenario|config]", Short: "Print the JSON Schema of scenario files or of .simctl.yaml, for editors",
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs), ValidArgs: []string{"scenario", "config"},
		RunE: func(cmd *cobra.Command, args []string) error {
			build := harness.Schema
			if slices.Contains(args, "config") {
				build = harness.ConfigSchema
			}
			schema, err := build()
			if err == nil {
				cmd.Println(string(schema))
			}
			return err
		},
	}
}
