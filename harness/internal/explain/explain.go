// Package explain feeds manifests or a live cluster to the contract, and writes its answer.
package explain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/explain/topology"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Options say what to explain. Exactly one of Paths and Kubeconfig is set.
type Options struct {
	// Paths are files and folders of manifests; "-" is Stdin. Their variables take their values from the environment.
	Paths []string
	Stdin io.Reader
	// Kubeconfig is the path of a kubeconfig, whose cluster is only read. Context defaults to its current one.
	Kubeconfig, Context string
	// FeatureGates are those that the provider runs with.
	FeatureGates map[string]bool
	// Namespace, Cluster and Zones narrow the answer. Namespace is also that of the manifests that have none.
	// If one of those is a ClusterClass, the Clusters that look for their class there are explained too.
	Namespace, Cluster string
	Zones              []string
}

// Report is the answer. Its JSON may gain fields, but never loses or changes one.
type Report struct {
	APIVersion string          `json:"apiVersion"`
	Clusters   []model.Cluster `json:"clusters"`
	// Notes are about the input as a whole, such as kinds that could not be read.
	Notes []string `json:"notes,omitempty"`
	// Gaps are the notes and open questions that keep explain from vouching for the input.
	Gaps []string `json:"gaps,omitempty"`
}

// ExitCode is that of --exit-code: 1 if a cluster has a finding or a difference, or else 2 if there is a gap, or else 0.
func (r *Report) ExitCode() int {
	switch {
	case slices.ContainsFunc(r.Clusters, func(c model.Cluster) bool { return len(c.Findings)+len(c.Differences) > 0 }):
		return 1
	case len(r.Gaps) > 0:
		return result.BlameInput.ExitCode()
	}
	return 0
}

// snapshot is what a source gave.
type snapshot struct {
	model   model.Model
	objects []map[string]any
	unread  []string
	// gaps are those of the notes that say what was not read, or is in doubt.
	notes, gaps []string
	// placedClass is set if a ClusterClass took its namespace from the options.
	placedClass bool
	// caveats and disputed are as in model.Input.
	caveats  []string
	disputed map[history.Key]string
}

func (s *snapshot) notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *snapshot) gapf(format string, args ...any) {
	s.notef(format, args...)
	s.gaps = append(s.gaps, s.notes[len(s.notes)-1])
}

// Run reads the input and explains it. Its errors carry their blame.
func Run(ctx context.Context, m model.Model, o Options) (*Report, error) {
	in := snapshot{model: m}
	if err := checkGates(o.FeatureGates, &in); err != nil {
		return nil, result.Blamed(result.BlameInput, err)
	}
	var err error
	switch {
	case (len(o.Paths) == 0) == (o.Kubeconfig == ""):
		err = result.Blamed(result.BlameInput, errors.New("give either manifests, with -f FILE, -f DIR or -f -, or a cluster, with --kubeconfig FILE"))
	case o.Kubeconfig != "":
		err = readCluster(ctx, o, &in)
	case o.Context != "":
		err = result.Blamed(result.BlameInput, errors.New("--context goes with --kubeconfig; remove it"))
	default:
		err = result.Blamed(result.BlameInput, readPaths(o, &in))
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(in.objects, func(o map[string]any) bool { return o["kind"] == history.ZoneKind }) {
		in.unread = append(in.unread, history.ZoneKind)
	}
	input := model.Input{Model: m, Objects: in.objects, Gates: o.FeatureGates, Unread: in.unread, Namespace: o.Namespace, Name: o.Cluster, Zones: o.Zones,
		ClassUsers: in.placedClass, Caveats: in.caveats, Disputed: in.disputed, Templates: o.Kubeconfig == "", Patch: topology.Patch}
	clusters := model.Explain(input)
	if len(clusters) == 0 {
		if o.Namespace != "" || o.Cluster != "" {
			return nil, result.Blamed(result.BlameInput, noMatch(input))
		}
		in.gapf("The input has no Cluster and no infrastructure cluster")
		in.notes = append(in.notes, in.caveats...)
	}
	for _, c := range clusters {
		if c.Gap != "" {
			in.gaps = append(in.gaps, c.Namespace+"/"+c.Name+": "+c.Gap)
		}
	}
	for _, name := range o.Zones {
		exists := func(z model.Zone) bool { return z.Name == name && z.Reason != model.NotFound }
		if !slices.ContainsFunc(clusters, func(c model.Cluster) bool { return slices.ContainsFunc(c.Zones, exists) }) {
			in.gaps = append(in.gaps, "There is no verdict on a zone named "+name)
		}
	}
	return &Report{APIVersion: result.APIVersion, Clusters: clusters, Notes: in.notes, Gaps: in.gaps}, nil
}

// checkGates lets a manager's whole --feature-gates be pasted, but not a slip in a gate that counts.
func checkGates(gates map[string]bool, in *snapshot) error {
	var ignored []string
	known, _ := in.model.Gates()
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		if slices.Contains(known, name) {
			continue
		}
		if hint := yamlfile.Suggest(name, known); strings.HasSuffix(hint, "?") {
			return fmt.Errorf("unknown feature gate %q; %s", name, hint)
		}
		ignored = append(ignored, name)
	}
	if ignored != nil {
		in.notef("Of the feature gates only %s bears on failure domains; ignored: %s", strings.Join(known, ", "), strings.Join(ignored, ", "))
	}
	return nil
}

func noMatch(input model.Input) error {
	wanted := strings.Trim(input.Namespace+"/"+input.Name, "/")
	input.Namespace, input.Name = "", ""
	var names []string
	for _, c := range model.Explain(input) {
		names = append(names, c.Namespace+"/"+c.Name)
	}
	return fmt.Errorf("no cluster matches %q; %s", wanted, yamlfile.Suggest(wanted, names))
}
