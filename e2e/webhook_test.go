package e2e_test

import (
	"context"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

var _ = It("the API server closes an idle connection to a webhook before a manager would", Label("up"), func(ctx context.Context) {
	// controller-runtime waits this long for a connection's first call.
	const managersTimeout = 32 * time.Second
	var open atomic.Int32
	webhook := httptest.NewUnstartedServer(http.NotFoundHandler())
	webhook.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		open.Add(map[http.ConnState]int32{http.StateNew: 1, http.StateClosed: -1}[state])
	}
	webhook.StartTLS()
	DeferCleanup(webhook.Close)

	box := newSandbox()
	DeferCleanup(func(ctx context.Context) { start(ctx, box.env(), "down").wait().exits(0) })
	output := start(ctx, box.env(), "up", "--env", "capv-supervisor").wait().exits(0)
	config, err := clientcmd.BuildConfigFromFlags("", printed(output, `KUBECONFIG='(.*)'`))
	Expect(err).NotTo(HaveOccurred())
	client := kubernetes.NewForConfigOrDie(config)

	probe := metav1.ObjectMeta{Name: "probe", Labels: map[string]string{"probe": "yes"}}
	Expect(client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: probe,
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "probe.example.invalid", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: &webhook.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw}),
			},
			ObjectSelector: &metav1.LabelSelector{MatchLabels: probe.Labels},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"namespaces"}},
			}},
		}},
	}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	Eventually(ctx, func() error {
		_, err := client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: probe}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}).Should(MatchError(ContainSubstring("could not find the requested resource")))

	Expect(open.Load()).To(BeNumerically(">", 0))
	Eventually(ctx, open.Load).WithTimeout(managersTimeout).Should(BeZero())
})
