package steps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/report/timeline"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Conclude adds the record, the logs and the warnings to an outcome, and writes its artifacts. Faults end.
func (x *Execution) Conclude(outcome *result.Scenario, artifacts string) {
	defer x.clearFaults()
	if x.crashes.end(); outcome.Survey != nil {
		outcome.Survey.CrashPoints = x.crashPoints()
	}
	outcome.Environment, outcome.Namespace, outcome.DurationSeconds = x.Name, x.base, time.Since(x.began).Seconds()
	whole, _ := x.history.Snapshot()
	record := cmp.Or(x.final, whole)
	outcome.Timeline = timeline.Build(record, x.began, x.hop)
	outcome.Warnings = x.warnings(whole)
	outcome.Placement, outcome.Lives = x.lives(record)
	x.exercised.report(x.Scenario, outcome)

	secrets := x.secrets(record)
	folder := artifact.Folder{Root: artifacts, Name: artifact.FolderName(outcome.Name, outcome.Repeat), Secrets: secrets}
	managers := x.managers()
	// The provider's log comes first.
	managers[0], managers[1] = managers[1], managers[0]
	if outcome.Failure != nil && outcome.Failure.Blame == result.BlameEnvironment {
		managers = append(managers, build.APIServer, build.Etcd, build.ControllerManager)
	}
	filter := artifact.Filter{Namespace: x.base, Names: x.zoneNames(), Alone: x.Scenario.Needs.Exclusive, Excerpt: outcome.Status != result.Passed}
	var problems []error
	for _, name := range managers {
		if i := slices.IndexFunc(x.logs, func(l artifact.Log) bool { return l.Name == name }); i >= 0 {
			excerpt, err := folder.SaveLog(x.logs[i], filter)
			outcome.Logs, problems = append(outcome.Logs, excerpt), append(problems, err)
		}
	}
	judged := outcome.Status == result.KnownBug || outcome.Failure != nil && (outcome.Failure.Blame != result.BlameEnvironment || outcome.Failure.Observed != nil)
	objects, err := x.dump(record, judged && artifacts != "")
	if err := errors.Join(append(problems, err, folder.SaveObjects(objects))...); err != nil {
		outcome.Warnings = append(outcome.Warnings, "artifacts are incomplete: "+err.Error())
	}
	artifact.Scrub(outcome, secrets)
}

// zoneNames returns the names of the scenario's cluster-scoped zones.
func (x *Execution) zoneNames() []string {
	var names []string
	for key := range x.zones {
		if key.namespace == "" {
			names = append(names, key.name)
		}
	}
	return names
}

func (x *Execution) warnings(record *history.Record) []string {
	var warnings []string
	for _, e := range slices.Concat(record.Latest().Events(history.Warning), record.Latest().Events(history.Gap)) {
		warnings = append(warnings, e.Text)
	}
	for _, refusal := range x.Refused() {
		if refusal.At.After(x.began) {
			warnings = append(warnings, fmt.Sprintf("refused a call to %s, which is outside the environment", refusal.Host))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(warnings)))
}

// secrets lists what must not reach a report: the cloud's and the definition's
// credentials, and the data of every Secret that the scenario applies or watches.
func (x *Execution) secrets(record *history.Record) []string {
	secrets := x.Definition.Secrets()
	if x.cloud != nil {
		secrets = append(secrets, x.cloud.Secrets()...)
	}
	for _, version := range record.Versions() {
		secrets = append(secrets, artifact.SecretData(version.Object)...)
	}
	for i := range x.Scenario.Steps {
		if verb, ok := x.Scenario.Steps[i].Action().(interface{ authored() []scenario.Object }); ok {
			for _, object := range verb.authored() {
				secrets = append(secrets, artifact.SecretData(object)...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(secrets)))
}
