package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
)

func newSetup() *cobra.Command {
	var selection harness.Selection
	var download bool
	var indexURL, export string
	cmd := &cobra.Command{
		Use: "setup [COMPONENT...]", Short: "Build every pinned component, or the named ones, ahead of time",
		RunE: func(cmd *cobra.Command, args []string) error {
			if download {
				if err := harness.Download(cmd.Context(), indexURL, cmd.OutOrStdout()); err != nil {
					return err
				}
			} else if indexURL != "" {
				return usagef("--index-url needs --download")
			}
			if cmd.Flags().Changed("export") {
				return harness.Export(cmd.Context(), selection, args, export, cmd.OutOrStdout())
			}
			return harness.Setup(cmd.Context(), selection, args, cmd.OutOrStdout())
		},
	}
	bindProviders(cmd.Flags(), &selection.Providers, &selection.ProviderFiles)
	cmd.Flags().BoolVar(&download, "download", false, "download etcd and kube-apiserver from envtest's releases, in place of building them")
	cmd.Flags().StringVar(&indexURL, "index-url", "", "the `URL` of a mirror of envtest's index of releases")
	cmd.Flags().StringVar(&export, "export", "", "also copy the components to this new `DIR`, to ship beside simctl as simctl-components")
	cmd.MarkFlagsMutuallyExclusive("download", "export")
	return cmd
}
