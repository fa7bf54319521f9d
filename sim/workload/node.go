package workload

import (
	"context"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	cloudv1 "sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/cloud/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	etcdComponent    = "etcd"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
)

// start registers a guest's static pods and its Node. The Node comes last,
// because it is what wakes Cluster API, which waits long if a pod is missing.
func (c *cluster) start(ctx context.Context, m *machine) error {
	version, err := c.version(ctx)
	if err != nil {
		return err
	}
	if err := c.create(ctx, append(m.staticPods(), m.node(version))...); err != nil {
		return err
	}
	return c.setReady(ctx, m, corev1.ConditionTrue)
}

// stop leaves the Node in place, as a real shutdown does: deleting it is Cluster API's job.
func (c *cluster) stop(ctx context.Context, m *machine) error {
	for _, pod := range m.staticPods() {
		if err := c.objects.Delete(ctx, pod); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return client.IgnoreNotFound(c.setReady(ctx, m, corev1.ConditionUnknown))
}

func (c *cluster) setReady(ctx context.Context, m *machine, ready corev1.ConditionStatus) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var node corev1.Node
		if err := c.objects.Get(ctx, client.ObjectKey{Name: m.Name}, &node); err != nil {
			return err
		}
		for i, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady && condition.Status != ready {
				node.Status.Conditions[i] = nodeCondition(corev1.NodeReady, ready)
				return c.objects.Update(ctx, &node)
			}
		}
		return nil
	})
}

func nodeCondition(conditionType corev1.NodeConditionType, status corev1.ConditionStatus) corev1.NodeCondition {
	return corev1.NodeCondition{Type: conditionType, Status: status, LastTransitionTime: metav1.Now()}
}

func (m *machine) node(version string) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: m.Name, Labels: map[string]string{corev1.LabelHostname: m.Name}},
		Spec:       corev1.NodeSpec{ProviderID: m.ProviderID, Taints: m.setup.taints},
		Status: corev1.NodeStatus{
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: version, OperatingSystem: "linux"},
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: m.ip.String()},
				{Type: corev1.NodeHostName, Address: m.Name},
			},
			Conditions: []corev1.NodeCondition{
				nodeCondition(corev1.NodeReady, corev1.ConditionTrue),
				nodeCondition(corev1.NodeMemoryPressure, corev1.ConditionFalse),
				nodeCondition(corev1.NodeDiskPressure, corev1.ConditionFalse),
				nodeCondition(corev1.NodePIDPressure, corev1.ConditionFalse),
			},
		},
	}
	if m.setup.role != worker {
		node.Labels[controlPlaneRole] = ""
		// kubeadm taints a control-plane Node unless it is given a list, even an empty one.
		if node.Spec.Taints == nil {
			node.Spec.Taints = []corev1.Taint{{Key: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	return node
}

func (m *machine) staticPods() []client.Object {
	if m.setup.role == worker {
		return nil
	}
	etcd := m.staticPod(etcdComponent)
	etcd.Annotations[cloudv1.EtcdClusterIDAnnotationName] = "1"
	etcd.Annotations[cloudv1.EtcdMemberIDAnnotationName] = strconv.Itoa(m.serial + 1)
	// The member with the latest time leads. Giving each one a time long past,
	// and earlier than its elders', means that joining never takes the lead and
	// that there is always a successor.
	longAgo := time.Date(2000, time.January, 1, 0, 0, -m.serial, 0, time.UTC)
	etcd.Annotations[cloudv1.EtcdLeaderFromAnnotationName] = longAgo.Format(time.RFC3339)
	return []client.Object{etcd, m.staticPod("kube-apiserver"), m.staticPod("kube-controller-manager"), m.staticPod("kube-scheduler")}
}

func (m *machine) staticPod(component string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem,
			Name:      component + "-" + m.Name,
			Labels:    map[string]string{"component": component, "tier": "control-plane"},
			// A drain leaves mirror pods alone.
			Annotations: map[string]string{corev1.MirrorPodAnnotationKey: component},
		},
		Spec: corev1.PodSpec{NodeName: m.Name},
		Status: corev1.PodStatus{
			Phase:      corev1.PodRunning,
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		},
	}
}
