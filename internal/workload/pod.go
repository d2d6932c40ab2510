package workload

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
)

// Manager is a manager that says which pods it caches.
type Manager struct {
	manager.Manager
	CachedPods labels.Selector
	// DryRun is nil in a real run.
	DryRun *preview.Run
}

// Preview serves [preview.Of].
func (m Manager) Preview() *preview.Run { return m.DryRun }

// TrimPod is a cache transform. Of a pod's spec it keeps the node, the use of the host's network,
// and the containers' names and ports. Of their statuses it keeps the states.
func TrimPod(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	names := func(containers []corev1.Container) []corev1.Container {
		for i, container := range containers {
			containers[i] = corev1.Container{Name: container.Name, RestartPolicy: container.RestartPolicy, Ports: container.Ports}
		}
		return containers
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i, status := range statuses {
			statuses[i] = corev1.ContainerStatus{
				Name: status.Name, Ready: status.Ready, Started: status.Started, RestartCount: status.RestartCount,
				State: status.State, LastTerminationState: status.LastTerminationState,
			}
		}
	}
	pod.ManagedFields = nil
	pod.Spec = corev1.PodSpec{
		NodeName: pod.Spec.NodeName, HostNetwork: pod.Spec.HostNetwork,
		Containers: names(pod.Spec.Containers), InitContainers: names(pod.Spec.InitContainers),
	}
	return pod, nil
}

// PodSource requeues the owner whose name a cached pod carries in the given label.
func PodSource(pods cache.Cache, label string) source.Source {
	return source.Kind(pods, &corev1.Pod{}, handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, pod *corev1.Pod) []reconcile.Request {
		if pod.Labels[label] == "" {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[label]}}}
	}))
}

// IsReady reports whether the pod is ready now.
func IsReady(pod *corev1.Pod) bool {
	return readyCondition(pod).Status == corev1.ConditionTrue
}

// NeverReady reports whether the pod's status proves that it has not been ready at any time. A pod
// that only failed a probe still holds someone's work, so in doubt the answer is false.
func NeverReady(pod *corev1.Pod) bool {
	ready := readyCondition(pod)
	if ready.Status == corev1.ConditionTrue {
		return false
	}
	// The kubelet writes the start time and the first Ready=False in one status, at most a second apart.
	unreadySince := ready.LastTransitionTime.Time
	if pod.Status.StartTime != nil && unreadySince.After(pod.Status.StartTime.Add(time.Second)) {
		return false
	}
	if pod.Status.Phase == corev1.PodPending {
		return true
	}
	return pod.Status.StartTime != nil && !unreadySince.IsZero() &&
		!slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool {
			return container.State.Running != nil && !container.State.Running.StartedAt.After(unreadySince)
		})
}

// holdsNoWork reports whether replacing the pod, which may be nil, would cost its user nothing.
func holdsNoWork(pod *corev1.Pod) bool {
	return pod == nil || pod.DeletionTimestamp != nil ||
		pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed || NeverReady(pod)
}

func readyCondition(pod *corev1.Pod) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition
		}
	}
	return corev1.PodCondition{}
}
