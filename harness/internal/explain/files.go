package explain

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const (
	stdinName = "<stdin>"
	// maxNotes bounds the notes of one sort.
	maxNotes = 20
)

// reader collects the objects of many files, and all their problems.
type reader struct {
	*snapshot
	kinds []model.Kind
	// namespace is where objects without one go, if that is known.
	namespace   string
	definitions []definition
	// manifests counts objects and lists of any kind.
	manifests int
	// origin is the folder whose kustomization is being read, if any.
	origin string

	// While lenient, problems are passed over. doubtful are the files among them that may hold one of the kinds.
	lenient          bool
	problems, passed yamlfile.Problems
	passedFiles      int
	doubtful         []string
}

func readPaths(o Options, into *snapshot) error {
	r := &reader{snapshot: into, kinds: into.model.Kinds(), namespace: o.Namespace}
	for _, path := range withKustomizations(o.Paths) {
		manifests, passed := r.manifests, len(r.passed)
		if path == "-" {
			if path = stdinName; o.Stdin != nil {
				r.stream(path, o.Stdin)
			}
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.folder(path)
		} else {
			r.file(path)
		}
		// An empty pipe is usually a command that failed, and must not read as "no clusters".
		if r.manifests == manifests && r.problems == nil {
			if r.problems = append(r.problems, r.passed[passed:]...); r.problems == nil {
				r.problems.Addf(yamlfile.Position{File: path, Line: 1}, "there is no Kubernetes object here; give YAML or JSON with apiVersion and kind")
			}
		}
	}
	if r.passedFiles > maxNotes {
		r.notef("Passed over %d more files", r.passedFiles-maxNotes)
	}
	if r.doubtful != nil {
		r.caveats = []string{fmt.Sprintf("%s could not be read, and may hold objects that bear on this: %s", model.Some(r.doubtful), model.Some(r.unread))}
	}
	r.settle()
	return r.problems.Err()
}

// withKustomizations puts its folder in place of a kustomization and of the files beside it, as -f DIR/* gives them.
func withKustomizations(paths []string) []string {
	var dirs []string
	for _, path := range paths {
		if readKustomization(path) != nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	return append(slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path != "-" && slices.Contains(dirs, filepath.Dir(path)) }), dirs...)
}

// refuse reports problems with some text, which may hold objects of some kinds.
func (r *reader) refuse(problems yamlfile.Problems, text []byte, kinds []string) {
	if r.lenient {
		r.passOver(problems[0], helmAction.Match(text), kinds)
	} else {
		r.problems = append(r.problems, problems...)
	}
}

// unreadable reports a file that could hold anything.
func (r *reader) unreadable(file string, err error) {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	var kinds []string
	for _, k := range r.kinds {
		kinds = append(kinds, k.Name)
	}
	r.refuse(yamlfile.Problems{{At: yamlfile.Position{File: file}, Message: "cannot be read: " + err.Error()}}, nil, kinds)
}

func (r *reader) file(path string) {
	f, err := os.Open(path)
	if err != nil {
		r.unreadable(path, err)
		return
	}
	defer func() { _ = f.Close() }()
	r.stream(path, f)
}

func (r *reader) stream(file string, in io.Reader) {
	head, err := io.ReadAll(io.LimitReader(in, largeFile))
	if err == nil && len(head) == largeFile {
		err = r.large(file, head, in)
	} else if err == nil {
		r.small(file, head)
	}
	if err != nil {
		r.unreadable(file, err)
	}
}

