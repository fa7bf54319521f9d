package engine

import (
	"errors"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/behaviour"
	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/artifact"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// Conclude returns the scenario's outcome with its logs, and writes its artifacts. Faults end.
func (x *Execution) Conclude(artifacts string) result.Scenario {
	c := &x.verbs
	defer c.Clock.Release()
	defer c.EndFaults()
	passed := c.Managers.EndCrashes()
	c.Observe()
	for _, refusal := range c.Managers.Env.Refused() {
		if refusal.At.After(x.header.Began) {
			c.History.Warnf("refused %s, which is outside the environment", refusal.What)
		}
	}
	for _, name := range c.Managers.Names {
		if spec, err := c.Managers.Env.Spec(name); err == nil && !slices.Contains(spec.Agent, build.Seal) {
			c.History.Warnf("%s was built without simctl's seal, and so can reach other hosts; `simctl cache clear` has it built again", name)
		}
	}
	x.header.Scenario.Environment, x.header.Scenario.Namespace = c.Managers.Env.Name, c.Objects.Base
	x.header.Scenario.Clock, x.header.Skipped = result.SimulatedClock, c.Clock.Skipped()-x.skippedBefore
	if why := c.Clock.WhyReal(); why != "" {
		x.header.Scenario.Clock, x.header.Scenario.ClockReason = result.RealClock, why
	}
	record := c.History.Record()
	outcome := x.judge.Outcome(record)
	x.header.Status = outcome.Status
	if x.state != nil {
		outcome.Survey = &result.Survey{State: x.state}
		if x.scenario.Survey.CrashPoints {
			outcome.Survey.CrashPoints = slices.DeleteFunc(passed, func(p result.CrashPoint) bool { return p.Call != "" && !c.Cloud.Mutates(p.Call) })
		}
	}
	folder := artifact.Folder{Root: artifacts, Name: artifact.FolderName(outcome.Name, outcome.Repeat), Secrets: x.secrets(record)}
	if x.scenario.Survey.Conduct {
		outcome.Conduct = x.conduct(record, folder.Secrets)
	}
	judged := outcome.Status == result.KnownBug || outcome.Status == result.Accepted || outcome.Failure != nil && (outcome.Failure.Blame != result.BlameEnvironment || outcome.Failure.Observed != nil)
	objects, err := c.Objects.Dump(x.judge.Shown(record), judged && artifacts != "")
	if err := errors.Join(err, x.saveLogs(folder, &outcome), folder.SaveObjects(objects), folder.SaveRecord(x.header, record)); err != nil {
		outcome.Warnings = append(outcome.Warnings, "artifacts are incomplete: "+err.Error())
	}
	artifact.Scrub(&outcome, folder.Secrets)
	return outcome
}

func (x *Execution) conduct(record *history.Record, secrets []string) *result.Conduct {
	c := &x.verbs
	conduct := &result.Conduct{From: x.header.Began, To: record.Until}
	for _, key := range record.AllKeys() {
		if key.Namespace == "" {
			conduct.ClusterScoped = append(conduct.ClusterScoped, key.Name)
		}
	}
	if surveyed := c.Objects.Surveyed(record); surveyed != nil {
		conduct.Behaviour = behaviour.Of(x.header, surveyed, c.Cloud.Mutates, secrets)
	}
	return conduct
}

func (x *Execution) saveLogs(folder artifact.Folder, outcome *result.Scenario) error {
	c := &x.verbs
	names := slices.Clone(c.Managers.Names)
	// The provider's log comes first.
	names[0], names[1] = names[1], names[0]
	if outcome.Failure != nil && outcome.Failure.Blame == result.BlameEnvironment {
		names = append(names, build.APIServer, build.Etcd, build.ControllerManager)
	}
	filter := artifact.Filter{Namespace: c.Objects.Base, Alone: x.scenario.Needs.Exclusive, Excerpt: outcome.Status != result.Passed}
	for zone := range c.Objects.Zones {
		if zone.Namespace == "" {
			filter.Names = append(filter.Names, zone.Name)
		}
	}
	var problems []error
	for _, name := range names {
		if i := slices.IndexFunc(c.Managers.Logs, func(l artifact.Log) bool { return l.Name == name }); i >= 0 {
			excerpt, err := folder.SaveLog(c.Managers.Logs[i], filter)
			outcome.Logs, problems = append(outcome.Logs, excerpt), append(problems, err)
		}
	}
	return errors.Join(problems...)
}

// secrets lists what must not reach a report: the cloud's and the definition's
// credentials, and the data of every Secret that the scenario applies or watches.
func (x *Execution) secrets(record *history.Record) []string {
	d := x.verbs.Objects.Definition
	secrets := d.Secrets()
	for _, object := range slices.Concat(d.Setup, d.Namespace, d.ZoneObjects(), d.Cluster) {
		secrets = append(secrets, artifact.SecretData(object)...)
	}
	if x.verbs.Cloud != nil {
		secrets = append(secrets, x.verbs.Cloud.Session.Secrets()...)
	}
	for _, version := range record.Versions() {
		secrets = append(secrets, artifact.SecretData(version.Object)...)
	}
	for _, step := range x.steps() {
		traits := steps.VerbOf(&step).Traits()
		for _, use := range traits.Uses {
			secrets = append(secrets, artifact.SecretData(scenario.Object{"kind": use.Ref.Kind, "data": use.Merge["data"], "stringData": use.Merge["stringData"]})...)
		}
		for _, object := range traits.Objects {
			secrets = append(secrets, artifact.SecretData(object)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(secrets)))
}

// Scrub takes the credentials out of the outcome of some steps.
func (x *Execution) Scrub(outcome *result.Scenario) {
	artifact.Scrub(outcome, x.secrets(x.verbs.History.Record()))
}
