package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// mostLives bounds the chart of Machines. report.json has them all.
const mostLives = 200

// livesChart shows each Machine as a bar in the band of its zone. Positions are percentages of its width.
type livesChart struct {
	Zones []zoneBand
	Ticks []tick
	// Causes are the faults and changes that came after the first Machine.
	Causes  []row
	Omitted int
}

type zoneBand struct {
	Name string
	Bars []bar
}

type bar struct {
	result.Placement
	Parts []barPart
}

type barPart struct {
	State              result.MachineState
	From, Width, Title string
}

// newLivesChart returns nil for a scenario without Machines.
func newLivesChart(s result.Scenario) *livesChart {
	lives := slices.DeleteFunc(slices.Clone(s.Lives), func(l result.Life) bool { return len(l.Phases) == 0 })
	if len(lives) == 0 {
		return nil
	}
	// The margin shows a phase that began just before the end.
	span := max(s.DurationSeconds, s.SimulatedSeconds, 0.1) * 1.04
	c := &livesChart{Ticks: ticks(span), Omitted: max(0, len(lives)-mostLives)}
	zones := map[string][]bar{}
	for _, life := range lives[:len(lives)-c.Omitted] {
		b := bar{Placement: life.Placement}
		for i, phase := range life.Phases {
			end := span
			if i+1 < len(life.Phases) {
				end = life.Phases[i+1].Seconds
			}
			if phase.State != result.MachineGone {
				b.Parts = append(b.Parts, barPart{
					phase.State, percent(phase.Seconds, span), percent(end-phase.Seconds, span), fmt.Sprintf("%s from %s", phase.State, latency(phase.Seconds)),
				})
			}
		}
		zone := life.CloudZone
		if life.Fit != result.FitOutside {
			zone = cmp.Or(life.FailureDomain, zone)
		}
		zones[zone] = append(zones[zone], b)
	}
	for _, name := range slices.Sorted(maps.Keys(zones)) {
		c.Zones = append(c.Zones, zoneBand{name, zones[name]})
	}
	for _, e := range s.Timeline {
		if (e.Type == result.EntryFault || e.Type == result.EntryChange) && e.Seconds > lives[0].Phases[0].Seconds {
			c.Causes = append(c.Causes, row{Entry: e, At: percent(e.Seconds, span)})
		}
	}
	return c
}
