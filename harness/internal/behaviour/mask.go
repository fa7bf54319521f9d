package behaviour

import (
	"regexp"
	"strings"
)

// masked stands for whatever is generated.
const masked = "*"

var (
	// generated matches what differs from run to run wherever it is found.
	generated = regexp.MustCompile(strings.Join([]string{
		`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*(Z|[+-]\d\d:?\d\d)?`, // a time
		`(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})`,             // a UUID
		`(?i:\b[0-9a-f]{2}(:[0-9a-f]{2}){5,}\b)`,                     // a MAC address or a thumbprint
		`\b(\d{1,3}(\.\d{1,3}){3}|localhost)(:\d+)?\b`,               // an address, with its port
		`\b[0-9a-f]{8,}\b`, // a digest, or a number too large to have been chosen
	}, "|"))
	// suffix matches what Kubernetes adds to a name, and its hashes: they have no vowels, nor digits that look like those. A long number goes too, or it would by chance.
	suffix = regexp.MustCompile(`-([bcdfghjklmnpqrstvwxz2456789]{5,10}|\d{5,})\b`)
	// identifier matches the end of the path of a field that a cloud or the system fills in as it counts, or at random.
	identifier = regexp.MustCompile(`(\b(?i:u?u?ids?|crn|port|ref)|[a-z](U?U?IDs?|Ids?|CRN|Port|Ref))$|\bids\.\w+$`)
	withDigit  = regexp.MustCompile(`\w*\d\w*`)
)

// masker takes what is generated out of the names, paths and values of one scenario.
type masker struct {
	namespace string
	// clean takes credentials out.
	clean func(string) string
	// Most of an object's texts are in each of its versions.
	texts       map[string]string
	identifiers map[string]bool
}

func (m *masker) text(text string) string {
	out, known := m.texts[text]
	if !known {
		out = strings.ReplaceAll(m.clean(text), m.namespace, "NAMESPACE")
		out = suffix.ReplaceAllString(generated.ReplaceAllString(out, masked), "-"+masked)
		m.texts[text] = out
	}
	return out
}

func (m *masker) value(path, value string) string {
	isID, known := m.identifiers[path]
	if !known {
		// An item of a list may be a name and a value.
		isID = identifier.MatchString(strings.TrimSuffix(path, ".value"))
		m.identifiers[path] = isID
	}
	if value = m.text(value); isID {
		return withDigit.ReplaceAllString(value, masked)
	}
	return value
}
