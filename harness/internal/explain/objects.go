package explain

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/kustomize"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// header says what an object is. The items of a typed list may leave it to their list.
type header struct{ apiVersion, kind string }

// definition is an object of one of the model's kinds, and where it came from.
type definition struct {
	history.Object
	kind   model.Kind
	at     yamlfile.Position
	origin string
}

// node reads an object or a list. For a list it returns what its items are.
func (r *reader) node(d yamlfile.Document, node *yaml.Node, h header, problems *yamlfile.Problems) header {
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			r.node(d, item, h, problems)
		}
		return header{}
	}
	if own := yamlfile.Child(node, "kind"); own != nil {
		h.kind = own.Value
	}
	if own := yamlfile.Child(node, "apiVersion"); own != nil {
		h.apiVersion = restoreBraces.Replace(own.Value)
	}
	items, metadata := yamlfile.Child(node, "items"), yamlfile.Child(node, "metadata")
	if h.kind == "" {
		// Folders hold other YAML too, such as Helm values. This much of an object is a damaged one.
		if items != nil && h.apiVersion != "" || metadata != nil && (h.apiVersion != "" || yamlfile.Child(node, "spec") != nil) {
			problems.Addf(d.At(node), "the object has no kind; add it, or check that the file is whole")
		}
		return header{}
	}
	r.manifests++
	if items == nil || yamlfile.Child(metadata, "name") != nil {
		r.object(d, node, h, problems)
		return header{}
	}
	if h.kind = strings.TrimSuffix(h.kind, "List"); items.Kind == yaml.SequenceNode {
		r.node(d, items, h, problems)
	} else if !yamlfile.IsNull(items) {
		problems.Addf(d.At(items), "items must be a list; start each object with a dash")
	}
	return h
}

func (r *reader) object(d yamlfile.Document, node *yaml.Node, h header, problems *yamlfile.Problems) {
	group := model.Group(h.apiVersion)
	known := slices.ContainsFunc(r.kinds, func(k model.Kind) bool { return k.Group == group && k.Name == h.kind })
	for _, k := range r.kinds {
		switch {
		case k == model.DeploymentKind && !r.isManager(node):
		case k.Name == h.kind && h.apiVersion == "":
			problems.Addf(d.At(node), "the %s has no apiVersion; add it", h.kind)
			return
		case !known && k.Name == h.kind && (strings.HasSuffix(k.Group, model.InfraGroup) || yamlfile.NearMiss(group, []string{k.Group}) != ""):
			problems.Addf(d.At(node), "there is no %s in %s; did you mean the group %s?", h.kind, h.apiVersion, k.Group)
		case !known && k.Group == group && yamlfile.NearMiss(h.kind, []string{k.Name}) != "":
			problems.Addf(d.At(node), "unknown kind %q; did you mean %q?", h.kind, k.Name)
		case k.Group == group && k.Name == h.kind:
			restoreBlanks(node)
			if object := decode(d, node, k.Shapes(h.apiVersion), problems); object != nil {
				object["apiVersion"], object["kind"] = h.apiVersion, h.kind
				k.Trim(object)
				r.definitions = append(r.definitions, definition{object, k, d.At(node), r.origin})
			}
		}
	}
}

func (r *reader) isManager(node *yaml.Node) bool {
	name := yamlfile.Child(yamlfile.Child(node, "metadata"), "name")
	_, managers := r.model.Gates()
	return name != nil && slices.Contains(managers, name.Value)
}

// settle gives the objects their namespace, and hands them over.
func (r *reader) settle() {
	type identity struct {
		group string
		history.Key
	}
	seen, notes := map[identity]definition{}, 0
	notef := func(format string, args ...any) {
		if notes++; notes <= maxNotes {
			r.gapf(format, args...)
		}
	}
	r.disputed = map[history.Key]string{}
	for _, d := range r.definitions {
		if metadata := d.Map("metadata"); !d.kind.Namespaced {
			delete(metadata, "namespace") // Kustomize gives one to every custom resource.
		} else if r.namespace != "" && metadata.Text("namespace") == "" {
			metadata["namespace"], r.placedClass = r.namespace, r.placedClass || d.kind.Name == "ClusterClass"
		}
		id := identity{d.kind.Group, d.Key()}
		if d.kind.Namespaced {
			id.Namespace = model.NamespaceOf(d.Object)
		}
		switch first, again := seen[id]; {
		// Overlays or templates that both have a cluster are alternatives, and mixing their objects would describe neither.
		case again && first.at.File != d.at.File && model.HasBlank(id.Name) && !reflect.DeepEqual(first.Object, d.Object):
			r.disputed[id.Key] = cmp.Or(first.origin, first.at.File) + " and " + cmp.Or(d.origin, d.at.File)
		case again && first.origin != "" && d.origin != "" && kustomize.RealPath(first.origin) != kustomize.RealPath(d.origin) &&
			(strings.HasSuffix(id.Kind, "Cluster") || !reflect.DeepEqual(first.Object, d.Object)):
			r.disputed[id.Key] = first.origin + " and " + d.origin
		case again && !reflect.DeepEqual(first.Object, d.Object):
			notef("%s is defined at %s and differently at %s; the later counts", d.Key(), first.at, d.at)
		}
		if validation.IsDNS1123Subdomain(id.Name) != nil && !model.HasBlank(id.Name) {
			notef("%s: the API server would refuse the name %q; use lower-case letters, digits, dashes and dots", d.at, id.Name)
		}
		seen[id], r.objects = d, append(r.objects, d.Object)
	}
	if notes > maxNotes {
		r.notef("%d more objects are defined twice or have such a name", notes-maxNotes)
	}
}
