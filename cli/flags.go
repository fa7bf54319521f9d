package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/capi-sim/simctl/harness"
)

// bindProviders adds --provider and --provider-file.
func bindProviders(flags *pflag.FlagSet, providers *map[string]string, files *[]string) {
	*providers = map[string]string{}
	flags.Func("provider", "test a checkout or another release of capi or of a provider, such as capv: `NAME=DIR|VERSION` (repeatable)", func(value string) error {
		name, source, ok := strings.Cut(value, "=")
		if _, given := (*providers)[name]; !ok || given {
			return errors.New("write NAME=DIR or NAME=VERSION, such as capv=., once for each name")
		}
		(*providers)[name] = source
		return nil
	})
	flags.StringArrayVar(files, "provider-file", nil, "read a provider definition from this `FILE` (repeatable)")
}

// bindOnce adds a flag that chooses scenarios. Given twice, pflag would silently drop the first.
func bindOnce(flags *pflag.FlagSet, target *string, name, usage string) {
	flags.Func(name, usage, func(value string) error {
		if *target != "" {
			return errors.New("give it only once, since the first would have no effect")
		}
		*target = value
		return nil
	})
}

func bindBackend(flags *pflag.FlagSet, backend *harness.Backend) {
	flags.StringVar(&backend.Name, "backend", "envtest", "the control plane: envtest, kind or existing")
	flags.StringVar(&backend.Kubeconfig, "kubeconfig", "", "the `FILE` that names the cluster of --backend existing")
	flags.StringVar(&backend.WebhookHost, "webhook-host", "", "the `ADDRESS` at which a kind or existing cluster reaches this machine")
	flags.StringVar(&backend.KindImage, "kind-image", "", "the node `IMAGE` of --backend kind, in place of the pinned one")
	flags.StringVar(&backend.KindConfig, "kind-config", "", "kind's own configuration `FILE`, for --backend kind")
}

func bindClock(flags *pflag.FlagSet, clock *string) {
	flags.StringVar(clock, "clock", "simulated", "simulated, which skips idle time wherever that can be right, or real")
}

// bindGates adds --feature-gates.
func bindGates(flags *pflag.FlagSet, gates *map[string]bool) {
	*gates = map[string]bool{}
	flags.Func("feature-gates", "the managers' feature gates: `NAME=true|false,...`", func(list string) error {
		for gate := range strings.SplitSeq(list, ",") {
			name, value, _ := strings.Cut(strings.TrimSpace(gate), "=")
			on, err := strconv.ParseBool(value)
			if err != nil {
				return fmt.Errorf("write %s=true or %[1]s=false", name)
			}
			if earlier, given := (*gates)[name]; given && earlier != on {
				return fmt.Errorf("%s is both true and false; remove one", name)
			}
			(*gates)[name] = on
		}
		return nil
	})
}
