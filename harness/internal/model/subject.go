package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// provider holds the rules for one kind of infrastructure cluster.
type provider struct {
	name  string
	kind  Kind
	reads []Kind
	// judge gives the verdicts on the zones.
	judge func(*subject)
}

var providers = []provider{
	{"capv-supervisor", supervisorKind, []Kind{zoneKind, availabilityZoneKind}, (*subject).judgeSupervisor},
	{"capv-govmomi", govmomiKind, []Kind{deploymentZoneKind, failureDomainKind}, (*subject).judgeGovmomi},
	{"capx", nutanixKind, []Kind{nutanixDomainKind, metroKind, metroSiteKind}, (*subject).judgeNutanix},
	{"capibm", powerVSKind, nil, (*subject).judgePowerVS},
	{"capibm", vpcKind, nil, (*subject).judgeVPC},
}

// maxForeign bounds the verdicts on zones of other servers and namespaces,
// which would otherwise grow with the square of a fleet.
const maxForeign = 20

// subject is one cluster while it is being explained.
type subject struct {
	Cluster
	world *world
	// Any of these may be nil.
	cluster, infra, class object
	rules                 *provider

	// listDefect is the known defect that would explain a wrong list.
	listDefect *Defect
	// condition is what the provider's failure-domain condition should say.
	condition expectedCondition
}

// subjects pairs each Cluster with its infrastructure cluster, and keeps those that have no partner.
func (w *world) subjects() []*subject {
	var subjects []*subject
	claimed := map[ref]bool{}
	for _, c := range w.list(clusterKind, "") {
		s := &subject{world: w, cluster: c, Cluster: Cluster{Namespace: namespaceOf(c), Name: c.Name()}}
		if target := c.Map("spec", "infrastructureRef"); target.Text("kind") != "" {
			s.Infrastructure = target.Text("kind") + " " + target.Text("name")
			if s.rules = providerOf(target, ""); s.rules != nil {
				r := ref{s.rules.kind, s.Namespace, target.Text("name")}
				s.infra, claimed[r] = w.objects[r], true
			}
		}
		subjects = append(subjects, s)
	}
	for i, p := range providers {
		for _, infra := range w.list(p.kind, "") {
			if claimed[ref{p.kind, namespaceOf(infra), infra.Name()}] {
				continue
			}
			owner, _ := infra.Label(coreGroup + "/cluster-name")
			subjects = append(subjects, &subject{world: w, infra: infra, rules: &providers[i], Cluster: Cluster{
				Namespace: namespaceOf(infra), Name: cmp.Or(owner, infra.Name()), Infrastructure: p.kind.Name + " " + infra.Name(),
			}})
		}
	}
	return subjects
}

// providerOf returns the rules for what a reference of either API version points to, or nil.
func providerOf(target object, suffix string) *provider {
	group := cmp.Or(target.Text("apiGroup"), Group(target.Text("apiVersion")))
	for i, p := range providers {
		if p.kind.Group == group && p.kind.Name+suffix == target.Text("kind") {
			return &providers[i]
		}
	}
	return nil
}

func (s *subject) explain() {
	s.FailureDomains, s.Zones = []string{}, []Zone{}
	s.findClass()
	if s.infra == nil {
		s.standIn()
	}
	if s.rules != nil {
		s.Provider = s.rules.name
	}
	if s.infra != nil {
		s.rules.judge(s)
	}
	slices.SortStableFunc(s.Zones, func(a, b Zone) int { return cmp.Compare(a.Name, b.Name) })
	for _, z := range s.Zones {
		if z.Included {
			s.FailureDomains = append(s.FailureDomains, z.Name)
		}
	}
	if len(s.FailureDomains) > 0 && !slices.ContainsFunc(s.Zones, func(z Zone) bool { return z.ControlPlane }) {
		s.find(Finding{Reason: NoControlPlaneDomain, Message: "No failure domain may hold control-plane Machines, so they will not be spread",
			Fix: "set controlPlane: true on the zones that should hold them"})
	}
	s.checkLifecycle()
	if !s.Undetermined {
		s.checkWorkers()
		s.compare()
	}
	s.narrow()
}

