package nutanix

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
)

var (
	plainSchema = &model.Schema{Versions: []string{"v1beta1"}}

	nutanixDomainKind = model.Kind{Group: model.InfraGroup, Name: "NutanixFailureDomain", Namespaced: true, Schema: plainSchema}
	metroKind         = model.Kind{Group: model.InfraGroup, Name: "NutanixMetro", Namespaced: true, Schema: plainSchema}
	metroSiteKind     = model.Kind{Group: model.InfraGroup, Name: "NutanixMetroSite", Namespaced: true, Schema: plainSchema}
	nutanixKind       = model.Kind{Group: model.InfraGroup, Name: "NutanixCluster", Namespaced: true, Schema: &model.Schema{
		Versions: plainSchema.Versions, Conditions: []string{validatedCondition}, Fields: model.Fields{
			"spec.controlPlaneFailureDomains": model.List, "spec.controlPlaneFailureDomains[]": model.Mapping,
			"spec.failureDomains": model.List, "spec.failureDomains[]": model.Mapping, "spec.failureDomains[].controlPlane": model.Boolean,
		},
	}}

	validationNotRetried = &model.Defect{ID: "prism-error-not-retried",
		Summary: "CAPX v1.10.3 drops a failure domain when a call to Prism Central fails, and does not try again; any write to the NutanixCluster cures it"}
	machineStuck = &model.Defect{ID: "machine-stuck-after-crash",
		Summary: "CAPX v1.10.3 never finishes a Machine if it crashes between making the VM and saving the NutanixMachine's spec"}
	clusterStuck = &model.Defect{ID: "cluster-stuck-after-crash",
		Summary: "CAPX v1.10.3 never finishes deleting a cluster if it crashes just after deleting the credentials"}
	finalizerAddedAgain = &model.Defect{ID: "finalizer-added-again",
		Summary: "CAPX v1.10.3 keeps trying to put its finalizer back on a deleted failure domain, and no longer updates its status"}

	traces = []model.Trace{{
		// A crash at a write to one NutanixMachine can catch another's VM half made.
		Defect: machineStuck, Cause: `crash after (CreateVM|PowerOnVM|AddVMCustomAttributes|patch nutanixmachines.*)`,
		Shows:   result.Fact{Kind: "Machine", Path: `status\.conditions\.InfrastructureReady`, Value: `False|Unknown`},
		Follows: []result.Fact{{Kind: history.VMKind, Path: "count", Value: "0"}},
	}, {
		Defect: clusterStuck, Cause: `crash after (delete secrets|delete configmaps|patch nutanixclusters/status status\.conditions,status\.v1beta2)`,
		Shows: result.Fact{Kind: "Cluster", Path: `metadata\.finalizers`, Value: `\{cluster\.cluster\.x-k8s\.io\}`},
	}, {
		Defect: finalizerAddedAgain, Cause: `crash after patch nutanixfailuredomains metadata\.finalizers`,
		Shows: result.Fact{Kind: nutanixDomainKind.Name, Path: "conditions", Value: "unset"},
	}}
)

var capx = model.Model{{Provider: "capx", Kind: nutanixKind, Reads: []model.Kind{nutanixDomainKind, metroKind, metroSiteKind},
	Traces: traces, Judge: func(*model.World) func(*model.Subject) { return judgeCluster }}}

const (
	reasonInline            model.Reason = "Inline"
	reasonNotReferenced     model.Reason = "NotReferenced"
	reasonInvalid           model.Reason = "Invalid"
	reasonConflictingFields model.Reason = "ConflictingFields"
)

const validatedCondition = "FailureDomainsValidated"

// prismComplaint finds a domain's name and fault in a line of CAPX's condition.
var prismComplaint = regexp.MustCompile(`failure domain "([^"]+)" configuration: (.*)`)

// prismRefusal is how CAPX says that Prism Central answered, and that the domain is at fault. Any other complaint may be a passing one.
var prismRefusal = regexp.MustCompile(`^(failed to (find|retrieve)|more than one) (Prism Element cluster|subnet) (with UUID|by name|found with name) `)

// prismOutage is a failed call that is plainly none of CAPX's doing.
var prismOutage = regexp.MustCompile(`(?i)internal error|rate limit|connection refused|timeout|unavailable`)

