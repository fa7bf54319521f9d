// Package yamlfile reads YAML and JSON as people save it, keeps the line of
// everything it reads, and reports all problems at once.
package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits bound the work that one file can cause.
type Limits struct {
	// Bytes is the size of the file.
	Bytes int
	// Depth is the nesting of mappings and lists.
	Depth int
	// AliasNodes is the number of values that aliases may add.
	AliasNodes int
}

// Authored are the limits for files that people write: scenarios and provider definitions.
var Authored = Limits{Bytes: 4 << 20, Depth: 64, AliasNodes: 100_000}

// Dumped are the limits for what a cluster prints.
var Dumped = Limits{Bytes: 128 << 20, Depth: 200, AliasNodes: 100_000}

// Document is one document of a file, with aliases and merge keys expanded.
type Document struct {
	File string
	Root *yaml.Node
}

// At returns the position of one of the document's nodes.
func (d Document) At(node *yaml.Node) Position { return Position{File: d.File, Line: node.Line} }

// ReadFile parses a file, without reading more of it than the limits allow.
func ReadFile(path string, limits Limits) ([]Document, Problems) {
	data, problems := Load(path, limits)
	if problems != nil {
		return nil, problems
	}
	return Parse(path, data, limits)
}

// Load returns a file's bytes, cut off just past the size limit.
func Load(path string, limits Limits) ([]byte, Problems) {
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, int64(limits.Bytes)+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	return data, nil
}

func unreadable(path string, err error) Problems {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return Problems{{At: Position{File: path}, Message: "cannot be read: " + err.Error()}}
}

// Parse returns the documents that are not empty. It returns those it could
// read even when there are problems.
func Parse(file string, data []byte, limits Limits) ([]Document, Problems) {
	return ParseFrom(Position{File: file, Line: 1}, data, limits)
}

// ParseFrom is Parse for a part of a file, which begins at a position.
func ParseFrom(start Position, data []byte, limits Limits) ([]Document, Problems) {
	file, skipped := start.File, start.Line-1
	var problems Problems
	if len(data) > limits.Bytes {
		problems.Addf(start, "the file is larger than the limit of %d MiB; split it", limits.Bytes>>20)
		return nil, problems
	}
	data, problems = Text(file, data)
	if problems != nil {
		problems[0].At.Line += skipped
		return nil, problems
	}
	var documents []Document
	x := expander{file: file, skipped: skipped, limits: limits, problems: &problems}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, problems
		} else if err != nil {
			problem := syntaxProblem(file, data, err)
			problem.At.Line += skipped
			return documents, append(problems, problem)
		}
		if len(node.Content) == 0 || IsNull(node.Content[0]) {
			continue
		}
		root := x.expand(node.Content[0], 1, nil)
		if x.refused {
			return nil, problems
		}
		documents = append(documents, Document{File: file, Root: root})
	}
}

var (
	syntaxLine    = regexp.MustCompile(`^line (\d+): `)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

func syntaxProblem(file string, data []byte, err error) Problem {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if m := syntaxLine.FindStringSubmatch(message); m != nil {
		line, _ = strconv.Atoi(m[1])
		message = message[len(m[0]):]
	}
	hint := "check the indentation, brackets and quotes from this line on"
	switch m := unknownAnchor.FindStringSubmatch(message); {
	case m != nil:
		before, _, _ := bytes.Cut(data, []byte("*"+m[1]))
		line, hint = bytes.Count(before, []byte("\n"))+1, "define it with &"+m[1]+" before this line"
	case strings.Contains(message, "max depth"):
		hint = "it is nested far deeper than the limit"
	case bytes.Contains(data, []byte("\n\t")):
		hint = "indent with spaces, not tabs"
	case bytes.Contains(data, []byte("\u00a0")):
		hint = "the file has no-break spaces; replace them with ordinary ones"
	}
	return Problem{At: Position{File: file, Line: line}, Message: "not valid YAML: " + message + "; " + hint}
}

// IsNull reports whether a node is YAML's null, or was left empty.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// Child returns the value of a key of a mapping, or nil.
func Child(node *yaml.Node, key string) *yaml.Node {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return nil
}

// Kind returns the document's kind, or nothing if it has none.
func (d Document) Kind() string {
	if kind := Child(d.Root, "kind"); kind != nil {
		return kind.Value
	}
	return ""
}
