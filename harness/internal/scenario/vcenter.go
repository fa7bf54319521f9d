package scenario

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// vsphereCloud is the name by which a definition asks for the simulated vCenter.
const vsphereCloud = "vsphere"

// callsVCenter reports a step or field that only a provider that calls vCenter itself could notice.
// The supervisor mode, the one with AvailabilityZones, leaves that to VM Operator.
func (v *validator) callsVCenter(at yamlfile.Position, feature string) {
	v.supports(at, v.provider.Cloud == vsphereCloud && len(v.provider.AvailabilityZoneKinds) == 0, feature)
}

// VCenterZone says what a new zone is in vCenter. Without it, a zone is a tagged compute cluster.
type VCenterZone struct {
	Datacenter string `json:"datacenter,omitempty" doc:"Created on first use. The default is dc0."`
	HostGroup  bool   `json:"hostGroup,omitempty" doc:"A group of hosts, in a compute cluster that such zones share."`
	Untagged   bool   `json:"untagged,omitempty" doc:"The zone's tag is not attached, so the zone is not ready."`

	At yamlfile.Position `json:"-"`
}

func (z *VCenterZone) validate(v *validator) {
	if z == nil {
		return
	}
	v.callsVCenter(z.At, "the vcenter field of addZones")
	if z.At.Has("datacenter") {
		v.name(z.At.Field("datacenter"), "datacenter", z.Datacenter)
	}
}

// VCenter makes one lasting change in the scenario's vCenter.
type VCenter struct {
	DetachTag    string       `json:"detachTag,omitempty" doc:"Takes this zone's tag off its compute cluster or hosts."`
	AttachTag    string       `json:"attachTag,omitempty" doc:"Puts this zone's tag on its compute cluster or hosts."`
	RemovePool   string       `json:"removePool,omitempty" doc:"Destroys this zone's resource pool."`
	RestorePool  string       `json:"restorePool,omitempty" doc:"Creates this zone's resource pool again."`
	DropSessions bool         `json:"dropSessions,omitempty" doc:"Ends every session, as a restart of vCenter does."`
	SetUser      *VCenterUser `json:"setUser,omitempty" doc:"Adds a user, or changes its password."`

	At yamlfile.Position `json:"-"`
}

// VCenterUser is a login.
type VCenterUser struct {
	Name     string `json:"name"`
	Password string `json:"password"`

	At yamlfile.Position `json:"-"`
}

// changes returns each key that is set, with what it names.
func (c *VCenter) changes() []named[string] {
	var set []named[string]
	for _, change := range []named[string]{{"detachTag", c.DetachTag}, {"attachTag", c.AttachTag}, {"removePool", c.RemovePool}, {"restorePool", c.RestorePool}} {
		if change.value != "" {
			set = append(set, change)
		}
	}
	if c.DropSessions {
		set = append(set, named[string]{name: "dropSessions"})
	}
	if c.SetUser != nil {
		set = append(set, named[string]{"setUser", c.SetUser.Name})
	}
	return set
}

// Summary implements Action.
func (c *VCenter) Summary() string {
	change := c.changes()[0]
	return strings.TrimSpace("vcenter " + change.name + " " + change.value)
}

func (c *VCenter) validate(v *validator) {
	v.callsVCenter(c.At, "the vcenter step")
	changes := c.changes()
	switch {
	case len(changes) != 1:
		v.addf(c.At, "a vcenter step needs exactly one of: detachTag, attachTag, removePool, restorePool, dropSessions, setUser")
	case c.SetUser != nil:
		if c.SetUser.Name == "" || c.SetUser.Password == "" {
			v.addf(c.SetUser.At, "setUser needs a name and a password; fill in both")
		}
	case !c.DropSessions:
		v.zone(c.At.Field(changes[0].name), "", changes[0].value)
	}
}

// VCenterFault makes the scenario's vCenter misbehave. It keeps its inventory.
type VCenterFault struct {
	Outage  bool     `json:"outage,omitempty" doc:"Every call gets status 503."`
	Latency Duration `json:"latency,omitzero" doc:"Every call is answered this much later."`
	Fail    string   `json:"fail,omitempty" doc:"Calls of this method fail, such as CloneVM_Task."`
	Times   *int     `json:"times,omitempty" doc:"The fault ends by itself after so many calls."`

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

// Summary implements Action.
func (f *VCenterFault) Summary() string {
	if f.Times != nil {
		return fmt.Sprintf("%s (times: %d)", f.effects()[0], *f.Times)
	}
	return f.effects()[0]
}

var restRoute = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) [a-z][^ ]*( [a-z-]+)?$`)

func (f *VCenterFault) validate(v *validator) {
	v.callsVCenter(f.At, "vcenter faults")
	if len(f.effects()) != 1 {
		v.addf(f.At, "a vcenter fault needs exactly one of: outage, latency, fail")
	}
	if f.Times != nil && *f.Times < 1 {
		v.addf(f.At.Field("times"), "times is at least 1; leave it out for no limit")
	}
	if f.Fail != "" && !restRoute.MatchString(f.Fail) && !isSOAPMethod(f.Fail) {
		v.addf(f.At.Field("fail"), "%q is not a vCenter method; %s", f.Fail, yamlfile.Suggest(f.Fail, commonMethods))
	}
	// CAPV holds one lock for all its sessions while it checks any, so a slow vCenter slows every scenario.
	v.needs.Exclusive = v.needs.Exclusive || f.Latency > 0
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
