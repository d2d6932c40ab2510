package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

// TrimPod is a cache transform. Of a pod's spec it keeps the node, the use of the host's network,
// the containers' names and ports, and what a diagnosis reads. Of their statuses it keeps the states.
func TrimPod(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	var scratch []corev1.Volume
	trim := func(containers []corev1.Container) []corev1.Container {
		for i, container := range containers {
			kept := corev1.Container{Name: container.Name, RestartPolicy: container.RestartPolicy, RestartPolicyRules: container.RestartPolicyRules, Ports: container.Ports}
			if limit, limited := container.Resources.Limits[corev1.ResourceMemory]; limited {
				kept.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: limit}
			}
			kept.VolumeMounts = diagnosis.ScratchMounts(pod, container)
			for _, volume := range pod.Spec.Volumes {
				if slices.ContainsFunc(kept.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name }) {
					scratch = append(scratch, volume)
				}
			}
			containers[i] = kept
		}
		return containers
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i, status := range statuses {
			statuses[i] = corev1.ContainerStatus{
				Name: status.Name, Ready: status.Ready, Started: status.Started, RestartCount: status.RestartCount,
				State: status.State, LastTerminationState: status.LastTerminationState,
			}
			// Only the report of an OOM kill reads the limit in force.
			if status.State.Terminated != nil || status.LastTerminationState.Terminated != nil {
				statuses[i].Resources = status.Resources
			}
		}
	}
	containers, initContainers := trim(pod.Spec.Containers), trim(pod.Spec.InitContainers)
	pod.ManagedFields = nil
	pod.Spec = corev1.PodSpec{
		NodeName: pod.Spec.NodeName, HostNetwork: pod.Spec.HostNetwork, SchedulingGates: pod.Spec.SchedulingGates,
		Containers: containers, InitContainers: initContainers, Volumes: scratch, Resources: pod.Spec.Resources,
	}
	return pod, nil
}

// IsReady reports whether the pod is ready now.
func IsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}
