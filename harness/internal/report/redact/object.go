package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

var (
	credentialName = regexp.MustCompile(`(?i)` + credentialWord + `$`)
	yamlCredential = regexp.MustCompile(`(?i)^([\s-]*)["']?[\w.-]*` + credentialWord + `["']?:[ \t]`)
	secretKind     = regexp.MustCompile(`kind["']?:\s*["']?Secret\b`)
	secretData     = regexp.MustCompile(`\b(?:data|stringData)["']?:`)
	bootstrapToken = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)
	gzipMagic      = []byte{0x1f, 0x8b}
)

// Object returns a deep copy of a decoded JSON object with no Secret data,
// last-applied annotation, password, token or private key, even inside a string
// such as a bootstrap file's content. A Secret keeps the names of its keys.
func Object(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	name, _ := object["name"].(string)
	secret := object["kind"] == "Secret"
	out := make(map[string]any, len(object))
	for key, v := range object {
		switch {
		case key == lastApplied:
		case secret && (key == "data" || key == "stringData"):
			out[key] = blank(v)
		case isCredential(key, v), key == "value" && isCredential(name, v):
			out[key] = Mark
		default:
			out[key] = value(v)
		}
	}
	return out
}

// isCredential spares references such as passwordFrom and switches such as automountServiceAccountToken.
func isCredential(name string, v any) bool {
	switch v := v.(type) {
	case string:
		return v != "" && namesCredential(name)
	case int64, float64:
		return namesCredential(name)
	}
	return false
}

func namesCredential(name string) bool {
	lower := strings.ToLower(name)
	return slices.ContainsFunc(credentialEnds, func(end string) bool { return strings.HasSuffix(lower, end) }) && credentialName.MatchString(name)
}

func blank(data any) any {
	keys, ok := data.(map[string]any)
	if !ok {
		return Mark
	}
	out := make(map[string]any, len(keys))
	for key := range keys {
		out[key] = Mark
	}
	return out
}

func value(v any) any {
	switch v := v.(type) {
	case map[string]any:
		return Object(v)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = value(item)
		}
		return out
	case string:
		return content(v)
	}
	return v
}

// YAML is Text for a file of manifests. It leaves out each document that is a Secret.
func YAML(text string) string {
	documents := strings.Split(text, "\n---\n")
	for i := range documents {
		documents[i] = content(documents[i])
	}
	return strings.Join(documents, "\n---\n")
}

// content cleans a string that may be a whole file, encoded or not.
func content(s string) string {
	if len(s) < minFragment {
		return s
	}
	if secretKind.MatchString(s) && secretData.MatchString(s) {
		return Mark
	}
	if decoded, err := base64.StdEncoding.DecodeString(s); err == nil {
		if bytes.HasPrefix(decoded, gzipMagic) || content(string(decoded)) != string(decoded) {
			return Mark
		}
	}
	if s = Text(yamlValues(s), nil); !strings.Contains(s, ".") {
		return s
	}
	return bootstrapToken.ReplaceAllString(s, Mark)
}

// yamlValues removes the value of each credential in YAML text, with the lines indented under it.
func yamlValues(s string) string {
	if !mayAssign(strings.ToLower(s)) {
		return s
	}
	var out strings.Builder
	within := -1
	for line := range strings.Lines(s) {
		if within >= 0 && len(line)-len(strings.TrimLeft(line, " \t")) > within {
			continue
		}
		within = -1
		if m := yamlCredential.FindStringSubmatch(line); m != nil {
			within = len(m[1])
			line = m[0] + Mark + line[len(strings.TrimRight(line, "\n")):]
		}
		out.WriteString(line)
	}
	return out.String()
}
