package workload

import (
	"fmt"
	"slices"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// newControlPlane has the guests a, b and c.
func newControlPlane(t *testing.T) *fixture {
	f := newFixture(t)
	f.boot("a", initControlPlane)
	f.boot("b", joinControlPlane)
	f.boot("c", joinControlPlane)
	return f
}

// shutDown stops a guest and waits for its Node to be marked.
func (f *fixture) shutDown(name string) {
	f.Shutdown("test://" + name)
	for deadline := time.Now().Add(time.Minute); f.health(name) != lost; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("after the grace period %s is %s", name, f.health(name))
		}
	}
}

func (f *fixture) observer() *corev1client.CoreV1Client {
	return corev1client.NewForConfigOrDie(must(f.RESTConfig(f.t.Context(), f.endpoint)))
}

// health lists the statuses of a Node's conditions, the effects of its unreachable taints, and whether its etcd Pod is ready.
func (f *fixture) health(name string) (text string) {
	node := must(f.observer().Nodes().Get(f.t.Context(), name, metav1.GetOptions{}))
	for _, condition := range node.Status.Conditions {
		text += string(condition.Status) + " "
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeUnreachable {
			text += string(taint.Effect) + " "
		}
	}
	return text + string(must(f.observer().Pods(metav1.NamespaceSystem).Get(f.t.Context(), "etcd-"+name, metav1.GetOptions{})).Status.Conditions[0].Status)
}

const well, lost = "True False False False True", "Unknown Unknown Unknown Unknown NoSchedule NoExecute False"

func TestLostMemberIsRemediated(t *testing.T) {
	f := newControlPlane(t)
	ctx, b, c := t.Context(), f.etcd("b", f.etcdCA), f.etcd("c", f.etcdCA)
	members := pb.NewClusterClient(b)
	state := func() string {
		return fmt.Sprint(len(must(members.MemberList(ctx, &pb.MemberListRequest{})).Members), " led by ", must(pb.NewMaintenanceClient(b).Status(ctx, &pb.StatusRequest{})).Leader)
	}
	f.shutDown("a")
	equal(t, "a", f.health("a"), lost)
	equal(t, "b", f.health("b"), well)
	equal(t, "etcd", state(), "3 led by 2")
	wantError(t, errorOf(pb.NewMaintenanceClient(f.etcd("a", f.etcdCA)).Status(ctx, &pb.StatusRequest{})), "not running")
	wantError(t, errorOf(members.MemberRemove(ctx, &pb.MemberRemoveRequest{ID: 3})), "unhealthy cluster")
	wantError(t, errorOf(pb.NewMaintenanceClient(b).MoveLeader(ctx, &pb.MoveLeaderRequest{TargetID: 1})), "bad leader transferee")
	wantError(t, errorOf(pb.NewMaintenanceClient(c).MoveLeader(ctx, &pb.MoveLeaderRequest{TargetID: 3})), "not leader")
	must(pb.NewMaintenanceClient(b).MoveLeader(ctx, &pb.MoveLeaderRequest{TargetID: 3}))
	must(members.MemberRemove(ctx, &pb.MemberRemoveRequest{ID: 1}))
	f.boot("a", joinControlPlane)
	equal(t, "etcd once the removed member's guest is back", state(), "2 led by 3")
	equal(t, "deletion", f.client.Nodes().Delete(ctx, "a", metav1.DeleteOptions{}), nil)
	equal(t, "Pods of a and b", fmt.Sprint(f.podsOn("a"), f.podsOn("b")), "0 4")
}

func TestControlPlaneCannotBeJoinedWithADeadMember(t *testing.T) {
	f := newControlPlane(t)
	f.Shutdown("test://a")
	wantError(t, errorOf(f.Boot(t.Context(), f.guest("d", joinControlPlane))), "the etcd member a does not answer")
	f.boot("w", worker)
	must(pb.NewClusterClient(f.etcd("b", f.etcdCA)).MemberRemove(t.Context(), &pb.MemberRemoveRequest{ID: 1}))
	f.boot("d", joinControlPlane)
	equal(t, "d", f.health("d"), well)
}

func TestQuorumIsLostAndRegained(t *testing.T) {
	f := newControlPlane(t)
	ctx := t.Context()
	watching := must(f.client.Nodes().Watch(ctx, metav1.ListOptions{}))
	f.shutDown("a")
	f.shutDown("b")
	for event := range watching.ResultChan() {
		t.Log(event.Type)
	}
	equal(t, "the API is unavailable", apierrors.IsServiceUnavailable(errorOf(f.client.Nodes().List(ctx, metav1.ListOptions{}))), true)
	equal(t, "the health probe fails", errorOf(f.client.RESTClient().Get().AbsPath("/").DoRaw(ctx)) != nil, true)
	wantError(t, errorOf(f.Boot(ctx, f.guest("w", worker))), "no quorum")
	equal(t, "b", f.health("b"), lost)
	f.boot("b", joinControlPlane)
	equal(t, "a", f.health("a"), lost)
	equal(t, "b", f.health("b"), well)
	equal(t, "Nodes", len(must(f.client.Nodes().List(ctx, metav1.ListOptions{})).Items), 3)
}

