package explore

import (
	"math/rand/v2"
	"slices"
)

const (
	maxZones    = 4
	maxClusters = 2
	// One sequence in so many has the gate off, or a manager fault. Each needs an environment to itself.
	gateOffEvery      = 20
	managerFaultEvery = 50
	// maxDraws ends a sequence whose state allows no more operations.
	maxDraws = 10_000
)

// generator draws the operations of one sequence.
type generator struct {
	*rand.Rand
	mode  *mode
	state *state
	// Each sequence uses a random part of what its mode offers, so that it
	// repeats a few things often enough for them to interact.
	zoneClass  class
	namespaces []string
	muted      map[property]bool
	zones      int
}

// generate returns the sequence of a run, which depends on nothing but its arguments.
func generate(m *mode, seed uint64, run int) sequence {
	if m.withMachines {
		return generateMachines(m, seed, run)
	}
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(run))), mode: m, state: newState(m), zoneClass: zone, namespaces: []string{""}, muted: map[property]bool{}}
	q := sequence{mode: m, gateOff: m.AddShared != nil && m.SharedZoneKinds != nil && run%gateOffEvery == 2}
	length := 6 + g.IntN(4)
	if q.gateOff {
		g.zoneClass, length = sharedZone, 4
	}
	if g.zones = 1 + g.IntN(maxZones); g.oneIn(3) {
		g.namespaces = append(g.namespaces, "other")
	}
	for _, p := range slices.Concat(m.initial[zone], m.editable[cluster]) {
		g.muted[p] = g.oneIn(2) && p != selector && p != zoneList
	}
	cloudFaults := len(m.CloudFaults) > 0 && g.oneIn(5)
	managerFaultAt := -1
	if run%managerFaultEvery == 10 {
		managerFaultAt = 3 + g.IntN(length-3)
	}
	for draws := 0; len(q.operations) < length && draws < maxDraws; draws++ {
		// Nothing can be checked without a cluster, so one comes early.
		op := g.operation(!g.state.checkable && (len(q.operations) == 2 || g.oneIn(2)))
		op.id, op.hurried = len(q.operations), g.oneIn(5)
		if op.id == managerFaultAt {
			op.fault = pick(g, managerFaults)
		} else if cloudFaults && g.state.checkable && g.oneIn(3) {
			op.fault = fault(pick(g, m.CloudFaults).Name)
		}
		if g.state.step(op) {
			q.operations = append(q.operations, op)
		}
	}
	return q.with(q.operations)
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, choices []T) T { return choices[g.IntN(len(choices))] }

// operation draws one, which the state may not allow.
func (g *generator) operation(newCluster bool) operation {
	op := operation{
		verb:     pick(g, []verb{add, add, add, edit, edit, edit, remove, remove, hold, release, release}),
		target:   target{class: g.zoneClass, namespace: pick(g, g.namespaces), number: 1 + g.IntN(g.zones)},
		settings: settings{},
	}
	switch {
	case newCluster:
		op.verb, op.target.class, op.target.number = add, cluster, 1
	case g.oneIn(3):
		op.verb = pick(g, []verb{add, add, edit, edit, edit, edit, edit, edit, edit, edit, edit, remove})
		op.target.class, op.target.number = cluster, 1+g.IntN(maxClusters)
	case g.zoneClass == sharedZone && g.oneIn(4):
		op.target.class = zone // Which the provider should ignore.
	case g.zoneClass == sharedZone:
		op.verb, op.target.namespace = pick(g, []verb{add, remove}), ""
	case g.mode.ZonesClusterScoped:
		op.target.namespace = ""
	}
	if op.verb == hold && g.mode.InCloud(g.mode.zoneKind) {
		op.verb = remove
	}
	if op.verb == add {
		for _, p := range g.mode.initial[op.target.class] {
			if !g.muted[p] && (op.target.class == cluster && !g.oneIn(8) || op.target.class != cluster && g.oneIn(2)) {
				op.settings[p] = g.value(p)
			}
		}
	}
	if properties := g.mode.editable[op.target.class]; op.verb == edit && properties != nil {
		if p := pick(g, properties); !g.muted[p] {
			op.settings[p] = g.value(p)
			if g.state.settings[op.target][p] != "" && (values[p] == nil || g.oneIn(4)) {
				op.settings[p] = ""
			}
		}
	}
	return op
}

func (g *generator) value(p property) string {
	if values[p] == nil {
		return on
	}
	return pick(g, values[p])
}
