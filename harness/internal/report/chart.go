package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// chart lays a timeline out in lanes, one for each hop. Positions are percentages of its width.
type chart struct {
	Lanes []lane
	Ticks []tick
	// Waits run from a change to the convergence or deadline that followed it.
	Waits     []wait
	Rows      []row
	Omissions []string
	// AtEnd scrolls the list to its end, where a failure is.
	AtEnd bool
}

type lane struct {
	Class, Label string
	Marks        []row
}

type tick struct{ At, Label string }

type wait struct {
	From, Width string
	Type        result.EntryType
}

type row struct {
	result.Entry
	ID, At string
	Lane   lane
	// Since is the time from the last change, once there has been one.
	Since string
}

const stepsLane = "steps"

// lanes are in the order that a change travels. The last takes entries of any other hop.
var lanes = []lane{
	{Class: stepsLane, Label: "Scenario"},
	{Class: "zone", Label: "Zone"},
	{Class: "infrastructure", Label: "Infra cluster"},
	{Class: "cluster", Label: "Cluster"},
	{Class: "machine", Label: "Machine"},
	{Class: "cloud", Label: "Cloud"},
	{Class: "other", Label: "Other"},
}

func laneOf(e result.Entry) int {
	class := e.Hop
	if e.Type != result.EntryWrite && e.Type != result.EntryCall {
		class = stepsLane
	}
	if i := slices.IndexFunc(lanes, func(l lane) bool { return l.Class == class }); i >= 0 {
		return i
	}
	return len(lanes) - 1
}

func newChart(id string, s result.Scenario) chart {
	c := chart{Lanes: slices.Clone(lanes), AtEnd: broke(s.Status)}
	span := 0.1
	for _, e := range s.Timeline {
		span = max(span, e.Seconds)
	}
	echoes := echoesOfChanges(s.Timeline)
	changed, waitFrom := -1.0, 0.0
	for i, e := range s.Timeline {
		if e.Type == result.EntryOmitted {
			c.Omissions = append(c.Omissions, e.Text)
			continue
		}
		l := laneOf(e)
		r := row{Entry: e, ID: fmt.Sprintf("%s-%d", id, i), At: percent(e.Seconds, span), Lane: lanes[l]}
		twin, echoed := echoes[i]
		if echoed && e.Type == result.EntryWrite {
			r.ID = fmt.Sprintf("%s-%d", id, twin)
			c.Lanes[l].Marks = append(c.Lanes[l].Marks, r)
			continue
		} else if echoed {
			r.Diff = s.Timeline[twin].Diff
		}
		switch e.Type {
		case result.EntryChange:
			changed, waitFrom = e.Seconds, e.Seconds
		case result.EntryConverged, result.EntryDeadline:
			c.Waits = append(c.Waits, wait{From: percent(waitFrom, span), Width: percent(e.Seconds-waitFrom, span), Type: e.Type})
			waitFrom = e.Seconds
		}
		if changed >= 0 && e.Type != result.EntryChange {
			r.Since = offset(e.Seconds - changed)
		}
		c.Rows = append(c.Rows, r)
		c.Lanes[l].Marks = append(c.Lanes[l].Marks, r)
	}
	c.Lanes = slices.DeleteFunc(c.Lanes, func(l lane) bool { return len(l.Marks) == 0 })
	c.Ticks = ticks(span)
	return c
}

// echoesOfChanges pairs, both ways, the index of a change with that of the write by which a
// watch saw it a moment earlier or later. The list shows the two as one row.
func echoesOfChanges(entries []result.Entry) map[int]int {
	const near = 5
	pairs := map[int]int{}
	for i, change := range entries {
		for j := max(i-near, 0); change.Type == result.EntryChange && j < min(i+near+1, len(entries)); j++ {
			write := entries[j]
			if _, taken := pairs[j]; !taken && write.Type == result.EntryWrite && write.Text == change.Text && math.Abs(write.Seconds-change.Seconds) < 0.5 {
				pairs[i], pairs[j] = j, i
				break
			}
		}
	}
	return pairs
}

func ticks(span float64) []tick {
	for _, every := range []float64{0.02, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 3600} {
		if span/every > 12 {
			continue
		}
		var out []tick
		for i := 0.0; i*every <= span; i++ {
			out = append(out, tick{percent(i*every, span), bound(i * every)})
		}
		return out
	}
	return nil
}

func percent(part, whole float64) string {
	return fmt.Sprintf("%.2f", min(max(100*part/whole, 0), 100))
}
