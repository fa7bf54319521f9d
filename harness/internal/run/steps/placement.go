package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// The roles by which a Machines claim can choose.
const (
	RoleControlPlane = "controlPlane"
	RoleWorker       = "worker"
)

// Machines claims that the chosen Machines of a cluster all run, each in a VM
// that is where the Machine says, and how they are shared among the zones.
type Machines struct {
	Role string `json:"role,omitempty" jsonschema:"enum=controlPlane,enum=worker" doc:"Chooses the Machines with this role. The default is all."`
	Pool string `json:"pool,omitempty" doc:"Chooses the Machines of one worker pool."`

	Count   *int           `json:"count,omitempty" doc:"How many there are."`
	Zones   map[string]int `json:"zones,omitempty" doc:"How many are in each zone. None is anywhere else."`
	Spread  []int          `json:"spread,omitempty" doc:"How many are in each zone that has any, in any order."`
	AtLeast *int           `json:"atLeast,omitempty" doc:"At least so many run. Those that are starting, stopped or being deleted are passed over, by in and maxSkew too."`

	In         []string `json:"in,omitempty" doc:"Each is in one of these zones."`
	OnlyEverIn []string `json:"onlyEverIn,omitempty" doc:"No such Machine so far, even one that is gone, was outside these zones."`
	MaxSkew    *int     `json:"maxSkew,omitempty" doc:"The most by which two zones' counts differ, among those of in, or else the cluster's failure domains."`
	Replaced   bool     `json:"replaced,omitempty" doc:"Each was created after the last change."`

	At yamlfile.Position `json:"-"`
}

// Total returns how many Machines a valid claim is of.
func (m *Machines) Total() int {
	return total(cmp.Or(m.Count, m.AtLeast), append(slices.Collect(maps.Values(m.Zones)), m.Spread...))
}

func total(count *int, parts []int) int {
	if count != nil {
		return *count
	}
	sum := 0
	for _, n := range parts {
		sum += n
	}
	return sum
}

// Describe implements scenario.Claim.
func (m *Machines) Describe(e *scenario.Expect) string {
	what := map[string]string{RoleControlPlane: "control-plane ", RoleWorker: "worker "}[m.Role]
	if m.Replaced {
		what = "new " + what
	}
	subject := e.Cluster + scenario.In(e.Namespace)
	if m.Pool != "" {
		subject = poolOf(e.Cluster, e.Namespace, m.Pool)
	}
	have := " should have "
	if m.AtLeast != nil {
		have, what = have+"at least ", "running "+what
	}
	text := subject + have + counted(m.Total(), what+"Machine") + perZone(m.Zones)
	if m.Spread != nil {
		text += fmt.Sprintf(" spread %v", m.Spread)
	}
	if m.In != nil {
		text += fmt.Sprintf(" in %v", m.In)
	}
	if m.MaxSkew != nil {
		text += fmt.Sprintf(" with a skew of at most %d", *m.MaxSkew)
	}
	if m.OnlyEverIn != nil {
		text += fmt.Sprintf(" only ever in %v", m.OnlyEverIn)
	}
	return text
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func perZone(counts map[string]int) string {
	var parts []string
	for _, zone := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d in %s", counts[zone], zone))
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// Validate implements scenario.Claim.
func (m *Machines) Validate(v *scenario.Validator, e *scenario.Expect) {
	e.AboutCluster(v, "machines")
	v.Supports(m.At, v.Provider.Machines && v.Provider.VMs, "the machines expectation, which needs a cloud with VMs and a machineTemplate")
	roles := []string{RoleControlPlane, RoleWorker}
	switch {
	case m.At.Has("role") && !slices.Contains(roles, m.Role):
		v.Addf(m.At.Field("role"), "unknown role %q; %s", m.Role, yamlfile.Suggest(m.Role, roles))
	case m.Role == RoleControlPlane && m.Pool != "":
		v.Addf(m.At.Field("pool"), "a pool holds workers; remove pool or role")
	case m.Pool != "":
		checkPool(v, m.At, e.Namespace, e.Cluster, m.Pool)
	}
	// Without a total, the claim would be true as soon as the first Machine ran.
	checkOneTotal(v, m.At, "machines", "count", "zones", "spread", "atLeast")
	if m.AtLeast != nil && *m.AtLeast < 1 {
		v.Addf(m.At.Field("atLeast"), "atLeast is below 1, so it would be true with no Machine; use 1 or more")
	}
	checkCounts(v, m.At, m.Count, m.Zones)
	if m.Spread != nil && (len(m.Spread) == 0 || slices.Min(m.Spread) < 1) {
		v.Addf(m.At.Field("spread"), "spread lists the counts of the zones that have Machines; write numbers from 1, such as [2, 1]")
	}
	if m.MaxSkew != nil && *m.MaxSkew < 0 {
		v.Addf(m.At.Field("maxSkew"), "maxSkew is negative; use 0 or more")
	}
	for key, zones := range map[string][]string{"in": m.In, "onlyEverIn": m.OnlyEverIn} {
		if zones != nil && len(zones) == 0 {
			v.Addf(m.At.Field(key), "%s is empty; name at least one zone", key)
		}
	}
	if m.At.Has("replaced") && !m.Replaced {
		v.Addf(m.At.Field("replaced"), "replaced can only be true; remove it otherwise")
	}
	if m.Replaced && e.Always {
		v.Addf(m.At.Field("replaced"), "replaced would stop being true with the next change; remove it, or always")
	}
}

func (m *Machines) condition(ctx context.Context, c *Context, e *scenario.Expect) (judge.Condition, error) {
	locator, err := c.locator(ctx, c.Objects.NamespaceOf(e.Namespace))
	return judge.Machines{
		Namespace: c.Objects.NamespaceOf(e.Namespace), Cluster: e.Cluster, Locator: locator,
		ControlPlane: m.Role == RoleControlPlane, Workers: m.Role == RoleWorker, Pool: m.Pool,
		Count: m.Total(), AtLeast: m.AtLeast != nil, Zones: m.Zones, Spread: m.Spread,
		In: m.In, OnlyEverIn: m.OnlyEverIn, MaxSkew: m.MaxSkew, Replaced: m.Replaced,
	}, err
}

// locator returns what resolves the failure domains of a namespace's Machines.
func (c *Context) locator(ctx context.Context, namespace string) (judge.Locator, error) {
	var l judge.Locator
	for _, kind := range c.Objects.DomainKinds(ctx) {
		scope, err := c.Objects.Scope(ctx, "", kind, namespace)
		if err != nil {
			return l, err
		}
		l.Reads = append(l.Reads, scope)
	}
	return l, nil
}

func checkOneTotal(v *scenario.Validator, at yamlfile.Position, claim string, keys ...string) {
	if given := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !at.Has(key) }); len(given) != 1 {
		v.Addf(at, "%s must say how many there are; give exactly one of: %s", claim, strings.Join(keys, ", "))
	}
}

