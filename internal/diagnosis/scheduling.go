package diagnosis

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
)

const (
	// A scheduler, a kubelet or a volume provisioner that works has acted within this time.
	responseTime = 5 * time.Minute
	// An autoscaler's new node has arrived within this time, or will not.
	scaleUpTime = 15 * time.Minute
)

var (
	// With these words the scheduler says that a claim is still being provisioned.
	awaitedClaims = []string{"unbound immediate PersistentVolumeClaims", "waiting for ephemeral volume controller"}
	// The cluster autoscaler and Karpenter report a coming node with these Normal Events.
	scaleUps = []string{"TriggeredScaleUp", "Nominated"}
)

// IsQueued reports whether a scheduling gate, such as Kueue's, holds the pod back.
func IsQueued(pod *corev1.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 }

// ofScheduling returns the zero value unless a queue or the scheduler holds the pod back.
func (w Workload) ofScheduling(pod *corev1.Pod, now time.Time) Diagnosis {
	switch scheduled := condition(pod, corev1.PodScheduled); {
	case IsQueued(pod):
		var gates []string
		for _, gate := range pod.Spec.SchedulingGates {
			gates = append(gates, gate.Name)
		}
		message := "The pod is queued until its scheduling gates are lifted: " + strings.Join(gates, ", ")
		if queue := pod.Labels[kueue.QueueLabel]; queue != "" {
			message = "The pod is queued in " + queue + " until Kueue admits it"
		}
		return Diagnosis{State: Queued, Reason: corev1.PodReasonSchedulingGated, Message: message}
	case scheduled.Status != corev1.ConditionFalse || scheduled.Reason == "":
		return Diagnosis{}
	case scheduled.Reason == corev1.PodReasonSchedulingGated:
		// The gates are lifted, and the scheduler has yet to look at the pod.
		return Diagnosis{State: Starting}
	case scheduled.Reason == corev1.PodReasonUnschedulable:
		return w.unschedulable(pod, scheduled, now)
	default:
		return starting(reasonNotScheduled, "The scheduler has not placed the pod, and reports "+scheduled.Reason, scheduled.Message)
	}
}

// unschedulable is a failure only if nothing is known to be making room.
func (w Workload) unschedulable(pod *corev1.Pod, scheduled corev1.PodCondition, now time.Time) Diagnosis {
	failure := failing(scheduled.Reason, "The pod fits no node", scheduled.Message)
	if node := pod.Status.NominatedNodeName; node != "" {
		return starting(reasonAwaitingNode, "The pod waits for room that is being made on node "+node)
	}
	if slices.ContainsFunc(awaitedClaims, func(words string) bool { return strings.Contains(scheduled.Message, words) }) {
		return after(scheduled.LastTransitionTime.Add(responseTime), now, starting(ReasonStarting, "The pod waits for its volume to be provisioned"), failure)
	}
	scaleUp := w.lastEvent(func(event *corev1.Event) bool {
		return event.InvolvedObject.UID == pod.UID && slices.Contains(scaleUps, event.Reason)
	})
	if scaleUp == nil {
		return failure
	}
	return after(events.LastSeen(scaleUp).Add(scaleUpTime), now, starting(reasonAwaitingNode, "The pod waits for a new node", scheduled.Message), failure)
}

// unanswered names who should have acted on a pod that no kubelet has taken up.
func unanswered(pod *corev1.Pod, now time.Time) Diagnosis {
	since, late := pod.CreationTimestamp, starting(reasonNotScheduled, "No scheduler has placed or refused the pod")
	if scheduled := condition(pod, corev1.PodScheduled); !scheduled.LastTransitionTime.IsZero() {
		since = scheduled.LastTransitionTime
	}
	if pod.Spec.NodeName != "" {
		late = unknown(reasonNodeLost, "Node "+pod.Spec.NodeName+" has not taken up the pod")
	}
	if since.IsZero() {
		return Diagnosis{State: Starting}
	}
	return after(since.Add(responseTime), now, Diagnosis{State: Starting}, late)
}
