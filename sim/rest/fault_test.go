package rest

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"
)

func TestFaultsAddUp(t *testing.T) {
	for name, test := range map[string]struct {
		faults []Fault
		// calls has the status, latency and pending time that each of four calls meets.
		calls, hits string
	}{
		"a delay and a refusal":   {[]Fault{{Latency: time.Second}, {Status: 500, Times: 1}}, "[500 1s 0s 0 1s 0s 0 1s 0s 0 1s 0s]", "[4 1]"},
		"two delays":              {[]Fault{{Latency: time.Second}, {Latency: time.Second, Times: 2}}, "[0 2s 0s 0 2s 0s 0 1s 0s 0 1s 0s]", "[4 2]"},
		"two counted refusals":    {[]Fault{{Status: 500, Times: 2}, {Status: 503, Times: 1}}, "[500 0s 0s 500 0s 0s 503 0s 0s 0 0s 0s]", "[2 1]"},
		"a lasting refusal waits": {[]Fault{{Status: 500}, {Status: 503, Times: 1}}, "[503 0s 0s 500 0s 0s 500 0s 0s 500 0s 0s]", "[3 1]"},
		"pending work waits":      {[]Fault{{Pending: time.Second, Times: 1}, {Status: 500, Times: 2}}, "[500 0s 0s 500 0s 0s 0 0s 1s 0 0s 0s]", "[1 2]"},
	} {
		var faults Faults
		for i := range test.faults {
			test.faults[i].Route, test.faults[i].Hits = "Create", new(atomic.Int64)
			faults.Inject(test.faults[i])
		}
		var calls []any
		for range 4 {
			if other := faults.take("Delete"); other != (Fault{}) {
				t.Errorf("%s: another route met %+v", name, other)
			}
			sum := faults.take("Create")
			calls = append(calls, sum.Status, sum.Latency, sum.Pending)
		}
		if hits := []int64{test.faults[0].Hits.Load(), test.faults[1].Hits.Load()}; fmt.Sprint(calls) != test.calls || fmt.Sprint(hits) != test.hits {
			t.Errorf("%s: got %v with hits %v", name, calls, hits)
		}
	}
}

func TestEndingOneFaultKeepsTheOther(t *testing.T) {
	var faults Faults
	faults.Inject(Fault{Status: 503, Hits: new(atomic.Int64)})
	end := faults.Inject(Fault{Route: "Create", Status: 500, Hits: new(atomic.Int64)})
	before := faults.take("Create").Status
	end()
	if after := faults.take("Create").Status; before != 500 || after != 503 {
		t.Errorf("got %d, then %d", before, after)
	}
}
