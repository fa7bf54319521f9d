package vsphere

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// zoneTally names the selected zones by what the provider makes of them.
type zoneTally struct {
	ready, unready []string
	// unchecked zones have yet to be compared with vCenter; stuck ones never will be.
	unchecked, stuck []string
}

type govmomiCluster struct{ *model.Subject }

// deploymentZone is one with what every cluster asks of it.
type deploymentZone struct {
	history.Object
	server string
	// own are its labels, and both adds those of its VSphereFailureDomain.
	own, both labels.Set
}

// zoneIndex holds the zones by the host of their server, and apart, those with a blank in their server or labels.
type zoneIndex struct {
	// byShortName has those whose host has a domain, by the host without it.
	byHost, byShortName map[string][]deploymentZone
	all, vague          []deploymentZone
}

// near returns the zones whose server is a spelling of this one.
func (index zoneIndex) near(server string) []deploymentZone {
	host := parseServer(server).host
	if short, _, qualified := strings.Cut(host, "."); qualified {
		return slices.Concat(index.byHost[host], index.byHost[short])
	}
	return slices.Concat(index.byHost[host], index.byShortName[host])
}

func judgeGovmomi(w *model.World) func(*model.Subject) {
	index := zoneIndex{byHost: map[string][]deploymentZone{}, byShortName: map[string][]deploymentZone{}}
	for _, o := range w.List(deploymentZoneKind, "") {
		zone := deploymentZone{Object: o, server: o.Text("spec", "server"), own: labelsOf(o)}
		zone.both = labels.Merge(zone.own, labelsOf(w.Get(failureDomainKind, "", o.Text("spec", "failureDomain"))))
		host := parseServer(zone.server).host
		index.byHost[host], index.all = append(index.byHost[host], zone), append(index.all, zone)
		if short, _, qualified := strings.Cut(host, "."); qualified {
			index.byShortName[short] = append(index.byShortName[short], zone)
		}
		if w.Blanks(zone.server, o.Field("metadata", "labels")) != nil {
			index.vague = append(index.vague, zone)
		}
	}
	return func(s *model.Subject) { govmomiCluster{s}.judge(index) }
}

// dependOnBlanks notes the blanks that could decide whether a zone is selected.
func (s govmomiCluster) dependOnBlanks(index zoneIndex, server string, sel zoneSelector) {
	zones := index.vague
	if s.World.Blanks(server) != nil {
		zones = index.all
	}
	requirements, _ := sel.parsed.Requirements()
	for _, zone := range zones {
		possible, values := s.World.MayEqual(server, zone.server), []any{}
		if server != zone.server {
			values = append(values, server, zone.server)
		}
		for _, r := range requirements {
			if value := zone.own[r.Key()]; s.World.Blanks(value) != nil && len(r.Values()) > 0 {
				values = append(values, value)
			} else if !r.Matches(zone.own) {
				possible = false
			}
		}
		if whole, blank := zone.Field("metadata", "labels").(string); blank && len(requirements) > 0 {
			possible, values = s.World.MayEqual(server, zone.server), append(values, whole)
		}
		if possible {
			s.Unknown(values...)
		}
	}
}

func (s govmomiCluster) judge(index zoneIndex) {
	s.Worker = s.worker
	if _, external := s.Infra.Map("metadata", "annotations")[model.CoreGroup+"/managed-by"]; external {
		s.Undetermined = true
		s.Unsettle("%s is externally managed, so CAPV leaves its failure domains to another controller", s.Infrastructure)
		return
	}
	if s.Unknown(s.Infra.Field("spec", "failureDomainSelector")) {
		return
	}
	selector := s.readSelector()
	if selector.refusal == nil && !s.Needs(deploymentZoneKind) {
		return
	}
	server := s.Infra.Text("spec", "server")
	if selector.refusal == nil {
		s.dependOnBlanks(index, server, selector)
	}
	var t zoneTally
	// A fleet on one vCenter has many zones that are for its other clusters. A few of those get a verdict.
	unselected := 0
	for _, zone := range index.near(server) {
		if selector.refusal != nil || !selector.parsed.Matches(zone.own) && !selector.parsed.Matches(zone.both) {
			if unselected++; unselected > model.MaxForeign {
				continue
			}
		}
		verdict, excluded := s.exclude(zone.Object, server, selector)
		if !excluded {
			verdict = s.judgeSelected(zone.Object, &t)
		}
		s.Add(deploymentZoneKind, zone.Object, verdict)
	}
	s.Foreign(deploymentZoneKind, func(zone history.Object) model.Zone {
		verdict, _ := s.exclude(zone, server, selector)
		verdict.Far = verdict.Reason != reasonServerNearMiss
		return verdict
	})
	if selector.refusal == nil {
		s.summarize(t)
	}
}

