package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/capi-sim/simctl/harness"
)

func bindArtifacts(flags *pflag.FlagSet, dir *string, what string) {
	flags.StringVar(dir, "artifacts", os.Getenv("ARTIFACTS"), "write "+what+" to this `DIR` (default $ARTIFACTS)")
}

// clearArtifacts does for a command line that was refused what its command would have done first.
// pflag stops at the first bad flag, so it cannot be asked for --artifacts.
func clearArtifacts(cmd *cobra.Command, args []string) error {
	dir, others := os.Getenv("ARTIFACTS"), []string(nil)
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--artifacts="); ok {
			dir = value
		} else if i > 0 && args[i-1] == "--artifacts" {
			dir = arg
		} else {
			others = append(others, arg)
		}
	}
	switch {
	// The records that judge reads may be in that folder.
	case cmd.Flag("artifacts") == nil, cmd.Name() == "judge":
		return nil
	case cmd.Name() == "explore":
		return harness.ClearExploration(dir)
	case cmd.Name() == "merge":
		return harness.ClearArtifacts(dir, others...)
	}
	return harness.ClearArtifacts(dir)
}