// standIn deals with a Cluster whose infrastructure cluster is not in the input.
func (s *subject) standIn() {
	s.Undetermined = true
	switch {
	case s.Infrastructure == "" && s.cluster.Map("spec", "topology") != nil:
		s.fromClass()
	case s.Infrastructure == "":
		s.Undetermined = false
		s.find(Finding{Reason: InfrastructureMissing, Message: "The Cluster names no infrastructure cluster, which is where failure domains come from",
			Fix: "set spec.infrastructureRef or spec.topology"})
	case s.rules == nil:
		s.unsettle("There are no rules here for %s, so its failure domains are unknown", s.Infrastructure)
	case s.world.unread(s.rules.kind):
		s.unsettle("%s could not be read, so its failure domains are unknown", s.Infrastructure)
	default:
		s.find(Finding{Reason: InfrastructureMissing, Message: fmt.Sprintf("%s is not in namespace %s of the input", s.Infrastructure, s.Namespace),
			Fix: "create it beside the Cluster, or add it to the input"})
		s.unsettle("The failure domains depend on %s", s.Infrastructure)
	}
}

// narrow keeps the verdicts that were asked for.
func (s *subject) narrow() {
	if len(s.world.Zones) == 0 {
		return
	}
	s.OmittedZones = 0
	s.Zones = slices.DeleteFunc(s.Zones, func(z Zone) bool { return !slices.Contains(s.world.Zones, z.Name) })
	for _, name := range s.world.Zones {
		if !s.Undetermined && !slices.ContainsFunc(s.Zones, func(z Zone) bool { return z.Name == name }) {
			s.Zones = append(s.Zones, Zone{Name: name, Reason: NotFound, Message: "there is no such zone"})
		}
	}
}

// foreign gives verdicts on the first few zones of a kind that have none yet, or on those asked for.
func (s *subject) foreign(kind Kind, verdict func(object) Zone) {
	judged, rest := map[string]bool{}, len(s.world.names[kind])
	for _, z := range s.Zones {
		if !judged[z.Name] && s.world.anywhere(kind, z.Name) != nil {
			rest--
		}
		judged[z.Name] = true
	}
	names, room := s.world.names[kind], maxForeign
	if len(s.world.Zones) > 0 {
		names, room = s.world.Zones, len(s.world.Zones)
	}
	for _, name := range names {
		if room == 0 {
			break
		}
		if found := s.world.anywhere(kind, name); found != nil && !judged[name] {
			s.add(kind, found[0], verdict(found[0]))
			judged[name], room, rest = true, room-1, rest-1
		}
	}
	s.OmittedZones += rest
}

// elsewhere is the verdict on a namespaced zone that is not beside the cluster.
func (s *subject) elsewhere(zone object) Zone {
	return Zone{Reason: OtherNamespace,
		Message: fmt.Sprintf("it is in namespace %s, and the cluster sees only those in %s", namespaceOf(zone), s.Namespace),
		Fix:     fmt.Sprintf("if the cluster should use it, namespace %s needs a %s of its own", s.Namespace, zone.Text("kind"))}
}

func (s *subject) add(kind Kind, zone object, verdict Zone) {
	verdict.Name, verdict.Kind = zone.Name(), kind.Name
	if kind.Namespaced {
		verdict.Namespace = namespaceOf(zone)
	}
	s.Zones = append(s.Zones, verdict)
}

func (s *subject) find(f Finding) { s.Findings = append(s.Findings, f) }

func (s *subject) unsettle(format string, args ...any) {
	s.Unsettled = append(s.Unsettled, fmt.Sprintf(format, args...))
}

// needs reports whether a kind could be read. If not, the answer is unknown.
func (s *subject) needs(kind Kind) bool {
	if s.world.unread(kind) {
		s.Undetermined = true
		s.unsettle("The %ss could not be read, so the failure domains are unknown", kind.Name)
	}
	return !s.world.unread(kind)
}

// some lists a few names, so that a message stays short however many there are.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
