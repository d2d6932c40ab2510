package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

// Anyone can give a pod the label by which it is cached. What is kept of a real one has a few KiB, to which its
// owner can add 128 of labels and annotations. A container takes memory even if it is empty.
const maxPodSize, containerSize = 256 << 10, 400

var identifyingLabels = []string{
	appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel, OwnKeyPrefix + "tensorboard",
	"app", "app.kubernetes.io/name", "app.kubernetes.io/instance", "app.kubernetes.io/part-of",
}

// TrimPod is a cache transform. Of a pod's spec it keeps the node, the use of the host's network,
// the containers' names and ports, and what a diagnosis reads. Of their statuses it keeps the states.
func TrimPod(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	var hasEnded bool
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i, status := range statuses {
			statuses[i] = corev1.ContainerStatus{
				Name: status.Name, Ready: status.Ready, Started: status.Started, RestartCount: status.RestartCount,
				State: status.State, LastTerminationState: status.LastTerminationState,
			}
			// Only the report of an OOM kill reads a limit.
			if status.State.Terminated != nil || status.LastTerminationState.Terminated != nil {
				statuses[i].Resources, hasEnded = status.Resources, true
			}
		}
	}
	var scratch []corev1.Volume
	trim := func(containers []corev1.Container) []corev1.Container {
		withScratch, mount := diagnosis.FirstScratchMount(pod.Spec.Volumes, containers)
		for i, container := range containers {
			containers[i] = corev1.Container{Name: container.Name, RestartPolicy: container.RestartPolicy, RestartPolicyRules: container.RestartPolicyRules, Ports: container.Ports}
			if limit, limited := container.Resources.Limits[corev1.ResourceMemory]; limited && hasEnded {
				containers[i].Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: limit}
			}
		}
		// A diagnosis asks only whether there is one.
		if mount != nil {
			containers[withScratch].VolumeMounts = []corev1.VolumeMount{*mount}
			scratch = append(scratch, corev1.Volume{Name: mount.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		}
		return containers
	}
	containers, initContainers := trim(pod.Spec.Containers), trim(pod.Spec.InitContainers)
	pod.ManagedFields = nil
	pod.Status.Conditions = slices.Clone(pod.Status.Conditions) // the decoder leaves room for more
	pod.Spec = corev1.PodSpec{
		NodeName: pod.Spec.NodeName, HostNetwork: pod.Spec.HostNetwork, SchedulingGates: pod.Spec.SchedulingGates,
		Containers: containers, InitContainers: initContainers, Volumes: scratch, Resources: pod.Spec.Resources,
	}
	if pod.Size()+containerSize*(len(containers)+len(initContainers)) > maxPodSize {
		cutToIdentity(pod)
	}
	return pod, nil
}

// cutToIdentity keeps whose the pod is, which Services select it, and its conditions. Without containers it
// counts as holding work. Nothing shows any more that the mesh checks its requests, so in a profile it loses its route.
func cutToIdentity(pod *corev1.Pod) {
	kept := metav1.ObjectMeta{
		Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
		CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp,
	}
	for _, key := range slices.Concat(selectorLabels, identifyingLabels) {
		if value, found := pod.Labels[key]; found {
			metav1.SetMetaDataLabel(&kept, key, value)
		}
	}
	if controller := metav1.GetControllerOf(pod); controller != nil {
		kept.OwnerReferences = []metav1.OwnerReference{*controller}
	}
	pod.ObjectMeta = kept
	pod.Spec = corev1.PodSpec{NodeName: pod.Spec.NodeName, HostNetwork: pod.Spec.HostNetwork}
	pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses = nil, nil, nil
}

// IsReady reports whether the pod is ready now.
func IsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}
