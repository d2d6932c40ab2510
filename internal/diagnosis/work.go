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
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.Name != meshProxy && (statusOf(pod, container.Name).State.Running != nil || len(ScratchMounts(pod, container)) > 0) {
			return false
		}
	}
	return true
}

// ScratchMounts returns the container's mounts of an emptyDir, whose files outlast a crash but not
// the pod. Shared memory holds nobody's files, and the mesh's volumes only its own.
func ScratchMounts(pod *corev1.Pod, container corev1.Container) (mounts []corev1.VolumeMount) {
	for _, mount := range container.VolumeMounts {
		if mount.MountPath != "/dev/shm" && !mount.ReadOnly && container.Name != meshProxy && slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.Name == mount.Name && (volume.EmptyDir != nil || volume.Ephemeral != nil)
		}) {
			mounts = append(mounts, mount)
		}
	}
	return mounts
}