// small reads a file document by document, so that a broken one does not hide the others.
func (r *reader) small(file string, data []byte) {
	text, problems := yamlfile.Text(file, data)
	if problems != nil {
		r.refuse(problems, nil, r.mentions(bytes.ReplaceAll(data, []byte{0}, nil)))
		return
	}
	manifests, definitions, passed := r.manifests, len(r.definitions), len(r.passed)
	s := splitter{in: bytes.NewReader(separateJSON(text)), yield: func(p piece) { r.piece(file, p, header{}) }}
	_ = s.yaml(false) // It is in memory, and within the limits.
	switch {
	case !r.lenient:
	case len(r.passed) > passed && len(r.definitions) > definitions && helmAction.Match(text):
		// A template's conditions can span documents, so even those that are YAML may never be applied.
		r.doubt(file, r.mentions(text))
	case r.manifests == manifests && len(r.passed) == passed && strings.EqualFold(filepath.Ext(file), ".json") && !json.Valid(text):
		// JSON with comments can pass for YAML that means something else.
		r.passOver(yamlfile.Problem{At: yamlfile.Position{File: file}, Message: "not valid JSON"}, false, r.mentions(text))
	}
}

// large reads an export item by item, and parses only the kinds that the model reads.
func (r *reader) large(file string, head []byte, rest io.Reader) error {
	// The items of a typed list may leave out their kind, which comes after them.
	var kindless []piece
	s := splitter{in: yamlfile.Decoded(head, io.MultiReader(bytes.NewReader(head), rest)), yield: func(p piece) {
		switch {
		case p.item && p.kind == "":
			if bytes.Contains(p.text, []byte("metadata")) {
				kindless = append(kindless, p)
			}
		case r.isOther(p.kind):
			r.manifests++
		case p.item:
			r.piece(file, p, header{})
		default:
			list := r.piece(file, p, header{})
			for _, item := range kindless {
				r.piece(file, item, list)
			}
			kindless = nil
		}
	}}
	text, _ := io.ReadAll(yamlfile.Decoded(head, bytes.NewReader(head)))
	var err error
	if beginsAsJSON(text[:min(len(text), largeFile/4)]) {
		err = s.json()
	} else {
		err = s.yaml(true)
	}
	for _, item := range kindless {
		r.piece(file, item, header{})
	}
	return err
}

// isOther reports whether a piece's kind is plainly none of the model's, nor a list.
func (r *reader) isOther(kind string) bool {
	return kind != "" && kind != unsure && !strings.HasSuffix(kind, "List") &&
		!slices.ContainsFunc(r.kinds, func(k model.Kind) bool { return strings.EqualFold(k.Name, kind) })
}

// piece reads one. If it is a list, it returns what its items are.
func (r *reader) piece(file string, p piece, inherited header) (items header) {
	// Such a template is valid YAML, in which each value that it computes reads as null.
	if bytes.Contains(p.text, []byte("#@")) && yttAction.Match(p.text) && r.mentions(p.text) != nil {
		r.refuse(yamlfile.Problems{{At: yamlfile.Position{File: file, Line: p.line}, Message: "this is a ytt template; render it first"}}, nil, r.mentions(p.text))
		return items
	}
	text, unset := r.substitute(p.text)
	documents, problems := yamlfile.ParseFrom(yamlfile.Position{File: file, Line: p.line}, text, yamlfile.Dumped)
	parsed := problems == nil
	for i := 0; parsed && i < len(documents); i++ {
		items = r.node(documents[i], documents[i].Root, inherited, &problems)
	}
	if problems == nil {
		return items
	}
	switch kinds := r.mentions(p.text); {
	case !parsed && unset != nil && parsesWithout(text):
		r.manifests++
		problems[0].Message = "it is not YAML until these have values: ${" + strings.Join(unset, "}, ${") + "}"
		r.passOver(problems[0], false, kinds)
	case !parsed && kinds == nil && (documents != nil || parsesWithout(p.text)) && !helmAction.Match(text):
		// A duplicate key, or a password with a quote, in an object of another kind.
		r.passOver(problems[0], false, nil)
	default:
		r.refuse(problems, p.text, kinds)
	}
	return items
}

// parsesWithout reports whether some text would be YAML if its variables were empty.
func parsesWithout(text []byte) bool {
	_, problems := yamlfile.Parse("", anyVariable.ReplaceAll(text, nil), yamlfile.Dumped)
	return problems == nil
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
