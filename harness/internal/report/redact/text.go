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

// ShortestSecret keeps values such as "true" or "admin", which were only found beside a credential's name, from blanking ordinary words.
const ShortestSecret = 6

// credentialWord ends the name of a field, variable or flag that holds a credential.
// Secret alone, in that case, is the kind, which logs put before an object's name.
const credentialWord = `(?:password|passwd|passphrase|passcode|(?:admin|[-_])pass|[-_]pwd|token|key[-_]?data|` +
	`(?:api|private|secret|access|account|certificate|encryption|signing)[-_]?key|[\w-]secret|(?-i:\bsecret|\bSECRET))`

// credentialEnds are the ways in which that can end, in lower case. Looking for them first spares most text the patterns.
var credentialEnds = []string{"password", "passwd", "passphrase", "passcode", "pass", "pwd", "token", "key", "data", "secret"}

// A rule's pattern has one group, which is the credential. It is tried only on text that its hint accepts, which is far cheaper.
type rule struct {
	hint    func(string) bool
	pattern *regexp.Regexp
}

func hinted(part, pattern string) rule {
	return rule{func(s string) bool { return strings.Contains(s, part) }, regexp.MustCompile(pattern)}
}

// named returns a rule whose pattern has NAME in the place of credentialWord.
func named(pattern string) rule {
	return rule{mayAssign, regexp.MustCompile(`(?i)` + strings.ReplaceAll(pattern, "NAME", credentialWord))}
}

// mayAssign reports whether a line in lower case has the end of a credentialWord, and then what could give it a value.
func mayAssign(line string) bool {
	for _, end := range credentialEnds {
		for _, rest, found := strings.Cut(line, end); found; _, rest, found = strings.Cut(rest, end) {
			if next := strings.TrimLeft(rest, " \t\\\"'"); strings.HasPrefix(next, ":") || strings.HasPrefix(next, "=") || strings.Contains(line, "--") {
				return true
			}
		}
	}
	return false
}

// privateKey removes even a key that was cut short, to the end of its body.
var privateKey = hinted("PRIVATE KEY", `(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.*?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|[\w+/=\s\\]*))`)

// lineRules stay within a line, so the few lines of a large log that have a hint bear the cost.
var lineRules = []rule{
	hinted("eyj", `(eyJ[\w-]+=*\.[\w-]+=*\.[\w-]*)`),
	hinted("bearer", `(?i)bearer\s+([\w.~+/-]{8,}=*)`),
	hinted("authorization", `(?i)authorization\W{1,6}(?:basic|bearer)\s+([\w.~+/-]+=*)`),
	// A URL's password. The user may be empty or have an @, and the password a slash, unless it then reads as a port and a path.
	hinted("@", `://[^\s/:"\[]*:((?:[^\s/"\\]|\\.)+|\d*[^\s/\d"][^\s"]*)@`),
	// A token in the place of the user.
	hinted("@", `://([\w-]{20,})@`),
	// user:password@host with no scheme, as govc takes it.
	hinted("@", `(?:^|[\s="'])[\w.@%-]+:([^\s/"']+)@(?:[\w-]+\.[\w-]|localhost)`),
	// JSON in a quoted string; JSON and klog; single quotes; assignments and flags.
	named(`NAME\\"\s*[:=]\s*\\"(.*?)\\"`),
	named(`NAME(?:"\s*:|\s*[:=])\s*"((?:[^"\\\n]|\\.)+)"`),
	named(`NAME'?[ \t]*[:=][ \t]*'([^'\n]+)'`),
	named(`(?:NAME[ \t]*=[ \t]*|--[\w-]*NAME[ \t]+)([^\s"'\\=](?:[^\s"\\]|\\[^"n\s])*)`),
	// YAML, also in a quoted string. Further on in a line a colon is more likely to be an error's, but in a flow mapping.
	named(`(?:^|\\n)[ \t-]*[\w.-]*NAME:[ \t]+([^\s"'|>{](?:[^"\\\r\n]|\\[^"n])*)`),
	named(`(?:[{,][ \t]*[\w.-]*|_[\w.-]*)NAME:[ \t]+([^\s"'{\\][^\s,}"\\]*)`),
	// A map or a struct, as Go prints it.
	named(`[\s\[{][\w.-]*NAME:([^\s"'{&<\[\]}\\][^\s\]},"\\]*)`),
}

// Find returns what Text would remove for its shape, so that it can be removed where it has lost that shape too.
func Find(s string) (values []string) {
	applyRules(s, func(value string) {
		if len(value) < ShortestSecret || strings.Contains(value, Mark) {
			return
		}
		values = append(values, value)
		if unescaped, err := url.PathUnescape(value); err == nil && unescaped != value {
			values = append(values, unescaped)
		}
	})
	return values
}

// Text returns s without the given values, whether plain, quoted, URL-escaped
// or base64-encoded, and without whatever looks like a credential: PEM private
// keys, bearer tokens, JWTs, passwords in URLs and assignments such as token=x.
func Text(s string, secrets []string) string { return For(secrets)(s) }

// For returns Text for one set of values. Preparing them costs more than redacting a short text.
func For(secrets []string) func(string) string {
	if len(secrets) == 0 {
		return func(s string) string { return applyRules(s, func(string) {}) }
	}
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
		return Text(out.String(), nil)
	}
}

func applyRules(s string, found func(string)) string {
	s = privateKey.apply(s, s, found)
	var out strings.Builder
	out.Grow(len(s))
	for line := range strings.Lines(s) {
		lower := strings.ToLower(line)
		for _, r := range lineRules {
			line = r.apply(line, lower, found)
		}
		out.WriteString(line)
	}
	return out.String()
}

func (r rule) apply(s, hinting string, found func(string)) string {
	if !r.hint(hinting) {
		return s
	}
	var out strings.Builder
	end := 0
	for _, match := range r.pattern.FindAllStringSubmatchIndex(s, -1) {
		// What has been redacted stays as it is.
		if s[match[2]:match[3]] == Mark {
			continue
		}
		found(s[match[2]:match[3]])
		out.WriteString(s[end:match[2]] + Mark)
		end = match[3]
	}
	return out.String() + s[end:]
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