func (s govmomiCluster) worker(domain string) (usable bool, outcome string) {
	if s.World.Get(deploymentZoneKind, "", domain) != nil {
		outcome = "; CAPV will use that zone all the same"
	} else if !s.World.Unreadable(deploymentZoneKind) {
		outcome = "; CAPV will place its VMs as if it named none"
	}
	return false, outcome
}

// exclude returns the verdict on a zone that the cluster does not select.
func (s govmomiCluster) exclude(zone history.Object, server string, sel zoneSelector) (model.Zone, bool) {
	switch matches := sel.refusal == nil && sel.matches(zone); {
	case sel.refusal != nil:
		return *sel.refusal, true
	case zone.Text("spec", "server") != server:
		verdict := otherServer(zone.Text("spec", "server"), server)
		verdict.Unintended = verdict.Reason == reasonServerNearMiss
		if !matches {
			mismatch := sel.mismatch(zone, s.failureDomainOf(zone))
			verdict.Message, verdict.Unintended = verdict.Message+"; also, "+mismatch.Message, verdict.Unintended && mismatch.Unintended
		}
		return verdict, true
	case !matches:
		verdict := sel.mismatch(zone, s.failureDomainOf(zone))
		if s.dangling(zone) {
			verdict.Message += fmt.Sprintf("; also, its VSphereFailureDomain %q is missing", zone.Text("spec", "failureDomain"))
		}
		return verdict, true
	}
	return model.Zone{}, false
}

func (s govmomiCluster) failureDomainOf(zone history.Object) history.Object {
	return s.World.Get(failureDomainKind, "", zone.Text("spec", "failureDomain"))
}

func (s govmomiCluster) dangling(zone history.Object) bool {
	return s.failureDomainOf(zone) == nil && !s.World.Unreadable(failureDomainKind)
}

func (s govmomiCluster) judgeSelected(zone history.Object, t *zoneTally) model.Zone {
	name, domain := zone.Name(), zone.Text("spec", "failureDomain")
	dangling := s.Get(failureDomainKind, "", domain) == nil && !s.World.Unreadable(failureDomainKind)
	// CAPV never looks again at a zone in one of these states, so its status stands.
	frozen := dangling || zone.Deleting() || model.AnnotatedPaused(zone)
	ready, reported := zone.Field("status", "ready").(bool)
	if s.World.Cloud != nil && !frozen {
		ready, reported = !slices.Contains(s.World.Cloud.Invalid, name), true
	}
	verdict := model.Zone{Included: true, ControlPlane: zone.Field("spec", "controlPlane") != false,
		Reason: model.Selected, Message: "the selector matches it, it is on the cluster's server, and it is ready"}
	switch {
	case reported && !ready:
		t.unready = append(t.unready, name)
		return model.Zone{Reason: reasonNotReady, Unintended: true, Message: "it is not ready: " + unreadyBecause(zone),
			Fix: "check its server, resource pool and folder, and the region and zone tags of VSphereFailureDomain " + domain + "; CAPV does not create tags"}
	case reported:
		t.ready = append(t.ready, name)
	case frozen:
		t.stuck = append(t.stuck, name)
		verdict.Reason, verdict.Message = model.ReadinessUnknown, "it is selected, and CAPV lists a zone that has not reported whether it is ready"
	default:
		t.unchecked = append(t.unchecked, name)
		verdict.Reason, verdict.Message = model.ReadinessUnknown, "it is selected, and stays listed unless CAPV finds fault with it in vCenter"
	}

	// Each caveat is a finding. The gravest, which comes last, is also the zone's reason.
	caveat := func(reason model.Reason, text, fix string, defect *model.Defect) {
		verdict.Reason, verdict.Message, verdict.Fix = reason, "it is selected, but "+text, fix
		s.Find(model.Finding{Reason: reason, Message: fmt.Sprintf("Zone %s is listed, but %s", name, text), Fix: fix, Defect: defect})
	}
	if zone.Text("spec", "placementConstraint", "resourcePool") == "" {
		caveat(reasonNoResourcePool, "it has no resource pool, so its VMs go to the pool of the machine template, wherever that is",
			"set spec.placementConstraint.resourcePool to a pool in the zone's compute cluster", placementNeedsPool)
	}
	if !verdict.ControlPlane {
		verdict.Reason, verdict.Message = model.WorkersOnly, "it is selected, but with controlPlane: false it takes only workers"
		verdict.Fix = "set spec.controlPlane: true if it should hold control-plane Machines"
	}
	if zone.Deleting() {
		caveat(model.MarkedForDeletion, "it is marked for deletion, and new Machines may still be put there",
			"change its labels so that the selector no longer matches", deletingZoneOffered)
	} else if dangling {
		caveat(reasonFailureDomainMissing, fmt.Sprintf("its VSphereFailureDomain %q is missing, so no VM can be placed there", domain),
			"create the VSphereFailureDomain, or correct spec.failureDomain", danglingZonePublished)
	}
	return verdict
}

