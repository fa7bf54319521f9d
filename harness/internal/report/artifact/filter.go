package artifact

import (
	"regexp"
	"strings"
)

// NamespacePrefix begins the namespace of every scenario. Five random characters end it.
const NamespacePrefix = "sim-"

var (
	anyNamespace = regexp.MustCompile(`(?:^|[^\w-])` + NamespacePrefix + `(?:[a-z0-9-]*-)?[a-z2-7]{5}\b`)
	// objectKey comes before an object's name, in klog's text form or in JSON.
	objectKey = `(?: (?:[A-Z]\w*|name)=|"name":)"`
	anyObject = regexp.MustCompile(objectKey + `|\breconcileID\b`)
)

// Filter picks one scenario's entries out of a log that many share. The zero value keeps them all.
type Filter struct {
	// Namespace is the scenario's own, with which its others begin.
	Namespace string
	// Names are those of its cluster-scoped objects.
	Names []string
	// Alone is set if no other scenario ran in the environment meanwhile.
	Alone bool
	// Excerpt asks for the last of the scenario's own entries, for the report.
	Excerpt bool
}

// apply returns the entries that are the scenario's, and the log without those that may be another's.
// An entry about no object stays in the log, and is the scenario's only if it is an error that no other can have caused.
func (f Filter) apply(log string) (kept string, own []string) {
	if f.Namespace == "" {
		return log, nil
	}
	names := make([]string, len(f.Names))
	for i, name := range f.Names {
		names[i] = regexp.QuoteMeta(name)
	}
	named := regexp.MustCompile(objectKey + `(?:` + strings.Join(names, "|") + `)"`)

	// A name of the scenario's own may look like another's namespace. The patterns are slow, so each gets as little text as it can.
	lookalike := strings.Contains(strings.Join(f.Names, " "), NamespacePrefix)
	inAnotherNamespace := func(entry string) bool {
		if lookalike && strings.Contains(entry, NamespacePrefix) {
			entry = named.ReplaceAllString(entry, "")
		}
		at := strings.Index(entry, NamespacePrefix)
		return at >= 0 && anyNamespace.MatchString(entry[max(0, at-1):])
	}

	var all, errorsToo []string
	shared := false
	for _, entry := range entries(log) {
		switch {
		case strings.Contains(entry, f.Namespace):
		case inAnotherNamespace(entry):
			shared = true
			continue
		case f.Names != nil && named.MatchString(entry):
		case !f.Alone && anyObject.MatchString(entry):
			shared = true
			continue
		default:
			all = append(all, entry)
			if isError(entry) {
				errorsToo = append(errorsToo, entry)
			}
			continue
		}
		all, own, errorsToo = append(all, entry), append(own, entry), append(errorsToo, entry)
	}
	if !shared {
		return log, errorsToo
	} else if f.Alone {
		own = errorsToo
	}
	return strings.Join(all, ""), own
}

// isError knows klog's text, and JSON that has an error's field.
func isError(entry string) bool {
	return entry[0] == 'E' || entry[0] == '{' && (strings.Contains(entry, `"err":`) || strings.Contains(entry, `"error":`))
}

// entries returns each line of a log together with the indented lines after it, since those can name its object.
func entries(log string) (all []string) {
	start, end := 0, 0
	for line := range strings.Lines(log) {
		if end += len(line); end == len(log) || log[end] != ' ' && log[end] != '\t' {
			all, start = append(all, log[start:end]), end
		}
	}
	return all
}
