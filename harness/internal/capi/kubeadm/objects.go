// Package kubeadm works out the objects and patches that give a cluster
// Machines, scale them and replace them. It talks to no API server.
package kubeadm

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim/workload"
)

// Version is the Kubernetes version of Machines, unless a scenario patches it.
const Version = "v1.35.0"

const (
	controlPlaneGroup = "controlplane.cluster.x-k8s.io"
	controlPlaneKind  = "KubeadmControlPlane"
	bootstrapGroup    = "bootstrap.cluster.x-k8s.io"
	bootstrapKind     = "KubeadmConfigTemplate"
	clusterNameLabel  = "cluster.x-k8s.io/cluster-name"
)

type object = scenario.Object

// Machines are what a cluster asks for: the replicas of its control plane, and its workers.
type Machines struct {
	Cluster  string
	Replicas int
	Workers  []Pool
}

// Pool is one MachineDeployment. FailureDomain and Class may be empty.
type Pool struct {
	Name, FailureDomain, Class string
	Replicas                   int
}

// ControlPlaneRef is the controlPlaneRef of the Cluster that Objects are for.
func ControlPlaneRef(cluster string) scenario.Object {
	return ref(controlPlaneGroup, controlPlaneKind, cluster)
}

func ref(group, kind, name string) object {
	return object{"apiGroup": group, "kind": kind, "name": name}
}

func clusterObject(apiVersion, kind, cluster, name string) object {
	return object{"apiVersion": apiVersion, "kind": kind, "metadata": object{"name": name, "labels": object{clusterNameLabel: cluster}}}
}

// Objects returns the control plane and worker pools of a cluster,
// with their templates, in the order to create them and without a
// namespace. The control plane has the cluster's name, and a pool CLUSTER-POOL.
func Objects(m Machines, machineTemplate scenario.Object, variables cloud.Variables) []scenario.Object {
	infrastructure := func(name string) (template, reference object) {
		template = variables.With(cloud.Variables{"NAME": name}).Object(machineTemplate)
		u := unstructured.Unstructured{Object: template}
		return template, ref(u.GroupVersionKind().Group, u.GetKind(), u.GetName())
	}

	template, reference := infrastructure(m.Cluster)
	controlPlane := clusterObject(controlPlaneGroup+"/v1beta2", controlPlaneKind, m.Cluster, m.Cluster)
	controlPlane["spec"] = object{
		"replicas":          int64(m.Replicas),
		"version":           Version,
		"machineTemplate":   object{"spec": object{"infrastructureRef": reference}},
		"kubeadmConfigSpec": configSpec(),
	}
	objects := []object{template, controlPlane}

	for _, pool := range m.Workers {
		name := m.Cluster + "-" + pool.Name
		template, reference := infrastructure(name)
		bootstrap := clusterObject(bootstrapGroup+"/v1beta2", bootstrapKind, m.Cluster, name)
		machine := object{
			"clusterName":       m.Cluster,
			"version":           Version,
			"bootstrap":         object{"configRef": ref(bootstrapGroup, bootstrapKind, name)},
			"infrastructureRef": reference,
		}
		if pool.FailureDomain != "" {
			machine["failureDomain"] = pool.FailureDomain
		}
		deployment := clusterObject("cluster.x-k8s.io/v1beta2", "MachineDeployment", m.Cluster, name)
		deployment["spec"] = object{"clusterName": m.Cluster, "replicas": int64(pool.Replicas), "template": object{"spec": machine}}
		objects = append(objects, template, bootstrap, deployment)
	}
	return objects
}

// configSpec asks for ECDSA, since RSA keys would cost the managers seconds of CPU for each cluster.
func configSpec() object {
	return object{"clusterConfiguration": object{"encryptionAlgorithm": "ECDSA-P256"}}
}

// Secrets returns a cluster's CA and kubeconfig Secrets, without a namespace.
// Their type lets KubeadmControlPlane adopt them, so that they go with it.
func Secrets(cluster string, endpoint workload.Endpoint, ca workload.Authority) ([]scenario.Object, error) {
	kubeconfig, err := ca.Kubeconfig(cluster, endpoint)
	if err != nil {
		return nil, err
	}
	encode := base64.StdEncoding.EncodeToString
	secret := func(suffix string, data object) object {
		s := clusterObject("v1", "Secret", cluster, cluster+suffix)
		s["type"], s["data"] = "cluster.x-k8s.io/secret", data
		return s
	}
	return []object{
		secret("-ca", object{"tls.crt": encode(ca.Cert), "tls.key": encode(ca.Key)}),
		secret("-kubeconfig", object{"value": encode(kubeconfig)}),
	}, nil
}
