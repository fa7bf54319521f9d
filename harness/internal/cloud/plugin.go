package cloud

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/clock"
	"github.com/capi-sim/simctl/sim"
)

// Plugin is all that simctl knows of one cloud: what any can say, and what only a built-in one does.
type Plugin struct {
	sim.Plugin
	// NewDriver, if set, takes the place of Open for a cloud of which an environment's scenarios share a part.
	NewDriver func(*Definition, *clock.Clock) Driver
	// Source marks its events. The default is Name.
	Source string
	// IsLookup tells the calls that outnumber all others many times over, and is rest.Reads by default. One that succeeds is recorded only on request.
	IsLookup func(route string) bool
	// Vocabulary holds its verbs, faults, claims and fields. Its Routes give it a fault and a Method without that.
	Vocabulary scenario.Vocabulary
	// SharedZone is set if its providers have a second type of zone.
	SharedZone *SharedZone
	// Lacks, if set, names the verbs of the core that cannot work for a provider.
	Lacks func(scenario.Provider) []string
	// Locate compares a VM with a failure domain. It may read the definition's zones and infrastructure cluster, and the kinds of LocateReads.
	Locate      judge.Locate
	LocateReads []string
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

func (p *Plugin) title() string  { return cmp.Or(p.Title, p.Name) }
func (p *Plugin) source() string { return cmp.Or(p.Source, p.Name) }

// Judging returns what the cloud adds to judging a provider, of which a model may be empty.
func (p *Plugin) Judging(m model.Model) judge.Cloud {
	return judge.Cloud{Model: m, Locate: p.Locate, Conditions: p.Conditions}
}

// Judging is Plugin.Judging for the provider of a saved record.
func Judging(clouds []*Plugin, p history.Provider) (judge.Cloud, error) {
	plugin := None
	if i := slices.IndexFunc(clouds, func(c *Plugin) bool { return c.Name == p.Cloud }); i >= 0 {
		plugin = clouds[i]
	} else if p.Cloud != "" {
		return judge.Cloud{}, fmt.Errorf("it was made with the cloud %q, which this simctl does not have; judge it with the one that made it", p.Cloud)
	}
	if !p.Modelled {
		return plugin.Judging(nil), nil
	}
	return plugin.Judging(modelOf(clouds, plugin, p)), nil
}

// External returns the plugin of a cloud that is not built in, or says what is wrong with it.
func External(p sim.Plugin, core scenario.Vocabulary, clouds []*Plugin) (*Plugin, error) {
	taken := slices.ContainsFunc(clouds, func(c *Plugin) bool { return c.Name == p.Name }) ||
		slices.ContainsFunc(Format(core, clouds).Keys(), func(k yamlfile.Key) bool { return k.Slot == scenario.Faults && k.Name == p.Name })
	switch {
	case validation.IsDNS1123Label(p.Name) != nil:
		return nil, fmt.Errorf("%q cannot name a cloud; use lower-case letters, digits and dashes", p.Name)
	case taken || p.Name == "optional":
		return nil, fmt.Errorf("%q already names a cloud or a fault; use another name", p.Name)
	case p.Open == nil:
		return nil, fmt.Errorf("the cloud %s has no Open", p.Name)
	}
	for _, kind := range p.Kinds {
		if !strings.HasPrefix(kind, "Cloud") {
			return nil, fmt.Errorf("the kind %q of %s could be taken for one of Kubernetes; begin it with Cloud", kind, p.Name)
		}
	}
	plugin := &Plugin{Plugin: p}
	if p.Hosts != nil {
		plugin.Unsupported = ByHostName()
	}
	return plugin, nil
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
var None = &Plugin{Plugin: sim.Plugin{Open: func(context.Context, *sim.Session) (sim.Cloud, error) { return noCloud{}, nil }}}

// Verb is a cloud's step. Validation sees to it that the cloud is one that the same plugin opened.
type Verb interface {
	Perform(context.Context, sim.Cloud) error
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
	Complete(c sim.Cloud, zone Variables, objects []scenario.Object)
}

// Fault is a cloud's kind of fault. Inject begins it, and returns what ends it. It adds to hits each time that it takes effect.
type Fault interface {
	Inject(c *Cloud, hits *atomic.Int64) (end func(), err error)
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
		vocabulary.Cloud, vocabulary.Title, vocabulary.Routes = plugin.Name, plugin.title(), plugin.Routes
		if plugin.Routes != nil {
			fault := scenario.Word[RouteFault](scenario.Faults, plugin.Name, "A fault on one route of "+plugin.title()+".")
			vocabulary.Words = append(slices.Clip(vocabulary.Words), fault)
		}
		if plugin.Routes != nil && vocabulary.Method == nil {
			vocabulary.Method = routeMethods(plugin.Routes)
		}
		format.Vocabularies = append(format.Vocabularies, vocabulary)
		if plugin.SharedZone != nil {
			format.Vocabularies[0].Words = append(slices.Clip(format.Vocabularies[0].Words), plugin.SharedZone.Verb)
		}
	}
	return format
}
