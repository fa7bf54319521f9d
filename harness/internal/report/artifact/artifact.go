// Package artifact saves the logs and objects of one scenario, with credentials left out.
package artifact

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/report/redact"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// Folder is where one scenario's artifacts go. With no Root, nothing is written.
type Folder struct {
	Root, Name string
	Secrets    []string
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9-]+`)

// FolderName returns a name that is safe on any file system, and differs for different scenarios and repeats.
func FolderName(scenario string, repeat int) string {
	name := unsafeInName.ReplaceAllString(strings.ToLower(scenario), "-")
	if name != scenario {
		name = fmt.Sprintf("%s_%.4x", name, sha256.Sum256([]byte(scenario)))
	}
	if repeat > 0 {
		name = fmt.Sprintf("%s.%d", name, repeat)
	}
	return name
}

func (f Folder) write(name, text string) (path string, err error) {
	if f.Root == "" {
		return "", nil
	}
	path = filepath.Join(f.Root, f.Name, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// The file is listed first, so that even a run that is killed leaves none unlisted.
	list, err := os.OpenFile(filepath.Join(f.Root, listName), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintln(list, filepath.Join(f.Name, name))
	return path, errors.Join(err, list.Close(), os.WriteFile(path, []byte(redact.Text(text, f.Secrets)), 0o644))
}

// listName is the file of a root that lists what simctl wrote below it. Anything else there is the user's.
const listName = ".simctl-files"

// Clear removes the logs and dumps that earlier runs wrote, and the folders that this leaves empty.
func Clear(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	list, _ := root.ReadFile(listName)
	for name := range strings.Lines(string(list) + listName) {
		name = strings.TrimSuffix(name, "\n")
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if folder, err := root.Lstat(filepath.Dir(name)); err == nil && folder.IsDir() {
			_ = root.Remove(filepath.Dir(name))
		}
	}
	return nil
}

// notInYAML matches the characters that JSON leaves as they are, and YAML reads only when they are escaped.
var notInYAML = regexp.MustCompile(`[\x7f-\x9f\x{feff}\x{fffe}\x{ffff}]`)

// SaveObjects writes objects.yaml, which `simctl explain -f` can read. An object that cannot be written does not stop the others.
func (f Folder) SaveObjects(objects []map[string]any) error {
	if f.Root == "" {
		return nil
	}
	var documents []string
	var errs []error
	for _, object := range objects {
		document, err := json.Marshal(redact.Object(object))
		if err == nil {
			document, err = yaml.JSONToYAML(notInYAML.ReplaceAllFunc(document, func(c []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(c)[0]) }))
		}
		if errs = append(errs, err); err == nil {
			documents = append(documents, string(document))
		}
	}
	_, err := f.write("objects.yaml", strings.Join(documents, "---\n"))
	return errors.Join(append(errs, err)...)
}

// shortestSecret keeps a Secret's values such as "true" or "admin" from blanking ordinary words.
const shortestSecret = 6

// SecretData returns the values of an object if it is a Secret.
func SecretData(object map[string]any) []string {
	if object["kind"] != "Secret" {
		return nil
	}
	var values []string
	for _, field := range []string{"data", "stringData"} {
		entries, _ := object[field].(map[string]any)
		for _, entry := range entries {
			value, _ := entry.(string)
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && field == "data" {
				value = string(decoded)
			}
			if len(value) >= shortestSecret && !strings.Contains(value, "${") {
				values = append(values, value)
			}
		}
	}
	return values
}

// Scrub takes credentials out of all that an outcome quotes. What identifies the scenario stays as it is.
func Scrub(outcome *result.Scenario, secrets []string) {
	clean := redact.For(secrets)
	for _, part := range []reflect.Value{
		reflect.ValueOf(&outcome.Steps), reflect.ValueOf(outcome.Failure), reflect.ValueOf(&outcome.Warnings),
		reflect.ValueOf(&outcome.Timeline), reflect.ValueOf(&outcome.Logs),
	} {
		scrub(part, clean)
	}
}

func scrub(value reflect.Value, clean func(string) string) {
	switch value.Kind() {
	case reflect.Pointer:
		scrub(value.Elem(), clean)
	case reflect.Slice:
		for i := range value.Len() {
			scrub(value.Index(i), clean)
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			scrub(field, clean)
		}
	case reflect.String:
		// Named string types are enumerations, and not quotations.
		if value.Type() == reflect.TypeFor[string]() {
			value.SetString(clean(value.String()))
		}
	default:
	}
}
