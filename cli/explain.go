package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
	"github.com/capi-sim/simctl/internal/plain"
)

func newExplain() *cobra.Command {
	var options harness.ExplainOptions
	var format string
	var guard bool
	cmd := &cobra.Command{
		Use: "explain -f FILE|DIR|- | --kubeconfig FILE", Short: "Say why each zone is or is not a failure domain of each cluster",
		Example: "  simctl explain -f manifests/\n  simctl explain --kubeconfig management.conf -n prod --zone east",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case format != "text" && format != "json":
				return usagef("unknown output format %q; use text or json", format)
			case len(args) > 0 && len(options.Paths) == 0:
				return usagef("unexpected argument %q; give a file with -f, or a cluster's name with --cluster", args[0])
			}
			// A shell expands -f *.yaml to one flag and many arguments.
			options.Paths, options.Stdin = append(options.Paths, args...), cmd.InOrStdin()
			explanation, err := harness.Explain(cmd.Context(), options)
			if err != nil {
				return err
			}
			if format == "json" {
				err = explanation.WriteJSON(cmd.OutOrStdout())
			} else {
				err = explanation.WriteText(cmd.OutOrStdout())
			}
			if err != nil || !guard {
				return err
			}
			if gaps := explanation.Gaps; gaps != nil {
				cmd.PrintErrf("cannot vouch for the input (gap 1 of %d): %s\n", len(gaps), plain.Line(harness.Redact(gaps[0])))
			}
			return exitCode(explanation.ExitCode())
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&options.Paths, "filename", "f", nil, "read manifests from this `FILE`, folder or kustomization, or - for standard input (repeatable)")
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "read the cluster that this `FILE` names; nothing is written to it")
	flags.StringVar(&options.Context, "context", "", "the `NAME` of the kubeconfig's context (default: its current one)")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "put manifests without a namespace in this `NAMESPACE`, and explain only its clusters and those that use a ClusterClass put there")
	flags.StringVar(&options.Cluster, "cluster", "", "explain only the clusters of this `NAME`")
	flags.StringSliceVar(&options.Zones, "zone", nil, "give a verdict only on the zone of this `NAME`, wherever it is (repeatable)")
	flags.StringVarP(&format, "output", "o", "text", "the `FORMAT`: text or json")
	flags.BoolVar(&guard, "exit-code", false, "exit 1 if a cluster has a finding or a difference, and 2 if anything could not be read or told")
	bindGates(flags, &options.FeatureGates)
	return cmd
}
