package diagnosis

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Istio can inject its proxy ahead of the pod's own containers.
const meshProxy = "istio-proxy"

// ServerContainer returns the name of the first of the pod's own containers.
func ServerContainer(pod *corev1.Pod) string {
	for _, container := range pod.Spec.Containers {
		if container.Name != meshProxy {
			return container.Name
		}
	}
	return ""
}

// neverReady reports whether the pod's status proves that it has not been ready at any time.
func neverReady(pod *corev1.Pod) bool {
	ready, started := condition(pod, corev1.PodReady), pod.Status.StartTime
	if ready.Status == corev1.ConditionTrue {
		return false
	}
	if started == nil || ready.LastTransitionTime.IsZero() {
		return pod.Status.Phase == corev1.PodPending
	}
	// The kubelet writes the start time and the first Ready=False in one status, at most a second apart.
	return !ready.LastTransitionTime.After(started.Add(time.Second))
}

// serverCrashed reports whether the server is down after a short run.
func serverCrashed(pod *corev1.Pod) bool {
	server := statusOf(pod, ServerContainer(pod))
	return server.State.Running == nil && wasShort(lastRun(server))
}

// crashLoopsWithoutState reports whether the pod is in a crash loop, and has nowhere to keep what an earlier
// run may have done: no other container that runs, and no emptyDir on disk.
func crashLoopsWithoutState(pod *corev1.Pod) bool {
	if !serverCrashed(pod) || statusOf(pod, ServerContainer(pod)).RestartCount < 2 {
		return false
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name != meshProxy && status.State.Running != nil {
			return false
		}
	}
	_, scratch := FirstScratchMount(pod.Spec.Volumes, slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers))
	return scratch == nil
}

// FirstScratchMount returns a mount of an emptyDir, whose files outlast a crash but not the pod, and the index of
// its container among containers. Shared memory holds nobody's files, and the mesh's volumes only its own.
func FirstScratchMount(volumes []corev1.Volume, containers []corev1.Container) (container int, mount *corev1.VolumeMount) {
	scratch := map[string]bool{}
	for i := range volumes {
		scratch[volumes[i].Name] = volumes[i].EmptyDir != nil || volumes[i].Ephemeral != nil
	}
	for i := range containers {
		for _, mount := range containers[i].VolumeMounts {
			if scratch[mount.Name] && mount.MountPath != "/dev/shm" && !mount.ReadOnly && containers[i].Name != meshProxy {
				return i, &mount
			}
		}
	}
	return 0, nil
}
