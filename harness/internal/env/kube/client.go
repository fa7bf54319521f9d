// Package kube is simctl's client of the Kubernetes API: objects of any kind, found by that kind.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/dynamic"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacv1 "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// FieldManager is the name under which simctl writes.
const FieldManager = "simctl"

// Client reads and writes without a rate limit, over one connection.
type Client struct {
	Config   *rest.Config
	Metadata metadata.Interface
	RBAC     rbacv1.RbacV1Interface

	http    *http.Client
	dynamic dynamic.Interface
	core    corev1.CoreV1Interface

	mu        sync.Mutex
	resources []Resource
	schemas   sync.Map
}

// NewClient returns a client for a config.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent, config.WarningHandler, config.DisableCompression = -1, FieldManager, rest.NoWarnings{}, true
	h, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	h = &http.Client{Transport: gated{cmp.Or(h.Transport, http.DefaultTransport)}, Timeout: h.Timeout}
	c := &Client{Config: config, http: h}
	var errs [4]error
	c.dynamic, errs[0] = dynamic.NewForConfigAndClient(config, h)
	c.Metadata, errs[1] = metadata.NewForConfigAndClient(config, h)
	c.core, errs[2] = corev1.NewForConfigAndClient(config, h)
	c.RBAC, errs[3] = rbacv1.NewForConfigAndClient(config, h)
	return c, errors.Join(errs[:]...)
}

// Close drops the client's connections.
func (c *Client) Close() { utilnet.CloseIdleConnectionsFor(c.http.Transport) }

// Hostname is the API server's, without a port.
func (c *Client) Hostname() string { return Hostname(c.Config) }

// Hostname returns the host of a config's server, without a port.
func Hostname(config *rest.Config) string {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		server = &url.URL{}
	}
	return server.Hostname()
}

// For returns the client of a resource in a namespace, which is ignored if the resource has none.
func (c *Client) For(r Resource, namespace string) dynamic.ResourceInterface {
	return c.dynamic.Resource(r.GroupVersionResource).Namespace(r.In(namespace))
}

// Ready returns an error unless the API server passes all its readiness checks but the excluded.
func (c *Client) Ready(ctx context.Context, excluded []string) error {
	request := c.core.RESTClient().Get().AbsPath("/readyz").MaxRetries(0)
	for _, check := range excluded {
		request.Param("exclude", check)
	}
	return request.Do(ctx).Error()
}

// Ping returns nil once the API server has asked etcd and answered, whatever it says.
func (c *Client) Ping(ctx context.Context) error {
	err := c.core.RESTClient().Get().AbsPath("/livez/etcd").MaxRetries(0).Do(ctx).Error()
	if errors.As(err, new(*apierrors.StatusError)) {
		return nil
	}
	return err
}

// Alive reports whether the API server answers a read from etcd. Its own checks of etcd may repeat an earlier result.
func (c *Client) Alive(ctx context.Context) bool {
	err := c.core.RESTClient().Get().Resource("namespaces").Name(metav1.NamespaceDefault).MaxRetries(0).Do(ctx).Error()
	return err == nil || Refused(err)
}

// Token returns a token of a ServiceAccount that lasts as long as any environment will.
func (c *Client) Token(ctx context.Context, namespace, name string) (string, error) {
	const month = int64(30 * 24 * 3600)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(month)}}
	response, err := c.core.ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("getting a token of ServiceAccount %s/%s: %w", namespace, name, err)
	}
	return response.Status.Token, nil
}

// Refused reports whether the API server, or a webhook, judged a request and said no.
func Refused(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	s := status.Status()
	return s.Code >= http.StatusBadRequest && s.Code < http.StatusInternalServerError && s.Code != http.StatusTooManyRequests && s.Code != http.StatusUnauthorized ||
		judged.MatchString(s.Message)
}

// WriteKubeconfig saves a config's server and its token or client certificate.
func WriteKubeconfig(path string, config *rest.Config) error {
	config = rest.CopyConfig(config)
	if err := rest.LoadTLSFiles(config); err != nil {
		return err
	}
	const name = "simctl"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server: config.Host, CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName, InsecureSkipTLSVerify: config.Insecure,
		}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
	}, path)
}

// judged matches refusals that come with status 500: a webhook's denial, and a field that the schema lacks.
var judged = regexp.MustCompile(`denied the request|failed to create typed patch object`)

// Message returns the API server's own words in an error, without what simctl has added.
func Message(err error) string {
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		return status.Status().Message
	}
	return err.Error()
}
