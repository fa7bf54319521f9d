// Package template turns a provider's shipped templates into objects: it
// substitutes variables as clusterctl does, or lays out a repository for
// clusterctl itself, and makes a scenario's edits. It talks to no API server.
package template

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/drone/envsubst/v2"
	"github.com/drone/envsubst/v2/parse"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
)

// MissingError lists the variables that have neither a value nor a default.
type MissingError []string

func (e MissingError) Error() string {
	return fmt.Sprintf("the template has no value for %s; add each to the step's variables", strings.Join(e, ", "))
}

// padded matches ${ NAME }, which clusterctl accepts and envsubst does not.
var padded = regexp.MustCompile(`\$\{\s*(\w+)\s*\}`)

// Substitute replaces the variables in a template's text. One that the map lacks must have a default.
func Substitute(text []byte, variables map[string]string) ([]byte, error) {
	source := padded.ReplaceAllString(string(text), "$${${1}}")
	tree, err := parse.Parse(source)
	if err != nil {
		return nil, err
	}
	var missing MissingError
	seen := map[string]bool{}
	var visit func(parse.Node)
	visit = func(node parse.Node) {
		switch n := node.(type) {
		case *parse.ListNode:
			for _, child := range n.Nodes {
				visit(child)
			}
		case *parse.FuncNode:
			// As in clusterctl, a variable's first use says whether it has a default.
			if _, set := variables[n.Param]; !set && !seen[n.Param] && len(n.Args) == 0 {
				missing = append(missing, n.Param)
			}
			seen[n.Param] = true
		}
	}
	visit(tree.Root)
	if missing != nil {
		slices.Sort(missing)
		return nil, missing
	}
	out, err := envsubst.Eval(source, func(name string) string { return variables[name] })
	return []byte(out), err
}

// Objects parses YAML documents by kubectl's rules. It is an error if there is none.
func Objects(text []byte) ([]scenario.Object, error) {
	var objects []scenario.Object
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		data, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			data, err = yaml.YAMLToJSON(data)
		}
		if err == nil && string(data) == "null" {
			continue
		}
		var u unstructured.Unstructured
		if err == nil {
			err = u.UnmarshalJSON(data)
		}
		if err != nil {
			return nil, fmt.Errorf("object %d: %w", len(objects)+1, err)
		}
		objects = append(objects, u.Object)
	}
	if objects == nil {
		return nil, errors.New("it has no objects")
	}
	return objects, nil
}

// Names returns the names of the objects of a kind.
func Names(objects []scenario.Object, kind string) []string {
	var names []string
	for _, object := range objects {
		if u := (unstructured.Unstructured{Object: object}); u.GetKind() == kind {
			names = append(names, u.GetName())
		}
	}
	return names
}

// CheckKinds returns an error unless the objects have every kind of with, and none of without.
func CheckKinds(objects []scenario.Object, with, without []string) error {
	kinds := slices.Compact(slices.Sorted(slices.Values(cloud.Kinds(objects))))
	for _, kind := range with {
		if !slices.Contains(kinds, kind) {
			return fmt.Errorf("generated no %s, only %v", kind, kinds)
		}
	}
	for _, kind := range without {
		if names := Names(objects, kind); names != nil {
			return fmt.Errorf("generated %s %v, and should have generated none", kind, names)
		}
	}
	return nil
}