// unreadyBecause quotes the provider's most specific complaint.
func unreadyBecause(zone history.Object) string {
	var specific, summary string
	for _, c := range model.Conditions(zone) {
		if c.Text("status") != "False" || c.Text("type") == "Paused" {
			continue
		}
		text := strings.TrimSuffix(c.Text("reason")+": "+strings.Join(strings.Fields(c.Text("message")), " "), ": ")
		if c.Text("type") == "Ready" {
			summary = cmp.Or(summary, text)
		} else {
			specific = cmp.Or(specific, text)
		}
	}
	return cmp.Or(specific, summary, "its status gives no reason")
}

func (s govmomiCluster) summarize(t zoneTally) {
	listed := len(t.ready) + len(t.unchecked) + len(t.stuck)
	switch {
	case len(s.World.List(deploymentZoneKind, "")) == 0:
		s.Find(model.Finding{Reason: model.NoZones, Message: "The input has no VSphereDeploymentZone", Fix: "create one for each VSphereFailureDomain, or add them to the input"})
	case listed+len(t.unready) == 0:
		s.Find(model.Finding{Reason: reasonNoMatch, Message: "No VSphereDeploymentZone has both the cluster's server and labels that its selector matches; CAPV reports no error for that"})
	case listed == 0:
		s.Find(model.Finding{Reason: reasonAllZonesUnready, Message: "Every selected zone is unready, so Machines are created without a failure domain",
			Fix: "repair " + model.Some(t.unready), Defect: unreadyZonesSilent})
	}
	if len(t.stuck) > 0 && !capi.Provisioned(s.Infra) {
		s.Find(model.Finding{Reason: model.ProvisioningBlocked, Message: "The cluster will not be provisioned while " + model.Some(t.stuck) + " cannot report readiness",
			Fix: "repair, unpause or deselect " + model.Some(t.stuck)})
	}
	if len(t.unchecked) > 0 {
		s.Assume("Only vCenter can tell whether the pool, folder and tags of %s check out; provisioning waits for the answer", model.Some(t.unchecked))
	}
	if s.World.Unreadable(failureDomainKind) {
		s.Unsettle("The VSphereFailureDomains could not be read, so one that is missing or holds the labels would go unnoticed")
	}

	s.Condition = model.ExpectedCondition{Name: s.condition()}
	switch {
	case len(t.unchecked)+len(t.stuck) > 0:
		s.Condition.Wrong, s.Condition.Because = "True", "a selected zone has not reported readiness"
	case listed > 0 && len(t.unready) > 0:
		s.Condition.Wrong, s.Condition.Because = "True", "a selected zone is not ready"
	case listed > 0:
		s.Condition.Wrong, s.Condition.Because = "False", "every selected zone is ready"
	case len(t.unready) == 0:
		s.Condition.Wrong, s.Condition.Because, s.Condition.Defect = "False", "no zone is selected", s.Fits(staleCondition, conditionOutlivedItsZones)
	}
	s.Condition.Required = listed > 0
	// Every release removes the older condition with the last zone.
	if s.Condition.Name == availableCondition {
		s.Condition.Defect = nil
	}
}

// condition names the one in which the cluster's release reports on its zones.
func (s govmomiCluster) condition() string {
	if strings.HasSuffix(s.Infra.Text("apiVersion"), "/v1beta1") && model.Condition(s.Infra, readyCondition) == nil {
		return availableCondition
	}
	return readyCondition
}
