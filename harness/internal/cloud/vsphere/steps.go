package vsphere

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/sim"
)

// callsVCenter reports a step or field that only a provider that calls vCenter itself could notice.
// The supervisor mode leaves that to VM Operator.
func callsVCenter(v *scenario.Validator, at yamlfile.Position, feature string) {
	v.Supports(at, !isSupervisor(v.Provider), feature)
}

// VCenterZone says what a new zone is in vCenter. Without it, a zone is a tagged compute cluster.
type VCenterZone struct {
	Datacenter string `json:"datacenter,omitempty" doc:"Created on first use. The default is dc0."`
	HostGroup  bool   `json:"hostGroup,omitempty" doc:"A group of hosts, in a compute cluster that such zones share."`
	Untagged   bool   `json:"untagged,omitempty" doc:"The zone's tag is not attached, so the zone is not ready."`

	At yamlfile.Position `json:"-"`
}

// ValidateField implements scenario.Field.
func (z *VCenterZone) ValidateField(v *scenario.Validator, _ yamlfile.Position) {
	callsVCenter(v, z.At, "the vcenter field of addZones")
	if z.At.Has("datacenter") {
		v.Name(z.At.Field("datacenter"), "datacenter", z.Datacenter)
	}
}

// VCenter makes one lasting change in the scenario's vCenter.
type VCenter struct {
	DetachTag        string       `json:"detachTag,omitempty" doc:"Takes this zone's tag off its compute cluster or hosts."`
	AttachTag        string       `json:"attachTag,omitempty" doc:"Puts this zone's tag on its compute cluster or hosts."`
	RemovePool       string       `json:"removePool,omitempty" doc:"Destroys this zone's resource pool."`
	RestorePool      string       `json:"restorePool,omitempty" doc:"Creates this zone's resource pool again."`
	BeginMaintenance string       `json:"beginMaintenance,omitempty" doc:"Puts this zone's datastore, which must have no VM, into maintenance."`
	EndMaintenance   string       `json:"endMaintenance,omitempty" doc:"Takes this zone's datastore out of maintenance."`
	DropSessions     bool         `json:"dropSessions,omitempty" doc:"Ends every session, as a restart of vCenter does."`
	SetUser          *VCenterUser `json:"setUser,omitempty" doc:"Adds a user, or changes its password."`

	At yamlfile.Position `json:"-"`
}

// VCenterUser is a login.
type VCenterUser struct {
	Name     string `json:"name"`
	Password string `json:"password"`

	At yamlfile.Position `json:"-"`
}

type change struct{ name, value string }

// changes returns each key that is set, with what it names.
func (c *VCenter) changes() []change {
	var set []change
	for _, given := range []change{
		{"detachTag", c.DetachTag}, {"attachTag", c.AttachTag}, {"removePool", c.RemovePool}, {"restorePool", c.RestorePool},
		{"beginMaintenance", c.BeginMaintenance}, {"endMaintenance", c.EndMaintenance},
	} {
		if given.value != "" {
			set = append(set, given)
		}
	}
	if c.DropSessions {
		set = append(set, change{name: "dropSessions"})
	}
	if c.SetUser != nil {
		set = append(set, change{"setUser", c.SetUser.Name})
	}
	return set
}

// Summary implements scenario.Action.
func (c *VCenter) Summary() string {
	change := c.changes()[0]
	return strings.TrimSpace("vcenter " + change.name + " " + change.value)
}

// Validate implements scenario.Action.
func (c *VCenter) Validate(v *scenario.Validator) {
	callsVCenter(v, c.At, "the vcenter step")
	changes := c.changes()
	switch {
	case len(changes) != 1:
		v.Addf(c.At, "a vcenter step needs exactly one of: detachTag, attachTag, removePool, restorePool, beginMaintenance, endMaintenance, dropSessions, setUser")
	case c.SetUser != nil:
		if c.SetUser.Name == "" || c.SetUser.Password == "" {
			v.Addf(c.SetUser.At, "setUser needs a name and a password; fill in both")
		}
	case !c.DropSessions:
		v.Zone(c.At.Field(changes[0].name), "", changes[0].value)
	}
}

