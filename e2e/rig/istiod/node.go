//go:build istio

package istiod

import (
	"context"
	"net/netip"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
)

const nodeName = "node"

// Node stands in for the scheduler, the kubelet and Istio's CNI agent. It runs nothing: it gives each
// pod the node and the address that an EndpointSlice needs, and reports it ready.
type Node struct {
	// WithoutAgent starts pods as a node does where Istio was installed without ambient mode.
	WithoutAgent atomic.Bool

	client client.Client
	lastIP netip.Addr
}

// StartNode runs the stand-in until the cluster stops.
func StartNode(ctx context.Context, c *cluster.Cluster) (*Node, error) {
	if err := c.Client.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName}}); err != nil {
		return nil, err
	}
	n := &Node{client: c.Client, lastIP: netip.MustParseAddr("10.244.0.0")}
	mgr, err := ctrl.NewManager(c.Config, ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return nil, err
	}
	if err := ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(reconcile.AsReconciler(mgr.GetClient(), n)); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	c.OnStop(func() error { stop(); return <-stopped })
	return n, nil
}

// Reconcile binds, starts or ends a pod. The agent annotates it before the kubelet reports an address.
func (n *Node) Reconcile(ctx context.Context, pod *corev1.Pod) (ctrl.Result, error) {
	switch {
	case pod.DeletionTimestamp != nil:
		return ctrl.Result{}, client.IgnoreNotFound(n.client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
	case pod.Spec.NodeName == "":
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Name: nodeName}}
		return ctrl.Result{}, client.IgnoreNotFound(n.client.SubResource("binding").Create(ctx, pod, binding))
	case pod.Status.PodIP != "":
		return ctrl.Result{}, nil
	}
	if !n.WithoutAgent.Load() {
		if err := node.Capture(ctx, n.client, pod); err != nil {
			return ctrl.Result{}, err
		}
		if err := n.client.Status().Update(ctx, pod); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	n.lastIP = n.lastIP.Next()
	now := metav1.Now()
	pod.Status.Phase, pod.Status.StartTime, pod.Status.PodIP = corev1.PodRunning, &now, n.lastIP.String()
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now}}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	return ctrl.Result{}, client.IgnoreNotFound(n.client.Status().Update(ctx, pod))
}
