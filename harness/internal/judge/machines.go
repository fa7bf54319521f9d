package judge

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// Machines is true when exactly Count of a cluster's Machines are chosen, each
// runs in a VM of its own that is where the Machine claims, and the VMs are
// shared among the zones as the other fields say.
type Machines struct {
	Namespace, Cluster string
	Locator            Locator
	// ControlPlane, Workers and Pool narrow the choice from all of the cluster's Machines.
	ControlPlane, Workers bool
	Pool                  string

	Count int
	// AtLeast makes Count a minimum of those that run. The others are passed over.
	AtLeast bool
	// Zones is how many each zone holds, and Spread the same without the names.
	Zones  map[string]int
	Spread []int
	// In bounds the zones now, and OnlyEverIn since the history began.
	In, OnlyEverIn []string
	// MaxSkew bounds the difference between any two zones of In, or else of the
	// failure domains that the Cluster offers to such Machines.
	MaxSkew *int
	// Replaced asks that each Machine appeared after the latest change.
	Replaced bool
}

func (m Machines) machines() history.Scope {
	return history.Scope{Kind: capi.MachineKind, Namespace: m.Namespace}
}

func (m Machines) cluster() history.Key {
	return history.Key{Kind: "Cluster", Namespace: m.Namespace, Name: m.Cluster}
}

// Scopes implements Condition.
func (m Machines) Scopes() []history.Scope {
	return append([]history.Scope{m.machines(), history.Scope(m.cluster()), {Kind: history.VMKind}}, m.Locator.Reads...)
}

func (m Machines) chooses(p Placed) bool {
	return p.Cluster() == m.Cluster &&
		(!m.ControlPlane || p.ControlPlane()) && (!m.Workers || !p.ControlPlane()) &&
		(m.Pool == "" || capi.PoolName(p.Machine) == m.Pool)
}

// Eval implements Condition.
func (m Machines) Eval(view history.View) Finding {
	var rows []Row
	chosen, found := 0, 0
	vms, counts, owners := view.VMs(), tally{}, map[*history.VM]string{}
	names := m.names(view)
	for _, machine := range view.List(m.machines()) {
		p := Place(machine, vms)
		rival := owners[p.VM]
		if p.VM != nil {
			owners[p.VM] = machine.Name()
		}
		if !m.chooses(p) {
			continue
		}
		if idle := p.idle(); m.AtLeast && idle != "" {
			rows = append(rows, Row{Subject: machine.Key().String(), State: p.state() + "; not counted: " + idle})
			continue
		}
		chosen++
		var zone string
		if p.VM != nil {
			zone = m.Locator.zone(view, p, names)
			counts[zone]++
			found++
		}
		note := p.problem(view, m.Locator)
		switch {
		case note != "":
		case rival != "":
			note = "the VM is also that of " + rival
		case m.In != nil && !slices.Contains(m.In, zone):
			note = fmt.Sprintf("outside %v", m.In)
		case m.Replaced && !appearedAfterChange(view, machine.Key()):
			note = "not replaced"
		}
		rows = append(rows, Row{Object: machine.Key(), Subject: machine.Key().String(), State: p.state(), Note: note, Fact: p.awaited()})
	}
	summary := Row{Subject: "their VMs", State: counts.String(), Note: m.distribution(view, chosen, counts)}
	summary.Object, summary.Fact = history.Key{Kind: history.VMKind}, result.Fact{Kind: history.VMKind, Path: "count", Value: strconv.Itoa(found)}
	strays := m.strays(view)
	rows = append(append(rows, strays...), summary)
	return Finding{OK: !slices.ContainsFunc(rows, func(r Row) bool { return r.Note != "" }), Rows: rows, Final: strays != nil}
}

// names returns the zones that the counts are compared with.
func (m Machines) names(view history.View) []string {
	names := slices.Concat(slices.Sorted(maps.Keys(m.Zones)), m.In)
	if len(names) > 0 {
		return names
	}
	return m.offered(view)
}

// offered returns the failure domains that the Cluster offers to such Machines.
func (m Machines) offered(view history.View) []string {
	var names []string
	for _, domain := range view.Get(m.cluster()).Items("status", "failureDomains") {
		if !m.ControlPlane || domain.Bool("controlPlane") {
			names = append(names, domain.Text("name"))
		}
	}
	return names
}

func appearedAfterChange(view history.View, key history.Key) bool {
	var changed time.Time
	for _, change := range view.Events(history.Change) {
		changed = change.At
	}
	return view.Past(history.Scope(key))[0].At.After(changed)
}

// distribution says what is wrong with the number of Machines, or with that in each zone.
func (m Machines) distribution(view history.View, chosen int, counts tally) string {
	switch {
	case m.AtLeast && chosen < m.Count:
		return fmt.Sprintf("running Machines: %d, want at least %d", chosen, m.Count)
	case !m.AtLeast && chosen != m.Count:
		return fmt.Sprintf("Machines: %d, want %d", chosen, m.Count)
	case m.Zones != nil && !counts.matches(m.Zones):
		return "want " + tally(m.Zones).String()
	case m.Spread != nil && (counts[""] > 0 || !slices.Equal(slices.Sorted(maps.Values(counts)), slices.Sorted(slices.Values(m.Spread)))):
		return fmt.Sprintf("want them spread %v", m.Spread)
	case m.MaxSkew != nil:
		return m.skew(view, counts)
	}
	return ""
}

func (m Machines) skew(view history.View, counts tally) string {
	zones := m.In
	if zones == nil {
		zones = m.offered(view)
	}
	if len(zones) == 0 || counts[""] > 0 {
		return "a skew needs failure domains, and every VM in a zone"
	}
	all := maps.Clone(counts)
	for _, zone := range zones {
		all[zone] = counts[zone]
	}
	sizes := slices.Collect(maps.Values(all))
	if skew := slices.Max(sizes) - slices.Min(sizes); skew > *m.MaxSkew {
		return fmt.Sprintf("the skew over %v is %d, want at most %d", slices.Sorted(maps.Keys(all)), skew, *m.MaxSkew)
	}
	return ""
}

// strays has a row for each chosen Machine that ever claimed a zone outside OnlyEverIn, or had its VM there.
func (m Machines) strays(view history.View) []Row {
	if m.OnlyEverIn == nil {
		return nil
	}
	var rows []Row
	found := map[history.Key]bool{}
	report := func(key history.Key, state, zone string) {
		if !found[key] && !slices.Contains(m.OnlyEverIn, zone) {
			found[key] = true
			rows = append(rows, Row{Subject: key.String(), State: state, Note: fmt.Sprintf("outside %v", m.OnlyEverIn)})
		}
	}
	vms := view.Past(history.Scope{Kind: history.VMKind})
	for _, version := range view.Past(m.machines()) {
		p := Placed{Machine: version.Object}
		if !m.chooses(p) {
			continue
		}
		if p.Claim() != "" {
			report(version.Key, "once claimed "+p.Claim(), p.Claim())
		}
		for _, vm := range vms {
			// A VM may be in no zone until it is powered on, as when it has yet to join a VM group.
			if vm.Object.Bool("poweredOn") && runsOn(p.Machine, vm.Key.Name) {
				p.VM = new(history.VMOf(vm.Object))
				zone := m.Locator.zone(view, p, m.OnlyEverIn)
				report(version.Key, "once ran in "+location(history.VM{Zone: zone}), zone)
			}
		}
	}
	return rows
}
