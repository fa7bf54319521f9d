package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/capi-sim/simctl/harness/internal/history"
)

const topologyCondition = "TopologyReconciled"

// Patcher returns the spec that Cluster API would give a Cluster's infrastructure cluster, from the
// template of its class and the class's inline patches. refusals say what is wrong with its variables.
type Patcher func(cluster, class, template history.Object) (spec history.Object, refusals []string, err error)

func (s *Subject) classNamespace() string {
	topology := s.cluster.Map("spec", "topology")
	return cmp.Or(topology.Text("classRef", "namespace"), topology.Text("classNamespace"), s.Namespace)
}

// findClass looks for the Cluster's class where Cluster API does.
func (s *Subject) findClass() {
	topology := s.cluster.Map("spec", "topology")
	name := cmp.Or(topology.Text("classRef", "name"), topology.Text("class"))
	if name == "" {
		return
	}
	namespace := s.classNamespace()
	if s.Infrastructure == "" {
		s.Get(classKind, namespace, name)
	}
	if s.class = s.World.Get(classKind, namespace, name); s.class != nil || s.World.Candidate(classKind, namespace, name) != nil {
		return
	}
	field := "spec.topology.classNamespace"
	if topology.Map("classRef") != nil {
		field = "spec.topology.classRef.namespace"
	}
	missing := Finding{Reason: ClassNotFound, Message: fmt.Sprintf("ClusterClass %s is looked for in namespace %s, and the input has none there", name, namespace),
		Fix: "create the class there, set " + field + " to where it is, or add it to the input"}
	switch others := s.World.Anywhere(classKind, name); {
	case s.World.Unreadable(classKind):
		s.Unsettle("The ClusterClasses could not be read, so %s may or may not be in namespace %s", name, namespace)
	case others != nil:
		missing.Message = fmt.Sprintf("ClusterClass %s is looked for in namespace %s, but it is in %s", name, namespace, NamespaceOf(others[0]))
		missing.Fix = fmt.Sprintf("set %s to %s", field, NamespaceOf(others[0]))
		s.Find(missing)
	case s.World.Blanks(name) != nil && s.Infra == nil:
		s.Unknown(name)
	case s.Infra == nil || Condition(s.cluster, topologyCondition).Text("status") == "False":
		s.Find(missing)
	default:
		s.Unsettle("ClusterClass %s is not in the input, so it may or may not be in namespace %s", name, namespace)
	}
}

// fromClass stands the class's patched template in for an infrastructure cluster that has not been generated yet.
func (s *Subject) fromClass() {
	if s.class == nil {
		s.Unsettle("The infrastructure cluster, and so the failure domains, come from the class")
		return
	}
	target := s.class.Map("spec", "infrastructure", "templateRef")
	if target == nil {
		target = s.class.Map("spec", "infrastructure", "ref")
	}
	name := target.Text("kind") + " " + target.Text("name")
	if s.rules = s.World.Model.rulesFor(target, "Template"); s.rules == nil {
		s.Unsettle("There are no rules here for the class's %s, so the failure domains are unknown", name)
		return
	}
	kind := s.rules.Kind.template()
	template := s.Get(kind, NamespaceOf(s.class), target.Text("name"))
	external := slices.IndexFunc(s.class.Items("spec", "patches"), func(patch object) bool {
		return cmp.Or(patch.Text("external", "generatePatchesExtension"), patch.Text("external", "generateExtension")) != ""
	})
	spec := template.Map("spec", "template", "spec")
	switch {
	case s.doubted():
	case template != nil && external < 0 && s.World.Patch != nil:
		spec = s.patch(template, target)
	case s.rules.IgnoresSpec:
	case template == nil:
		s.Doubt("The failure domains depend on the class's %s, which is not in the input", name)
	case external >= 0:
		s.Doubt("The class's patch %s is external, and only its Runtime Extension knows what it does; explain the generated %s instead",
			s.class.Items("spec", "patches")[external].Text("name"), s.rules.Kind.Name)
	case s.class.Items("spec", "patches") != nil:
		s.Doubt("The class has patches; explain the generated %s instead", s.rules.Kind.Name)
	}
	s.Undetermined, s.Infrastructure = false, name
	s.Infra = object{
		"apiVersion": target.Text("apiVersion"),
		// Cluster API adds a random suffix.
		"metadata": map[string]any{"name": s.Name + "-xxxxx", "annotations": template.Field("spec", "template", "metadata", "annotations")},
		"spec":     map[string]any(spec),
	}
	if d := s.World.doubtOf(ref{kind: s.rules.Kind, name: "of the class"}, s.Infra); !s.Unknown(d.blanks...) && d.sentence != "" {
		s.Doubt("The %s", d.sentence)
	}
}