func TestNodeOutlastsAShortStop(t *testing.T) {
	f := newControlPlane(t)
	began := time.Now()
	f.Shutdown("test://a")
	for f.health("a") != lost {
		time.Sleep(10 * time.Millisecond)
	}
	equal(t, "the Node was Ready for the grace period", time.Since(began) >= nodeGrace, true)
}

func TestObjectsCanBePatchedAndWatched(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	wantError(t, errorOf(f.RESTConfig(ctx, f.endpoint)), "no API server")
	f.boot("a", initControlPlane)
	nodes := f.observer().Nodes()
	watching := must(nodes.Watch(ctx, metav1.ListOptions{}))
	patch := func(kind types.PatchType, data string, subresources ...string) (*corev1.Node, error) {
		return nodes.Patch(ctx, "a", kind, []byte(data), metav1.PatchOptions{}, subresources...)
	}
	summary := func(n *corev1.Node) string {
		return fmt.Sprint(n.Spec.Unschedulable, " ", len(n.Status.Conditions), " ", n.Status.Conditions[0].Status)
	}
	const both = `{"spec":{"unschedulable":true},"status":{"conditions":[{"type":"Ready","status":"False"}]}}`
	equal(t, "a patch of the status", summary(must(patch(types.StrategicMergePatchType, both, "status"))), "false 4 False")
	for event := range watching.ResultChan() {
		if event.Type == watch.Modified {
			equal(t, "the event", summary(event.Object.(*corev1.Node)), "false 4 False")
			break
		}
	}
	equal(t, "a patch of the rest", summary(must(patch(types.MergePatchType, both))), "true 4 False")
	node := must(patch(types.JSONPatchType, `[{"op":"remove","path":"/status/conditions/3"}]`, "status"))
	node.Status.Conditions[0].Status = corev1.ConditionTrue
	must(nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{}))
	equal(t, "an update", summary(f.node("a")), "true 3 True")
	equal(t, "a stale update conflicts", apierrors.IsConflict(errorOf(nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{}))), true)
	for _, bad := range []string{`{`, `null`, `[]`, `{"metadata":{"name":"b"}}`, `{"spec":{"taints":1}}`} {
		equal(t, bad+" is refused", apierrors.IsBadRequest(errorOf(patch(types.MergePatchType, bad))), true)
	}
	equal(t, "deletion", nodes.Delete(ctx, "a", metav1.DeleteOptions{}), nil)
	equal(t, "a missing Node is not found", apierrors.IsNotFound(errorOf(patch(types.MergePatchType, both))), true)
}

func TestUpgrade(t *testing.T) {
	f := newControlPlane(t)
	ctx, apps := t.Context(), appsv1client.NewForConfigOrDie(f.config)
	equal(t, "kube-proxy", must(apps.DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})).Spec.Template.Spec.Containers[0].Image, "registry.k8s.io/kube-proxy:v1.35.0")
	equal(t, "CoreDNS", must(apps.Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})).Spec.Template.Spec.Containers[0].Image, "registry.k8s.io/coredns/coredns:v1.13.1")
	must(f.client.ConfigMaps(metav1.NamespaceSystem).Patch(ctx, "kubeadm-config", types.MergePatchType, []byte(`{"data":{"ClusterConfiguration":"kubernetesVersion: v1.36.0"}}`), metav1.PatchOptions{}))
	f.boot("new", joinControlPlane)
	f.boot("old", worker)
	f.shutDown("b")
	equal(t, "deletion", f.client.Nodes().Delete(ctx, "b", metav1.DeleteOptions{}), nil)
	f.boot("b", joinControlPlane)
	for name, want := range map[string]string{"b": "v1.35.0", "new": "v1.36.0", "old": "v1.34.0"} {
		equal(t, name, f.node(name).Status.NodeInfo.KubeletVersion, want)
	}
}

func TestObserveBeginsWithWhatExists(t *testing.T) {
	f := newFixture(t)
	f.boot("a", initControlPlane)
	var seen []string
	f.Observe("Node", func(w Write) {
		equal(t, "endpoint", w.Endpoint, f.endpoint)
		seen = append(seen, fmt.Sprint(w.Object.GetName(), " ", w.Object.(*corev1.Node).Status.Conditions[0].Status, " ", w.Deleted))
	})
	f.shutDown("a")
	equal(t, "deletion", f.observer().Nodes().Delete(t.Context(), "a", metav1.DeleteOptions{}), nil)
	f.feed.mu.Lock()
	defer f.feed.mu.Unlock()
	equal(t, "writes", fmt.Sprint(slices.Compact(seen)), "[a True false a Unknown false a Unknown true]")
}
