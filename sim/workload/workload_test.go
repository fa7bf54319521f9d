package workload

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/server/proxy"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// fixture is a reserved endpoint, with what a bootstrap provider would know of it.
type fixture struct {
	*Simulator
	t          *testing.T
	endpoint   Endpoint
	ca, etcdCA Authority
	config     *rest.Config
	client     *corev1client.CoreV1Client
}

func newFixture(t *testing.T) *fixture {
	simulator := New(nil, func(guest Guest) string { return map[string]string{"old": "v1.34.0"}[guest.Name] })
	t.Parallel()
	f := &fixture{Simulator: simulator, t: t, ca: must(NewAuthority()), etcdCA: must(NewAuthority())}
	t.Cleanup(f.Close)
	f.endpoint = must(f.Reserve())
	f.config = must(clientcmd.RESTConfigFromKubeConfig(must(f.ca.Kubeconfig("web", f.endpoint))))
	f.config.QPS = -1
	f.client = corev1client.NewForConfigOrDie(f.config)
	return f
}

func (f *fixture) guest(name string, r role) Guest {
	text := "## template: jinja\n#cloud-config\nwrite_files:\n"
	file := func(path, content string) {
		text += "- path: " + path + "\n  content: |\n    " + strings.ReplaceAll(content, "\n", "\n    ") + "\n"
	}
	join := fmt.Sprintf("---\nkind: JoinConfiguration\ndiscovery: {bootstrapToken: {apiServerEndpoint: '%s', token: abcdef.secret}}\n", f.endpoint)
	switch r {
	case initControlPlane:
		file("/run/kubeadm/kubeadm.yaml", fmt.Sprintf("---\nkind: ClusterConfiguration\nkubernetesVersion: v1.35.0\ncontrolPlaneEndpoint: %s\n---\nkind: InitConfiguration", f.endpoint))
	case joinControlPlane:
		file("/run/kubeadm/kubeadm-join-config.yaml", join+"controlPlane: {}")
	case worker:
		file("/run/kubeadm/kubeadm-join-config.yaml", join+"nodeRegistration: {taints: [{key: new, effect: NoSchedule}]}")
	}
	if r != worker {
		for stem, ca := range map[string]Authority{"ca": f.ca, "etcd/ca": f.etcdCA} {
			file("/etc/kubernetes/pki/"+stem+".crt", string(ca.Cert))
			file("/etc/kubernetes/pki/"+stem+".key", string(ca.Key))
		}
	}
	return Guest{Name: name, ProviderID: "test://" + name, CloudInit: []byte(text)}
}

func (f *fixture) boot(name string, r role) string {
	ip := must(f.Boot(f.t.Context(), f.guest(name, r)))
	if r == initControlPlane {
		must(f.client.Secrets(metav1.NamespaceSystem).Create(f.t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: "bootstrap-token-abcdef"},
			Data:       map[string][]byte{"token-secret": []byte("secret")},
		}, metav1.CreateOptions{}))
	}
	return ip
}

func (f *fixture) node(name string) *corev1.Node {
	return must(f.client.Nodes().Get(f.t.Context(), name, metav1.GetOptions{}))
}

func (f *fixture) podsOn(node string) int {
	return len(must(f.client.Pods("").List(f.t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})).Items)
}

// forwardedPort has no deadlines. Cluster API's connection ignores them too, but first stores them with no lock,
// and gRPC sets them from several goroutines as it closes.
type forwardedPort struct{ net.Conn }

func (forwardedPort) SetDeadline(time.Time) error      { return nil }
func (forwardedPort) SetReadDeadline(time.Time) error  { return nil }
func (forwardedPort) SetWriteDeadline(time.Time) error { return nil }

// etcd connects to a member as KubeadmControlPlane does, through a forwarded port.
func (f *fixture) etcd(node string, ca Authority) *grpc.ClientConn {
	cert, key, err := ca.issue(&x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	pair := must(tls.X509KeyPair(must(cert, err), key))
	dialer := must(proxy.NewDialer(proxy.Proxy{Kind: "pods", Namespace: metav1.NamespaceSystem, KubeConfig: rest.CopyConfig(f.config), Port: 2379}))
	dial := func(ctx context.Context, pod string) (net.Conn, error) {
		conn, err := dialer.DialContextWithAddr(ctx, pod)
		return forwardedPort{conn}, err
	}
	conn := must(grpc.NewClient("passthrough:///etcd-"+node, grpc.WithContextDialer(dial),
		grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{pair}, InsecureSkipVerify: true}))))
	f.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestGuestsBecomeNodes(t *testing.T) {
	f := newFixture(t)
	ips := []string{f.boot("a", initControlPlane), f.boot("b", joinControlPlane), f.boot("w", worker)}
	if want := []string{"192.0.2.1", "192.0.2.2", "192.0.2.3"}; !slices.Equal(ips, want) {
		t.Errorf("addresses are %v, want %v", ips, want)
	}
	if again := f.boot("w", worker); again != ips[2] {
		t.Errorf("a second boot gave %s", again)
	}
	for name, want := range map[string]struct {
		pods  int
		taint string
	}{"a": {4, controlPlaneRole}, "b": {4, controlPlaneRole}, "w": {0, "new"}} {
		node := f.node(name)
		_, labelled := node.Labels[controlPlaneRole]
		if node.Spec.ProviderID != "test://"+name || node.Status.NodeInfo.KubeletVersion != "v1.35.0" || node.Spec.Taints[0].Key != want.taint ||
			labelled != (want.pods > 0) || f.podsOn(name) != want.pods {
			t.Errorf("%s has %d pods and is %+v", name, f.podsOn(name), node)
		}
	}
}

