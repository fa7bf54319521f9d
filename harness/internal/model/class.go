package model

import (
	"cmp"
	"fmt"
	"slices"
)

// findClass looks for the Cluster's class where Cluster API does.
func (s *subject) findClass() {
	topology := s.cluster.Map("spec", "topology")
	name := cmp.Or(topology.Text("classRef", "name"), topology.Text("class"))
	if name == "" {
		return
	}
	namespace := cmp.Or(topology.Text("classRef", "namespace"), topology.Text("classNamespace"), s.Namespace)
	if s.class = s.world.get(classKind, namespace, name); s.class != nil {
		return
	}
	field := "spec.topology.classNamespace"
	if topology.Map("classRef") != nil {
		field = "spec.topology.classRef.namespace"
	}
	missing := Finding{Reason: ClassNotFound, Message: fmt.Sprintf("ClusterClass %s is looked for in namespace %s, and the input has none there", name, namespace),
		Fix: "create the class there, set " + field + " to where it is, or add it to the input"}
	switch others := s.world.anywhere(classKind, name); {
	case s.world.unread(classKind):
		s.unsettle("The ClusterClasses could not be read, so %s may or may not be in namespace %s", name, namespace)
	case others != nil:
		missing.Message = fmt.Sprintf("ClusterClass %s is looked for in namespace %s, but it is in %s", name, namespace, namespaceOf(others[0]))
		missing.Fix = fmt.Sprintf("set %s to %s", field, namespaceOf(others[0]))
		s.find(missing)
	case s.infra == nil || condition(s.cluster, "TopologyReconciled").Text("status") == "False":
		s.find(missing)
	default:
		s.unsettle("ClusterClass %s is not in the input, so it may or may not be in namespace %s", name, namespace)
	}
}

// fromClass stands the class's template in for an infrastructure cluster that
// has not been generated yet, if no patch could change the answer.
func (s *subject) fromClass() {
	if s.class == nil {
		s.unsettle("The infrastructure cluster, and so the failure domains, come from the class")
		return
	}
	target := s.class.Map("spec", "infrastructure", "templateRef")
	if target == nil {
		target = s.class.Map("spec", "infrastructure", "ref")
	}
	name := target.Text("kind") + " " + target.Text("name")
	if s.rules = providerOf(target, "Template"); s.rules == nil {
		s.unsettle("There are no rules here for the class's %s, so the failure domains are unknown", name)
		return
	}
	template := s.world.get(s.rules.kind.template(), namespaceOf(s.class), target.Text("name"))
	switch {
	case s.rules.kind == supervisorKind: // Nothing in its spec bears on failure domains.
	case template == nil:
		s.unsettle("The failure domains depend on the class's %s, which is not in the input", name)
		return
	case slices.ContainsFunc(s.class.Items("spec", "patches"), patchesInfrastructure):
		s.unsettle("The class patches its %s, and patches are not evaluated here; explain the generated %s instead", name, s.rules.kind.Name)
		return
	}
	s.Undetermined, s.Infrastructure = false, name
	s.infra = object{
		"metadata": map[string]any{"name": s.Name, "annotations": template.Field("spec", "template", "metadata", "annotations")},
		"spec":     template.Field("spec", "template", "spec"),
	}
}

func patchesInfrastructure(patch object) bool {
	return patch.Map("external") != nil || slices.ContainsFunc(patch.Items("definitions"), func(d object) bool {
		return d.Bool("selector", "matchResources", "infrastructureCluster")
	})
}
