package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness"
)

// patchedClass is CAPV's shipped class, with patches that choose the zones in each way that a class can.
const patchedClass = `apiVersion: simctl/v1
kind: Scenario
name: patched
provider: capv-govmomi
featureGates: {ClusterTopology: true}
steps:
  - addZones: {names: [patched-gold], labels: {tier: gold}}
  - addZones: {names: [patched-silver], labels: {tier: silver}}
  - addZones: {names: [patched-own], labels: {owner: builtin}}
  - applyTemplate:
      path: templates/clusterclass-template.yaml
      variables: {CLUSTER_CLASS_NAME: quick}
      edits:
        - kind: ClusterClass
          json:
            - op: add
              path: /spec/variables/-
              value:
                name: zones
                required: false
                schema:
                  openAPIV3Schema:
                    type: object
                    default: {}
                    properties: {tier: {type: string, default: GOLD}, others: {type: array, items: {type: string}}, own: {type: boolean}}
            - op: add
              path: /spec/patches/-
              value:
                name: by-tier
                definitions:
                  - selector: &infrastructure {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereClusterTemplate, matchResources: {infrastructureCluster: true}}
                    jsonPatches:
                      - {op: add, path: /spec/template/spec/failureDomainSelector, valueFrom: {template: "matchLabels: {tier: {{ lower .zones.tier }} }"}}
            - op: add
              path: /spec/patches/-
              value:
                name: by-index
                enabledIf: "{{ if .zones.others }}true{{ end }}"
                definitions:
                  - selector: *infrastructure
                    jsonPatches: [{op: replace, path: /spec/template/spec/failureDomainSelector/matchLabels/tier, valueFrom: {variable: "zones.others[1]"}}]
            - op: add
              path: /spec/patches/-
              value:
                name: by-name
                enabledIf: "{{ .zones.own }}"
                definitions:
                  - selector: *infrastructure
                    jsonPatches:
                      - {op: remove, path: /spec/template/spec/failureDomainSelector/matchLabels/tier}
                      - {op: add, path: /spec/template/spec/failureDomainSelector/matchLabels/owner, valueFrom: {variable: builtin.cluster.name}}
  - expect:
      object: {kind: ClusterClass, name: quick}
      cel: self.status.conditions.exists(c, c.type == 'VariablesReady' && c.status == 'True')
      within: 60s
  - name: record the template, so that it is among the artifacts
    expect: {object: {kind: VSphereClusterTemplate, name: quick}, cel: "!has(self.spec)"}
`

const classCluster = `  - apply:
      manifest: |
        {apiVersion: v1, kind: Secret, metadata: {name: %[1]s}, stringData: {username: "${VSPHERE_USERNAME}", password: "${VSPHERE_PASSWORD}"}}
  - addCluster:
      name: %[1]s
      controlPlane: {replicas: 1}
      class:
        name: quick
        variables:
          controlPlaneIpAddr: ${ENDPOINT_HOST}
          controlPlanePort: ${ENDPOINT_PORT}
          kubeVipPodManifest: unused
          credsSecretName: %[1]s
          infraServer: {url: "${VSPHERE_SERVER}", thumbprint: "${VSPHERE_TLS_THUMBPRINT}"}
          %[2]s
  - expect: {cluster: %[1]s, failureDomains: [%[3]s], within: 2m}
`

var _ = Describe("explain -f", Label("explain"), func() {
	DescribeTable("answers for a provider's shipped ClusterClass", func(ctx context.Context, pin, module, class, cluster, want string, code int) {
		dir := strings.TrimSpace(tool(ctx, "..", "go", "list", "-modfile", "fixtures/pins/"+pin+".mod", "-m", "-f", "{{.Dir}}", module))
		output := simctl(ctx, "explain", "--exit-code", "-n", "team", "-f", filepath.Join(dir, "templates", class), "-f", filepath.Join(dir, "templates", cluster)).exits(code)
		Expect(output).To(And(ContainSubstring("failure domains: "+want), Not(ContainSubstring("refuse"))))
	},
		Entry("CAPV's, which sets no selector", "capv", "sigs.k8s.io/cluster-api-provider-vsphere", "clusterclass-template.yaml", "cluster-template-topology.yaml", "none", 1),
		Entry("CAPX's", "capx", "github.com/nutanix-cloud-native/cluster-api-provider-nutanix",
			"cluster-template-clusterclass.yaml", "testdata/cluster-with-failure-domain.yaml", "cluster1, cluster2, cluster3", 0),
	)

	It("patches a ClusterClass as the real topology controller does", func(ctx context.Context) {
		clusters := map[string]struct{ zones, want string }{
			"defaulted": {"", "patched-gold"},
			"indexed":   {"{others: [gold, silver]}", "patched-silver"},
			"builtin":   {"{own: true}", "patched-own"},
		}
		text := patchedClass
		for _, name := range slices.Sorted(maps.Keys(clusters)) {
			c, variable := clusters[name], ""
			if c.zones != "" {
				variable = "zones: " + c.zones
			}
			text += fmt.Sprintf(classCluster, name, variable, c.want)
		}
		artifacts := GinkgoT().TempDir()
		simctl(ctx, "run", "--artifacts", artifacts, writeFile("patched.yaml", text)).exits(0)

		By("taking away all that Cluster API made, down to the variables' defaults")
		var written []string
		for document := range strings.SplitSeq(readFile(artifacts, "patched", "objects.yaml"), "\n---\n") {
			var o unstructured.Unstructured
			Expect(yaml.Unmarshal([]byte(document), &o.Object)).To(Succeed())
			if delete(o.Object, "status"); o.GetKind() == "Cluster" {
				unstructured.RemoveNestedField(o.Object, "spec", "infrastructureRef")
				variables, _, _ := unstructured.NestedSlice(o.Object, "spec", "topology", "variables")
				variables = slices.DeleteFunc(variables, func(v any) bool { return v.(map[string]any)["name"] == "zones" })
				var zones map[string]any
				if Expect(yaml.Unmarshal([]byte(clusters[o.GetName()].zones), &zones)).To(Succeed()); zones != nil {
					variables = append(variables, map[string]any{"name": "zones", "value": zones})
				}
				Expect(unstructured.SetNestedSlice(o.Object, variables, "spec", "topology", "variables")).To(Succeed())
			}
			if data, err := json.Marshal(o.Object); o.GetKind() != "VSphereCluster" {
				Expect(err).NotTo(HaveOccurred())
				written = append(written, string(data))
			}
		}
		explanation, err := harness.Explain(ctx, harness.ExplainOptions{Paths: []string{writeFile("written.json", strings.Join(written, "\n"))}})
		Expect(err).NotTo(HaveOccurred())
		Expect(explanation.Clusters).To(HaveLen(len(clusters)))
		for _, c := range explanation.Clusters {
			Expect(c).To(And(
				HaveField("Infrastructure", "VSphereClusterTemplate quick"), HaveField("Undetermined", false),
				HaveField("FailureDomains", []string{clusters[c.Name].want}), HaveField("Findings", BeEmpty()),
			), "%+v", c)
		}
	})
})