func TestShutdownAndRestart(t *testing.T) {
	f := newFixture(t)
	f.boot("a", initControlPlane)
	f.boot("b", joinControlPlane)
	f.boot("c", joinControlPlane)
	must(f.client.Nodes().Patch(t.Context(), "b", "application/merge-patch+json", []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{}))
	f.shutDown("b")
	if ready := f.node("b").Status.Conditions[0].Status; ready != corev1.ConditionUnknown || f.podsOn("b") != 4 {
		t.Errorf("after shutdown Ready is %s with %d pods", ready, f.podsOn("b"))
	}
	f.boot("b", joinControlPlane)
	if ready := f.node("b").Status.Conditions[0].Status; ready != corev1.ConditionTrue || f.podsOn("b") != 4 {
		t.Errorf("after restart Ready is %s with %d pods", ready, f.podsOn("b"))
	}
}

func TestEtcdFollowsARollout(t *testing.T) {
	f := newFixture(t)
	f.boot("a", initControlPlane)
	f.boot("b", joinControlPlane)
	f.boot("c", joinControlPlane)
	conn := f.etcd("b", f.etcdCA)
	members, maintenance := pb.NewClusterClient(conn), pb.NewMaintenanceClient(conn)
	expect := func(count int, leader uint64) {
		t.Helper()
		list := must(members.MemberList(t.Context(), &pb.MemberListRequest{})).Members
		if got := must(maintenance.Status(t.Context(), &pb.StatusRequest{})).Leader; len(list) != count || got != leader {
			t.Errorf("members are %v led by %d, want %d led by %d", list, got, count, leader)
		}
	}
	expect(3, 1)
	must(pb.NewMaintenanceClient(f.etcd("a", f.etcdCA)).MoveLeader(t.Context(), &pb.MoveLeaderRequest{TargetID: 3}))
	must(members.MemberRemove(t.Context(), &pb.MemberRemoveRequest{ID: 1}))
	expect(2, 3)
}

func TestClientsNeedTheRightCertificate(t *testing.T) {
	f := newFixture(t)
	f.boot("a", initControlPlane)
	anonymous := corev1client.NewForConfigOrDie(rest.AnonymousClientConfig(f.config))
	if _, err := anonymous.Nodes().List(t.Context(), metav1.ListOptions{}); !apierrors.IsUnauthorized(err) {
		t.Errorf("a client with no certificate got %v", err)
	}
	if _, err := pb.NewClusterClient(f.etcd("a", f.ca)).MemberList(t.Context(), &pb.MemberListRequest{}); err == nil {
		t.Error("etcd accepted a certificate meant for the API server")
	}
}

func TestOpenServesBeforeTheFirstGuest(t *testing.T) {
	f := newFixture(t)
	_, err := f.client.Nodes().List(t.Context(), metav1.ListOptions{})
	wantError(t, err, "tls")
	if err := f.Open(t.Context(), f.endpoint, f.ca); err != nil {
		t.Fatal(err)
	}
	if nodes := must(f.client.Nodes().List(t.Context(), metav1.ListOptions{})).Items; len(nodes) != 0 {
		t.Errorf("an empty cluster has %v", nodes)
	}
	wantError(t, f.Open(t.Context(), f.endpoint, f.etcdCA), "another certificate authority")
	f.boot("a", initControlPlane)
}

func TestBootRefusesWhatKubeadmWould(t *testing.T) {
	f := newFixture(t)
	refused := func(guest Guest, text string) {
		t.Helper()
		_, err := f.Boot(t.Context(), guest)
		wantError(t, err, text)
	}
	refused(Guest{Name: "x", ProviderID: "x", CloudInit: []byte("#!/bin/sh\ntrue")}, "not cloud-config")
	refused(Guest{Name: "x", ProviderID: "x"}, "no kubeadm configuration")
	refused(f.guest("w", worker), "no cluster to join")
	must(f.Boot(t.Context(), f.guest("a", initControlPlane)))
	refused(f.guest("w", worker), "bootstrap token")
	refused(f.guest("b", initControlPlane), "already run kubeadm init")
	f.ca = f.etcdCA
	refused(f.guest("b", joinControlPlane), "not the cluster's")
	f.endpoint.Host = "elsewhere.invalid"
	refused(f.guest("b", initControlPlane), "was not reserved")
}

func TestDamagedCloudInitIsReadOrRefused(t *testing.T) {
	f := newFixture(t)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		data := f.guest("a", role(i%3)).CloudInit
		data[random.IntN(200)] = byte(random.IntN(128))
		if setup, err := readCloudInit(data); err == nil && setup.endpoint == "" {
			t.Fatalf("accepted with no endpoint:\n%s", data)
		}
	}
}

func TestListensOnLoopbackOnly(t *testing.T) {
	// The endpoint is read back from the socket, so it is what was really bound.
	if f := newFixture(t); !netip.MustParseAddr(f.endpoint.Host).IsLoopback() {
		t.Errorf("listening on %s", f.endpoint)
	}
}

func TestCloseEndsWatchesAndForwardedPorts(t *testing.T) {
	f := newFixture(t)
	f.boot("a", initControlPlane)
	watch := must(f.client.Nodes().Watch(context.Background(), metav1.ListOptions{}))
	must(pb.NewClusterClient(f.etcd("a", f.etcdCA)).MemberList(t.Context(), &pb.MemberListRequest{}))
	f.Close()
	for event := range watch.ResultChan() {
		t.Log(event.Type)
	}
	_, err := f.Reserve()
	wantError(t, err, "closed")
	listener, err := net.Listen("tcp", f.endpoint.String())
	if err != nil {
		t.Fatalf("the port was not released: %v", err)
	}
	_ = listener.Close()
}
