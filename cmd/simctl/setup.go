package main

import (
	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
)

func newSetup() *cobra.Command {
	var selection harness.Selection
	cmd := &cobra.Command{
		Use: "setup [COMPONENT...]", Short: "Build every pinned component, or the named ones, ahead of time",
		RunE: func(cmd *cobra.Command, args []string) error {
			return harness.Setup(cmd.Context(), selection, args, cmd.OutOrStdout())
		},
	}
	bindProviders(cmd.Flags(), &selection.Providers, &selection.ProviderFiles)
	return cmd
}
