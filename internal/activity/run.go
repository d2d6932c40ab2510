package activity

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// CulledAnnotation says when and why a Notebook or Workspace was culled, until its next start.
const CulledAnnotation = "notebooks.kubeflow.org/culled"

// RunOf identifies one run of a server, which has a [Clock] of its own. A container restart begins a new run,
// since the kernels and their timestamps are lost.
func RunOf(pod *corev1.Pod) string {
	var restarts int32
	for _, container := range pod.Status.ContainerStatuses {
		restarts += container.RestartCount
	}
	return fmt.Sprintf("%s/%d", pod.UID, restarts)
}
