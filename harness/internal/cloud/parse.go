package cloud

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Parse decodes and checks a definition, and fills in its defaults.
func Parse(doc yamlfile.Document, clouds []*Plugin) (*Definition, yamlfile.Problems) {
	d := &Definition{Plugin: None}
	var keys []yamlfile.Key
	for _, plugin := range clouds {
		if shared := plugin.SharedZone; shared != nil {
			keys = append(keys, scenario.Word[[]scenario.Object]("+sharedZone", shared.Template, ""))
		}
	}
	if problems := yamlfile.Decode(doc, d, keys...); problems != nil {
		return d, problems
	}
	d.Family, d.Main, d.Kustomize = cmp.Or(d.Family, d.Name), cmp.Or(d.Main, "."), cmp.Or(d.Kustomize, "config/default")
	c := checker{doc: doc}
	c.header(d, clouds)
	c.source(d)
	c.manager(d, doc.Root)
	c.others(d)
	c.templates(d)
	cloudZones := d.Zone == nil && slices.Contains(d.Plugin.Kinds, history.ZoneKind)
	if cloudZones {
		d.Zone = &Zone{ClusterScoped: true, Isolated: true}
	}
	if len(d.Cluster) > 0 {
		d.Model = modelOf(clouds, d.Plugin, d.Recorded())
	}
	if !cloudZones && slices.Contains(d.Model.Kinds(), model.CloudZoneKind) {
		d.Model = nil // With a mock that simctl does not run, nothing here knows its zones.
	}
	return d, c.Problems
}

type checker struct {
	yamlfile.Problems
	doc yamlfile.Document
}

func (c *checker) header(d *Definition, clouds []*Plugin) {
	if d.APIVersion != scenario.APIVersion {
		c.Addf(d.At.Field("apiVersion"), "unknown apiVersion %q; use %s", d.APIVersion, scenario.APIVersion)
	}
	c.name(d.At, "name", d.Name)
	c.name(d.At, "family", d.Family)
	var names []string
	for _, plugin := range clouds {
		if names = append(names, plugin.Name); plugin.Name == d.Cloud {
			d.Plugin = plugin
		}
	}
	if d.Cloud != d.Plugin.Name {
		c.Addf(d.At.Field("cloud"), "unknown cloud %q (one of your own must be registered first); %s", d.Cloud, yamlfile.Suggest(d.Cloud, names))
	}
}

func (c *checker) name(at yamlfile.Position, key, name string) {
	reserved := []string{scenario.CoreManager, scenario.BootstrapManager, scenario.ControlPlaneManager, "etcd", "kube-apiserver", "kube-controller-manager"}
	if at.Has(key) && (validation.IsDNS1123Label(name) != nil || slices.Contains(reserved, name)) {
		c.Addf(at.Field(key), "%q cannot be a provider's %s; use lower-case letters, digits and dashes, and not the name of a core component", name, key)
	}
}

// beside returns the absolute path of one that is relative to a definition's file.
func beside(at yamlfile.Position, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(at.File), path)
	}
	path, _ = filepath.Abs(path)
	return path
}

func (c *checker) paths(d *Definition) {
	c.local(d.At.Field("main"), d.Main)
	c.local(d.At.Field("kustomize"), d.Kustomize)
	if d.Source.Checkout != "" && d.Source.Module+d.Source.Version == "" {
		c.checkout(d.For(d.Source.Checkout))
	}
}

func (c *checker) modFile(s *Source) {
	base, ok := strings.CutSuffix(s.ModFile, ".mod")
	text, err := os.ReadFile(s.ModFile)
	_, sumErr := os.Stat(base + ".sum")
	file, parseErr := modfile.Parse(s.ModFile, text, nil)
	switch err = cmp.Or(err, sumErr, parseErr); {
	case !ok || s.Module == "":
		c.Addf(s.At.Field("modFile"), "modFile goes with module and version, and names a file that ends in .mod")
	case err != nil:
		c.Addf(s.At.Field("modFile"), "%v", err)
	case !slices.ContainsFunc(file.Require, func(r *modfile.Require) bool { return r.Mod == module.Version{Path: s.Module, Version: s.Version} }):
		c.Addf(s.At.Field("modFile"), "%s does not require %s %s; make the two agree", s.ModFile, s.Module, s.Version)
	}
}

func (c *checker) source(d *Definition) {
	s := &d.Source
	switch {
	case (s.Module == "") == (s.Checkout == "") || s.Checkout != "" && s.Version != "":
		c.Addf(s.At, "source needs either module and version, or checkout")
	case s.Module != "":
		c.module(s.At, s.Module, s.Version)
	default:
		s.Checkout = beside(d.At, s.Checkout)
	}
	if s.ModFile != "" {
		s.ModFile = beside(d.At, s.ModFile)
		c.modFile(s)
	}
	c.paths(d)
	c.crds(d.CRDs)
	for _, f := range d.Features {
		f.Check(&c.Problems)
	}
	for _, v := range d.Variants {
		c.variant(v)
	}
}

