package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// cached returns a program that the suite's set-up has built.
func cached(name string) string {
	GinkgoHelper()
	for _, pattern := range []string{filepath.Join(cacheDir(), "components", "*", "*"), filepath.Join(cacheDir(), "assets"), os.Getenv("KUBEBUILDER_ASSETS")} {
		if paths, _ := filepath.Glob(filepath.Join(pattern, name)); paths != nil {
			return paths[0]
		}
	}
	Fail(name + " is not in the cache")
	return ""
}

// startCluster starts a control plane that owes nothing to simctl, and returns its kubeconfig.
func startCluster(ctx context.Context) string {
	GinkgoHelper()
	plane := &envtest.ControlPlane{
		Etcd:      &envtest.Etcd{Path: cached("etcd"), StartTimeout: patience},
		APIServer: &envtest.APIServer{Path: cached("kube-apiserver"), StartTimeout: patience, StopTimeout: patience},
	}
	plane.APIServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	Expect(plane.Start()).To(Succeed())
	DeferCleanup(plane.Stop)
	admin, err := plane.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, nil)
	Expect(err).NotTo(HaveOccurred())
	text, err := admin.KubeConfig()
	Expect(err).NotTo(HaveOccurred())
	kubeconfig := writeFile("kubeconfig", string(text))

	controllers := exec.Command(cached("kube-controller-manager"), "--kubeconfig="+kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller,serviceaccount-controller")
	Expect(controllers.Start()).To(Succeed())
	DeferCleanup(func() {
		_ = controllers.Process.Kill()
		_ = controllers.Wait()
	})
	// The control plane makes these by itself, some time after it reports healthy.
	own := []string{"services/default/kubernetes"}
	for _, namespace := range []string{"default", "kube-system", "kube-public", "kube-node-lease"} {
		own = append(own, "namespaces//"+namespace, "serviceaccounts/"+namespace+"/default")
	}
	Eventually(ctx, inventory).WithArguments(kubeconfig).WithTimeout(patience).Should(ContainElements(own))
	return kubeconfig
}

// inventory names the objects of the kinds that simctl installs.
func inventory(ctx context.Context, kubeconfig string) (names []string) {
	GinkgoHelper()
	client := clientOf(kubeconfig)
	for group, resources := range map[string][]string{
		"":                             {"namespaces", "services", "secrets", "serviceaccounts"},
		"apiextensions.k8s.io":         {"customresourcedefinitions"},
		"rbac.authorization.k8s.io":    {"clusterroles", "clusterrolebindings", "roles", "rolebindings"},
		"admissionregistration.k8s.io": {"mutatingwebhookconfigurations", "validatingwebhookconfigurations"},
	} {
		for _, resource := range resources {
			list, err := client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}).List(ctx, metav1.ListOptions{})
			Expect(err).NotTo(HaveOccurred())
			for _, item := range list.Items {
				names = append(names, resource+"/"+item.GetNamespace()+"/"+item.GetName())
			}
		}
	}
	return names
}

