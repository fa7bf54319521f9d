// Package harness runs simctl's scenarios, and starts its environments, from Go.
//
// Load selects scenarios and a Runner runs them, so that a provider's own go test
// or Ginkgo suite can have one test for each. Start gives an Environment to work
// in directly. Run is all of `simctl run`.
package harness

import (
	"errors"
	"runtime/debug"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Report is the outcome of a run, as in report.json.
type Report = result.Report

// StepResult is the outcome of one step, as in report.json.
type StepResult = result.Step

// ExitCode returns simctl's exit code for an error of this package: 0 for nil,
// 1 if the provider is at fault, 2 if the input is, and 3 otherwise.
func ExitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.As(err, &yamlfile.Problems{}):
		return result.BlameInput.ExitCode()
	}
	return result.BlameOf(err).ExitCode()
}

func badInput(err error) error { return result.Blamed(result.BlameInput, err) }

// Schema returns the JSON Schema of scenario files.
func Schema() ([]byte, error) { return cloud.Format(steps.Vocabulary, clouds).Schema() }

// version is set by the linker in release archives.
var version string

// Version returns simctl's version.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if version != "" || !ok {
		return version
	}
	for _, module := range append(info.Deps, &info.Main) {
		if module.Path == "github.com/capi-sim/simctl" && module.Version != "" {
			return module.Version
		}
	}
	return "(devel)"
}
