package history

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// FileName is that of a saved record, in its scenario's folder of the artifacts.
const FileName = "record.jsonl.gz"

// formatVersion changes when a release could misjudge a record of another.
const formatVersion = "simctl/v1"

// line is one of a saved record. The first has the header, the last the end, and each other one thing that happened.
type line struct {
	APIVersion string     `json:"apiVersion,omitempty"`
	Header     *Header    `json:"header,omitempty"`
	Event      *Event     `json:"event,omitempty"`
	Version    *Version   `json:"version,omitempty"`
	Reconcile  *Reconcile `json:"reconcile,omitempty"`
	Until      time.Time  `json:"until,omitzero"`
	Redacted   bool       `json:"redacted,omitempty"`
}

// Save writes a record as compressed lines of JSON. redact returns a copy of decoded JSON without its credentials.
func Save(w io.Writer, header Header, r *Record, redact func(map[string]any) map[string]any) error {
	// Only the monotonic clock is sure to keep the order, and a file cannot hold it.
	began := header.Began
	wall := func(t time.Time) time.Time { return began.Round(0).UTC().Add(t.Sub(began)) }
	header.Began = wall(began)
	lines := []line{{APIVersion: formatVersion, Header: &header}}
	for _, e := range r.Events {
		if e.At = wall(e.At); e.Span != nil {
			e.Span = &Span{From: wall(e.Span.From), To: wall(e.Span.To), Who: e.Span.Who}
		}
		lines = append(lines, line{Event: &e})
	}
	for _, run := range r.Reconciles {
		run.Began, run.Ended = wall(run.Began), wall(run.Ended)
		lines = append(lines, line{Reconcile: &run})
	}
	// The versions of one object go together, since they compress best so.
	for _, key := range r.AllKeys() {
		for _, v := range r.Of(key) {
			v.At = wall(v.At)
			lines = append(lines, line{Version: &v})
		}
	}
	compressed := gzip.NewWriter(w)
	encoder := json.NewEncoder(compressed)
	end := line{Until: wall(r.Until)}
	for _, l := range lines {
		var tree map[string]any
		data, err := json.Marshal(l)
		if err == nil {
			err = kjson.Unmarshal(data, &tree)
		}
		if err != nil {
			return err
		}
		clean := redact(tree)
		restoreStructure(clean, tree)
		end.Redacted = end.Redacted || !reflect.DeepEqual(clean, tree)
		if err := encoder.Encode(clean); err != nil {
			return err
		}
	}
	return errors.Join(encoder.Encode(end), compressed.Close())
}

// structure holds the paths in a line to what simctl itself chose. A credential may be a word such as "create", but none can be in these.
var structure = [][]string{
	{"apiVersion"}, {"header", "began"}, {"header", "provider"}, {"header", "status"}, {"version", "at"}, {"reconcile", "began"}, {"reconcile", "ended"},
	{"event", "at"}, {"event", "type"}, {"event", "span"}, {"event", "problem", "origin"}, {"event", "write", "verb"}, {"event", "expectation", "type"},
}

func restoreStructure(clean, original Object) {
	for _, path := range structure {
		last := len(path) - 1
		if value, parent := original.Field(path...), clean.Map(path[:last]...); value != nil && parent != nil {
			parent[path[last]] = value
		}
	}
}

// Load reads what Save wrote. An error begins with the number of its line.
func Load(from io.Reader) (Header, *Record, error) {
	text, err := gzip.NewReader(from)
	if err != nil {
		return Header{}, nil, fmt.Errorf("1: not a record of simctl's: %w", err)
	}
	var header *Header
	r, decoder := NewRecord(time.Time{}, nil), json.NewDecoder(text)
	n := 1
	for ; r.Until.IsZero(); n++ {
		var data json.RawMessage
		var l line
		if err = decoder.Decode(&data); err == nil {
			// This one keeps whole numbers whole, as the API server's client does.
			err = kjson.Unmarshal(data, &l)
		}
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			err = errors.New("the record is cut short")
		case err != nil:
		case n == 1 && (l.APIVersion != formatVersion || l.Header == nil):
			err = fmt.Errorf("the record's apiVersion is %q, and this simctl reads %q", l.APIVersion, formatVersion)
		case n == 1:
			header = l.Header
		default:
			header.Redacted = l.Redacted
			err = r.load(l, len(header.Scenario.Steps))
		}
		if err != nil {
			return Header{}, nil, fmt.Errorf("%d: %w", n, err)
		}
	}
	// Only reading to the end compares the checksum.
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return Header{}, nil, fmt.Errorf("%d: %w", n, cmp.Or(err, errors.New("the record goes on after its end")))
	}
	return *header, r, nil
}

func (r *Record) load(l line, steps int) error {
	switch {
	case l.Event != nil:
		if n := len(r.Events); !l.Event.complete(steps) || n > 0 && l.Event.At.Before(r.Events[n-1].At) {
			return fmt.Errorf("the %s event is incomplete, or out of order", l.Event.Type)
		}
		r.Events = append(r.Events, *l.Event)
		r.history.last = Latest(r.history.last, l.Event.At)
	case l.Reconcile != nil:
		r.Reconciles = append(r.Reconciles, *l.Reconcile)
	case l.Version != nil:
		if earlier := r.history.versions[l.Version.Key]; earlier != nil && l.Version.At.Before(earlier[len(earlier)-1].At) {
			return fmt.Errorf("the version of %s is out of order", l.Version.Key)
		}
		r.history.put(*l.Version)
		r.history.last = Latest(r.history.last, l.Version.At)
	case l.Until.IsZero() || l.Until.Before(r.history.last):
		return errors.New("this is neither something that happened nor an end that follows all of that")
	default:
		r.Until = l.Until
	}
	return nil
}

// complete reports whether an event has the parts that its type calls for.
func (e *Event) complete(steps int) bool {
	complete, hasParts := map[EventType]bool{
		Failed: e.Problem != nil, Expecting: e.Expectation != nil, RulesDue: e.Rules != nil, Wrote: e.Write != nil, Mentioned: e.Mention != nil,
		StepBegan: e.Step >= 0 && e.Step < steps, Watching: e.Scope != nil, FaultBegan: e.Fault != nil, CrashSet: e.Fault != nil,
		Baseline: e.Span != nil, Stall: e.Span != nil, Decided: e.Span != nil, Synced: e.Span != nil && e.Sync != nil,
	}[e.Type]
	return complete || !hasParts
}