var _ = Describe("other control planes", Label("backends"), func() {
	It("runs in an existing cluster, and removes what it installed", func(ctx context.Context) {
		kubeconfig := startCluster(ctx)
		before := inventory(ctx, kubeconfig)
		args := []string{"run", "zone-lifecycle", "--backend", "existing", "--kubeconfig", kubeconfig}
		if runtime.GOOS == "linux" {
			// The managers must then listen elsewhere than they do by default.
			args = append(args, "--webhook-host", "127.0.0.2")
		}
		Expect(simctl(ctx, args...).exits(0)).To(ContainSubstring("clock: real"))
		Expect(inventory(ctx, kubeconfig)).To(ConsistOf(before))
	})

	It("moves clusters out of an existing cluster, and removes what clusterctl installed", Label("periodic"), func(ctx context.Context) {
		kubeconfig := startCluster(ctx)
		before := inventory(ctx, kubeconfig)
		simctl(ctx, "run", "class-move", "--backend", "existing", "--kubeconfig", kubeconfig).exits(0)
		Expect(inventory(ctx, kubeconfig)).To(ConsistOf(before))
	})

	It("changes nothing that an existing cluster had", func(ctx context.Context) {
		kubeconfig := startCluster(ctx)
		configMaps := clientOf(kubeconfig).Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace("default")
		mine := &unstructured.Unstructured{}
		Expect(mine.UnmarshalJSON([]byte(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "mine"}, "data": {"server": "real"}}`))).To(Succeed())
		mine, err := configMaps.Create(ctx, mine, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		scenario := writeFile("overwrites.yaml", `{apiVersion: simctl/v1, kind: Scenario, name: overwrites, provider: capv-supervisor, steps: [
  {apply: {manifest: "{apiVersion: v1, kind: ConfigMap, metadata: {name: mine, namespace: default}, data: {server: simulated}}"}},
  {addCluster: {name: web}}, {expect: {cluster: web, failureDomains: []}}]}`)
		Expect(simctl(ctx, "run", scenario, "--backend", "existing", "--kubeconfig", kubeconfig).exits(2)).To(ContainSubstring("already had, such as ConfigMap default/mine"))
		Expect(configMaps.Get(ctx, "mine", metav1.GetOptions{})).To(Equal(mine))
	})

	It("refuses a cluster that has Cluster API on it", func(ctx context.Context) {
		DeferCleanup(func(ctx context.Context) { simctl(ctx, "down").exits(0) })
		kubeconfig := printed(simctl(ctx, "up", "--env", "capv-govmomi").exits(0), `KUBECONFIG='(.*)'`)
		Expect(simctl(ctx, "run", "zone-lifecycle", "--backend", "existing", "--kubeconfig", kubeconfig).exits(2)).To(ContainSubstring("already has Cluster API"))
	})

	It("says that kind needs a container engine", func(ctx context.Context) {
		noEngine := []string{"PATH=" + GinkgoT().TempDir()}
		Expect(start(ctx, noEngine, "run", "zone-lifecycle", "--backend", "kind").wait().exits(3)).To(ContainSubstring("needs a container engine"))
	})

	// engine returns the settings under which the real kind finds a script for docker. Its cases come first, and match the arguments.
	engine := func(cases string) (env []string, calls func() string) {
		docker := writeFile("docker", `#!/bin/sh
echo "$*" >>"$0.calls"
case "$*" in
`+cases+`
-v) echo Docker version 28 ;;
info*) echo '{"CgroupVersion": "2"}' ;;
network\ inspect*) echo 127.0.0.1 ;;
run*) echo "$3" >"$0.node" ;;
rm*) rm "$0.node" ;;
ps*) cat "$0.node" 2>/dev/null || true ;;
logs*) echo Reached target Multi-User System ;;
inspect*kind.role*) echo control-plane ;;
inspect*IPAddress*) echo 127.0.0.1, ;;
exec*/kind/version) echo v1.35.4 ;;
esac`)
		Expect(os.Chmod(docker, 0o700)).To(Succeed())
		return []string{"PATH=" + filepath.Dir(docker) + ":" + os.Getenv("PATH")}, func() string {
			text, _ := os.ReadFile(docker + ".calls")
			return string(text)
		}
	}
	const noImage = "inspect*) exit 1 ;;\n"

	It("passes one kind cluster from environment to environment, and removes it", func(ctx context.Context) {
		kubeconfig := startCluster(ctx)
		env, calls := engine(`exec*cat\ /etc/kubernetes/admin.conf) cat ` + kubeconfig + ` ;;
inspect*HostPort*) printf '127.0.0.1\t` + printed(readFile(kubeconfig), `127.0.0.1:(\d+)`) + `\n' ;;
exec*curl*) shift 2; exec "$@" ;;`)
		start(ctx, env, "run", "zone-lifecycle", "selector-last-removed", "--backend", "kind").wait().exits(0)
		Expect(strings.Count(calls(), "\nrun --name")).To(Equal(1))
		Expect(calls()).To(MatchRegexp(`(?s)\nrm -f -v simctl-.*\nnetwork rm simctl-`))
	})

	It("keeps the logs of a node that does not start", func(ctx context.Context) {
		env, _ := engine("exec*kubeadm\\ init*) exit 1 ;;\nexec*journalctl*) echo kubelet gave up ;;")
		artifacts := GinkgoT().TempDir()
		logs := printed(start(ctx, env, "run", "zone-lifecycle", "--backend", "kind", "--artifacts", artifacts).wait().exits(3), `the node's logs are in (\S+)`)
		DeferCleanup(os.RemoveAll, logs)
		Expect(filepath.Glob(filepath.Join(logs, "*", "kubelet.log"))).To(HaveLen(1))
		Expect(readFile(artifacts, "environment-capv-supervisor-1", "node-kubelet.log")).To(ContainSubstring("kubelet gave up"))
	})

	It("removes the kind cluster after SIGKILL", func(ctx context.Context) {
		env, calls := engine("exec*kubeadm\\ init*) exec sleep 3600 ;;")
		run := start(ctx, env, "run", "zone-lifecycle", "--backend", "kind")
		Eventually(calls).Should(ContainSubstring("kubeadm init"))
		Expect(run.Process.Kill()).To(Succeed())
		run.wait()
		Eventually(calls).Should(MatchRegexp(`(?s)\nrm -f -v simctl-.*\nnetwork rm simctl-`))
	}, SpecTimeout(patience))

	It("shows what the engine said when kind fails", func(ctx context.Context) {
		env, calls := engine(noImage + "pull*) echo 'the disk is full' >&2; exit 1 ;;")
		Expect(start(ctx, env, "run", "zone-lifecycle", "--backend", "kind").wait().exits(3)).To(ContainSubstring("the disk is full"))
		Expect(calls()).To(MatchRegexp(`pull kindest/node:v1\.\d+\.\d+@sha256:`))
	})

	It("ends kind in the middle of a pull, and deletes its cluster", func(ctx context.Context) {
		env, calls := engine(noImage + "pull*) exec sleep 3600 ;;")
		run := start(ctx, env, "run", "zone-lifecycle", "--backend", "kind")
		Eventually(calls).Should(ContainSubstring("pull "))
		Expect(run.Process.Signal(os.Interrupt)).To(Succeed())
		run.wait().exits(3)
		Expect(calls()).To(MatchRegexp(`pull .*\nps .*cluster=simctl-`), "deleting begins by listing the nodes")
	}, SpecTimeout(patience))
})
