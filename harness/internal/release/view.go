package release

import (
	"cmp"
	"maps"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/schema"
)

// APIVersion returns the apiVersion that the release is sent in place of another, which is mostly the same one.
func (r *Release) APIVersion(apiVersion string) string {
	if r.Definition == nil {
		return apiVersion
	}
	return cmp.Or(r.Definition.APIVersions[apiVersion], apiVersion)
}

// Rewrite gives an object, and each reference in it, the apiVersion that the release takes.
func (r *Release) Rewrite(object scenario.Object) {
	var walk func(value any)
	walk = func(value any) {
		switch value := value.(type) {
		case scenario.Object:
			if apiVersion, ok := value["apiVersion"].(string); ok {
				value["apiVersion"] = r.APIVersion(apiVersion)
			}
			for _, field := range value {
				walk(field)
			}
		case []any:
			for _, item := range value {
				walk(item)
			}
		}
	}
	if r.Definition != nil && r.Definition.APIVersions != nil {
		walk(object)
	}
}

// Views reports whether an object that is served as v1beta1 stands in for one of v1beta2. It does not for a step that asked for v1beta1.
func (r *Release) Views(asked, served string) bool {
	group, old := strings.CutSuffix(served, "/v1beta1")
	return old && asked != served && r.APIVersion(group+"/v1beta2") == served
}

// ViewSchema is capi.AsV1Beta2 for the schema of a kind.
func ViewSchema(s *spec.Schema) *spec.Schema {
	if s == nil || s.Properties["status"].Properties == nil {
		return s
	}
	with := func(name string, field spec.Schema) spec.Schema {
		return *schema.Object(map[string]spec.Schema{name: field})
	}
	old := s.Properties["status"].Properties
	status := maps.Clone(old)
	delete(status, "conditions")
	delete(status, "v1beta2")
	maps.Copy(status, old["v1beta2"].Properties)
	if conditions, ok := old["conditions"]; ok {
		status["deprecated"] = with("v1beta1", with("conditions", conditions))
	}
	if ready, ok := old["ready"]; ok {
		status["initialization"] = with("provisioned", ready)
	}
	if byName := old["failureDomains"].AdditionalProperties; byName != nil {
		domain := with("name", *spec.StringProperty())
		maps.Copy(domain.Properties, byName.Schema.Properties)
		status["failureDomains"] = *spec.ArrayProperty(&domain)
	}
	fields := maps.Clone(s.Properties)
	fields["status"] = *schema.Object(status)
	return schema.Object(fields)
}
