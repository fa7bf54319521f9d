package scenario

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// The lifecycle hooks of a runtime extension. Only some can make Cluster API wait.
var (
	BlockingHooks = []string{"BeforeClusterCreate", "BeforeClusterUpgrade", "AfterControlPlaneUpgrade", "BeforeClusterDelete"}
	OtherHooks    = []string{"AfterControlPlaneInitialized", "AfterClusterUpgrade"}
)

const extensionKind = "runtime extension"

// AddExtension starts a runtime extension server, and registers it as the ExtensionConfig ${NAMESPACE}-NAME.
type AddExtension struct {
	Name       string   `json:"name" doc:"A class calls its patch hook as generate-patches.${NAMESPACE}-NAME."`
	Namespaces []string `json:"namespaces,omitempty" doc:"The namespaces of the Clusters that it serves. The default is all of the scenario's."`
	Edits      []Edit   `json:"edits,omitempty" doc:"What its patch hook does to a class's templates."`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (a *AddExtension) Summary() string { return "addExtension " + a.Name }

func (a *AddExtension) validate(v *validator) {
	v.gate(a.At, "RuntimeSDK")
	if len(a.Name) > MaxSuffix || validation.IsDNS1123Label(a.Name) != nil {
		v.addf(a.At.Field("name"), "%q is not a valid extension name; use up to %d lower-case letters, digits and dashes", a.Name, MaxSuffix)
	}
	v.createOnce(a.At.Field("name"), extensionKind, "", a.Name)
	v.create(a.At, "ExtensionConfig", "", NamespaceVariable+"-"+a.Name)
	if a.At.Has("namespaces") && len(a.Namespaces) == 0 {
		v.addf(a.At.Field("namespaces"), "namespaces is empty; name one, or leave it out for all of the scenario's")
	}
	for _, namespace := range a.Namespaces {
		v.namespaceAt(a.At.Field("namespaces"), namespace)
	}
	for i := range a.Edits {
		edit := &a.Edits[i]
		edit.validate(v)
		if edit.Omit {
			v.addf(edit.At.Field("omit"), "a patch hook cannot leave a template out; use merge or json")
		}
	}
}

// ExtensionFault makes a lifecycle hook tell Cluster API to wait.
type ExtensionFault struct {
	Name   string `json:"name"`
	Blocks string `json:"blocks" jsonschema:"enum=BeforeClusterCreate,enum=BeforeClusterUpgrade,enum=AfterControlPlaneUpgrade,enum=BeforeClusterDelete"`

	At yamlfile.Position `json:"-"`
}

// Summary implements Action.
func (f *ExtensionFault) Summary() string { return "extension " + f.Name + " blocks " + f.Blocks }

func (f *ExtensionFault) validate(v *validator) {
	v.existing(f.At.Field("name"), "extension", extensionKind, "", f.Name)
	if !slices.Contains(BlockingHooks, f.Blocks) {
		v.addf(f.At.Field("blocks"), "%q is not a hook that can block; %s", f.Blocks, yamlfile.Suggest(f.Blocks, BlockingHooks))
	}
}
