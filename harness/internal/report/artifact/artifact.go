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
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/outdir"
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

// Write writes a file that holds no credentials, and returns its path. The name gives way to a file of the user's, as in outdir.
func (f Folder) Write(name string, data []byte) (path string, err error) {
	if f.Root == "" {
		return "", nil
	}
	return outdir.Reports(f.Root).Write(filepath.Join(f.Name, name), data)
}

func (f Folder) write(name, text string) (path string, err error) {
	return f.Write(name, []byte(redact.Text(text, f.Secrets)))
}

// SaveTree copies the files that another program has written to a folder.
func (f Folder) SaveTree(dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		text := string(data)
		if filepath.Ext(name) == ".yaml" {
			text = redact.YAML(text)
		}
		_, err = f.write(name, text)
		return err
	})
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

// SecretData returns the values of an object if it is a Secret, and the credentials inside those that are files.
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
			values = append(append(values, value), redact.Find(value)...)
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < redact.ShortestSecret || strings.Contains(value, "${") })
}

// Scrub takes credentials out of all that an outcome quotes. What identifies the scenario stays as it is.
func Scrub(outcome *result.Scenario, secrets []string) {
	clean := redact.For(secrets)
	for _, part := range []reflect.Value{
		reflect.ValueOf(&outcome.Steps), reflect.ValueOf(outcome.Failure), reflect.ValueOf(&outcome.Warnings),
		reflect.ValueOf(&outcome.Timeline), reflect.ValueOf(&outcome.Logs), reflect.ValueOf(&outcome.Description),
		reflect.ValueOf(&outcome.Lacks), reflect.ValueOf(&outcome.Rules), reflect.ValueOf(outcome.Evidence),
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
