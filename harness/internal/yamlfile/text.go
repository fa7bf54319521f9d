package yamlfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"regexp"
	"unicode/utf16"
	"unicode/utf8"
)

// Text turns a file as an editor or a shell saved it into UTF-8 with LF
// line ends and no byte-order marks. Line numbers do not change.
func Text(file string, data []byte) ([]byte, Problems) {
	var problems Problems
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			problems.Addf(Position{File: file, Line: bytes.Count(data, []byte("\n")) + 1}, "the file is UTF-16 and is cut short; save it again")
			return nil, problems
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	data = bytes.ReplaceAll(data, []byte("\r\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	// Files joined with cat keep a mark at the start of each part.
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n\ufeff"), []byte("\n"))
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

// utf16Order recognises UTF-16 by its mark, or by the zero half of a first ASCII character.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}
