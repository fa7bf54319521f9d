package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// MaxForeign bounds the verdicts on zones of other servers and namespaces,
// which would otherwise grow with the square of a fleet.
const MaxForeign = 20

// Subject is one cluster while it is being explained.
type Subject struct {
	Cluster
	World *World
	// Infra is the infrastructure cluster. It and the next three may be nil, though a judge always has it.
	Infra, cluster, class object
	rules                 *Rules
	// doubts and blanks leave the answer unknown.
	doubts []string
	blanks map[string]bool

	// ListDefect is the known defect that could have left the recorded list, and PauseDefect the one behind ReportsOldPause.
	ListDefect, PauseDefect *Defect
	// OldPause is set if the provider is held to ending its report of a pause, and has not.
	OldPause bool
	// Condition is what the provider's failure-domain condition should say.
	Condition ExpectedCondition
	// Unspread is set if the judge has its own word, or none, on a control plane that gets no failure domain.
	Unspread bool
	// Worker, if set, says whether workers may use a zone that is not listed, and if not, what becomes of them.
	Worker func(domain string) (usable bool, outcome string)
}

// subjects pairs each Cluster with its infrastructure cluster, and keeps those that have no partner.
func (w *World) subjects() []*Subject {
	var subjects []*Subject
	claimed := map[ref]bool{}
	for _, c := range w.List(clusterKind, "") {
		s := &Subject{World: w, cluster: c, Cluster: Cluster{Namespace: NamespaceOf(c), Name: c.Name()}}
		if target := c.Map("spec", "infrastructureRef"); target.Text("kind") != "" {
			s.Infrastructure = target.Text("kind") + " " + target.Text("name")
			if s.rules = w.Model.rulesFor(target, ""); s.rules != nil {
				r := ref{s.rules.Kind, s.Namespace, target.Text("name")}
				s.Infra, claimed[r] = w.objects[r], true
			}
		}
		subjects = append(subjects, s)
	}
	for _, p := range w.Model {
		for _, infra := range w.List(p.Kind, "") {
			if claimed[ref{p.Kind, NamespaceOf(infra), infra.Name()}] {
				continue
			}
			owner, _ := infra.Label(CoreGroup + "/cluster-name")
			subjects = append(subjects, &Subject{World: w, Infra: infra, rules: p, Cluster: Cluster{
				Namespace: NamespaceOf(infra), Name: cmp.Or(owner, infra.Name()), Infrastructure: p.Kind.Name + " " + infra.Name(),
			}})
		}
	}
	return subjects
}

func (s *Subject) explain() {
	s.FailureDomains, s.Zones, s.blanks = []string{}, []Zone{}, map[string]bool{}
	if s.depends(clusterKind, s.cluster); !s.doubted() {
		s.findClass()
	}
	if s.Infra != nil {
		s.depends(s.rules.Kind, s.Infra)
	} else if !s.doubted() {
		s.standIn()
	}
	if s.rules != nil {
		s.Provider, s.Instead = s.rules.Provider, s.rules.Instead
	}
	if before := s.Cluster; s.Infra != nil && !s.doubted() {
		if s.World.judges[s.rules](s); s.doubted() {
			s.Cluster = before // Verdicts on a guess would come with wrong advice.
		}
	}
	if !s.doubted() {
		s.conclude()
	}
	s.concludeDoubts()
	s.narrow()
}

// conclude works out what follows from the verdicts.
func (s *Subject) conclude() {
	slices.SortStableFunc(s.Zones, func(a, b Zone) int { return cmp.Compare(a.Name, b.Name) })
	for _, z := range s.Zones {
		if z.Included {
			s.FailureDomains = append(s.FailureDomains, z.Name)
			s.Unknown(z.Name)
		} else if z.Unintended {
			s.Find(Finding{Reason: z.Reason, Message: "Zone " + z.Name + " seems meant for the cluster, but is left out"})
		}
	}
	if len(s.FailureDomains) > 0 && !s.Unspread && !slices.ContainsFunc(s.Zones, func(z Zone) bool { return z.ControlPlane }) {
		s.Find(Finding{Reason: NoControlPlaneDomain, Message: "No failure domain may hold control-plane Machines, so they will not be spread",
			Fix: "set controlPlane: true on the zones that should hold them"})
	}
	s.checkLifecycle()
	if !s.Undetermined && !s.doubted() {
		s.checkWorkers()
		s.compare()
	}
}

