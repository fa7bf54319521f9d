package history

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/result"
)

var thing = Key{Kind: "Thing", Namespace: "a", Name: "t"}

func keepAll(line map[string]any) map[string]any { return line }

// saved returns the file of a record whose lines are the header, two events, a reconcile, two versions and the end.
func saved(t *testing.T, redact func(map[string]any) map[string]any) []byte {
	t.Helper()
	r := NewRecord(at(9), []Version{
		{Key: thing, At: at(2), Object: Object{"whole": int64(1<<53 + 1), "part": 0.5, "list": []any{int64(3)}, "password": "hunter2"}},
		{Key: thing, At: at(5)},
	}, Event{At: at(1), Type: StepBegan}, Event{At: at(4), Type: Stall, Span: &Span{From: at(3), To: at(4), Who: "toy"}})
	r.Reconciles = []Reconcile{{Manager: "toy", Object: thing, Began: at(2), Ended: at(3), Again: time.Hour}}
	var file bytes.Buffer
	if err := Save(&file, Header{Began: at(0), Scenario: result.Scenario{Steps: []result.Step{{Line: 3}}}}, r, redact); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// edited returns a file with its text changed, and a checksum to match.
func edited(t *testing.T, file []byte, edit func(string) string) []byte {
	t.Helper()
	reader, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(reader)
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = io.WriteString(writer, edit(string(text)))
	_ = writer.Close()
	return out.Bytes()
}

func TestLoadGivesWhatWasSaved(t *testing.T) {
	header, r, err := Load(bytes.NewReader(saved(t, keepAll)))
	if err != nil {
		t.Fatal(err)
	}
	if !header.Began.Equal(at(0)) || header.Redacted || header.Scenario.Steps[0].Line != 3 || !r.Until.Equal(at(9)) {
		t.Errorf("got %+v until %s", header, r.Until)
	}
	if want := (Object{"whole": int64(1<<53 + 1), "part": 0.5, "list": []any{int64(3)}, "password": "hunter2"}); !reflect.DeepEqual(r.At(at(4)).Get(thing), want) {
		t.Errorf("got %#v", r.At(at(4)).Get(thing))
	}
	if r.At(at(5)).Get(thing) != nil || r.At(at(1)).Get(thing) != nil {
		t.Error("the object exists before it came or after it went")
	}
	if len(r.Events) != 2 || !r.Events[1].Span.From.Equal(at(3)) || r.Events[1].Span.Who != "toy" || r.Reconciles[0].Again != time.Hour || !r.Reconciles[0].Ended.Equal(at(3)) {
		t.Errorf("got %+v and %+v", r.Events, r.Reconciles)
	}
}

func TestLoadKnowsThatARecordWasRedacted(t *testing.T) {
	header, r, err := Load(bytes.NewReader(saved(t, func(line map[string]any) map[string]any {
		if version := Object(line).Map("version"); version["object"] != nil {
			return map[string]any{"version": map[string]any{"key": version["key"], "at": version["at"], "object": map[string]any{"password": "***"}}}
		}
		return line
	})))
	if err != nil || !header.Redacted || r.Latest().Last(thing).Text("password") != "***" {
		t.Errorf("got %+v, %v", header, err)
	}
}

func TestLoadNamesTheLineThatIsDamaged(t *testing.T) {
	file := saved(t, keepAll)
	replace := func(old, with string) []byte {
		return edited(t, file, func(text string) string { return strings.Replace(text, old, with, 1) })
	}
	for want, damaged := range map[string][]byte{
		"1: not a record":                           []byte("apiVersion: simctl/v1\n"),
		"1: the record is cut short":                edited(t, file, func(string) string { return "" }),
		`1: the record's apiVersion is "simctl/v2"`: replace("simctl/v1", "simctl/v2"),
		"2: the stepBegan event is incomplete":      replace(`"steps":[{`, `"steps":[],"other":[{`),
		"2: the failed event is incomplete":         replace(`"stepBegan"`, `"failed"`),
		"3: the stall event is incomplete, or out":  replace("16:41Z", "16:48Z"),
		"4: invalid character":                      replace(`{"reconcile"`, `reconcile`),
		"4: this is neither":                        replace(`{"reconcile"`, `{"other"`),
		"6: the version of Thing t is out of order": replace("16:45Z", "16:41Z"),
		"7: this is neither":                        replace("16:49Z", "16:44Z"),
		"7: the record is cut short":                edited(t, file, func(text string) string { before, _, _ := strings.Cut(text, `{"until"`); return before }),
		"8: the record goes on after its end":       append(bytes.Clone(file), file...),
	} {
		if _, _, err := Load(bytes.NewReader(damaged)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPropertyADamagedFileIsRefusedOrUnchanged(t *testing.T) {
	file, random := saved(t, keepAll), rand.New(rand.NewPCG(2, 3))
	_, want, _ := Load(bytes.NewReader(file))
	for i := range file {
		if _, _, err := Load(bytes.NewReader(file[:i])); err == nil {
			t.Errorf("the first %d of %d bytes load", i, len(file))
		}
		damaged := bytes.Clone(file)
		damaged[i] ^= 1 << random.IntN(8)
		// Some bytes of gzip's own header mean nothing.
		if _, got, err := Load(bytes.NewReader(damaged)); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("with byte %d changed, it loads as another record", i)
		}
	}
}

func TestACredentialThatIsOneOfSimctlsWordsLeavesTheRecordReadable(t *testing.T) {
	var blank func(map[string]any) map[string]any
	blank = func(object map[string]any) map[string]any {
		clean := maps.Clone(object)
		for key, value := range clean {
			switch value := value.(type) {
			case string:
				clean[key] = "[redacted]"
			case map[string]any:
				clean[key] = blank(value)
			}
		}
		return clean
	}
	var file bytes.Buffer
	if err := Save(&file, Header{Began: at(0)}, NewRecord(at(2), nil, Event{At: at(1), Type: Wrote, Text: "secret", Write: &Write{Verb: Create}}), blank); err != nil {
		t.Fatal(err)
	}
	if _, r, err := Load(&file); err != nil || r.Events[0].Type != Wrote || r.Events[0].Write.Verb != Create || r.Events[0].Text == "secret" {
		t.Errorf("got %+v, %v", r, err)
	}
}
