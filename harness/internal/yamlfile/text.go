package yamlfile

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text turns a file as an editor or a shell saved it into UTF-8 with LF
// line ends and no byte-order marks. Line numbers do not change.
func Text(file string, data []byte) ([]byte, Problems) {
	var problems Problems
	text, _, _ := transform.Bytes(unicode.BOMOverride(unmarked(data)), data)
	if mangled := []byte("\ufffd"); bytes.HasSuffix(text, mangled) && !bytes.HasSuffix(data, mangled) {
		problems.Addf(Position{File: file, Line: bytes.Count(text, []byte("\n")) + 1}, "the file is UTF-16 and is cut short; save it again")
		return nil, problems
	}
	data = bytes.ReplaceAll(text, []byte("\r\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	// Files joined with cat keep a mark at the start of each part.
	data = bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n"))
	data = bytes.TrimSuffix(data, []byte("\x1a"))

	line := 1
	for rest := data; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		switch {
		case r == '\n':
			line++
		case r == utf8.RuneError && size == 1:
			problems.Addf(Position{File: file, Line: line}, "byte 0x%02x is not UTF-8; save the file as UTF-8", rest[0])
			return nil, problems
		case r < ' ' && r != '\t', r >= 0x7f && r < 0xa0 && r != 0x85:
			problems.Addf(Position{File: file, Line: line}, "control character %U is not allowed; is this a text file?", r)
			return nil, problems
		}
		rest = rest[size:]
	}
	return joinSurrogates(data), nil
}

var escapedPair = regexp.MustCompile(`(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}`)

// joinSurrogates rewrites the one escape of JSON that YAML lacks, which Python and PowerShell use for emoji.
func joinSurrogates(data []byte) []byte {
	if !bytes.Contains(data, []byte(`\u`)) || !json.Valid(data) {
		return data
	}
	return escapedPair.ReplaceAllFunc(data, func(escape []byte) []byte {
		var text string
		if len(escape) == len(`\\`) || json.Unmarshal([]byte(`"`+string(escape)+`"`), &text) != nil {
			return escape
		}
		return []byte(text)
	})
}

// Decoded returns a stream as UTF-8, given its first bytes. The rest of Text's work is left to each part of it.
func Decoded(head []byte, whole io.Reader) io.Reader {
	return transform.NewReader(whole, unicode.BOMOverride(unmarked(head)))
}

// unmarked decodes a file without a byte-order mark. The format allows UTF-16 there, which shows in the zero half of its first character.
func unmarked(data []byte) transform.Transformer {
	if zero := bytes.IndexByte(data[:min(len(data), 2)], 0); zero >= 0 {
		return unicode.UTF16(unicode.Endianness(zero == 1), unicode.IgnoreBOM).NewDecoder()
	}
	return transform.Nop
}