// patch returns the spec of the infrastructure cluster, or else leaves the answer in doubt.
func (s *Subject) patch(template, target object) object {
	// Cluster API reads the template in the version that the class names, which patches then select.
	template = maps.Clone(template)
	template["apiVersion"] = target.Text("apiVersion")
	spec, refusals, err := s.World.Patch(s.cluster, s.class, template)
	// An API server fills in parts of a template, so a path that is missing here may be there.
	deciding := s.decidingPatches()
	if errors.Is(err, jsonpatch.ErrMissing) {
		class := object{"metadata": s.class["metadata"], "spec": map[string]any{"variables": s.class.Field("spec", "variables"), "patches": deciding}}
		if partial, _, again := s.World.Patch(s.cluster, class, template); again == nil {
			s.Assume("A patch of another field fails, unless the API server fills in its path: %v", err)
			spec, err = partial, nil
		}
	}
	for _, refusal := range refusals {
		if !variable.MatchString(refusal) {
			s.Find(Finding{Reason: InvalidTopology, Message: "Cluster API will refuse the Cluster: " + refusal, Fix: "make its variables fit ClusterClass " + s.class.Name()})
		}
	}
	for _, patch := range deciding {
		s.dependOnVariables(patch.Text("enabledIf"))
		for _, operation := range patch.Items("definitions")[0].Items("jsonPatches") {
			s.dependOnVariables(operation.Text("valueFrom", "template"))
		}
	}
	// With values for its blanks, a patch that failed might not.
	if err != nil && !s.dependOnVariables(err.Error()) {
		s.Find(Finding{Reason: InvalidTopology, Message: "The patches of ClusterClass " + s.class.Name() + " fail: " + err.Error(), Fix: "correct the patch, or set the variables that it reads"})
		s.Doubt("Cluster API makes no %s until they succeed", s.rules.Kind.Name)
	}
	return spec
}

// decidingPatches has a patch for each of the class's operations that bears on a field that decides a verdict.
func (s *Subject) decidingPatches() (patches []object) {
	decides := func(operation object) bool {
		path := strings.ReplaceAll(strings.TrimPrefix(operation.Text("path"), "/"), "/", ".") + "."
		for field := range s.rules.Kind.Fields {
			if field = s.rules.Kind.template().path(field) + "."; strings.HasPrefix(field, path) || strings.HasPrefix(path, field) {
				return true
			}
		}
		return false
	}
	for _, patch := range s.class.Items("spec", "patches") {
		for _, definition := range patch.Items("definitions") {
			for _, operation := range definition.Items("jsonPatches") {
				if definition.Bool("selector", "matchResources", "infrastructureCluster") && decides(operation) {
					only := map[string]any{"selector": definition["selector"], "jsonPatches": []any{map[string]any(operation)}}
					patches = append(patches, object{"name": patch["name"], "enabledIf": patch["enabledIf"], "definitions": []any{only}})
				}
			}
		}
	}
	return patches
}

var (
	templateWord = regexp.MustCompile(`\w+`)
	presenceTest = regexp.MustCompile(`\bif \.(\w+) *-?\}\}`)
)

// dependOnVariables says that the answer depends on the variables that some text names, and reports whether they have
// blanks. A Go template can test or mangle a blank, where a patch that copies a variable keeps it for the rules to see.
func (s *Subject) dependOnVariables(text string) (unknown bool) {
	topology := s.cluster.Map("spec", "topology")
	values := map[string]any{"builtin": []any{s.Name, s.Namespace, topology.Field("version"), s.cluster.Field("metadata", "labels"), s.cluster.Field("spec", "clusterNetwork")}}
	for _, v := range s.class.Items("spec", "variables") {
		values[v.Text("name")] = v.Field("schema", "openAPIV3Schema", "default")
	}
	for _, v := range topology.Items("variables") {
		values[v.Text("name")] = v["value"]
	}
	// Whether a list or a mapping is empty does not depend on the blanks in it.
	text = presenceTest.ReplaceAllStringFunc(text, func(test string) string {
		if _, scalar := values[presenceTest.FindStringSubmatch(test)[1]].(string); scalar {
			return test
		}
		return ""
	})
	for _, word := range templateWord.FindAllString(text, -1) {
		unknown = s.Unknown(values[word]) || unknown
	}
	return s.Unknown(strings.Join(variable.FindAllString(text, -1), "")) || unknown
}
