package model

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/capi"
)

// tally names the selected zones by what the provider makes of them.
type tally struct {
	ready, unready []string
	// unchecked zones have yet to be compared with vCenter; stuck ones never will be.
	unchecked, stuck []string
}

func (s *subject) judgeGovmomi() {
	if _, external := s.infra.Map("metadata", "annotations")[coreGroup+"/managed-by"]; external {
		s.Undetermined = true
		s.unsettle("%s is externally managed, so CAPV leaves its failure domains to another controller", s.Infrastructure)
		return
	}
	selector := s.readSelector()
	if selector.refusal == nil && !s.needs(deploymentZoneKind) {
		return
	}
	server := s.infra.Text("spec", "server")
	var t tally
	for _, zone := range s.world.zonesByHost[parseServer(server).host] {
		verdict, excluded := s.exclude(zone, server, selector)
		if !excluded {
			verdict = s.judgeSelected(zone, &t)
		}
		s.add(deploymentZoneKind, zone, verdict)
	}
	s.foreign(deploymentZoneKind, func(zone object) Zone {
		verdict, _ := s.exclude(zone, server, selector)
		return verdict
	})
	if selector.refusal == nil {
		s.summarize(t)
	}
}

// exclude returns the verdict on a zone that the cluster does not select.
func (s *subject) exclude(zone object, server string, sel selector) (Zone, bool) {
	switch matches := sel.refusal == nil && sel.matches(zone); {
	case sel.refusal != nil:
		return *sel.refusal, true
	case zone.Text("spec", "server") != server:
		verdict := otherServer(zone.Text("spec", "server"), server)
		if !matches {
			verdict.Message += "; also, " + sel.mismatch(zone, s.failureDomainOf(zone)).Message
		}
		return verdict, true
	case !matches:
		verdict := sel.mismatch(zone, s.failureDomainOf(zone))
		if s.dangling(zone) {
			verdict.Message += fmt.Sprintf("; also, its VSphereFailureDomain %q is missing", zone.Text("spec", "failureDomain"))
		}
		return verdict, true
	}
	return Zone{}, false
}

func (s *subject) failureDomainOf(zone object) object {
	return s.world.get(failureDomainKind, "", zone.Text("spec", "failureDomain"))
}

func (s *subject) dangling(zone object) bool {
	return s.failureDomainOf(zone) == nil && !s.world.unread(failureDomainKind)
}

func (s *subject) judgeSelected(zone object, t *tally) Zone {
	name, domain := zone.Name(), zone.Text("spec", "failureDomain")
	dangling := s.dangling(zone)
	// CAPV never looks again at a zone in one of these states, so its status stands.
	frozen := dangling || zone.Deleting() || annotatedPaused(zone)
	ready, reported := zone.Field("status", "ready").(bool)
	if s.world.Cloud != nil && !frozen {
		ready, reported = !s.world.invalid[name], true
	}
	verdict := Zone{Included: true, ControlPlane: zone.Field("spec", "controlPlane") != false,
		Reason: Selected, Message: "the selector matches it, it is on the cluster's server, and it is ready"}
	switch {
	case reported && !ready:
		t.unready = append(t.unready, name)
		return Zone{Reason: NotReady, Message: "it is not ready: " + unreadyBecause(zone),
			Fix: "check its server, resource pool and folder, and the region and zone tags of VSphereFailureDomain " + domain + "; CAPV does not create tags"}
	case reported:
		t.ready = append(t.ready, name)
	case frozen:
		t.stuck = append(t.stuck, name)
		verdict.Reason, verdict.Message = ReadinessUnknown, "it is selected, and CAPV lists a zone that has not reported whether it is ready"
	default:
		t.unchecked = append(t.unchecked, name)
		verdict.Reason, verdict.Message = ReadinessUnknown, "it is selected, and stays listed unless CAPV finds fault with it in vCenter"
	}

	// Each caveat is a finding. The gravest, which comes last, is also the zone's reason.
	caveat := func(reason Reason, text, fix string, defect *Defect) {
		verdict.Reason, verdict.Message, verdict.Fix = reason, "it is selected, but "+text, fix
		s.find(Finding{Reason: reason, Message: fmt.Sprintf("Zone %s is listed, but %s", name, text), Fix: fix, Defect: defect})
	}
	if zone.Text("spec", "placementConstraint", "resourcePool") == "" {
		caveat(NoResourcePool, "it has no resource pool, so its VMs go to the pool of the machine template, wherever that is",
			"set spec.placementConstraint.resourcePool to a pool in the zone's compute cluster", PlacementNeedsPool)
	}
	if !verdict.ControlPlane {
		verdict.Reason, verdict.Message = WorkersOnly, "it is selected, but with controlPlane: false it takes only workers"
		verdict.Fix = "set spec.controlPlane: true if it should hold control-plane Machines"
	}
	if zone.Deleting() {
		caveat(MarkedForDeletion, "it is marked for deletion, and new Machines may still be put there",
			"change its labels so that the selector no longer matches", DeletingZoneOffered)
	} else if dangling {
		caveat(FailureDomainMissing, fmt.Sprintf("its VSphereFailureDomain %q is missing, so no VM can be placed there", domain),
			"create the VSphereFailureDomain, or correct spec.failureDomain", DanglingZonePublished)
	}
	return verdict
}

// unreadyBecause quotes the provider's most specific complaint.
func unreadyBecause(zone object) string {
	var specific, summary string
	for _, c := range conditions(zone) {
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

func (s *subject) summarize(t tally) {
	listed := len(t.ready) + len(t.unchecked) + len(t.stuck)
	switch {
	case len(s.world.names[deploymentZoneKind]) == 0:
		s.find(Finding{Reason: NoZones, Message: "The input has no VSphereDeploymentZone", Fix: "create one for each VSphereFailureDomain, or add them to the input"})
	case listed+len(t.unready) == 0:
		s.find(Finding{Reason: NoMatch, Message: "No VSphereDeploymentZone has both the cluster's server and labels that its selector matches; CAPV reports no error for that"})
	case listed == 0:
		s.find(Finding{Reason: AllZonesUnready, Message: "Every selected zone is unready, so Machines are created without a failure domain",
			Fix: "repair " + some(t.unready), Defect: UnreadyZonesSilent})
	}
	if len(t.stuck) > 0 && !capi.Provisioned(s.infra) {
		s.find(Finding{Reason: ProvisioningBlocked, Message: "The cluster will not be provisioned while " + some(t.stuck) + " cannot report readiness",
			Fix: "repair, unpause or deselect " + some(t.stuck)})
	}
	if len(t.unchecked) > 0 {
		s.unsettle("Only vCenter can tell whether the pool, folder and tags of %s check out; provisioning waits for the answer", some(t.unchecked))
	}
	if s.world.unread(failureDomainKind) {
		s.unsettle("The VSphereFailureDomains could not be read, so one that is missing or holds the labels would go unnoticed")
	}

	s.condition = expectedCondition{name: "FailureDomainsReady"}
	switch {
	case len(t.unchecked)+len(t.stuck) > 0:
		s.condition.wrong, s.condition.because = "True", "a selected zone has not reported readiness"
	case listed > 0 && len(t.unready) > 0:
		s.condition.wrong, s.condition.because = "True", "a selected zone is not ready"
	case listed > 0:
		s.condition.wrong, s.condition.because = "False", "every selected zone is ready"
	case len(t.unready) == 0:
		s.condition.wrong, s.condition.because, s.condition.defect = "False", "no zone is selected", StaleCondition
	}
	s.condition.required = listed > 0
}
