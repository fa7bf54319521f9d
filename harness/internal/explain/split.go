package explain

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

const (
	// largeFile is the size beyond which a list is read item by item. Parsed whole, it would take 35 times as much.
	largeFile = 2 << 20
	// maxFile only ends an endless input. Memory goes with what is kept, not with this.
	maxFile int64 = 2 << 30
)

// piece is a document, or one item of a list.
type piece struct {
	line int
	text []byte
	// item is true for an item. Its list comes after it, as a piece without items.
	item bool
	// kind is set if it is plain without parsing the text.
	kind string
}

// splitter cuts a stream of UTF-8 into pieces, and holds only one at a time.
type splitter struct {
	in    io.Reader
	yield func(piece)
	// read and lines count all input so far, and mark is read as of the last piece.
	read, mark int64
	lines      int
}

func (s *splitter) Read(p []byte) (int, error) {
	switch {
	case s.read > maxFile:
		return 0, fmt.Errorf("the file is larger than the limit of %d GiB; split it", maxFile>>30)
	case s.read-s.mark > int64(yamlfile.Dumped.Bytes):
		return 0, fmt.Errorf("one object is larger than the limit of %d MiB; check that this is a file of manifests", yamlfile.Dumped.Bytes>>20)
	}
	n, err := s.in.Read(p)
	s.read, s.lines = s.read+int64(n), s.lines+bytes.Count(p[:n], newline)
	return n, err
}

var newline = []byte("\n")

func (s *splitter) emit(p piece) {
	if len(p.text) > 0 {
		s.mark = s.read
		s.yield(p)
	}
}

var (
	itemsKey = regexp.MustCompile(`^items:\s*(#.*)?$`)
	anchor   = regexp.MustCompile(`(?m)^[ -]*(\S+: +)?&[\w-]+( |$)`)
	oneWord  = regexp.MustCompile(`^\w+$`)
)

// yaml cuts at document markers, as kubectl does. With byItem it also cuts a list in block style.
func (s *splitter) yaml(byItem bool) error {
	lines := bufio.NewReader(s)
	document, item := piece{line: 1}, piece{}
	// indent is that of the dashes while inList. begun is true once the document has more than comments and directives.
	var indent int
	var begun, listNext, inList bool
	endItem := func() {
		// Later items may refer to an anchor, so from one on the list stays whole.
		if bytes.IndexByte(item.text, '&') >= 0 && anchor.Match(item.text) {
			document.text, inList = append(document.text, item.text...), false
		} else {
			s.emit(item)
		}
		item = piece{}
	}
	endDocument := func(next int) {
		endItem()
		s.emit(document)
		document, begun, listNext, inList = piece{line: next}, false, false, false
	}
	for n := 1; ; n++ {
		raw, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if len(raw) == 0 {
			endDocument(n)
			return nil
		}
		line := bytes.TrimRight(bytes.TrimPrefix(raw, []byte("\ufeff")), "\r\n")
		content := bytes.TrimLeft(line, " ")
		depth, dash := len(line)-len(content), isMarker(content, "-")
		switch {
		case len(content) == 0 || content[0] == '#' || !begun && line[0] == '%':
		case isMarker(line, "---"):
			if begun {
				endDocument(n)
			}
			begun = len(bytes.TrimSpace(line)) > len("---")
		case inList && depth > indent:
		default:
			if endItem(); inList || listNext || byItem && !begun {
				inList, indent = dash && (!inList || depth == indent), depth
			}
			if inList {
				item = piece{line: n, item: true}
			}
			begun, listNext = true, byItem && itemsKey.Match(line)
		}
		p, own := &document, 0
		if inList {
			p, own = &item, indent+len("- ")
		}
		if len(line) > own && (depth == own || inList && dash && depth == indent) {
			p.noteKind(line[own:])
		}
		p.text = append(append(p.text, line...), '\n')
	}
}

// noteKind takes a line that begins with one of the piece's own keys. With two kinds it has no plain one.
func (p *piece) noteKind(line []byte) {
	kind, found := bytes.CutPrefix(line, []byte("kind: "))
	if found && p.kind == "" && oneWord.Match(kind) {
		p.kind = string(kind)
	} else if found {
		p.kind = unsure
	}
}

// unsure is the kind of a piece that has one, though only parsing can tell which.
const unsure = "?"

func isMarker(line []byte, marker string) bool {
	rest, found := bytes.CutPrefix(line, []byte(marker))
	return found && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t')
}

// beginsAsJSON reports whether the head of a file could be that of JSON objects or arrays.
func beginsAsJSON(head []byte) bool {
	if head = bytes.TrimSpace(head); len(head) == 0 || head[0] != '{' && head[0] != '[' {
		return false
	}
	for decoder := json.NewDecoder(bytes.NewReader(head)); ; {
		if err := decoder.Decode(&json.RawMessage{}); err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// jsonSplitter cuts values that follow one another, as jq and cat leave them.
type jsonSplitter struct {
	*splitter
	*json.Decoder
}

// line is that of the decoder's place.
func (s jsonSplitter) line() int {
	ahead, _ := io.ReadAll(s.Buffered())
	return 1 + s.lines - bytes.Count(ahead, newline)
}

func (s *splitter) json() error {
	j := jsonSplitter{s, json.NewDecoder(s)}
	for {
		token, err := j.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case token == json.Delim('['):
			err = j.items()
		case token == json.Delim('{'):
			err = j.object()
		}
		var syntax *json.SyntaxError
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("the JSON stops short on line %d; check that the file is whole", s.lines+1)
		case errors.As(err, &syntax):
			return fmt.Errorf("not valid JSON from line %d on: %w", j.line(), err)
		case err != nil:
			return err
		}
	}
}

func (s jsonSplitter) items() error {
	for s.More() {
		var raw json.RawMessage
		if err := s.Decode(&raw); err != nil {
			return err
		}
		var head struct{ Kind string }
		_ = json.Unmarshal(raw, &head) // Parsing the piece tells what is wrong with it.
		s.emit(piece{line: s.line() - bytes.Count(raw, newline), text: raw, item: true, kind: head.Kind})
	}
	_, err := s.Token()
	return err
}

func (s jsonSplitter) object() error {
	p := piece{line: s.line(), text: []byte("{")}
	for separator := ""; s.More(); separator = "," {
		key, err := s.Token()
		if err != nil {
			return err
		}
		value := json.RawMessage("null")
		if key != "items" {
			err = s.Decode(&value)
		} else if token, _ := s.Token(); token == json.Delim('[') {
			err = s.items()
		} else if token != nil {
			err = fmt.Errorf("items must be a list, on line %d", s.line())
		}
		if err != nil {
			return err
		}
		name, _ := json.Marshal(key)
		p.text = fmt.Appendf(p.text, "%s\n%s: %s", separator, name, value)
	}
	if _, err := s.Token(); err != nil {
		return err
	}
	p.text = append(p.text, '}')
	s.emit(p)
	return nil
}
