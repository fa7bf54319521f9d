// Package redact keeps Secret data and credentials out of reports and artifacts.
package redact

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Mark stands where something was removed.
const Mark = "[redacted]"

// minFragment is the shortest part of an encoded value that is unlikely to occur by chance.
const minFragment = 8

// credentialWord ends the name of a field, variable or flag that holds a credential.
const credentialWord = `(?:password|passwd|passphrase|token|(?:api|private|secret|access|certificate)[-_]?key|key[-_]?data|client[-_]?secret)`

// A rule is tried only on text that holds one of its hints, which is far cheaper than its pattern.
type rule struct {
	hints       []string
	pattern     *regexp.Regexp
	replacement string
}

var credentialHints = []string{"pass", "token", "key", "clientsecret", "client-secret", "client_secret"}

var rules = []rule{
	// A key that was cut short is removed to the end of its body.
	{[]string{"PRIVATE KEY"}, regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.*?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|[\w+/=\s\\]*)`), Mark},
	{[]string{"eyj"}, regexp.MustCompile(`eyJ[\w-]+=*\.[\w-]+=*\.[\w-]*`), Mark},
	{[]string{"bearer"}, regexp.MustCompile(`(?i)(bearer\s+)[\w.~+/-]{8,}=*`), "${1}" + Mark},
	{[]string{"authorization"}, regexp.MustCompile(`(?i)(authorization\W{1,6}(?:basic|bearer)\s+)[\w.~+/-]+=*`), "${1}" + Mark},
	{[]string{"@"}, regexp.MustCompile(`(://[^\s/:@]+:)[^\s/]+@`), "${1}" + Mark + "@"},
	{credentialHints, regexp.MustCompile(`(?i)(` + credentialWord + `\\"\s*[:=]\s*\\").*?\\"`), "${1}" + Mark + `\"`},
	{credentialHints, regexp.MustCompile(`(?i)(` + credentialWord + `(?:"\s*:|\s*=)\s*")(?:[^"\\\n]|\\.)+"`), "${1}" + Mark + `"`},
	{credentialHints, regexp.MustCompile(`(?i)(` + credentialWord + `[ \t]*=[ \t]*')[^'\n]+'`), "${1}" + Mark + `'`},
	{credentialHints, regexp.MustCompile(`(?i)(` + credentialWord + `[ \t]*=[ \t]*|--[\w-]*` + credentialWord + `[ \t]+)[^\s"'\\=][^\s"]*`), "${1}" + Mark},
}

// Text returns s without the given values, whether plain, quoted, URL-escaped
// or base64-encoded, and without whatever looks like a credential: PEM private
// keys, bearer tokens, JWTs, passwords in URLs and assignments such as token=x.
func Text(s string, secrets []string) string { return For(secrets)(s) }

// For returns Text for one set of values. Preparing them costs more than redacting a short text.
func For(secrets []string) func(string) string {
	var forms []string
	for _, secret := range secrets {
		forms = append(forms, spellings(secret)...)
	}
	// Longest first, so that a value which holds another goes whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Mark)
	}
	values := strings.NewReplacer(pairs...)
	return func(s string) string {
		// Replace would copy a large log twice.
		var out strings.Builder
		out.Grow(len(s))
		_, _ = values.WriteString(&out, s)
		return applyRules(out.String())
	}
}

func applyRules(s string) string {
	s = rules[0].apply(s, s)
	// The other rules stay within a line, so the few lines of a large log that have a hint bear the cost.
	var out strings.Builder
	out.Grow(len(s))
	for line := range strings.Lines(s) {
		lower := strings.ToLower(line)
		for _, r := range rules[1:] {
			line = r.apply(line, lower)
		}
		out.WriteString(line)
	}
	return out.String()
}

func (r rule) apply(s, hinting string) string {
	if !slices.ContainsFunc(r.hints, func(hint string) bool { return strings.Contains(hinting, hint) }) {
		return s
	}
	return r.pattern.ReplaceAllString(s, r.replacement)
}

func spellings(secret string) []string {
	if secret == "" {
		return nil
	}
	quoted := strconv.Quote(secret)
	forms := []string{secret, quoted[1 : len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret)}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(secret)))
		// Inside a longer encoded text, such as user:password, the value starts at one of three offsets.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			from, to := (offset*8+5)/6, (offset+len(secret))*8/6
			if to-from >= minFragment {
				forms = append(forms, encoded[from:to])
			}
		}
	}
	return forms
}
