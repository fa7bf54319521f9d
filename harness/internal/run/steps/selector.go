package steps

import (
	"slices"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// Selector is a Kubernetes label selector.
type Selector struct {
	MatchLabels      map[string]string `json:"matchLabels,omitempty"`
	MatchExpressions []Requirement     `json:"matchExpressions,omitempty"`

	At yamlfile.Position `json:"-"`
}

// Requirement is one of a selector's matchExpressions.
type Requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator" jsonschema:"enum=In,enum=NotIn,enum=Exists,enum=DoesNotExist"`
	Values   []string `json:"values,omitempty"`

	At yamlfile.Position `json:"-"`
}

func (s *Selector) validate(v *scenario.Validator) {
	v.Labels(s.At.Field("matchLabels"), s.MatchLabels)
	operators := []string{"In", "NotIn", "Exists", "DoesNotExist"}
	for _, r := range s.MatchExpressions {
		v.Labels(r.At.Field("key"), map[string]string{r.Key: ""})
		switch i := slices.Index(operators, r.Operator); {
		case i < 0:
			v.Addf(r.At.Field("operator"), "unknown operator %q; %s", r.Operator, yamlfile.Suggest(r.Operator, operators))
		case i < 2 && len(r.Values) == 0:
			v.Addf(r.At, "operator %s needs values; add at least one", r.Operator)
		case i >= 2 && len(r.Values) > 0:
			v.Addf(r.At.Field("values"), "operator %s takes no values; remove them", r.Operator)
		}
	}
}
