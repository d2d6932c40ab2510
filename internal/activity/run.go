package activity

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// CulledAnnotation says when and why a Notebook or Workspace was culled, until its next start.
const CulledAnnotation = "notebooks.kubeflow.org/culled"

// RunOf names the run of a server, which has a [Clock] of its own. A restart of a container begins
// another, since it takes the kernels and their times with it.
func RunOf(pod *corev1.Pod) string {
	var restarts int32
	for _, container := range pod.Status.ContainerStatuses {
		restarts += container.RestartCount
	}
	return fmt.Sprintf("%s/%d", pod.UID, restarts)
}
