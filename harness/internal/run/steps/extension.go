package steps

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/run/extension"
	"github.com/capi-sim/simctl/harness/internal/run/objects"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const extensionKind = "runtime extension"

// AddExtension starts a runtime extension server, and registers it as the ExtensionConfig ${NAMESPACE}-NAME.
type AddExtension struct {
	Name       string          `json:"name" doc:"A class calls its patch hook as generate-patches.${NAMESPACE}-NAME."`
	Namespaces []string        `json:"namespaces,omitempty" doc:"The namespaces of the Clusters that it serves. The default is all of the scenario's."`
	Edits      []scenario.Edit `json:"edits,omitempty" doc:"What its patch hook does to a class's templates."`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (a *AddExtension) Summary() string { return "addExtension " + a.Name }

// Validate implements scenario.Action.
func (a *AddExtension) Validate(v *scenario.Validator) {
	needsGate(v, a.At, "RuntimeSDK")
	if len(a.Name) > scenario.MaxSuffix || validation.IsDNS1123Label(a.Name) != nil {
		v.Addf(a.At.Field("name"), "%q is not a valid extension name; use up to %d lower-case letters, digits and dashes", a.Name, scenario.MaxSuffix)
	}
	v.CreateOnce(a.At.Field("name"), extensionKind, "", a.Name)
	v.Create(a.At, "ExtensionConfig", "", scenario.NamespaceVariable+"-"+a.Name)
	if a.At.Has("namespaces") && len(a.Namespaces) == 0 {
		v.Addf(a.At.Field("namespaces"), "namespaces is empty; name one, or leave it out for all of the scenario's")
	}
	for _, namespace := range a.Namespaces {
		v.NamespaceAt(a.At.Field("namespaces"), namespace)
	}
	for i := range a.Edits {
		edit := &a.Edits[i]
		edit.Validate(v)
		if edit.Omit {
			v.Addf(edit.At.Field("omit"), "a patch hook cannot leave a template out; use merge or json")
		}
	}
}

// ExtensionFault makes a lifecycle hook tell Cluster API to wait.
type ExtensionFault struct {
	Name   string `json:"name"`
	Blocks string `json:"blocks" jsonschema:"enum=BeforeClusterCreate,enum=BeforeClusterUpgrade,enum=AfterControlPlaneUpgrade,enum=BeforeClusterDelete"`

	At yamlfile.Position `json:"-"`
}

// Summary implements scenario.Action.
func (f *ExtensionFault) Summary() string { return "extension " + f.Name + " blocks " + f.Blocks }

// Validate implements scenario.Action.
func (f *ExtensionFault) Validate(v *scenario.Validator) {
	v.Existing(f.At.Field("name"), "extension", extensionKind, "", f.Name)
	if !slices.Contains(extension.BlockingHooks, f.Blocks) {
		v.Addf(f.At.Field("blocks"), "%q is not a hook that can block; %s", f.Blocks, yamlfile.Suggest(f.Blocks, extension.BlockingHooks))
	}
}

// Traits implements Verb.
func (*AddExtension) Traits() Traits { return Traits{NoIdleWait: true} }

// Run starts a server that lasts until the scenario's clusters are gone, since their deletion calls it.
func (a *AddExtension) Run(ctx context.Context, c *Context) error {
	core, _ := c.Managers.Env.Spec(scenario.CoreManager)
	server, err := extension.Start(ctx, extension.Options{Edits: a.Edits, Variables: c.Objects.Variables(), InPlace: core.Gates["InPlaceUpdates"], History: c.History})
	if err != nil {
		return err
	}
	if c.extensions == nil {
		c.extensions = map[string]*extension.Server{}
	}
	c.extensions[a.Name] = server
	label, values := objects.ScenarioLabel, []string{c.Objects.Base}
	if len(a.Namespaces) > 0 {
		label, values = "kubernetes.io/metadata.name", nil
		for _, namespace := range a.Namespaces {
			values = append(values, c.Objects.NamespaceOf(namespace))
		}
	}
	_, err = c.Objects.Create(ctx, "", server.Config(c.Objects.Base+"-"+a.Name, label, values))
	return err
}

func (f *ExtensionFault) inject(_ context.Context, c *Context, hits *atomic.Int64) (end func(), err error) {
	server := c.extensions[f.Name]
	if server == nil {
		return nil, result.Blamed(result.BlameInput, fmt.Errorf("there is no extension %q; add it first", f.Name))
	}
	return server.Block(f.Blocks, hits), nil
}
