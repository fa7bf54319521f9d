package workload

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	etcdComponent    = "etcd"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
)

// healthy holds the conditions that a kubelet reports when all is well.
var healthy = []corev1.NodeCondition{
	{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"},
	{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory"},
	{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure"},
	{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID"},
}

// start registers a guest's etcd member, its static pods and its Node. The Node comes last,
// because it is what wakes Cluster API, which waits long if a pod is missing.
func (c *cluster) start(ctx context.Context, m *machine) error {
	if m.setup.role != worker {
		c.etcd.start(m.memberID(), m.Name)
	}
	if err := c.create(ctx, append(m.staticPods(), m.node(metav1.NewTime(c.clock.Now())))...); err != nil {
		return err
	}
	return c.setReachable(ctx, m, true)
}

func (c *cluster) deletePods(ctx context.Context, node string) error {
	var pods corev1.PodList
	if err := c.objects.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if err := c.objects.Delete(ctx, &pod); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// setReachable marks a guest's static pods and its Node as the node lifecycle controller does when a
// kubelet is lost, or as that controller and the kubelet do when it is back.
func (c *cluster) setReachable(ctx context.Context, m *machine, reachable bool) error {
	ready := corev1.ConditionFalse
	if reachable {
		ready = corev1.ConditionTrue
	}
	for _, pod := range m.staticPods() {
		err := modify(ctx, c, client.ObjectKeyFromObject(pod), func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
		})
		if err != nil {
			return err
		}
	}
	now := metav1.NewTime(c.clock.Now())
	return modify(ctx, c, client.ObjectKey{Name: m.Name}, func(node *corev1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
		if !reachable {
			node.Spec.Taints = append(node.Spec.Taints,
				corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
				corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute, TimeAdded: &now})
		}
		for _, want := range healthy {
			if !reachable {
				want.Status, want.Reason, want.Message = corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status."
			}
			want.LastTransitionTime = now
			setCondition(node, want)
		}
	})
}

// setCondition keeps a condition whose status is right, since a MachineHealthCheck counts from its last transition.
func setCondition(node *corev1.Node, want corev1.NodeCondition) {
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == want.Type })
	if i < 0 {
		node.Status.Conditions = append(node.Status.Conditions, want)
	} else if node.Status.Conditions[i].Status != want.Status {
		node.Status.Conditions[i] = want
	}
}

func (m *machine) memberID() uint64 { return uint64(m.serial) + 1 }

func (m *machine) node(now metav1.Time) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: m.Name, UID: uuid.NewUUID(), Labels: map[string]string{corev1.LabelHostname: m.Name}},
		Spec:       corev1.NodeSpec{ProviderID: m.ProviderID, Taints: m.setup.taints},
		Status: corev1.NodeStatus{
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: m.version, OperatingSystem: "linux"},
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: m.ip.String()},
				{Type: corev1.NodeHostName, Address: m.Name},
			},
		},
	}
	for _, condition := range healthy {
		condition.LastTransitionTime = now
		setCondition(node, condition)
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
	return []client.Object{m.staticPod(etcdComponent), m.staticPod("kube-apiserver"), m.staticPod("kube-controller-manager"), m.staticPod("kube-scheduler")}
}

func (m *machine) staticPod(component string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceSystem,
			Name:      component + "-" + m.Name,
			UID:       uuid.NewUUID(),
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
