package env

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// ManagerSpec describes how to run one manager.
type ManagerSpec struct {
	*build.Manager
	// Gates are set if the manager declares them.
	Gates map[string]bool
	// Flags replace shipped arguments of the same name, Env adds to the shipped
	// environment, and Files are written to the folder that ${DIR} stands for.
	Flags      []string
	Env, Files map[string]string
	// FlagsAt is the file and line that give Flags. FlagsBlame is whose fault it is if the manager refuses one of them.
	FlagsAt    string
	FlagsBlame result.Blame
	// Secrets are kept out of all that is said about the manager.
	Secrets []string
	// Proxied puts a fault proxy between the manager and the API server.
	Proxied bool
	// External leaves the manager for the user to start.
	External bool
}

// Fingerprint is equal for specs that run the same process.
func (s ManagerSpec) Fingerprint() string {
	return fmt.Sprint(s.Binary, s.Config.Digest, s.args(), s.Env, s.Files, s.Proxied, s.External)
}

// args returns the shipped arguments with the spec's changes. Leader election
// is turned off: it needs a pod's namespace file, and there is only one replica.
// controller-runtime is made to log each reconcile, which tells when the manager is idle.
func (s ManagerSpec) args() []string {
	ours := s.declared("leader-elect=false", "enable-leader-election=false", s.klogSetting(), "zap-log-level=5")
	args := withFlags(withFlags(s.Config.Args, ours), s.Flags)
	var gates []string
	if list := flagValue(args, "feature-gates"); list != "" {
		gates = strings.Split(list, ",")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Gates)) {
		if slices.Contains(s.Manager.Gates, name) {
			gates = withFlags(gates, []string{name + "=" + strconv.FormatBool(s.Gates[name])})
		}
	}
	if gates == nil {
		return args
	}
	return withFlags(args, []string{"--feature-gates=" + strings.Join(gates, ",")})
}

// klogSetting makes klog show the reconciles. Only its text format can be made more verbose for one file.
func (s ManagerSpec) klogSetting() string {
	const level = 5
	if format := flagValue(withFlags(s.Config.Args, s.Flags), "logging-format"); format == "" || format == "text" {
		return fmt.Sprint("vmodule=controller=", level)
	}
	shipped, _ := strconv.Atoi(flagValue(s.Config.Args, "v"))
	return fmt.Sprint("v=", max(shipped, level))
}

// flagValue returns the last value of a flag, written as --name=value or as --name value.
func flagValue(args []string, name string) (value string) {
	for i, arg := range args {
		if flagName(arg) != name {
			continue
		}
		var joined bool
		if _, value, joined = strings.Cut(arg, "="); !joined && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value
}

// environment returns the manager's variables. simctl's own settings replace the shipped ones, which are meant for
// a Pod, and the definition's replace both.
func (s ManagerSpec) environment(own []string) (settings []string) {
	// A streaming list needs only the verb watch, so it would hide a role without list, which older API servers need.
	values := map[string]string{"KUBE_FEATURE_WatchListClient": "false"}
	maps.Copy(values, s.Config.Env)
	maps.DeleteFunc(values, func(name, _ string) bool { return cloud.ReservedVariable(name) != "" })
	for _, setting := range own {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = value
	}
	simulatedHosts := filepath.Dir(values["SSL_CERT_FILE"])
	maps.Copy(values, s.Env)
	if _, replaced := s.Env["SSL_CERT_FILE"]; replaced {
		// Go trusts these folders as well as that file.
		values["SSL_CERT_DIR"] = strings.TrimPrefix(s.Env["SSL_CERT_DIR"]+":"+simulatedHosts, ":")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		settings = append(settings, name+"="+values[name])
	}
	return settings
}

// replacedVariables lists the shipped variables that the manager does not get as they are. It leaves out their values.
func (s ManagerSpec) replacedVariables(settings []string) (out []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Config.Env)) {
		if value := s.Config.Env[name]; value != "" && !slices.Contains(settings, name+"="+value) {
			out = append(out, s.Name+": without the shipped value of $"+name)
		}
	}
	return out
}

func (s ManagerSpec) redact(text string) string { return redact.Text(text, s.Secrets) }

// withFlags replaces the settings of the same name, in place, and appends the others.
func withFlags(args, flags []string) []string {
	args = slices.Clone(args)
	shipped := len(args)
	for _, flag := range flags {
		if i := slices.IndexFunc(args[:shipped], func(arg string) bool { return flagName(arg) == flagName(flag) }); i >= 0 {
			args[i] = flag
		} else {
			args = append(args, flag)
		}
	}
	return args
}

func flagName(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}

// localFlags point a manager's servers at its own ports and certificates, under whichever names it has for them.
func (s ManagerSpec) localFlags(webhookPort, healthAddress, certDir string) []string {
	return s.declared(
		"webhook-port="+webhookPort, "webhook-cert-dir="+certDir, "webhook-cert-path="+certDir,
		"health-addr="+healthAddress, "health-probe-bind-address="+healthAddress,
		"diagnostics-address=0", "metrics-bind-address=0",
	)
}

// declared returns those of the settings that the manager has a flag for.
func (s ManagerSpec) declared(settings ...string) []string {
	var flags []string
	for _, flag := range settings {
		if slices.Contains(s.Manager.Flags, flagName(flag)) {
			flags = append(flags, "--"+flag)
		}
	}
	return flags
}

// differences lists how the arguments differ from the shipped ones.
func differences(manager string, shipped, args []string) []string {
	var out []string
	for _, arg := range shipped {
		if !slices.ContainsFunc(args, func(other string) bool { return flagName(other) == flagName(arg) }) {
			out = append(out, manager+": without "+arg)
		}
	}
	for _, arg := range args {
		switch {
		case slices.Contains(shipped, arg):
		case flagName(arg) == "feature-gates":
			_, list, _ := strings.Cut(arg, "=")
			for gate := range strings.SplitSeq(list, ",") {
				if !strings.Contains(strings.Join(shipped, " "), gate) {
					out = append(out, manager+": feature gate "+gate)
				}
			}
		default:
			out = append(out, manager+": "+arg)
		}
	}
	return out
}
