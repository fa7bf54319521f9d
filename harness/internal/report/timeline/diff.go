package timeline

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
)

const (
	maxDiffLines  = 12
	maxLineLength = 240
	// maxInline is the longest added or removed mapping that is shown on one line.
	maxInline = 70
)

// tidy returns a copy of an object that is safe to show, without its identity and bookkeeping.
func tidy(key history.Key, object history.Object) map[string]any {
	if object == nil {
		return map[string]any{}
	}
	// Items of a list may come without their kind, by which redact knows a Secret.
	shallow := maps.Clone(object)
	shallow["kind"] = key.Kind
	metadata := maps.Clone(object.Map("metadata"))
	for _, field := range []string{"name", "namespace", "uid", "resourceVersion", "generation", "managedFields", "creationTimestamp", "deletionGracePeriodSeconds"} {
		delete(metadata, field)
	}
	if owners := object.Items("metadata", "ownerReferences"); owners != nil {
		var names []any
		for _, owner := range owners {
			names = append(names, owner.Text("kind")+" "+owner.Text("name"))
		}
		metadata["ownerReferences"] = names
	}
	shallow["metadata"] = map[string]any(metadata)
	out := redact.Object(shallow)
	delete(out, "kind")
	delete(out, "apiVersion")
	return out
}

// diff has a line for each field that was added (+), removed (-) or changed (~).
func diff(before, after map[string]any) []string {
	var d differ
	d.mappings("", before, after)
	slices.SortStableFunc(d.lines, func(a, b string) int { return rank(a) - rank(b) })
	if more := len(d.lines) - maxDiffLines; more > 1 {
		return append(d.lines[:maxDiffLines:maxDiffLines], fmt.Sprintf("and %d more fields", more))
	}
	return d.lines
}

// rank puts failure domains first, so that they survive the cut.
func rank(line string) int {
	path, _, _ := strings.Cut(line, ": ")
	switch {
	case strings.Contains(path, "ailureDomain"):
		return 0
	case strings.Contains(path, ".deprecated."):
		return 3
	case strings.Contains(path, "conditions["):
		return 2
	}
	return 1
}

type differ struct{ lines []string }

func (d *differ) mappings(path string, before, after map[string]any) {
	for _, field := range union(before, after) {
		if field == "observedGeneration" {
			continue
		}
		at := path + "." + field
		if strings.ContainsAny(field, "./") {
			at = path + "[" + field + "]"
		}
		d.values(strings.TrimPrefix(at, "."), before[field], after[field])
	}
}

func (d *differ) values(path string, before, after any) {
	if reflect.DeepEqual(before, after) {
		return
	}
	if old, ok := keyed(path, before); ok {
		if current, ok := keyed(path, after); ok && len(old)+len(current) > 0 {
			for _, key := range union(old, current) {
				d.values(path+"["+key+"]", old[key], current[key])
			}
			return
		}
	}
	old, wasMap := before.(map[string]any)
	current, isMap := after.(map[string]any)
	switch {
	case wasMap && isMap, before == nil && isMap && unfold(path, current), after == nil && wasMap && unfold(path, old):
		d.mappings(path, old, current)
	case before == nil:
		d.add("+ " + path + ": " + show(after))
	case after == nil:
		d.add("- " + path + ": " + show(before))
	default:
		d.add("~ " + path + ": " + shorten(show(before), maxLineLength/3) + " → " + show(after))
	}
}

func (d *differ) add(line string) { d.lines = append(d.lines, shorten(line, maxLineLength)) }

// unfold reports whether a mapping that came or went is shown field by field.
func unfold(path string, m map[string]any) bool {
	return path == "metadata" || len(m) > 0 && (!strings.Contains(path, ".") || len(show(m)) > maxInline)
}

// keyed indexes conditions by type and other lists by name, if every item has its own.
func keyed(path string, v any) (map[string]any, bool) {
	list, ok := v.([]any)
	if !ok {
		return nil, v == nil
	}
	items := map[string]any{}
	for _, item := range list {
		fields, _ := item.(map[string]any)
		object := history.Object(fields)
		key := object.Text("name")
		if strings.HasSuffix(path, "conditions") {
			key, item = object.Text("type"), condition(object)
		} else {
			fields = maps.Clone(fields)
			delete(fields, "name")
			item = fields
		}
		if key == "" || items[key] != nil {
			return nil, false
		}
		items[key] = item
	}
	return items, true
}

func condition(c history.Object) string {
	text := c.Text("status")
	if why := strings.Trim(c.Text("reason")+": "+c.Text("message"), ": "); why != "" && why != c.Text("type") {
		text += " (" + why + ")"
	}
	return text
}

func union(a, b map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func show(v any) string {
	if s, ok := v.(string); ok && s != "" {
		return strings.Join(strings.Fields(s), " ")
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return fmt.Sprint(v)
	}
	return strings.TrimSpace(out.String())
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
