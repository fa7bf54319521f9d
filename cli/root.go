package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/capi-sim/simctl/harness"
	"github.com/capi-sim/simctl/internal/plain"
)

const usageExitCode = 2

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// usageError is bad usage that a command finds for itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// execute runs a command line and returns its exit code.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// Until a command begins, every error is about its flags or arguments.
	began := false
	root := newRoot()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		began = err == nil
		return err
	}
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	stderr = plain.Writer{To: stderr}
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case !began || errors.As(err, &usageError{}):
		_, _ = fmt.Fprintf(stderr, "%s\nSee `%s --help`.\n", harness.Redact(errors.Join(err, clearArtifacts(cmd, args)).Error()), cmd.CommandPath())
		return usageExitCode
	}
	_, _ = fmt.Fprintln(stderr, harness.Redact(err.Error()))
	return harness.ExitCode(err)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "simctl",
		Short: "Test the failure domains of Cluster API providers, with their real managers and simulated clouds",
		Long: `simctl runs unmodified Cluster API managers against a real API server and simulated
clouds, and checks that failure domains converge in time.

Exit codes: 0 passed, 1 the provider failed, 2 bad input, 3 the environment broke.`,
		Example:       "  simctl run scenario zone-lifecycle\n  simctl init && simctl run --artifacts artifacts",
		Version:       harness.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newInit(),
		newRun(),
		newList(),
		newShow(),
		newLint(),
		newSchema(),
		newReport(),
		newSetup(),
		newDoctor(),
		newCache(),
		newExplain(),
		newExplore(),
		newUp(),
		newDown(),
		newServe(),
		newVersion(),
	)
	addCompletions(root)
	return root
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print simctl's version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "simctl", harness.Version())
			return err
		},
	}
}
