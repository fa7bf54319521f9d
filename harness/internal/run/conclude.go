package run

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/env"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/report/timeline"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// markLogs notes where each log ends, so that the scenario's part can be cut out later.
func (x *execution) markLogs() []artifact.Log {
	var logs []artifact.Log
	for _, name := range x.Logs() {
		logs = append(logs, artifact.Mark(name, x.LogPath(name)))
	}
	return logs
}

// conclude adds the record, the logs and the warnings to an outcome, and writes its artifacts.
func (u *run) conclude(x *execution, outcome *result.Scenario, logs []artifact.Log) {
	record, _ := x.history.Snapshot()
	outcome.Timeline = timeline.Build(record, x.began, x.hop)
	outcome.Warnings = x.warnings(record)
	outcome.Placement = placements(record.Latest())

	secrets := x.secrets(record)
	folder := artifact.Folder{Root: u.Artifacts, Name: artifact.FolderName(outcome.Name, outcome.Repeat), Secrets: secrets}
	managers := ManagersOf(x.definition, x.scenario.Needs.Kubeadm)
	// The provider's log comes first.
	managers[0], managers[1] = managers[1], managers[0]
	if outcome.Failure != nil && outcome.Failure.Blame == result.BlameEnvironment {
		managers = append(managers, build.APIServer, build.Etcd, build.ControllerManager)
	}
	filter := artifact.Filter{Own: append([]string{x.base}, x.zoneNames()...), Foreign: namespacePrefix, Excerpt: outcome.Status != result.Passed}
	var problems []error
	for _, name := range managers {
		if i := slices.IndexFunc(logs, func(l artifact.Log) bool { return l.Name == name }); i >= 0 {
			excerpt, err := folder.SaveLog(logs[i], filter)
			outcome.Logs, problems = append(outcome.Logs, excerpt), append(problems, err)
		}
	}
	var objects []map[string]any
	for _, object := range record.Latest().All() {
		objects = append(objects, object)
	}
	if err := errors.Join(append(problems, folder.SaveObjects(objects))...); err != nil {
		outcome.Warnings = append(outcome.Warnings, "artifacts are incomplete: "+err.Error())
	}
	artifact.Scrub(outcome, secrets)
}

// zoneNames returns the names, quoted as in a log, of the scenario's cluster-scoped zones.
func (x *execution) zoneNames() []string {
	var names []string
	for key := range x.zones {
		if key.namespace == "" {
			names = append(names, `"`+key.name+`"`)
		}
	}
	return names
}

func (x *execution) warnings(record *history.Record) []string {
	var warnings []string
	for _, e := range record.Latest().Events(history.Warning) {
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
func (x *execution) secrets(record *history.Record) []string {
	secrets := definitionSecrets(x.definition)
	if x.cloud != nil {
		secrets = append(secrets, x.cloud.Secrets()...)
	}
	for _, version := range record.Versions() {
		secrets = append(secrets, artifact.SecretData(version.Object)...)
	}
	for i := range x.scenario.Steps {
		if apply := x.scenario.Steps[i].Apply; apply != nil {
			for _, object := range apply.Objects {
				secrets = append(secrets, artifact.SecretData(object)...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(secrets)))
}

// definitionSecrets returns the values of the variables whose names say that they are credentials.
func definitionSecrets(d *cloud.Definition) []string {
	var secrets []string
	for _, variables := range []map[string]string{d.Variables, d.Env} {
		for name, value := range variables {
			if credentialName.MatchString(name) && !strings.Contains(value, "${DIR}") {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}

var credentialName = regexp.MustCompile(`(?i)password|secret|token|api_?key|credentials`)

// saveEnvironmentLogs keeps the logs of an environment that did not start.
func (u *run) saveEnvironmentLogs(e *env.Environment, b *blueprint) {
	folder := artifact.Folder{Root: u.Artifacts, Name: "environment-" + e.Name, Secrets: definitionSecrets(b.definition)}
	for _, name := range e.Logs() {
		_, _ = folder.SaveLog(artifact.Log{Name: name, Path: e.LogPath(name)}, artifact.Filter{})
	}
}
