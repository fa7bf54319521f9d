package explain

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const stdinName = "<stdin>"

// reader collects the objects of many files, and all their problems.
type reader struct {
	*snapshot
	problems yamlfile.Problems
	kinds    []model.Kind
	// seen is where each object was last defined.
	seen map[identity]definition
	// manifests counts objects and lists of any kind.
	manifests int
}

type identity struct {
	group string
	history.Key
}

type definition struct {
	at     yamlfile.Position
	object map[string]any
}

func readPaths(paths []string, stdin io.Reader, into *snapshot) error {
	r := &reader{snapshot: into, kinds: into.model.Kinds(), seen: map[identity]definition{}}
	for _, path := range paths {
		before := r.manifests
		if path == "-" {
			path = stdinName
			r.stream(stdin)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.folder(path)
		} else {
			r.file(path)
		}
		// An empty pipe is usually a command that failed, and must not read as "no clusters".
		if r.manifests == before && r.problems == nil {
			r.problems.Addf(yamlfile.Position{File: path, Line: 1}, "there is no Kubernetes object here; give YAML or JSON with apiVersion and kind")
		}
	}
	return r.problems.Err()
}

func (r *reader) stream(stdin io.Reader) {
	if stdin == nil {
		return
	}
	data, err := io.ReadAll(io.LimitReader(stdin, int64(yamlfile.Dumped.Bytes)+1))
	if err != nil {
		r.problems.Addf(yamlfile.Position{File: stdinName}, "cannot be read: %v", err)
		return
	}
	r.parse(stdinName, data)
}

func (r *reader) folder(root string) {
	// The separator makes WalkDir follow a root that is a symbolic link.
	root += string(filepath.Separator)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		hidden := path != root && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			r.problems.Addf(yamlfile.Position{File: path}, "cannot be read: %v", err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			r.file(path)
		}
		return nil
	})
}

func (r *reader) file(path string) {
	data, problems := yamlfile.Load(path, yamlfile.Dumped)
	if r.problems = append(r.problems, problems...); problems == nil {
		r.parse(path, data)
	}
}

func (r *reader) parse(file string, data []byte) {
	if text, problems := yamlfile.Text(file, data); problems == nil && len(data) <= yamlfile.Dumped.Bytes {
		data = text
	}
	documents, problems := yamlfile.Parse(file, separateJSON(data), yamlfile.Dumped)
	r.problems = append(r.problems, problems...)
	for _, d := range documents {
		r.node(d, d.Root, "", "")
	}
}

// separateJSON makes YAML documents of JSON values that follow one another, as jq and cat leave them.
func separateJSON(data []byte) []byte {
	if !bytes.HasPrefix(data, []byte("{")) || !bytes.Contains(data, []byte("\n{")) {
		return data
	}
	var out []byte
	decoder := json.NewDecoder(bytes.NewReader(data))
	for start := int64(0); ; start = decoder.InputOffset() {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return out
		} else if err != nil {
			return data
		}
		// Keeping the space between values keeps their line numbers.
		out = append(out, data[start:decoder.InputOffset()-int64(len(value))]...)
		out = append(append(out, "--- "...), value...)
	}
}

// node reads an object or a list. The items of a typed list may leave out its apiVersion and kind.
func (r *reader) node(d yamlfile.Document, node *yaml.Node, apiVersion, kind string) {
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			r.node(d, item, apiVersion, kind)
		}
		return
	}
	if own := yamlfile.Child(node, "kind"); own != nil {
		kind = own.Value
	}
	if own := yamlfile.Child(node, "apiVersion"); own != nil {
		apiVersion = own.Value
	}
	if kind == "" {
		// Folders hold other YAML too, such as Helm values. This much of an object is a damaged one.
		if yamlfile.Child(node, "items") != nil && apiVersion != "" || yamlfile.Child(node, "metadata") != nil && (apiVersion != "" || yamlfile.Child(node, "spec") != nil) {
			r.problems.Addf(d.At(node), "the object has no kind; add it, or check that the file is whole")
		}
		return
	}
	r.manifests++
	if items := yamlfile.Child(node, "items"); items != nil && yamlfile.Child(yamlfile.Child(node, "metadata"), "name") == nil {
		if items.Kind == yaml.SequenceNode {
			r.node(d, items, apiVersion, strings.TrimSuffix(kind, "List"))
		} else if !yamlfile.IsNull(items) {
			r.problems.Addf(d.At(items), "items must be a list; start each object with a dash")
		}
		return
	}
	r.object(d, node, apiVersion, kind)
}

func (r *reader) object(d yamlfile.Document, node *yaml.Node, apiVersion, kind string) {
	group := model.Group(apiVersion)
	for _, k := range r.kinds {
		switch {
		case k == model.DeploymentKind && !r.isManager(node):
		case k.Name == kind && apiVersion == "":
			r.problems.Addf(d.At(node), "the %s has no apiVersion; add it", kind)
			return
		case k.Group == group && k.Name != kind && strings.EqualFold(k.Name, kind):
			r.problems.Addf(d.At(node), "unknown kind %q; did you mean %q?", kind, k.Name)
		case k.Group == group && k.Name == kind && checkShape(d, node, &r.problems):
			object, _ := yamlfile.Value(node).(map[string]any)
			object["apiVersion"], object["kind"] = apiVersion, kind
			r.add(d.At(node), identity{group, history.Object(object).Key()}, object)
		}
	}
}

func (r *reader) isManager(node *yaml.Node) bool {
	name := yamlfile.Child(yamlfile.Child(node, "metadata"), "name")
	_, managers := r.model.Gates()
	return name != nil && slices.Contains(managers, name.Value)
}

func (r *reader) add(at yamlfile.Position, id identity, object map[string]any) {
	if first, ok := r.seen[id]; ok && !reflect.DeepEqual(first.object, object) {
		r.notef("%s is defined at %s and differently at %s; the later counts", id.Key, first.at, at)
	}
	// A template's variables are not yet names.
	if validation.IsDNS1123Subdomain(id.Name) != nil && !strings.Contains(id.Name, "{") {
		r.notef("%s: the API server would refuse the name %q; use lower-case letters, digits, dashes and dots", at, id.Name)
	}
	r.seen[id] = definition{at, object}
	r.objects = append(r.objects, object)
}
