package explain

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/kustomize"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// folder builds a kustomization. Any other folder is searched, and holds more than manifests, so what cannot be read is passed over.
func (r *reader) folder(root string) {
	files, unfollowed, kustomizations := r.search(root)
	tops, parts := []string{root}, partsOf(kustomizations)
	if r.lenient = kustomizations[filepath.Clean(root)] == nil; r.lenient {
		tops = slices.DeleteFunc(slices.Sorted(maps.Keys(kustomizations)), func(dir string) bool {
			return parts[kustomize.RealPath(dir)] || kustomizations[dir].Kind == "Component"
		})
	}
	defer func() { r.lenient = false }()
	used, failed := map[string]bool{}, false
	for _, dir := range tops {
		failed = !r.build(dir, used) || failed
	}
	for _, dir := range slices.Sorted(maps.Keys(kustomizations)) {
		// Kustomizations that include each other are below no top.
		if k := kustomizations[dir]; r.lenient && !failed && k.Kind != "Component" && !used[k.file] {
			failed = !r.build(dir, used)
		}
	}
	for _, path := range unfollowed {
		target := kustomize.RealPath(path)
		info, err := os.Stat(path)
		searched := err == nil && info.IsDir() && strings.HasPrefix(target+"/", kustomize.RealPath(root)+"/")
		if r.lenient && !searched && !parts[target] {
			r.passf("Passed over %s, which is not a file; if it is a link to a folder, give it with -f", path)
		}
	}
	for _, path := range files {
		dir := filepath.Dir(path)
		for kustomizations[dir] == nil && dir != filepath.Clean(root) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		if kustomizations[dir] == nil && !parts[kustomize.RealPath(path)] {
			r.file(path)
			continue
		}
		if used[kustomize.RealPath(path)] || r.problems != nil {
			continue
		}
		if kinds := r.mentionedIn(path); kinds != nil && failed {
			r.doubt(path, kinds)
		} else if kinds != nil {
			r.passf("Passed over %s, which is no part of a kustomization that was built", path)
		}
	}
}

// search returns the manifests below a folder, the links and pipes that may lead to more, and the kustomization of each folder that has one.
func (r *reader) search(root string) (files, unfollowed []string, kustomizations map[string]*kustomization) {
	kustomizations = map[string]*kustomization{}
	// The separator makes WalkDir follow a root that is a symbolic link.
	root += string(filepath.Separator)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		hidden := path != root && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			r.problems.Addf(yamlfile.Position{File: path}, "cannot be read: %v", err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
		default:
			isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				if !hidden && (isManifest || err == nil && info.IsDir()) {
					unfollowed = append(unfollowed, path)
				}
			} else if k := readKustomization(path); k != nil {
				kustomizations[filepath.Dir(path)] = k
			} else if isManifest && (!hidden || r.mentionedIn(path) != nil) {
				files = append(files, path)
			}
		}
		return nil
	})
	return files, unfollowed, kustomizations
}

var (
	helmAction = regexp.MustCompile(`\{\{-? *(\.[A-Z]|\$|/\*|(include|define|template|tpl|toYaml|range|with|if|end)\b)`)
	yttAction  = regexp.MustCompile(`(?m): +#@ |^ *#@(overlay/| if | for )`)
	// apiGroup finds where a text gives a group, and plainKind where it gives a kind that is no template.
	apiGroup  = regexp.MustCompile(`api(?:Version|Group)["']? *: *["']?([a-z0-9.-]+)`)
	plainKind = regexp.MustCompile(`\bkind["']? *: *["']?[A-Z]`)
	word      = regexp.MustCompile(`[A-Za-z][\w.-]*`)
)

func (r *reader) mentionedIn(path string) []string {
	text, _ := yamlfile.Load(path, yamlfile.Authored)
	return r.mentions(bytes.ReplaceAll(text, []byte{0}, nil)) // It may be UTF-16.
}

// mentions returns the model's kinds that some text may hold, though it cannot be parsed.
func (r *reader) mentions(text []byte) []string {
	words := map[string]bool{}
	for _, w := range word.FindAll(text, -1) {
		words[strings.ToLower(strings.TrimSuffix(string(w), "List"))] = true
	}
	anyGroup, anyKind := !apiGroup.Match(text), !plainKind.Match(text)
	_, managers := r.model.Gates()
	var kinds []string
	for _, k := range r.kinds {
		group, name := words[k.Group], words[strings.ToLower(k.Name)]
		if k == model.DeploymentKind && !slices.ContainsFunc(managers, func(name string) bool { return words[name] }) {
			continue
		}
		// A word such as zone proves nothing unless it is given as a kind.
		if group && (name || anyKind) || anyGroup && name && regexp.MustCompile(`kind["']? *: *["']?`+k.Name+`\b`).Match(text) {
			kinds = append(kinds, k.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}

// passOver notes something that could not be read, and may hold objects of some kinds.
func (r *reader) passOver(problem yamlfile.Problem, helm bool, kinds []string) {
	file := problem.At.File
	if r.passed = append(r.passed, problem); len(r.passed) == 1 || r.passed[len(r.passed)-2].At.File != file {
		if helm {
			r.passf("Passed over %s, which looks like a Helm template", file)
		} else {
			r.passf("Passed over %s", strings.TrimSuffix(problem.Error(), "."))
		}
	}
	r.doubt(file, kinds)
}

// passf notes the first few files that are passed over, and counts the rest.
func (r *reader) passf(format string, args ...any) {
	if r.passedFiles++; r.passedFiles <= maxNotes {
		r.gapf(format, args...)
	}
}

func (r *reader) doubt(file string, kinds []string) {
	if kinds != nil && !slices.Contains(r.doubtful, file) {
		r.doubtful = append(r.doubtful, file)
	}
	r.unread = slices.Compact(slices.Sorted(slices.Values(append(r.unread, kinds...))))
}
