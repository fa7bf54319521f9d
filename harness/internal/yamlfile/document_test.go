package yamlfile

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

type sample struct {
	Name   string            `json:"name"`
	Names  []string          `json:"names,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	On     bool              `json:"on,omitempty"`
	Count  int               `json:"count,omitempty"`
	Free   map[string]any    `json:"free,omitempty"`
	At     Position          `json:"-"`
}

func read(text string) (s sample, problems Problems) {
	documents, problems := Parse("f", []byte(text), Authored)
	for _, d := range documents {
		problems = append(problems, Decode(d, &s)...)
	}
	return s, problems
}

func utf16Of(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestSavedFormsReadAlike(t *testing.T) {
	const clean = "name: né\nnames: [no, 01, 1e3, true]\nlabels: {a: b}\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "CRLF": crlf, "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE": utf16Of("\ufeff"+crlf, binary.LittleEndian), "UTF-16BE": utf16Of("\ufeff"+clean, binary.BigEndian),
		"UTF-16 without a mark": utf16Of(clean, binary.LittleEndian), "UTF-16BE without a mark": utf16Of(clean, binary.BigEndian),
		"comments and anchors": "name: né # why\nnames: [&n no, 01, 1e3, true]\nlabels: {<<: [{a: b}, {a: *n}]}\n---\n",
	} {
		got, problems := read(text)
		if problems != nil || got.Name != "né" || fmt.Sprint(got.Names, got.Labels) != "[no 01 1e3 true] map[a:b]" || got.At.Field("labels").Line != 3 {
			t.Errorf("%s: got %+v, %v", name, got, problems)
		}
	}
}

func TestProblems(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for text, want := range map[string]string{
		"name: a\nnmes: []":            `f:2: unknown key "nmes" in the document; did you mean "names"`,
		"name: a\nname: b":             `f:2: duplicate key "name", first on line 1`,
		"on: true":                     `f:1: the document needs "name"`,
		"name: a\non: yes\ncount: 1.5": "f:2: on must be true or false, not \"yes\"\nf:3: count must be a whole number",
		"name: a\nnames: b":            "f:2: names must be a list",
		"name: a\nlabels:":             "f:2: labels has no value",
		"name: a\nnames:\n\t- b":       "f:3: not valid YAML",
		"name: a\nnames: *b":           "f:2: not valid YAML: unknown anchor",
		"name: a\n# \xe9":              "f:2: byte 0xe9 is not UTF-8",
		"free: &a {b: *a}":             "nested deeper than the limit of 64",
		bomb:                           "aliases expand to more than the limit",
		"free: " + strings.Repeat("[", 100) + strings.Repeat("]", 100): "nested deeper than the limit",
		strings.Repeat("#", Authored.Bytes+1):                          "larger than the limit of 4 MiB",
	} {
		if _, problems := read(text); !strings.Contains(problems.Error(), want) {
			t.Errorf("%.40q: got %q, want %q", text, problems.Error(), want)
		}
	}
}

func TestFreeFormValues(t *testing.T) {
	got, _ := read("free: {name: 1, a: 01, b: no, c: 2, d: 1.5, e: null, f: true, defaultMode: 0644, labels: {x: true}, values: [1]}")
	want := map[string]any{
		"name": "1", "a": "01", "b": "no", "c": int64(2), "d": 1.5, "e": nil, "f": true, "defaultMode": int64(0o644),
		"labels": map[string]any{"x": "true"}, "values": []any{"1"},
	}
	if !reflect.DeepEqual(got.Free, want) {
		t.Errorf("got %#v", got.Free)
	}
}

func TestPropertyAnyTextSurvivesJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	alphabet := []rune("ab01 :#-{}[]&*!|>'\"%@`,\n\té世")
	for range 500 {
		runes := make([]rune, random.IntN(12))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		text, _ := json.Marshal(sample{Name: string(runes)})
		if got, problems := read(string(text)); problems != nil || got.Name != string(runes) {
			t.Fatalf("%s: got %q, %v", text, got.Name, problems)
		}
	}
}

func TestPropertyDamageGetsALine(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	rejected := 0
	for range 3000 {
		text := []byte("name: &n a\nnames: [b, *n]\nlabels: {<<: {c: d}}\nfree: {e: [1, {f: g}]}\n")
		for range 1 + random.IntN(3) {
			text[random.IntN(len(text))] = byte(random.IntN(128))
		}
		_, problems := read(string(text))
		for _, p := range problems {
			if rejected++; p.At.File != "f" || p.At.Line < 1 {
				t.Fatalf("%q: %v has no place", text, p)
			}
		}
	}
	if rejected == 0 {
		t.Error("no damage was noticed")
	}
}