func checkCounts(v *scenario.Validator, at yamlfile.Position, count *int, zones map[string]int) {
	if count != nil && *count < 0 {
		v.Addf(at.Field("count"), "count is negative; use 0 or more")
	}
	if zones == nil {
		return
	}
	if counts := slices.Collect(maps.Values(zones)); total(nil, counts) < 1 || slices.Min(counts) < 0 {
		v.Addf(at.Field("zones"), "zones needs a count above 0 and none below, such as {zone-1: 2}; use count: 0 for none at all")
	}
}

// VMs claims how many virtual machines the scenario's cloud holds, whether or not they belong to a Machine.
type VMs struct {
	Count *int           `json:"count,omitempty" doc:"How many there are."`
	Zones map[string]int `json:"zones,omitempty" doc:"How many are in each zone. None is anywhere else."`

	At yamlfile.Position `json:"-"`
}

// Total returns how many VMs a valid claim is of.
func (c *VMs) Total() int { return total(c.Count, slices.Collect(maps.Values(c.Zones))) }

// Describe implements scenario.Claim.
func (c *VMs) Describe(*scenario.Expect) string {
	return "the cloud should hold " + counted(c.Total(), "VM") + perZone(c.Zones)
}

// Validate implements scenario.Claim.
func (c *VMs) Validate(v *scenario.Validator, e *scenario.Expect) {
	// A provider with no simulated VMs would satisfy count: 0 whatever it did.
	v.Supports(c.At, v.Provider.Machines && v.Provider.VMs, "vms")
	if e.Cluster != "" || e.Object != nil || e.Namespace != "" {
		v.Addf(e.At.Field("vms"), "vms counts all the VMs of the scenario; remove cluster, object and namespace")
	}
	checkOneTotal(v, c.At, "vms", "count", "zones")
	checkCounts(v, c.At, c.Count, c.Zones)
}

func (c *VMs) condition(context.Context, *Context, *scenario.Expect) (judge.Condition, error) {
	return judge.VMs{Count: c.Total(), Zones: c.Zones}, nil
}
