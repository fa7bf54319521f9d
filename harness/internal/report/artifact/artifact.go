// Package artifact saves the logs and objects of one scenario, with credentials left out.
package artifact

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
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

func (f Folder) write(name string, data []byte) (path string, err error) {
	if f.Root == "" {
		return "", nil
	}
	path = filepath.Join(f.Root, f.Name, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(redact.Text(string(data), f.Secrets)), 0o644)
}

// SaveObjects writes objects.yaml, which `simctl explain -f` can read.
func (f Folder) SaveObjects(objects []map[string]any) error {
	if f.Root == "" {
		return nil
	}
	var documents [][]byte
	for _, object := range objects {
		document, err := yaml.Marshal(redact.Object(object))
		if err != nil {
			return err
		}
		documents = append(documents, document)
	}
	_, err := f.write("objects.yaml", bytes.Join(documents, []byte("---\n")))
	return err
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
