package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/semver"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// absolute is the same for every path that leads to one file.
func absolute(path string) string {
	abs := path
	if !filepath.IsAbs(path) {
		// The system takes .. from where the working folder really is, and $PWD may lead there through a link.
		dir, _ := os.Getwd()
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
		abs = filepath.Join(dir, path)
	}
	if target, err := filepath.EvalSymlinks(abs); err == nil {
		return target
	}
	return abs
}

// Relative returns a path as seen from the working folder, so that a command that holds it works in another clone too.
func Relative(path string) string { return relativeTo(".", path) }

// relativeTo never returns what could be taken for a name, a version or a flag.
func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) || dir != "." {
		// A link in the last element stays, since the files that a scenario names are found beside that.
		resolved := filepath.Join(absolute(filepath.Dir(path)), filepath.Base(path))
		if isFolder(path) {
			resolved = absolute(path)
		}
		if relative, err := filepath.Rel(absolute(dir), resolved); err == nil {
			path = relative
		}
	}
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "~") || isName(path) || semver.IsValid(path) {
		return "./" + path
	}
	return path
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// path adds a file or a folder.
func (l *loader) path(path string) {
	if isFolder(path) {
		l.folder(path)
	} else {
		l.file(path, false)
	}
}

// firstVisit is false for a file or folder that was reached before, by any path. So links cannot loop.
func (l *loader) firstVisit(path string) bool {
	path = absolute(path)
	first := !l.read[path]
	l.read[path] = true
	return first
}

var (
	yamlExtension = regexp.MustCompile(`(?i)\.ya?ml$`)
	anyExtension  = regexp.MustCompile(`(?i)\.[a-z]+$`)
)

// folder adds the YAML files of a folder and of those in it, through links too. Hidden ones are left out.
func (l *loader) folder(dir string) {
	if !l.firstVisit(dir) {
		return
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.problems.Addf(yamlfile.Position{File: dir}, "cannot be read: %v", errors.Unwrap(err))
	}
	for _, entry := range entries {
		path, isYAML := filepath.Join(dir, entry.Name()), yamlExtension.MatchString(entry.Name())
		switch info, err := os.Stat(path); {
		case strings.HasPrefix(entry.Name(), "."):
		case err != nil && (isYAML || !anyExtension.MatchString(path)):
			l.problems.Addf(yamlfile.Position{File: path}, "cannot be read: %v; if it is a link, mend or remove it", errors.Unwrap(err))
		case err == nil && info.IsDir():
			l.folder(path)
		case isYAML:
			l.file(path, true)
		}
	}
}

func (l *loader) file(path string, inFolder bool) {
	if !l.firstVisit(path) {
		return
	}
	text, problems := yamlfile.Load(path, yamlfile.Authored)
	if l.problems = append(l.problems, problems...); problems == nil {
		l.parse(path, text, false, inFolder)
	}
}

// ours reports whether a document is meant for simctl, however wrong or incomplete it is.
func ours(d yamlfile.Document) bool {
	version := yamlfile.Child(d.Root, "apiVersion")
	return version != nil && strings.HasPrefix(version.Value, "simctl") || yamlfile.Child(d.Root, "steps") != nil || d.Kind() == scenario.Kind ||
		d.Root.Kind == yaml.SequenceNode && slices.ContainsFunc(d.Root.Content, func(step *yaml.Node) bool { return yamlfile.Child(step, "expect") != nil })
}

// parse adds a file's documents. In a folder, a file that has nothing for simctl is passed over. Part of a file never is.
func (l *loader) parse(path string, text []byte, builtIn, inFolder bool) {
	documents, problems := yamlfile.Parse(path, text, yamlfile.Authored)
	if inFolder && (!slices.ContainsFunc(documents, ours) || len(documents) == 1 && isConfig(documents[0])) {
		l.unparsed = append(l.unparsed, problems...)
		// It is still an error to name such a file.
		delete(l.read, absolute(path))
		return
	}
	if l.problems = append(l.problems, problems...); documents == nil && problems == nil {
		l.problems.Addf(yamlfile.Position{File: path, Line: 1}, "the file is empty; `simctl show zone-lifecycle` prints a scenario to start from")
	}
	first := len(l.Entries)
	for i, d := range documents {
		switch kind := d.Kind(); {
		case kind == cloud.Kind:
			l.definition(d)
		case kind == scenario.Kind || kind == "" && ours(d) && d.Root.Kind == yaml.MappingNode:
			s := &scenario.Scenario{}
			l.problems = append(l.problems, yamlfile.Decode(d, s, l.Format.Keys()...)...)
			s.BuiltIn = builtIn
			l.Entries = append(l.Entries, Entry{Scenario: s, text: text, doc: d})
		case isConfig(d):
			l.problems.Addf(d.At(d.Root), "this is a config, and no scenario; name it with --config")
		case kind != "" && ours(d):
			l.problems.Addf(d.At(yamlfile.Child(d.Root, "kind")), "unknown kind %q; %s", kind, yamlfile.Suggest(kind, []string{scenario.Kind, cloud.Kind}))
		case i > 0 && ours(documents[i-1]):
			l.problems.Addf(d.At(d.Root), "this is not a scenario; if it belongs to the one above, remove the --- between them")
		default:
			l.problems.Addf(d.At(d.Root), "this is not a scenario; one begins with apiVersion: %s and kind: %s", scenario.APIVersion, scenario.Kind)
		}
	}
	for i := first; i < len(l.Entries); i++ {
		l.Entries[i].shared = len(l.Entries) > first+1
	}
}
