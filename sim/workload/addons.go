package workload

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	defaultRepository = "registry.k8s.io"
	// defaultCoreDNS is what kubeadm v1.35 installs.
	defaultCoreDNS = "v1.13.1"
	corefile       = ".:53 {\n    errors\n    health\n    ready\n    kubernetes cluster.local\n    forward . /etc/resolv.conf\n}\n"
)

// addons holds the fields of a ClusterConfiguration that choose the images of kubeadm's add-ons.
type addons struct {
	KubernetesVersion string `json:"kubernetesVersion"`
	ImageRepository   string `json:"imageRepository"`
	DNS               struct {
		ImageRepository string `json:"imageRepository"`
		ImageTag        string `json:"imageTag"`
	} `json:"dns"`
}

// objects returns as much of the add-ons as KubeadmControlPlane reads.
func (a addons) objects() []client.Object {
	repository := cmp.Or(a.ImageRepository, defaultRepository)
	dnsRepository := cmp.Or(a.DNS.ImageRepository, repository)
	if dnsRepository == defaultRepository {
		dnsRepository += "/coredns"
	}
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}
	}
	running := func(name, repository, tag string) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: name, Image: repository + "/" + name + ":" + tag}}}}
	}
	return []client.Object{
		&appsv1.DaemonSet{ObjectMeta: named("kube-proxy"), Spec: appsv1.DaemonSetSpec{Template: running("kube-proxy", repository, a.KubernetesVersion)}},
		&appsv1.Deployment{ObjectMeta: named("coredns"), Spec: appsv1.DeploymentSpec{Template: running("coredns", dnsRepository, cmp.Or(a.DNS.ImageTag, defaultCoreDNS))}},
		&corev1.ConfigMap{ObjectMeta: named("coredns"), Data: map[string]string{"Corefile": corefile}},
	}
}
