// Package model is a pure model: objects in, and for each cluster the failure
// domains to expect out, with a reason for each zone. It holds what Cluster API
// does; each cloud gives the Rules of its providers.
package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/history"
)

// Input is all that the model knows.
type Input struct {
	Model Model
	// Objects are of any kind and API version. Of two with one identity, the later counts.
	Objects []map[string]any
	// Gates are the feature gates that are known to be set.
	Gates map[string]bool
	// DefaultGates is true if the other gates are known to be at their defaults.
	DefaultGates bool
	// Unread lists the kinds that could not be read, whose absence proves nothing.
	Unread []string
	// Caveats are open questions that every cluster shares.
	Caveats []string
	// Disputed objects come from two overlays or templates. The text names those.
	Disputed map[history.Key]string
	// Templates is true if ${NAME} and {{ }} stand for values that are not known.
	Templates bool
	// AnyVersion applies the rules whatever an object's API version, as when a provider is held to them.
	AnyVersion bool
	// Patch, if set, evaluates the inline patches of a ClusterClass.
	Patch Patcher
	// Cloud is nil if only the objects' status tells which zones the cloud accepts.
	Cloud *Cloud
	// Past, if set, is the history that ends in Objects. A known defect then fits only if that has its cause.
	Past *history.View

	// Namespace and Name, if set, narrow the answer to those clusters.
	Namespace, Name string
	// ClassUsers adds the Clusters of other namespaces that look for their class in Namespace.
	ClassUsers bool
	// Zones, if set, narrows the verdicts to these zones, wherever they are.
	Zones []string
}

// Cloud is what the cloud would answer.
type Cloud struct {
	// Invalid names the zones that do not check out. All others do.
	Invalid []string
}

// Cluster is what to expect of one cluster. Its JSON is the output of simctl explain.
type Cluster struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Provider is empty if the model has no rules for the cluster, or cannot tell which apply.
	Provider string `json:"provider,omitempty"`
	// Infrastructure is the kind and name of the infrastructure cluster.
	Infrastructure string `json:"infrastructure,omitempty"`
	// FailureDomains are the sorted names to expect once the provider has caught up.
	FailureDomains []string `json:"failureDomains"`
	// Instead is set if the provider never publishes any, and says what it does.
	Instead string `json:"-"`
	// Undetermined is true if the input is too incomplete for FailureDomains to mean anything.
	Undetermined bool   `json:"undetermined,omitempty"`
	Zones        []Zone `json:"zones"`
	// OmittedZones counts the zones of other servers, namespaces or labels that have no verdict.
	OmittedZones int          `json:"omittedZones,omitempty"`
	Subnets      []Subnet     `json:"subnets,omitempty"`
	Findings     []Finding    `json:"findings,omitempty"`
	Differences  []Difference `json:"differences,omitempty"`
	// Unsettled lists the questions that the input cannot answer.
	Unsettled []string `json:"unsettled,omitempty"`
	// Gap is the first of those that better input could answer, or that leaves the cluster undetermined.
	Gap string `json:"-"`
}

// Has reports whether the cluster has a finding with this reason.
func (c Cluster) Has(reason Reason) bool {
	return slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Reason == reason })
}

// Zone is the verdict on one zone for one cluster.
type Zone struct {
	Name string `json:"name"`
	Kind string `json:"kind,omitempty"`
	// Namespace is set for the kinds that have one.
	Namespace string `json:"namespace,omitempty"`
	Included  bool   `json:"included"`
	// ControlPlane is true if the zone is included and may hold control-plane Machines.
	ControlPlane bool   `json:"controlPlane"`
	Reason       Reason `json:"reason"`
	Message      string `json:"message"`
	Fix          string `json:"fix,omitempty"`
	// Far is true if it plainly belongs to other clusters.
	Far bool `json:"-"`
	// Unintended is true if it is left out, though all shows that the cluster was meant to have it. That is a finding.
	Unintended bool `json:"-"`
}

// Subnet is where a subnet will be, for a provider that spreads those.
type Subnet struct {
	Name string `json:"name"`
	// Zone is empty if only the cloud knows.
	Zone    string `json:"zone,omitempty"`
	Message string `json:"message"`
}

// Finding is something about a cluster that its operator should know.
type Finding struct {
	Reason  Reason  `json:"reason"`
	Message string  `json:"message"`
	Fix     string  `json:"fix,omitempty"`
	Defect  *Defect `json:"knownDefect,omitempty"`
}

// Difference is recorded status that is not what the model expects.
type Difference struct {
	// Object is the kind and name of what holds the status.
	Object     string   `json:"object"`
	Reason     Reason   `json:"reason"`
	Message    string   `json:"message"`
	Missing    []string `json:"missing,omitempty"`
	Unexpected []string `json:"unexpected,omitempty"`
	Defect     *Defect  `json:"knownDefect,omitempty"`
}

// Explain returns what to expect of each cluster, by namespace and name.
// It takes time in proportion to its input and output.
func Explain(in Input) []Cluster {
	w := newWorld(in)
	clusters := []Cluster{}
	for _, s := range w.subjects() {
		inNamespace := in.Namespace == "" || in.Namespace == s.Namespace || in.ClassUsers && in.Namespace == s.classNamespace()
		if inNamespace && (in.Name == "" || in.Name == s.Name) {
			s.explain()
			clusters = append(clusters, s.Cluster)
		}
	}
	slices.SortStableFunc(clusters, func(a, b Cluster) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return clusters
}

// Why returns sentences that say why each of the zones should or should not be a
// failure domain of a cluster, and which known defect fits its status. Gates
// that are not given are at their defaults.
func (m Model) Why(objects []map[string]any, gates map[string]bool, namespace, cluster string, zones []string) []string {
	var sentences []string
	for _, c := range Explain(Input{Model: m, Objects: objects, Gates: gates, DefaultGates: true, AnyVersion: true, Namespace: namespace, Name: cluster, Zones: zones}) {
		sentences = append(sentences, c.Why(zones)...)
	}
	return sentences
}

// Why returns the sentences about some zones, then about what holds the cluster back.
func (c Cluster) Why(zones []string) []string {
	var sentences []string
	for _, z := range c.Zones {
		if !slices.Contains(zones, z.Name) {
			continue
		}
		verdict := "left out"
		if z.Included {
			verdict = "listed"
		}
		sentences = append(sentences, fmt.Sprintf("%s should be %s: %s.", z.Name, verdict, strings.TrimSuffix(z.Message, ".")))
	}
	for _, f := range c.Findings {
		if f.Reason == Paused || f.Reason == ProvisioningBlocked || f.Reason == ClassNotFound {
			sentences = append(sentences, f.Message+".")
		}
	}
	for _, d := range c.Differences {
		if d.Defect != nil {
			sentences = append(sentences, fmt.Sprintf("This fits the known defect %s: %s.", d.Defect.ID, d.Defect.Summary))
		}
	}
	return slices.Compact(sentences)
}