func judgeCluster(s *model.Subject) {
	complaints := map[string]string{}
	for _, m := range prismComplaint.FindAllStringSubmatch(model.Condition(s.Infra, validatedCondition).Text("message"), -1) {
		complaints[m[1]] = m[2]
	}
	// CAPX lists only the control plane's domains; a worker may use any in its namespace.
	s.Worker = func(domain string) (bool, string) {
		kind, name := nutanixTarget(domain)
		refused := prismRefusal.MatchString(complaints[domain])
		if s.World.Cloud != nil {
			refused = slices.Contains(s.World.Cloud.Invalid, domain)
		}
		return s.World.Unreadable(kind) || s.World.Candidate(kind, s.Namespace, name) != nil && !refused || s.World.Get(kind, s.Namespace, name) != nil && !refused, ""
	}
	references, inline := s.Infra.Items("spec", "controlPlaneFailureDomains"), s.Infra.Items("spec", "failureDomains")
	if len(references) > 0 && len(inline) > 0 {
		s.Find(model.Finding{Reason: reasonConflictingFields, Message: "The API server refuses a NutanixCluster with both failureDomains and controlPlaneFailureDomains",
			Fix: "remove spec.failureDomains, which is deprecated"})
	}
	if len(references) > 0 && !s.Needs(nutanixDomainKind) {
		return
	}
	seen := map[string]bool{}
	for _, domain := range inline {
		if name := domain.Text("name"); !seen[name] {
			seen[name] = true
			verdict := model.Zone{Name: name, Included: true, ControlPlane: domain.Bool("controlPlane"), Reason: reasonInline,
				Message: "it is in the deprecated spec.failureDomains, which CAPX lists without asking Prism Central"}
			if !verdict.ControlPlane {
				verdict.Reason, verdict.Message = model.WorkersOnly, verdict.Message+"; without controlPlane: true it takes only workers"
			}
			s.Zones = append(s.Zones, verdict)
		}
	}
	judgeReferences(s, references, seen, complaints)
	fix := "if the control plane should use it, add it to spec.controlPlaneFailureDomains of the NutanixCluster"
	if len(inline) > 0 {
		fix += ", which must then replace spec.failureDomains"
	}
	for _, domain := range s.World.List(nutanixDomainKind, s.Namespace) {
		if !seen[domain.Name()] {
			s.Add(nutanixDomainKind, domain, model.Zone{Reason: reasonNotReferenced, Message: "spec.controlPlaneFailureDomains does not name it; workers can use it all the same",
				Fix: fix})
		}
	}
	s.Foreign(nutanixDomainKind, s.Elsewhere)
}

func judgeReferences(s *model.Subject, references []history.Object, seen map[string]bool, complaints map[string]string) {
	recorded := model.RecordedDomains(s.Infra)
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
		if !s.Needs(kind) {
			continue
		}
		domain := s.Get(kind, s.Namespace, target)
		complaint, invalid := complaints[name]
		_, checked := recorded[name]
		if s.World.Cloud != nil {
			invalid, checked = slices.Contains(s.World.Cloud.Invalid, name), true
		}
		verdict := model.Zone{Included: true, ControlPlane: true, Reason: model.Selected, Message: "spec.controlPlaneFailureDomains names it"}
		switch others := s.World.Anywhere(kind, target); {
		case domain == nil && s.Unknown(name):
		case domain == nil && others != nil:
			verdict = s.Elsewhere(others[0])
		case domain == nil:
			verdict = model.Zone{Reason: model.NotFound, Message: fmt.Sprintf("the cluster names it, but namespace %s has no %s %s", s.Namespace, kind.Name, target),
				Fix: "create it, or correct the name in spec.controlPlaneFailureDomains"}
		case invalid && s.World.Cloud == nil && !prismRefusal.MatchString(complaint):
			verdict = model.Zone{Reason: reasonInvalid, Message: "CAPX could not check it: " + complaint, Fix: "leave it as it is; once Prism Central accepts CAPX's calls, annotate the NutanixCluster to make CAPX look again"}
			s.Find(model.Finding{Reason: reasonInvalid, Message: "Zone " + name + " was left out after a failed call, and may be valid", Defect: validationNotRetried})
		case invalid:
			verdict = model.Zone{Reason: reasonInvalid, Message: "it is invalid: " + cmp.Or(complaint, "Prism Central does not know its cluster or subnets"),
				Fix: "check that CAPX's account finds exactly one of its prismElementCluster and of each subnet; if the domain has them wrong, replace it, since neither can be changed"}
		case domain.Deleting():
			verdict.Reason, verdict.Message = model.MarkedForDeletion, "CAPX lists it until it has gone, though it is marked for deletion"
		case !checked && kind == nutanixDomainKind:
			unchecked = append(unchecked, name)
			verdict.Reason, verdict.Message = model.ReadinessUnknown, "the cluster names it, and it is listed if Prism Central knows its cluster and subnets"
		}
		if passing := invalid && !prismRefusal.MatchString(complaint); !verdict.Included && (domain == nil || !passing) {
			s.Find(model.Finding{Reason: verdict.Reason, Message: "The cluster names zone " + name + ", which is left out"})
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
		s.Condition = model.ExpectedCondition{Name: validatedCondition, Wrong: "True", Because: "a domain that the cluster names is missing or invalid", Required: true}
	case len(unchecked) == 0 && !metro:
		s.Condition = model.ExpectedCondition{Name: validatedCondition, Wrong: "False", Because: "no domain is missing or invalid", Required: len(references) > 0}
	}
	if dropped > 0 && unexplained == 0 && s.Fits(validationNotRetried, callFailed) != nil {
		s.ListDefect, s.Condition.Defect = validationNotRetried, validationNotRetried
		for name := range recorded {
			if _, wanted := s.Expected()[name]; !wanted { // The defect only ever drops a domain.
				s.ListDefect = nil
			}
		}
	}
	if len(unchecked) > 0 {
		s.Assume("Only Prism Central can tell whether the cluster and subnets of %s exist", model.Some(unchecked))
	}
}

// callFailed reports whether Prism Central has refused a call, with no edit since that would have made CAPX look again.
func callFailed(t model.Trail) bool {
	edited := t.Edited().Add(-model.Lag)
	return slices.ContainsFunc(t.Events(history.Call), func(call history.Event) bool { return call.Error != "" && call.At.After(edited) })
}

// nutanixTarget returns what a name in controlPlaneFailureDomains refers to.
func nutanixTarget(name string) (model.Kind, string) {
	for _, kind := range []model.Kind{metroKind, metroSiteKind} {
		if target, found := strings.CutPrefix(name, kind.Name+"/"); found {
			return kind, target
		}
	}
	return nutanixDomainKind, name
}
