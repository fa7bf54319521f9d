package cloud

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/clock"
)

// Plugin is all that simctl knows of one cloud.
type Plugin struct {
	// Name is what a definition's cloud key says.
	Name string
	// NewDriver makes the driver of one environment, which has the given clock.
	NewDriver func(*Definition, *clock.Clock) (Driver, error)
	// Vocabulary holds its verbs, faults, claims and fields.
	Vocabulary scenario.Vocabulary
	// Kinds are those under which it records its state, such as history.VMKind.
	Kinds []string
	// ZoneKind is the one of Kinds that stands for a zone, if providers ask the cloud for those.
	// A definition then needs no zone template, and the Cloud is a Writer.
	ZoneKind string
	// SharedZone is set if its providers have a second type of zone.
	SharedZone *SharedZone
	// Lacks, if set, names the verbs of the core that cannot work for a provider.
	Lacks func(scenario.Provider) []string
	// Locate compares a VM with a failure domain. It may read the definition's zones and infrastructure cluster.
	Locate judge.Locate
	// Conditions has the zero value of each type that its claims give as their condition.
	Conditions []judge.Condition
	// DeletesWithin is set if its providers' own delays make the deletion of a cluster take minutes.
	DeletesWithin time.Duration
	// Unsupported says why its providers cannot run on this platform, if they cannot.
	Unsupported string
	// Model is what its providers do with failure domains.
	Model model.Model
	// Explore has a generator for each of them that can be explored.
	Explore []Generator
	// Specs, for a provider without zones, are named parts of its infrastructure cluster's spec, each of which can be edited into any other.
	Specs map[string]scenario.Object
}

// Judging returns what the cloud adds to judging a provider, of which a model may be empty.
func (p *Plugin) Judging(m model.Model) judge.Cloud {
	return judge.Cloud{Model: m, Locate: p.Locate, Conditions: p.Conditions}
}

// Judging is Plugin.Judging for the provider of a saved record.
func Judging(clouds []*Plugin, p history.Provider) judge.Cloud {
	plugin, m := None, model.Model(nil)
	if i := slices.IndexFunc(clouds, func(c *Plugin) bool { return c.Name == p.Cloud }); i >= 0 {
		plugin = clouds[i]
	}
	if p.Modelled {
		m = Models(clouds).For(history.Object{"apiGroup": p.InfrastructureGroup, "kind": p.InfrastructureKind})
	}
	return plugin.Judging(m)
}

// ByHostName is the Unsupported of a cloud that managers call by its real host names, and so must be told to trust the gateway.
func ByHostName() string {
	if runtime.GOOS == "darwin" {
		return "it needs Linux: on macOS, Go ignores SSL_CERT_FILE, so the manager cannot be told to trust the simulator"
	}
	return ""
}

// Models joins the models of clouds.
func Models(clouds []*Plugin) model.Model {
	var all model.Model
	for _, c := range clouds {
		all = append(all, c.Model...)
	}
	return all
}

// None is the plugin of a definition that names no cloud.
var None = &Plugin{NewDriver: Opener(func(context.Context, Session) (Cloud, error) { return NoCloud{}, nil }).NewDriver}

// Verb is a cloud's step. Validation sees to it that the Cloud is one that the same plugin opened.
type Verb interface {
	Perform(context.Context, Cloud) error
}

// SharedZone is a type of zone that belongs to no namespace, and that every cluster of an environment sees.
// Any definition may give its template, with or without the cloud.
type SharedZone struct {
	// Template is the key of a definition that lists the objects of one.
	Template string
	// Verb adds some. Its type is a SharedZoneVerb.
	Verb yamlfile.Key
}

// SharedZoneVerb is a cloud's step that creates the objects of its SharedZone.
type SharedZoneVerb interface {
	Zones() []string
	// Complete may add to one zone's objects before they are created. The Cloud may be of any plugin.
	Complete(c Cloud, zone Variables, objects []scenario.Object)
}

// Writer is a Cloud that lets steps patch and delete its objects of other kinds than history.VMKind.
type Writer interface {
	// Write applies a merge patch that Vocabulary.CheckPatch accepts or, with none, deletes the object.
	// done reads like "removed", and is returned with an error too.
	Write(kind, name string, merge scenario.Object) (done string, err error)
}

// Fault is a cloud's kind of fault. Inject begins it, and returns what ends it. It adds to hits each time that it takes effect.
type Fault interface {
	Inject(c Cloud, hits *atomic.Int64) (end func(), err error)
}

// Claim is a cloud's kind of expectation. infrastructure is that of the expectation's cluster, if it names one.
// An error is a mistake in the scenario.
type Claim interface {
	Condition(e *scenario.Expect, infrastructure history.Key) (judge.Condition, error)
}

// Format returns the format that has the core's words and the clouds'.
func Format(core scenario.Vocabulary, clouds []*Plugin) scenario.Format {
	format := scenario.Format{Vocabularies: []scenario.Vocabulary{core}}
	for _, plugin := range clouds {
		vocabulary := plugin.Vocabulary
		vocabulary.Cloud = plugin.Name
		format.Vocabularies = append(format.Vocabularies, vocabulary)
		if plugin.SharedZone != nil {
			format.Vocabularies[0].Words = append(slices.Clip(format.Vocabularies[0].Words), plugin.SharedZone.Verb)
		}
	}
	return format
}
