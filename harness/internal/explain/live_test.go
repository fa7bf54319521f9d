package explain

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

const (
	supervisorAPI = "/apis/vmware.infrastructure.cluster.x-k8s.io/v1beta2"
	topologyAPI   = "/apis/topology.tanzu.vmware.com/v1alpha1"
)

// serve starts an API server that answers these paths, besides discovery, and forbids all others.
func serve(t *testing.T, paths map[string]string) Options {
	t.Helper()
	paths["/apis"] = `{"groups":[
		{"name":"vmware.infrastructure.cluster.x-k8s.io","versions":[{"groupVersion":"vmware.infrastructure.cluster.x-k8s.io/v1beta2","version":"v1beta2"}]},
		{"name":"topology.tanzu.vmware.com","versions":[{"groupVersion":"topology.tanzu.vmware.com/v1alpha1","version":"v1alpha1"}]},
		{"name":"metrics.k8s.io","versions":[{"groupVersion":"metrics.k8s.io/v1beta1","version":"v1beta1"}]}]}`
	paths[supervisorAPI] = `{"resources":[{"name":"vsphereclusters/status","kind":"VSphereCluster","namespaced":true},{"name":"vsphereclusters","kind":"VSphereCluster","namespaced":true}]}`
	paths[topologyAPI] = `{"resources":[{"name":"zones","kind":"Zone","namespaced":true}]}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("explain sent %s %s", r.Method, r.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		body, ok := paths[r.URL.Path+r.URL.Query().Get("continue")]
		if !ok {
			w.WriteHeader(http.StatusForbidden)
			body = `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Forbidden","code":403,"message":"it is forbidden"}`
		}
		_, _ = w.Write([]byte(body))
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	config := fmt.Sprintf("current-context: c\ncontexts: [{name: c, context: {cluster: c, namespace: a}}]\nclusters: [{name: c, cluster: {server: %q}}]", server.URL)
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return Options{Kubeconfig: path, FeatureGates: map[string]bool{"NamespaceScopedZones": true}}
}

func page(api, kind, name, next string) string {
	return fmt.Sprintf(`{"apiVersion":%q,"kind":"%sList","metadata":{"continue":%q},"items":[{"metadata":{"namespace":"a","name":%q}}]}`, strings.TrimPrefix(api, "/apis/"), kind, next, name)
}

func TestLiveFollowsPagesAndFallsBackToTheNamespace(t *testing.T) {
	report := must(Run(t.Context(), capv, serve(t, map[string]string{
		supervisorAPI + "/namespaces/a/vsphereclusters": page(supervisorAPI, "VSphereCluster", "web", ""),
		topologyAPI + "/zones":                          page(topologyAPI, "Zone", "z1", "+more"),
		topologyAPI + "/zones+more":                     page(topologyAPI, "Zone", "z2", ""),
	})))
	notes := strings.Join(report.Notes, "\n")
	if !slices.Equal(report.Clusters[0].FailureDomains, []string{"z1", "z2"}) || !strings.Contains(notes, "only in namespace a: VSphereCluster") || !strings.Contains(notes, "Not installed: Cluster.") ||
		!strings.Contains(report.Gaps[0], "only in namespace a") {
		t.Errorf("got %+v", report)
	}
}

func TestLiveDoesNotTakeForbiddenForEmpty(t *testing.T) {
	report := must(Run(t.Context(), capv, serve(t, map[string]string{supervisorAPI + "/vsphereclusters": page(supervisorAPI, "VSphereCluster", "web", "")})))
	if !report.Clusters[0].Undetermined || !strings.Contains(report.Notes[0], "zones.topology.tanzu.vmware.com: it is forbidden") {
		t.Errorf("got %+v", report)
	}
	if _, err := Run(t.Context(), capv, serve(t, map[string]string{})); err == nil || result.BlameOf(err) != result.BlameEnvironment {
		t.Errorf("with nothing readable, got %v", err)
	}
}