func (c *checker) checkout(d *Definition) {
	exists := func(at yamlfile.Position, path, hint string) bool {
		_, err := os.Stat(filepath.Join(d.Source.Checkout, path))
		if err != nil {
			c.Addf(at, "%s has no %s; %s", d.Source.Checkout, path, hint)
		}
		return err == nil
	}
	if !exists(d.Source.At.Field("checkout"), "go.mod", "name the root of the provider's module, relative to this file") {
		return
	}
	exists(d.At.Field("main"), d.Main, "set main to the manager's package")
	exists(d.At.Field("kustomize"), d.Kustomize, "set kustomize to the folder of its kustomization")
	for _, crds := range d.CRDs {
		if crds.Module == "" && !crds.Optional {
			exists(crds.At, crds.Path, "name a file or folder of CRDs")
		}
	}
}

func (c *checker) crds(list []CRDs) {
	for _, crds := range list {
		c.local(crds.At.Field("path"), crds.Path)
		if crds.Module != "" || crds.Version != "" {
			c.module(crds.At, crds.Module, crds.Version)
		}
	}
}

func (c *checker) module(at yamlfile.Position, path, version string) {
	if err := module.Check(path, version); err != nil || module.CanonicalVersion(version) != version {
		c.Addf(at, "%q is not a module at an exact version; write both in full, such as example.com/provider and v1.2.3", path+"@"+version)
	}
}

func (c *checker) local(at yamlfile.Position, path string) {
	if !filepath.IsLocal(path) {
		c.Addf(at, "%q must be a relative path that stays inside its folder", path)
	}
}

func (c *checker) manager(d *Definition, node *yaml.Node) {
	for _, flag := range d.Flags {
		if !strings.HasPrefix(flag, "-") {
			c.Addf(d.At.Field("flags"), "%q is not a flag; write it as --name=value", flag)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Files)) {
		c.local(d.At.Field("files"), name)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		if why := ReservedVariable(name); why != "" {
			c.Addf(c.doc.At(cmp.Or(yamlfile.Child(yamlfile.Child(node, "env"), name), node)), "remove %s from env: %s", name, why)
		}
	}
}

// ReservedVariable says why only simctl may set one of a manager's environment variables, or returns "".
func ReservedVariable(name string) string {
	switch name {
	case "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy":
		return "simctl's own proxy keeps the manager's calls on this machine, and calls to loopback go through no proxy"
	case "KUBECONFIG":
		return "simctl points it at the environment's API server"
	case "TMPDIR":
		return "simctl sets it to ${DIR}, below which the manager finds its webhook certificates"
	case "SIMCTL_CLOCK", "SIMCTL_SEAL", "SIMCTL_SEAL_API_SERVER", "SIMCTL_SEAL_WEBHOOK":
		return "simctl sets it to share its clock, or to keep the manager to loopback"
	case "GOCOVERDIR":
		return "simctl sets it for --coverage"
	}
	return ""
}

func (c *checker) templates(d *Definition) {
	if len(d.Cluster) == 0 {
		c.Addf(d.At.Field("cluster"), "cluster is empty; give the template of the infrastructure cluster")
	}
	if d.Zone != nil && len(d.Zone.Objects) == 0 {
		c.Addf(d.Zone.At, "zone has no objects; add one, or leave zone out")
	}
	for _, field := range []string{"infrastructureRef", "controlPlaneRef", "topology"} {
		if _, given := d.ClusterSpec[field]; given {
			c.Addf(d.At.Field("clusterSpec"), "addCluster sets %s itself; remove it", field)
		}
	}
	root := c.doc.Root
	c.objects(yamlfile.Child(root, "setup"), false)
	c.objects(yamlfile.Child(root, "namespace"), false)
	for _, shared := range d.SharedZone {
		c.objects(yamlfile.Child(root, shared.Key), true)
	}
	c.objects(yamlfile.Child(yamlfile.Child(root, "zone"), "objects"), true)
	for _, part := range append([]*yaml.Node{root}, cmp.Or(yamlfile.Child(root, "variants"), &yaml.Node{}).Content...) {
		c.objects(yamlfile.Child(part, "cluster"), true)
		if node := yamlfile.Child(part, "machineTemplate"); node != nil {
			c.objects(&yaml.Node{Content: []*yaml.Node{node}}, true)
		}
	}
}

// objects checks a list of templates. With named, the last must carry the name that the step gives.
func (c *checker) objects(list *yaml.Node, named bool) {
	if list == nil {
		return
	}
	for i, node := range list.Content {
		name := yamlfile.Child(yamlfile.Child(node, "metadata"), "name")
		switch {
		case yamlfile.Child(node, "apiVersion") == nil || yamlfile.Child(node, "kind") == nil || name == nil:
			c.Addf(c.doc.At(node), "a template needs apiVersion, kind and metadata.name; add what is missing")
		case named && i == len(list.Content)-1 && name.Value != "${NAME}":
			c.Addf(c.doc.At(name), "this object must be named \"${NAME}\", so that steps can find it")
		}
	}
}
