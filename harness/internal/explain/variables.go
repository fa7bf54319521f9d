package explain

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/drone/envsubst/v2"
	"github.com/drone/envsubst/v2/parse"
	"go.yaml.in/yaml/v3"
)

// dollar is an escaped dollar, or a variable whose default may hold others.
var dollar = regexp.MustCompile(`\$\$|\$\{(?:[^{}\n]|\{[^{}\n]*\})+\}`)

// padded is ${ NAME }, which clusterctl accepts and envsubst does not.
var padded = regexp.MustCompile(`\$\{\s*(\w+)\s*\}`)

// A variable without a value gets other braces while its YAML is parsed, where { would begin a mapping.
const blankOpen, blankClose = "$\u27e6", "\u27e7"

// anyVariable is one before or after substitution.
var anyVariable = regexp.MustCompile(dollar.String() + "|" + regexp.QuoteMeta(blankOpen) + `\w+` + blankClose)

var restoreBraces = strings.NewReplacer(blankOpen, "${", blankClose, "}")

// substitute gives variables their values as clusterctl does, and returns the names of those without one. It goes
// expression by expression, so that a shell script which clusterctl could not read spoils nothing else.
func (r *reader) substitute(text []byte) (out []byte, unset []string) {
	if !bytes.Contains(text, []byte("${")) {
		return text, nil
	}
	blank := func(name string) string {
		if !slices.Contains(unset, name) {
			unset = append(unset, name)
		}
		return blankOpen + name + blankClose
	}
	out = dollar.ReplaceAllFunc(text, func(match []byte) []byte {
		source := padded.ReplaceAllString(string(match), "$${${1}}")
		tree, err := parse.Parse(source)
		if err != nil {
			return match
		}
		use, isVariable := tree.Root.(*parse.FuncNode)
		if isVariable {
			if _, set := r.lookup(use.Param); !set && (len(use.Args) == 0 || !slices.Contains([]string{"=", ":=", ":-"}, use.Name)) {
				return []byte(blank(use.Param))
			}
		}
		// The default is worked out even when it is not needed, so its blanks count only if they show.
		before := len(unset)
		value, err := envsubst.Eval(source, func(name string) string {
			if value, set := r.lookup(name); set || isVariable && name == use.Param {
				return value
			}
			return blank(name)
		})
		if !strings.Contains(value, blankOpen) {
			unset = unset[:before]
		}
		if err != nil {
			return match
		}
		return []byte(value)
	})
	return out, unset
}

// lookup reads the environment. NAMESPACE is clusterctl's target namespace, so objects without one follow it.
func (r *reader) lookup(name string) (string, bool) {
	if name != "NAMESPACE" {
		return os.LookupEnv(name)
	}
	if r.namespace == "" {
		r.namespace = os.Getenv(name)
	}
	if r.namespace == "" {
		return "default", true
	}
	return r.namespace, true
}

func restoreBlanks(node *yaml.Node) {
	if strings.Contains(node.Value, blankOpen) {
		node.Value = restoreBraces.Replace(node.Value)
	}
	for _, child := range node.Content {
		restoreBlanks(child)
	}
}
