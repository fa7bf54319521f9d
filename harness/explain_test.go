package harness

import (
	"strings"
	"testing"
)

// A field of one name has another type in another kind, or in a later release.
func TestExplainReadsAFieldByItsKind(t *testing.T) {
	for _, c := range []struct {
		version, kind, spec string
		undetermined        bool
		refusal             string
	}{
		{"v1beta2", "IBMVPCCluster", "{vpc: mine}", false, ""},
		{"v1beta3", "IBMPowerVSCluster", "{vpc: mine}", false, "spec.vpc must be a mapping"},
		{"v1beta3", "IBMPowerVSCluster", "{topology: LoadBalancer, vpc: {type: Provision, region: eu-es}}", true, ""},
		{"v1beta1", "NutanixCluster", "{failureDomains: {a: b}}", false, "spec.failureDomains must be a list"},
		{"v1beta2", "NutanixCluster", "{failureDomains: {a: b}}", true, ""},
	} {
		text := "{apiVersion: " + infraGroup + "/" + c.version + ", kind: " + c.kind + ", metadata: {name: web}, spec: " + c.spec + "}"
		got, err := Explain(t.Context(), ExplainOptions{Paths: []string{"-"}, Stdin: strings.NewReader(text)})
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) || c.refusal == "" && (err != nil || got.Clusters[0].Undetermined != c.undetermined) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}
