package expose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

// Phase is what a route needs to know of its server.
type Phase int

const (
	// Unready covers all that is not known to be one of the others.
	Unready Phase = iota
	// Stopped means that no open tab depends on the server's host.
	Stopped
	// Ready means that the server answers.
	Ready
)

// PhaseOfServer does not count an eviction as a stop: an open tab reconnects to the next pod, and may have work to save.
func PhaseOfServer(running workload.Running) Phase {
	switch pod := running.Pod; {
	case running.Unknown:
		return Unready
	case workload.IsStopped(running.StatefulSet):
		return Stopped
	case pod != nil && pod.DeletionTimestamp == nil && workload.IsReady(pod):
		return Ready
	}
	return Unready
}

// PhaseOfViewer counts any time between two pods as a stop, since a viewer has no other.
func PhaseOfViewer(deployed workload.Deployed) Phase {
	hasStarted := func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodPending }
	if deployed.Unknown || slices.ContainsFunc(deployed.Pods, hasStarted) {
		return Unready
	}
	return Stopped
}
