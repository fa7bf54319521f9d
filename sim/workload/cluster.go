package workload

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	inmemory "sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/runtime"
	inmemoryapi "sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/server/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-sim/simctl/internal/clock"
)

// resourceGroup names the only group of objects in a cluster's in-memory store.
const resourceGroup = "workload"

const clusterConfigurationKey = "ClusterConfiguration"

var kubeadmConfigKey = client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"}

// scheme holds the groups that the in-memory API serves.
var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, rbacv1.AddToScheme,
		storagev1.AddToScheme, policyv1.AddToScheme, apiextensionsv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(s))
	return s
})

// cluster is the state of one Kubernetes cluster, and the handlers that serve it.
type cluster struct {
	clock     *clock.Clock
	objects   inmemory.Client
	api       http.Handler
	etcd      *etcd
	authority Authority
	ca        *x509.Certificate
	apiTLS    *tls.Config
	// etcdTLS is nil until the first guest brings etcd's authority.
	etcdTLS atomic.Pointer[tls.Config]
}

// newCluster makes an empty cluster, whose background work ends with lifetime.
func newCluster(lifetime context.Context, clock *clock.Clock, endpoint Endpoint, ca Authority, feed *feed) (*cluster, error) {
	parsed, err := ca.parse()
	if err != nil {
		return nil, err
	}
	// KubeadmControlPlane reads the expiry of the certificate with this name, and
	// shows none of its own to do so.
	apiTLS, err := ca.serving(clock, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "kube-apiserver"},
		IPAddresses: []net.IP{net.ParseIP(endpoint.Host)},
	}, tls.VerifyClientCertIfGiven)
	if err != nil {
		return nil, err
	}
	manager := inmemory.NewManager(scheme())
	manager.AddResourceGroup(resourceGroup)
	if err := feed.follow(lifetime, endpoint, manager); err != nil {
		return nil, err
	}
	if err := manager.Start(logr.NewContext(lifetime, logr.Discard())); err != nil {
		return nil, err
	}
	resolve := func(string) (string, error) { return resourceGroup, nil }
	return &cluster{
		clock:     clock,
		objects:   manager.GetResourceGroup(resourceGroup).GetClient(),
		api:       inmemoryapi.NewAPIServerHandler(manager, logr.Discard(), resolve),
		etcd:      newEtcd(),
		authority: ca,
		ca:        parsed.Leaf,
		apiTLS:    apiTLS,
	}, nil
}

func (c *cluster) trusts(ca Authority) bool {
	parsed, err := ca.parse()
	return err == nil && parsed.Leaf.Equal(c.ca)
}

// initialize does the cluster-wide part of kubeadm init.
func (c *cluster) initialize(ctx context.Context, setup kubeadmSetup) error {
	if c.etcdTLS.Load() != nil {
		return fmt.Errorf("another guest has already run kubeadm init for %s", setup.endpoint)
	}
	etcdTLS, err := setup.etcdCA.serving(c.clock, &x509.Certificate{Subject: pkix.Name{CommonName: etcdComponent}, DNSNames: []string{"localhost"}}, tls.RequireAndVerifyClientCert)
	if err != nil {
		return fmt.Errorf("etcd: %w", err)
	}
	c.etcdTLS.Store(etcdTLS)
	if err := c.create(ctx, setup.addons.objects()...); err != nil {
		return err
	}
	return c.create(ctx,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespacePublic}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}},
		&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: kubeadmConfigKey.Namespace, Name: kubeadmConfigKey.Name},
			Data:       map[string]string{clusterConfigurationKey: setup.clusterConfiguration},
		})
}

// admit refuses a guest whose kubeadm join would fail.
func (c *cluster) admit(ctx context.Context, setup kubeadmSetup) error {
	if c.etcdTLS.Load() == nil {
		return fmt.Errorf("there is no cluster to join at %s", setup.endpoint)
	}
	if setup.role == joinControlPlane && !c.trusts(setup.ca) {
		return errors.New("the guest's certificate authority is not the cluster's")
	}
	if c.etcd.quorum().Err() != nil {
		return fmt.Errorf("the cluster at %s cannot be joined: etcd has no quorum", setup.endpoint)
	}
	// The phase check-etcd asks every member for its status.
	if name := c.etcd.stopped(); name != "" && setup.role == joinControlPlane {
		return fmt.Errorf("the control plane at %s cannot be joined: the etcd member %s does not answer", setup.endpoint, name)
	}
	id, password, _ := strings.Cut(setup.token, ".")
	var token corev1.Secret
	err := c.objects.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "bootstrap-token-" + id}, &token)
	if err != nil || string(token.Data["token-secret"]) != password {
		return fmt.Errorf("the cluster at %s does not know the bootstrap token %q", setup.endpoint, id)
	}
	return nil
}

// version returns the Kubernetes version that the cluster is configured for.
func (c *cluster) version(ctx context.Context) (string, error) {
	var configMap corev1.ConfigMap
	if err := c.objects.Get(ctx, kubeadmConfigKey, &configMap); err != nil {
		return "", err
	}
	var doc kubeadmDocument
	err := yaml.Unmarshal([]byte(configMap.Data[clusterConfigurationKey]), &doc)
	return doc.KubernetesVersion, err
}

// modify changes the object with a key, if there is one, and starts again if another writer got there first.
func modify[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c *cluster, key client.ObjectKey, change func(P)) error {
	for {
		object := P(new(T))
		if err := c.objects.Get(ctx, key, object); err != nil {
			return client.IgnoreNotFound(err)
		}
		change(object)
		if err := c.objects.Update(ctx, object); !apierrors.IsConflict(err) {
			return client.IgnoreNotFound(err)
		}
	}
}

// create adds those of the objects that do not exist, in order.
func (c *cluster) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := c.objects.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}