// Perform implements cloud.Verb.
func (c *VCenter) Perform(ctx context.Context, in sim.Cloud) error {
	s := in.(*instance)
	switch {
	case c.DetachTag != "":
		return s.vcenter.DetachTag(ctx, c.DetachTag)
	case c.AttachTag != "":
		return s.vcenter.AttachTag(ctx, c.AttachTag)
	case c.RemovePool != "":
		return s.vcenter.RemovePool(c.RemovePool)
	case c.RestorePool != "":
		return s.vcenter.RestorePool(c.RestorePool)
	case c.BeginMaintenance != "":
		return result.Blamed(result.BlameInput, s.vcenter.SetMaintenance(c.BeginMaintenance, true))
	case c.EndMaintenance != "":
		return s.vcenter.SetMaintenance(c.EndMaintenance, false)
	case c.DropSessions:
		s.vcenter.DropSessions()
	case c.SetUser != nil:
		s.vcenter.SetUser(c.SetUser.Name, s.session.Secret(c.SetUser.Password))
	}
	return nil
}

// VCenterFault makes the scenario's vCenter misbehave. It keeps its inventory.
type VCenterFault struct {
	Outage  bool              `json:"outage,omitempty" doc:"Every call gets status 503."`
	Latency scenario.Duration `json:"latency,omitzero" doc:"Every call is answered this much later."`
	Fail    string            `json:"fail,omitempty" doc:"Calls of this method fail, such as CloneVM_Task."`
	Times   *int              `json:"times,omitempty" doc:"The fault ends by itself after so many calls."`

	At yamlfile.Position `json:"-"`
}

func (f *VCenterFault) effects() []string {
	var effects []string
	if f.Outage {
		effects = append(effects, "vCenter is down")
	}
	if f.Latency > 0 {
		effects = append(effects, "vCenter answers "+f.Latency.String()+" late")
	}
	if f.Fail != "" {
		effects = append(effects, "vCenter fails "+f.Fail)
	}
	return effects
}

// Summary implements scenario.Action.
func (f *VCenterFault) Summary() string {
	if f.Times != nil {
		return fmt.Sprintf("%s (times: %d)", f.effects()[0], *f.Times)
	}
	return f.effects()[0]
}

var restRoute = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) [a-z][^ ]*( [a-z-]+)?$`)

// Validate implements scenario.Action.
func (f *VCenterFault) Validate(v *scenario.Validator) {
	callsVCenter(v, f.At, "vcenter faults")
	if len(f.effects()) != 1 {
		v.Addf(f.At, "a vcenter fault needs exactly one of: outage, latency, fail")
	}
	if f.Times != nil && *f.Times < 1 {
		v.Addf(f.At.Field("times"), "times is at least 1; leave it out for no limit")
	}
	if err := checkMethod(f.Fail, true); f.Fail != "" && err != nil {
		v.Addf(f.At.Field("fail"), "%v", err)
	}
	// CAPV holds one lock for all its sessions while it checks any, so a slow vCenter slows every scenario.
	v.Needs.Exclusive = v.Needs.Exclusive || f.Latency > 0
}

// Inject implements cloud.Fault. vCenter's reverse proxy answers 503 while its services are down.
func (f *VCenterFault) Inject(c *cloud.Cloud, hits *atomic.Int64) (func(), error) {
	fault := cloud.RouteFault{Route: f.Fail, Latency: f.Latency, Times: f.Times}
	if f.Outage {
		fault.Status = http.StatusServiceUnavailable
	} else if f.Fail != "" {
		fault.Status = http.StatusInternalServerError
	}
	return fault.Inject(c, hits)
}

// commonMethods are offered in place of a misspelt method.
var commonMethods = []string{
	"CloneVM_Task", "Destroy_Task", "FindByUuid", "Login", "PowerOffVM_Task", "PowerOnVM_Task",
	"ReconfigVM_Task", "ReconfigureComputeResource_Task", "RetrievePropertiesEx",
}

// isSOAPMethod goes by govmomi's types: a method has one of its own name, and one for its request.
func isSOAPMethod(name string) bool {
	_, call := types.TypeFunc()(name)
	_, request := types.TypeFunc()(strings.TrimSuffix(name, "_Task") + "RequestType")
	return call && request || strings.HasPrefix(name, "Pbm")
}

func checkMethod(name string, refused bool) error {
	switch {
	case !restRoute.MatchString(name) && !isSOAPMethod(name):
		return fmt.Errorf("%q is not a vCenter method; %s", name, yamlfile.Suggest(name, commonMethods))
	case !refused && isLookup(name):
		return fmt.Errorf("a call of %s is recorded only if it is refused, like every lookup", name)
	}
	return nil
}
