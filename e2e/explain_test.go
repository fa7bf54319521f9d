package e2e_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness"
)

var _ = Describe("explain --kubeconfig", Label("explain"), func() {
	It("explains an environment that is up, with an account that can only read", func(ctx context.Context) {
		DeferCleanup(func(ctx context.Context) { simctl(ctx, "down").exits(0) })
		settings := simctl(ctx, "up", "--env", "capv-supervisor", "--feature-gates", "NamespaceScopedZones=true").exits(0)
		administrator := printed(settings, `KUBECONFIG='(.*)'`)

		By("leaving a failed scenario's objects in it")
		file := writeFile("kept.yaml", supervisorScenario("kept")+`  - addZones: {names: [a, b]}
  - addCluster: {name: web}
  - deleteZones: {names: [b], hold: true}
  - expect: {cluster: web, failureDomains: [a], within: 60s, holds: 1s}
  - expect: {cluster: web, failureDomains: [a, b], holds: 1s}
`)
		Expect(simctl(ctx, "run", "--reuse", "--keep", file).exits(1)).To(ContainSubstring("b should be left out: it is marked for deletion."))

		explain := func(kubeconfig string) (explanation harness.Explanation) {
			output := simctl(ctx, "explain", "--kubeconfig", kubeconfig, "--feature-gates", "NamespaceScopedZones=true", "-o", "json").exits(0)
			Expect(json.Unmarshal([]byte(output), &explanation)).To(Succeed(), output)
			Expect(explanation.Clusters).To(HaveLen(1), output)
			return explanation
		}
		clusterGroups := []string{"cluster.x-k8s.io", "vmware.infrastructure.cluster.x-k8s.io"}

		By("reading everything")
		web := explain(readOnlyAccount(ctx, administrator, "reader", append(clusterGroups, "topology.tanzu.vmware.com"))).Clusters[0]
		Expect(web.FailureDomains).To(Equal([]string{"a"}))
		Expect(web.Zones).To(ContainElement(And(HaveField("Name", "b"), HaveField("Reason", BeEquivalentTo("MarkedForDeletion")))))
		Expect(web.Differences).To(BeEmpty())

		By("not guessing when zones are forbidden")
		partial := explain(readOnlyAccount(ctx, administrator, "no-zones", clusterGroups))
		Expect(partial.Clusters[0].Undetermined).To(BeTrue())
		Expect(partial.Notes).To(ContainElement(ContainSubstring("Could not list zones.topology.tanzu.vmware.com")))
	})
})

var _ = Describe("explain -f", Label("explain"), func() {
	It("gives each IBM subnet the zone that the real manager does", func(ctx context.Context) {
		needsIBM()
		artifacts, names := GinkgoT().TempDir(), []string{"ibm-subnets-as-asked", "ibm-subnets-by-position", "ibm-subnets-round-robin"}
		simctl(ctx, append([]string{"run", "--artifacts", artifacts}, names...)...).exits(0)
		for _, name := range names {
			dump := filepath.Join(artifacts, name, "objects.yaml")
			var made, explained []string
			for document := range strings.SplitSeq(readFile(dump), "\n---\n") {
				var object struct{ Kind, Name, Zone string }
				Expect(yaml.Unmarshal([]byte(document), &object)).To(Succeed())
				if object.Kind == "CloudSubnet" {
					made = append(made, object.Name+" in "+object.Zone)
				}
			}
			explanation, err := harness.Explain(ctx, harness.ExplainOptions{Paths: []string{dump}})
			Expect(err).NotTo(HaveOccurred())
			for _, cluster := range explanation.Clusters {
				for _, subnet := range cluster.Subnets {
					explained = append(explained, subnet.Name+" in "+subnet.Zone)
				}
			}
			Expect(made).NotTo(BeEmpty(), name)
			Expect(explained).To(ConsistOf(made), name)
		}
	})
})

// readOnlyAccount returns a kubeconfig for a new account that may only list the kinds of some API groups.
func readOnlyAccount(ctx context.Context, administrator, name string, groups []string) string {
	GinkgoHelper()
	connect := func(path string) *kubernetes.Clientset {
		config, err := clientcmd.BuildConfigFromFlags("", path)
		Expect(err).NotTo(HaveOccurred())
		return kubernetes.NewForConfigOrDie(config)
	}
	admin, meta, create := connect(administrator), metav1.ObjectMeta{Name: name}, metav1.CreateOptions{}
	accounts := admin.CoreV1().ServiceAccounts("default")
	Expect(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, create)).Error().NotTo(HaveOccurred())
	Expect(admin.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{
		ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{APIGroups: groups, Resources: []string{"*"}, Verbs: []string{"list"}}},
	}, create)).Error().NotTo(HaveOccurred())
	Expect(admin.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "default", Name: name}},
	}, create)).Error().NotTo(HaveOccurred())
	token, err := accounts.CreateToken(ctx, name, &authenticationv1.TokenRequest{}, create)
	Expect(err).NotTo(HaveOccurred())

	file, err := clientcmd.LoadFromFile(administrator)
	Expect(err).NotTo(HaveOccurred())
	file.AuthInfos = map[string]*clientcmdapi.AuthInfo{file.Contexts[file.CurrentContext].AuthInfo: {Token: token.Status.Token}}
	path := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(*file, path)).To(Succeed())

	// The API server learns of a new binding a moment after it is stored.
	reader := connect(path)
	Eventually(ctx, func() error {
		return reader.RESTClient().Get().AbsPath("/apis/cluster.x-k8s.io/v1beta2/clusters").Do(ctx).Error()
	}).Should(Succeed())
	_, err = reader.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: meta}, create)
	Expect(err).To(Satisfy(apierrors.IsForbidden))
	return path
}
