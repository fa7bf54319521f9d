package cli

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/capi-sim/simctl/harness"
)

// configFlags choose a repository's config.
type configFlags struct {
	file string
	none bool
}

func (c *configFlags) bind(flags *pflag.FlagSet) {
	bindOnce(flags, &c.file, "config", "read this `FILE` (default: the .simctl.yaml here, or above here in the same git repository)")
	flags.BoolVar(&c.none, "no-config", false, "read no .simctl.yaml")
}

// path returns that of the config, or "" if there is to be none.
func (c *configFlags) path(cmd *cobra.Command) (string, error) {
	switch given := cmd.Flags().Changed("config"); {
	case given && (c.none || c.file == ""):
		return "", usagef("give either --config FILE or --no-config")
	case c.none:
		return "", nil
	}
	return cmp.Or(c.file, harness.FindConfig()), nil
}

func newInit() *cobra.Command {
	return &cobra.Command{
		Use: "init [FILE|DIR...]", Short: "Write a .simctl.yaml for the checkout that you are in",
		Long: `Write a .simctl.yaml for the checkout that you are in, so that plain "simctl run" tests it. The arguments are the
repository's own scenarios and provider definitions; the default is test/simctl, if that exists. No file is replaced.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := harness.Init(append([]string(nil), args...))
			if err == nil {
				cmd.Printf("wrote %s; commit it, and run: simctl run\n", oneLine(path))
			}
			return err
		},
	}
}
