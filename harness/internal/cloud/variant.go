package cloud

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Variant replaces parts of a definition for a source that lacks a path, or is with or without a feature.
type Variant struct {
	Lacks   string            `json:"lacks,omitempty"`
	With    *scenario.Feature `json:"with,omitempty"`
	Without *scenario.Feature `json:"without,omitempty"`

	// Main, Kustomize and CRDs decide which features there are, so they go only with Lacks.
	Main      string `json:"main,omitempty"`
	Kustomize string `json:"kustomize,omitempty"`
	CRDs      []CRDs `json:"crds,omitempty"`

	Flags           []string          `json:"flags,omitempty"`
	Cluster         []scenario.Object `json:"cluster,omitempty"`
	MachineTemplate scenario.Object   `json:"machineTemplate,omitempty"`
	// APIVersions maps each apiVersion that the source does not serve to the one that takes the same objects.
	APIVersions map[string]string `json:"apiVersions,omitempty"`

	At yamlfile.Position `json:"-"`
}

// For returns the definition with the variants that the paths of a source choose.
func (d *Definition) For(dir string) *Definition {
	return d.varied(func(v Variant) bool {
		_, err := os.Stat(filepath.Join(dir, v.Lacks))
		return v.Lacks != "" && err != nil
	})
}

// With returns the definition with the variants that the features of a source choose.
func (d *Definition) With(has func(scenario.Feature) bool) *Definition {
	return d.varied(func(v Variant) bool { return v.With != nil && has(*v.With) || v.Without != nil && !has(*v.Without) })
}

func (d *Definition) varied(chosen func(Variant) bool) *Definition {
	out := *d
	for _, v := range d.Variants {
		if !chosen(v) {
			continue
		}
		out.Main, out.Kustomize = cmp.Or(v.Main, out.Main), cmp.Or(v.Kustomize, out.Kustomize)
		if v.Flags != nil {
			out.Flags = v.Flags
		}
		if v.CRDs != nil {
			out.CRDs = v.CRDs
		}
		if v.Cluster != nil {
			out.Cluster = v.Cluster
		}
		if v.MachineTemplate != nil {
			out.MachineTemplate = v.MachineTemplate
		}
		if v.APIVersions != nil {
			out.APIVersions = v.APIVersions
		}
	}
	return &out
}

// Paths lists what the definition needs of its source.
func (d *Definition) Paths() []string {
	paths := []string{d.Main, d.Kustomize}
	for _, crds := range d.CRDs {
		if crds.Module == "" && !crds.Optional {
			paths = append(paths, crds.Path)
		}
	}
	return paths
}

func (c *checker) variant(v Variant) {
	feature := cmp.Or(v.With, v.Without)
	switch {
	case (v.Lacks == "") == (feature == nil) || v.With != nil && v.Without != nil:
		c.Addf(v.At, "a variant needs exactly one of lacks, with and without")
	case feature != nil:
		if feature.Check(&c.Problems); v.Main+v.Kustomize != "" || v.CRDs != nil {
			c.Addf(v.At, "main, kustomize and crds decide which features a source has; choose them with lacks")
		}
	}
	for key, path := range map[string]string{"lacks": v.Lacks, "main": v.Main, "kustomize": v.Kustomize} {
		c.local(v.At.Field(key), cmp.Or(path, "."))
	}
	if v.Cluster != nil && len(v.Cluster) == 0 {
		c.Addf(v.At.Field("cluster"), "cluster is empty; give the template of the infrastructure cluster, or leave it out")
	}
	for from, to := range v.APIVersions {
		if group, _, ok := strings.Cut(from, "/"); !ok || !strings.HasPrefix(to, group+"/") {
			c.Addf(v.At.Field("apiVersions"), "%q and %q are not two versions of one group; write each as GROUP/VERSION", from, to)
		}
	}
	c.crds(v.CRDs)
}
