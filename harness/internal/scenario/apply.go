package scenario

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Apply creates or updates any objects.
type Apply struct {
	Manifest string `json:"manifest,omitempty" doc:"YAML text. ${NAMESPACE} is the scenario's namespace."`
	File     string `json:"file,omitempty" doc:"A manifest's path, relative to the scenario's file."`
	Rejected string `json:"rejected,omitempty" doc:"The API server must refuse the objects with a message that contains this."`

	At yamlfile.Position `json:"-"`
	// Objects is read from the manifest by Validate.
	Objects []Object `json:"-"`
}

// Summary implements Action.
func (a *Apply) Summary() string {
	const most = 3
	var names []string
	for _, object := range a.Objects[:min(most, len(a.Objects))] {
		kind, _, name := identify(object)
		names = append(names, kind+" "+name)
	}
	if len(a.Objects) > most {
		names = append(names, "...")
	}
	return "apply " + strings.Join(names, ", ")
}

func identify(object Object) (kind, namespace, name string) {
	kind, _ = object["kind"].(string)
	metadata, _ := object["metadata"].(Object)
	namespace, _ = metadata["namespace"].(string)
	name, _ = metadata["name"].(string)
	return kind, namespace, name
}

// Path returns where the step's file is.
func (a *Apply) Path() string {
	if filepath.IsAbs(a.File) {
		return a.File
	}
	return filepath.Join(filepath.Dir(a.At.File), a.File)
}

func (a *Apply) validate(v *validator) {
	v.rejected(a.At, a.Rejected)
	a.Objects = nil
	if (a.Manifest == "") == (a.File == "") {
		v.addf(a.At, "apply needs exactly one of manifest and file")
		return
	}
	// A manifest is nearly always a block, whose text begins on the line after its key.
	file, offset, text := a.At.File, a.At.Field("manifest").Line, []byte(a.Manifest)
	if !strings.Contains(a.Manifest, "\n") {
		offset--
	}
	if a.File != "" {
		var problems yamlfile.Problems
		file, offset = a.Path(), 0
		if text, problems = yamlfile.Load(file, yamlfile.Authored); problems != nil {
			v.addf(a.At.Field("file"), "%v; the path is relative to this file", problems)
			v.unsure = true
			return
		}
	}
	documents, problems := parseManifest(file, text)
	for _, p := range problems {
		v.addf(yamlfile.Position{File: file, Line: p.At.Line + offset}, "%s", p.Message)
		v.unsure = true
	}
	if len(documents) == 0 && problems == nil {
		v.addf(a.At, "the manifest has no objects; add some, or remove the step")
	}
	for _, d := range documents {
		nodes := []*yaml.Node{d.Root}
		if items := yamlfile.Child(d.Root, "items"); d.Kind() == "List" && items != nil {
			nodes = items.Content
		}
		for _, node := range nodes {
			a.add(v, yamlfile.Position{File: file, Line: node.Line + offset}, node)
		}
	}
}

func (a *Apply) add(v *validator, at yamlfile.Position, node *yaml.Node) {
	object, _ := yamlfile.Value(node).(Object)
	kind, namespace, name := identify(object)
	if apiVersion, _ := object["apiVersion"].(string); apiVersion == "" || kind == "" || name == "" {
		v.addf(at, "an object needs apiVersion, kind and metadata.name; add what is missing")
		v.unsure = true
		return
	}
	a.Objects = append(a.Objects, object)
	v.applies(object)
	if a.Rejected == "" {
		v.create(at, kind, namespace, name)
	} else {
		v.refuse(kind, namespace, name)
	}
}

// applies works out what creating an object asks of the environment.
func (v *validator) applies(object Object) {
	kind, namespace, name := identify(object)
	v.writesIBM(kind)
	if apiVersion, _ := object["apiVersion"].(string); strings.HasPrefix(kind, "Kubeadm") || kind == "ClusterClass" || strings.HasPrefix(apiVersion, "controlplane.") {
		v.needs.Kubeadm = true
	}
	switch {
	case kind == "Namespace" && strings.HasPrefix(name, NamespaceVariable):
	case v.tracks(kind) && v.clusterScoped(kind):
		v.needs.Exclusive = true
	case v.clusterScoped(kind) && strings.Contains(name, NamespaceVariable) && kind == "VSphereClusterIdentity":
	case v.clusterScoped(kind), namespace != "" && !strings.HasPrefix(namespace, NamespaceVariable):
		v.needs.Disposable = true
	}
}

// clusterScopedKinds are those of Kubernetes, Cluster API and the built-in
// providers.
var clusterScopedKinds = []string{
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle",
	"ClusterVirtualMachineImage", "CustomResourceDefinition", "DeviceClass", "ExtensionConfig", "FlowSchema", "IngressClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume",
	"PriorityClass", "PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass", "ServiceCIDR", "StorageClass", "VSphereClusterIdentity",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
}

func (v *validator) clusterScoped(kind string) bool {
	return v.placeOf(kind, "any").namespace == "" || slices.Contains(clusterScopedKinds, kind)
}

var (
	variable = regexp.MustCompile(`\$\{(\w+)\}`)
	hidden   = regexp.MustCompile(`__simctl_open__(\w+?)__simctl_close__`)
)

// parseManifest parses YAML in which ${NAME} may stand anywhere, even inside
// {a: b}, where its braces would otherwise be syntax.
func parseManifest(file string, text []byte) ([]yamlfile.Document, yamlfile.Problems) {
	text, problems := yamlfile.Text(file, text)
	if problems != nil {
		return nil, problems
	}
	documents, problems := yamlfile.Parse(file, variable.ReplaceAll(text, []byte("__simctl_open__${1}__simctl_close__")), yamlfile.Authored)
	var restore func(*yaml.Node)
	restore = func(node *yaml.Node) {
		node.Value = hidden.ReplaceAllString(node.Value, "$${${1}}")
		for _, child := range node.Content {
			restore(child)
		}
	}
	for _, d := range documents {
		restore(d.Root)
	}
	return documents, problems
}
