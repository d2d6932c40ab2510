package diagnosis

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// DefaultProbeAnnotation marks a pod whose readiness probe the controller added, as "<container>:<port>".
// The probe itself cannot be recognized, since Istio's injector rewrites it.
const DefaultProbeAnnotation = "routing.kubeflow.org/default-probe"

// HasDefaultProbe takes a pod or a pod template.
func HasDefaultProbe(pod metav1.Object) bool {
	return pod.GetAnnotations()[DefaultProbeAnnotation] != ""
}

// FailsOnlyDefaultProbe reports whether the containers would be ready without the controller's probe.
// Such a pod may be in use, through exec or another port.
func FailsOnlyDefaultProbe(pod *corev1.Pod) bool {
	server, _ := defaultProbe(pod)
	if server.State.Running == nil || server.Ready || !ptr.Deref(server.Started, true) {
		return false
	}
	return !slices.ContainsFunc(lastingContainers(pod), func(c corev1.Container) bool {
		return c.Name != server.Name && !statusOf(pod, c.Name).Ready
	})
}

func defaultProbe(pod *corev1.Pod) (server corev1.ContainerStatus, port string) {
	name, port, _ := strings.Cut(pod.Annotations[DefaultProbeAnnotation], ":")
	return statusOf(pod, name), port
}

// notListening has a reason of its own only once the server has taken longer than most do.
func notListening(pod *corev1.Pod, now time.Time) Diagnosis {
	server, port := defaultProbe(pod)
	message := "Container " + server.Name + " runs, but nothing listens on port " + port
	return after(server.State.Running.StartedAt.Add(shortRun), now, starting(ReasonStarting, message), starting(reasonNotListening, message))
}

// probeHidesUse reports whether the pod might have become ready without the controller's probe, so that
// its Ready condition proves nothing. It cannot have, if one of its containers has never started.
func probeHidesUse(pod *corev1.Pod) bool {
	return HasDefaultProbe(pod) && !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		status := statusOf(pod, c.Name)
		return status.State.Waiting != nil && status.RestartCount == 0 && status.LastTerminationState.Terminated == nil
	})
}

// endedRuns describes the runs of the probed container that are over.
type endedRuns struct {
	count int32
	// last is nil if there is none, or if the kubelet has lost it.
	last *corev1.ContainerStateTerminated
}

func endedRunsOf(pod *corev1.Pod) endedRuns {
	server, _ := defaultProbe(pod)
	switch earlier := server.LastTerminationState.Terminated; {
	case server.State.Terminated != nil:
		return endedRuns{server.RestartCount + 1, server.State.Terminated}
	case server.State.Running == nil && earlier != nil:
		return endedRuns{server.RestartCount + 1, earlier}
	default:
		return endedRuns{server.RestartCount, earlier}
	}
}

// onlyShortRunsSince reports whether each run that has ended since before was too short to be used.
func onlyShortRunsSince(before endedRuns, pod *corev1.Pod) bool {
	runs := endedRunsOf(pod)
	if runs.count <= before.count || !wasShort(runs.last) {
		return runs.count == before.count
	}
	// Runs that we missed cannot have lasted longer than the time in between.
	from := ptr.Deref(pod.Status.StartTime, metav1.Time{})
	if before.last != nil {
		from = before.last.FinishedAt
	}
	return runs.count == before.count+1 || runs.last.FinishedAt.Sub(from.Time)-runDuration(runs.last) < shortRun
}
