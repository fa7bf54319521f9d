package model

import (
	"cmp"
	"fmt"
	"slices"
)

// findClass looks for the Cluster's class where Cluster API does.
func (s *Subject) findClass() {
	topology := s.cluster.Map("spec", "topology")
	name := cmp.Or(topology.Text("classRef", "name"), topology.Text("class"))
	if name == "" {
		return
	}
	namespace := cmp.Or(topology.Text("classRef", "namespace"), topology.Text("classNamespace"), s.Namespace)
	if s.class = s.World.Get(classKind, namespace, name); s.class != nil {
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
	case s.Infra == nil || Condition(s.cluster, "TopologyReconciled").Text("status") == "False":
		s.Find(missing)
	default:
		s.Unsettle("ClusterClass %s is not in the input, so it may or may not be in namespace %s", name, namespace)
	}
}

// fromClass stands the class's template in for an infrastructure cluster that
// has not been generated yet, if no patch could change the answer.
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
	template := s.World.Get(s.rules.Kind.template(), NamespaceOf(s.class), target.Text("name"))
	switch {
	case s.rules.IgnoresSpec:
	case template == nil:
		s.Unsettle("The failure domains depend on the class's %s, which is not in the input", name)
		return
	case slices.ContainsFunc(s.class.Items("spec", "patches"), patchesInfrastructure):
		s.Unsettle("The class patches its %s, and patches are not evaluated here; explain the generated %s instead", name, s.rules.Kind.Name)
		return
	}
	s.Undetermined, s.Infrastructure = false, name
	s.Infra = object{
		"metadata": map[string]any{"name": s.Name, "annotations": template.Field("spec", "template", "metadata", "annotations")},
		"spec":     template.Field("spec", "template", "spec"),
	}
}

func patchesInfrastructure(patch object) bool {
	return patch.Map("external") != nil || slices.ContainsFunc(patch.Items("definitions"), func(d object) bool {
		return d.Bool("selector", "matchResources", "infrastructureCluster")
	})
}