// standIn deals with a Cluster whose infrastructure cluster is not in the input.
func (s *Subject) standIn() {
	s.Undetermined = true
	switch {
	case s.Infrastructure == "" && s.cluster.Map("spec", "topology") != nil:
		s.fromClass()
	case s.Infrastructure == "":
		s.Undetermined = false
		s.Find(Finding{Reason: InfrastructureMissing, Message: "The Cluster names no infrastructure cluster, which is where failure domains come from",
			Fix: "set spec.infrastructureRef or spec.topology"})
	case s.rules == nil:
		s.Unsettle("There are no rules here for %s, so its failure domains are unknown", s.Infrastructure)
	case s.World.Unreadable(s.rules.Kind):
		s.Unsettle("%s could not be read, so its failure domains are unknown", s.Infrastructure)
	case s.Get(s.rules.Kind, s.Namespace, s.cluster.Text("spec", "infrastructureRef", "name")) == nil && !s.doubted():
		s.Find(Finding{Reason: InfrastructureMissing, Message: fmt.Sprintf("%s is not in namespace %s of the input", s.Infrastructure, s.Namespace),
			Fix: "create it beside the Cluster, or add it to the input"})
		s.Unsettle("The failure domains depend on %s", s.Infrastructure)
	}
}

// narrow keeps the verdicts that were asked for.
func (s *Subject) narrow() {
	if len(s.World.Zones) == 0 {
		return
	}
	s.OmittedZones = 0
	s.Zones = slices.DeleteFunc(s.Zones, func(z Zone) bool { return !slices.Contains(s.World.Zones, z.Name) })
	for _, name := range s.World.Zones {
		if !s.Undetermined && !slices.ContainsFunc(s.Zones, func(z Zone) bool { return z.Name == name }) {
			s.Zones = append(s.Zones, Zone{Name: name, Reason: NotFound, Message: "there is no such zone"})
		}
	}
}

// Foreign gives verdicts on the first few zones of a kind that have none yet, or on those asked for.
func (s *Subject) Foreign(kind Kind, verdict func(object) Zone) {
	judged, rest := map[string]bool{}, len(s.World.names[kind])
	for _, z := range s.Zones {
		if !judged[z.Name] && s.World.Anywhere(kind, z.Name) != nil {
			rest--
		}
		judged[z.Name] = true
	}
	names, room := s.World.names[kind], MaxForeign
	if len(s.World.Zones) > 0 {
		names, room = s.World.Zones, len(s.World.Zones)
	}
	for _, name := range names {
		if room == 0 {
			break
		}
		if found := s.World.Anywhere(kind, name); found != nil && !judged[name] {
			v := verdict(found[0])
			v.Far = len(s.World.Zones) == 0 && (v.Far || v.Reason == OtherNamespace)
			s.Add(kind, found[0], v)
			judged[name], room, rest = true, room-1, rest-1
		}
	}
	s.OmittedZones += rest
}

// Elsewhere is the verdict on a namespaced zone that is not beside the cluster.
func (s *Subject) Elsewhere(zone object) Zone {
	return Zone{Reason: OtherNamespace,
		Message: fmt.Sprintf("it is in namespace %s, and the cluster sees only those in %s", NamespaceOf(zone), s.Namespace),
		Fix:     fmt.Sprintf("if the cluster should use it, namespace %s needs a %s of its own", s.Namespace, zone.Text("kind"))}
}

// Add records the verdict on a zone.
func (s *Subject) Add(kind Kind, zone object, verdict Zone) {
	verdict.Name, verdict.Kind = zone.Name(), kind.Name
	if kind.Namespaced {
		verdict.Namespace = NamespaceOf(zone)
	}
	if s.Zones = append(s.Zones, verdict); verdict.Included {
		s.depends(kind, zone)
	}
}

// Find records a finding.
func (s *Subject) Find(f Finding) { s.Findings = append(s.Findings, f) }

// Unsettle records a question that the input leaves open, so that nobody can vouch for the answer.
func (s *Subject) Unsettle(format string, args ...any) {
	s.Assume(format, args...)
	s.Gap = cmp.Or(s.Gap, s.Unsettled[len(s.Unsettled)-1])
}

// Assume records a question that no manifest could answer, such as one for the cloud. The answer stands.
func (s *Subject) Assume(format string, args ...any) {
	s.Unsettled = append(s.Unsettled, fmt.Sprintf(format, args...))
}

// Needs reports whether a kind could be read. If not, the answer is unknown.
func (s *Subject) Needs(kind Kind) bool {
	if s.World.Unreadable(kind) {
		s.Doubt("The %ss could not all be read, so the failure domains are unknown", kind.Name)
	}
	if sentence := s.World.misgivings[kind]; sentence != "" && !kind.Namespaced {
		s.Doubt("%s", sentence)
	}
	return !s.World.Unreadable(kind)
}

// Some lists a few names, so that a message stays short however many there are.
func Some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
