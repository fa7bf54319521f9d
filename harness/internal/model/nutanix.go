package model

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

const validatedCondition = "FailureDomainsValidated"

// prismComplaint finds a domain's name and fault in a line of CAPX's condition.
var prismComplaint = regexp.MustCompile(`failure domain "([^"]+)" configuration: (.*)`)

// prismOutage tells a call that failed from an answer that something does not exist.
var prismOutage = regexp.MustCompile(`(?i)internal error|connection refused|timeout|unavailable`)

func (s *subject) judgeNutanix() {
	references, inline := s.infra.Items("spec", "controlPlaneFailureDomains"), s.infra.Items("spec", "failureDomains")
	if len(references) > 0 && len(inline) > 0 {
		s.find(Finding{Reason: ConflictingFields, Message: "The API server refuses a NutanixCluster with both failureDomains and controlPlaneFailureDomains",
			Fix: "remove spec.failureDomains, which is deprecated"})
	}
	if len(references) > 0 && !s.needs(nutanixDomainKind) {
		return
	}
	seen := map[string]bool{}
	for _, domain := range inline {
		if name := domain.Text("name"); !seen[name] {
			seen[name] = true
			verdict := Zone{Name: name, Included: true, ControlPlane: domain.Bool("controlPlane"), Reason: Inline,
				Message: "it is in the deprecated spec.failureDomains, which CAPX lists without asking Prism Central"}
			if !verdict.ControlPlane {
				verdict.Reason, verdict.Message = WorkersOnly, verdict.Message+"; without controlPlane: true it takes only workers"
			}
			s.Zones = append(s.Zones, verdict)
		}
	}
	s.judgeReferences(references, seen)
	for _, domain := range s.world.list(nutanixDomainKind, s.Namespace) {
		if !seen[domain.Name()] {
			s.add(nutanixDomainKind, domain, Zone{Reason: NotReferenced, Message: "spec.controlPlaneFailureDomains does not name it; workers can use it all the same",
				Fix: "add it to spec.controlPlaneFailureDomains of the NutanixCluster"})
		}
	}
	s.foreign(nutanixDomainKind, s.elsewhere)
}

func (s *subject) judgeReferences(references []object, seen map[string]bool) {
	complaints := map[string]string{}
	for _, m := range prismComplaint.FindAllStringSubmatch(condition(s.infra, validatedCondition).Text("message"), -1) {
		complaints[m[1]] = m[2]
	}
	recorded := recordedDomains(s.infra)
	var unchecked []string
	var refused, metro bool
	// Of the domains whose recorded state is wrong, dropped counts those that a failed call explains.
	var dropped, unexplained int
	for _, reference := range references {
		name := reference.Text("name")
		if seen[name] {
			continue
		}
		seen[name] = true
		kind, target := nutanixTarget(name)
		metro = metro || kind != nutanixDomainKind
		if !s.needs(kind) {
			continue
		}
		domain := s.world.get(kind, s.Namespace, target)
		complaint, invalid := complaints[name]
		_, checked := recorded[name]
		if s.world.Cloud != nil {
			invalid, checked = s.world.invalid[name], true
		}
		verdict := Zone{Included: true, ControlPlane: true, Reason: Selected, Message: "spec.controlPlaneFailureDomains names it"}
		switch others := s.world.anywhere(kind, target); {
		case domain == nil && others != nil:
			verdict = s.elsewhere(others[0])
		case domain == nil:
			verdict = Zone{Reason: NotFound, Message: fmt.Sprintf("the cluster names it, but namespace %s has no %s %s", s.Namespace, kind.Name, target),
				Fix: "create it, or correct the name in spec.controlPlaneFailureDomains"}
		case invalid && s.world.Cloud == nil && prismOutage.MatchString(complaint):
			verdict = Zone{Reason: Invalid, Message: "CAPX could not check it: " + complaint, Fix: "once Prism Central answers, annotate the NutanixCluster to make CAPX look again"}
			s.find(Finding{Reason: Invalid, Message: "Zone " + name + " was left out after a failed call, and may be valid", Defect: ValidationNotRetried})
		case invalid:
			verdict = Zone{Reason: Invalid, Message: "it is invalid: " + cmp.Or(complaint, "Prism Central does not know its cluster or subnets"),
				Fix: "replace it with one whose prismElementCluster and subnets exist; neither can be changed"}
		case domain.Deleting():
			verdict.Reason, verdict.Message = MarkedForDeletion, "CAPX lists it until it has gone, though it is marked for deletion"
		case !checked && kind == nutanixDomainKind:
			unchecked = append(unchecked, name)
			verdict.Reason, verdict.Message = ReadinessUnknown, "the cluster names it, and it is listed if Prism Central knows its cluster and subnets"
		}
		if _, listed := recorded[name]; verdict.Included && !listed && prismOutage.MatchString(complaint) {
			dropped++
		} else if verdict.Included != listed {
			unexplained++
		}
		refused = refused || !verdict.Included
		verdict.Name, verdict.Kind, verdict.Namespace = name, kind.Name, s.Namespace
		s.Zones = append(s.Zones, verdict)
	}
	switch {
	case refused:
		s.condition = expectedCondition{name: validatedCondition, wrong: "True", because: "a domain that the cluster names is missing or invalid", required: true}
	case len(unchecked) == 0 && !metro:
		s.condition = expectedCondition{name: validatedCondition, wrong: "False", because: "no domain is missing or invalid", required: len(references) > 0}
	}
	if dropped > 0 && unexplained == 0 {
		s.listDefect, s.condition.defect = ValidationNotRetried, ValidationNotRetried
	}
	if len(unchecked) > 0 {
		s.unsettle("Only Prism Central can tell whether the cluster and subnets of %s exist", some(unchecked))
	}
}

// nutanixTarget returns what a name in controlPlaneFailureDomains refers to.
func nutanixTarget(name string) (Kind, string) {
	for _, kind := range []Kind{metroKind, metroSiteKind} {
		if target, found := strings.CutPrefix(name, kind.Name+"/"); found {
			return kind, target
		}
	}
	return nutanixDomainKind, name
}
