package timeline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

var start = time.Unix(1000, 0)

func at(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

func version(t *testing.T, seconds int, kind, name, content string) history.Version {
	t.Helper()
	v := history.Version{Key: history.Key{Kind: kind, Namespace: "ns", Name: name}, At: at(seconds)}
	if err := json.Unmarshal([]byte(content), &v.Object); err != nil {
		t.Fatal(err)
	}
	return v
}

func render(entries []result.Entry) string {
	var out strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&out, "%g %s/%s %s\n", e.Seconds, e.Type, e.Hop, e.Text)
		for _, line := range e.Diff {
			fmt.Fprintf(&out, "  %s\n", line)
		}
	}
	return out.String()
}

func role(kind string) history.Role { return history.Role(strings.ToLower(kind)) }

func TestBuild(t *testing.T) {
	record := history.NewRecord(at(9), []history.Version{
		version(t, 1, "Cluster", "web", `{"metadata": {"resourceVersion": "1", "labels": {"a": "b"}}, "status": {"failureDomains": [{"name": "z1"}],
			"conditions": [{"type": "Ready", "status": "False", "reason": "Waiting"}, {"type": "Paused", "status": "False"}]}}`),
		version(t, 3, "Cluster", "web", `{"metadata": {"resourceVersion": "2", "managedFields": [{}], "labels": {"a": "b"}}, "status": {"observedGeneration": 2,
			"failureDomains": [{"name": "z2", "controlPlane": true}],
			"conditions": [{"type": "Paused", "status": "False", "lastTransitionTime": "x"}, {"type": "Ready", "status": "True", "reason": "Ready"}]}}`),
		version(t, 4, "Secret", "s", `{"data": {"a": "aHVudGVyMg=="}}`),
		version(t, 5, "Secret", "s", `{"metadata": {"deletionTimestamp": "now"}, "data": {"a": "b3RoZXI="}}`),
		version(t, 6, "Secret", "s", `null`),
	},
		history.Event{At: at(7), Type: history.Call, Source: "vcenter", Text: "CloneVM", Target: "vm", Error: "no space"},
		history.Event{At: at(2), Type: history.Change, Text: "addZones z2"},
		history.Event{At: at(8), Type: history.Warning, Text: "not an entry"},
	)
	const want = `1 write/cluster Cluster web created
  + status.failureDomains[z1]: {}
  + metadata.labels: {"a":"b"}
  + status.conditions[Paused]: False
  + status.conditions[Ready]: False (Waiting)
2 change/ addZones z2
3 write/cluster Cluster web updated
  - status.failureDomains[z1]: {}
  + status.failureDomains[z2]: {"controlPlane":true}
  ~ status.conditions[Ready]: False (Waiting) → True
4 write/secret Secret s created
  + data.a: [redacted]
5 write/secret Secret s marked for deletion
  + metadata.deletionTimestamp: now
6 write/secret Secret s deleted
7 call/cloud vcenter: CloneVM on vm, refused: no space
`
	if got := render(Build(record, nil, start, role)); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestALargeRecordIsThinnedAndSaysSo(t *testing.T) {
	var versions []history.Version
	var events []history.Event
	for i := range 4000 {
		versions = append(versions, version(t, i, "Cluster", fmt.Sprint("c", i%200), fmt.Sprintf(`{"spec": {"n": %d}}`, i)))
		events = append(events, history.Event{At: at(i), Type: history.Call, Text: "Get"})
	}
	events[2000].Error = "the only refusal"
	events = append(events, history.Event{At: at(2000), Type: history.Change, Text: "the only change"})
	record := history.NewRecord(at(4000), versions, events...)
	entries := Build(record, nil, start, role)
	got := render(entries)
	for _, want := range []string{"the only refusal", "the only change", "Cluster c199 ", "Cluster c0 ", "left out: 3849 call events", "left out: the writes to 188 more Cluster objects"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q", want)
		}
	}
	if len(entries) > 500 || !slices.IsSortedFunc(entries, func(a, b result.Entry) int { return int(a.Seconds - b.Seconds) }) {
		t.Errorf("%d entries, or out of order", len(entries))
	}
	if render(Build(record, nil, start, role)) != got {
		t.Error("two builds differ")
	}
}

func TestALongDiffKeepsFailureDomains(t *testing.T) {
	spec := map[string]any{}
	for i := range 50 {
		spec[fmt.Sprint("f", i)] = strings.Repeat("é", 1000)
	}
	lines := diff(nil, map[string]any{"spec": spec, "status": map[string]any{"failureDomain": "z1"}})
	if len(lines) != maxDiffLines+1 || lines[0] != "+ status.failureDomain: z1" || lines[maxDiffLines] != "and 39 more fields" || len(lines[1]) > maxLineLength+3 {
		t.Errorf("got %q", lines)
	}
}
