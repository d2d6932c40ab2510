// Package state sums a Workspace's pod up in a state and a message.
package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// Summary is a state with its message.
type Summary struct {
	State   v1beta1.State
	Message string
	// Provisional says that it rests on a Warning, which ceases to count with time alone.
	Provisional bool
}

const awaitsPod = "Workspace is waiting for its pod"

var (
	schedulingFailures = []string{corev1.PodReasonUnschedulable, corev1.PodReasonSchedulingGated, corev1.PodReasonSchedulerError}
	// The kubelet alternates between an error and its back-off, and the state should not.
	containerFailures = []string{
		"CrashLoopBackOff", "RunContainerError", "CreateContainerError", "CreateContainerConfigError",
		"ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull", "InvalidImageName",
	}
)

// Of returns the state of a server. It asks for Events only when the pod's status does not decide.
func Of(paused bool, running workload.Running, eventsOf EventsOf, now time.Time) Summary {
	pod := running.Pod
	switch {
	case pod == nil && paused:
		return Summary{State: v1beta1.StatePaused, Message: "Workspace is paused"}
	case running.StatefulSet == nil:
		return Summary{State: v1beta1.StatePending, Message: "Workspace is waiting for its StatefulSet"}
	case pod == nil && running.Created:
		return starting(awaitsPod, nil) // it cannot have Events yet
	case pod == nil:
		return starting(awaitsPod, currentWarning(eventsOf(running.StatefulSet), time.Time{}, now))
	case pod.DeletionTimestamp != nil || paused:
		return Summary{State: v1beta1.StateTerminating, Message: "Workspace is stopping"}
	case running.Outdated():
		return Summary{State: v1beta1.StatePending, Message: "Workspace is waiting for its pod to be replaced"}
	case pod.Status.Phase == corev1.PodRunning && workload.IsReady(pod):
		return Summary{State: v1beta1.StateRunning, Message: "Workspace is running"}
	}
	if failure := failureOf(pod); failure != "" {
		return Summary{State: v1beta1.StateError, Message: failure}
	}
	if pod.Status.Phase != corev1.PodPending && pod.Status.Phase != corev1.PodRunning {
		return Summary{State: v1beta1.StateUnknown, Message: fmt.Sprintf("The pod's phase is %q", pod.Status.Phase)}
	}
	return starting("Workspace is waiting for its pod to become ready", currentWarning(eventsOf(pod), lastProgress(pod), now))
}

func starting(message string, warning *corev1.Event) Summary {
	if warning != nil {
		return Summary{State: v1beta1.StateError, Message: sentence(warning.Reason, warning.Message), Provisional: true}
	}
	return Summary{State: v1beta1.StatePending, Message: message}
}

func failureOf(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status != corev1.ConditionTrue && slices.Contains(schedulingFailures, condition.Reason) {
			return sentence("The pod is not scheduled", condition.Reason, condition.Message)
		}
	}
	for _, container := range containersOf(pod) {
		if waiting := container.State.Waiting; waiting != nil && slices.Contains(containerFailures, waiting.Reason) {
			return sentence("Container "+container.Name+" cannot start", waiting.Reason, waiting.Message)
		}
		if ended := container.State.Terminated; ended != nil && ended.ExitCode != 0 {
			return sentence(fmt.Sprintf("Container %s exited with code %d", container.Name, ended.ExitCode), ended.Reason)
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return sentence("The pod failed", pod.Status.Reason, pod.Status.Message)
	}
	return ""
}

func containersOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func sentence(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}
