// Package diagnosis says how a workload's pods are doing, and why, in the same words for every kind.
// A failure keeps its reason and message for as long as it lasts, though the kubelet's report of it
// changes with each attempt.
package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// State sums up a workload.
type State string

// The states. Only Failing needs someone to act.
const (
	Ready    State = "Ready"
	Starting State = "Starting"
	Queued   State = "Queued"
	Failing  State = "Failing"
	Stopping State = "Stopping"
	Stopped  State = "Stopped"
	Unknown  State = "Unknown"
)

// The reasons that callers tell apart. The others are Kubernetes' own words too, such as FailedMount.
const (
	// ReasonNotCreated means that admission refused the pod.
	ReasonNotCreated  = "PodNotCreated"
	ReasonEvicted     = "Evicted"
	ReasonOutOfMemory = "OOMKilled"
)

// QueueLabel names the queue of a workload that Kueue manages.
const QueueLabel = "kueue.x-k8s.io/queue-name"

// Workload is what is known of a StatefulSet or Deployment.
type Workload struct {
	// Stopped says that it should have no pod, and Outdated that its pods are about to be replaced.
	Stopped, Outdated bool
	// Refusal is the message of a Deployment's ReplicaFailure. A StatefulSet has only Events for that.
	Refusal string
	Pods    []*corev1.Pod
	// Events are about the workload and about pods of those names, earlier ones included.
	Events []corev1.Event
}

// Diagnosis is a workload's state with its cause.
type Diagnosis struct {
	State State
	// Reason and Message give the cause of Failing, Queued and Unknown. In another state they tell of
	// a recent eviction or OOM kill, or of a second pod that fails, or are empty.
	Reason, Message string
	// Until, if set, is when the diagnosis changes with time alone.
	Until time.Time
}

// Of returns the state of the pod that is doing best, with the first cause that any has.
func Of(w Workload, now time.Time) Diagnosis {
	switch {
	case w.Stopped && len(w.Pods) == 0:
		return Diagnosis{State: Stopped}
	case w.Stopped:
		return Diagnosis{State: Stopping}
	}
	var all []Diagnosis
	if refused := w.refusal(now); refused.State == Failing {
		all = append(all, refused)
	}
	for _, pod := range w.Pods {
		// A Deployment keeps an evicted pod beside its successor.
		if pod.Status.Reason != ReasonEvicted || len(w.Pods) == 1 {
			all = append(all, w.ofPod(pod, now))
		}
	}
	order := []State{Ready, Failing, Queued, Starting, Unknown, Stopping}
	slices.SortStableFunc(all, func(a, b Diagnosis) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	all = append(all, Diagnosis{State: Starting}, w.lastEviction(now))
	// In a rollout, the old pod may be ready while the new one fails.
	found := all[max(0, slices.IndexFunc(all, func(d Diagnosis) bool { return d.Reason != "" }))]
	found.State = all[0].State
	return found
}

func (w Workload) ofPod(pod *corev1.Pod, now time.Time) Diagnosis {
	scheduled, disrupted := condition(pod, corev1.PodScheduled), condition(pod, corev1.DisruptionTarget)
	switch {
	case pod.Status.Reason == ReasonEvicted:
		return eviction(pod.Status.Message)
	case pod.DeletionTimestamp != nil && disrupted.Status == corev1.ConditionTrue:
		return Diagnosis{State: Stopping, Reason: ReasonEvicted, Message: eviction(cmp.Or(disrupted.Message, disrupted.Reason)).Message}
	case pod.DeletionTimestamp != nil:
		// It stays ready until it ends, but has left its Service.
		return Diagnosis{State: Stopping}
	case w.Outdated:
		return Diagnosis{State: Starting}
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		return failing(pod.Status.Reason, "The pod failed", pod.Status.Reason, pod.Status.Message)
	case IsQueued(pod):
		message := "The pod is queued until its scheduling gates are lifted"
		if queue := pod.Labels[QueueLabel]; queue != "" {
			message = "The pod is queued in " + queue + " until Kueue admits it"
		}
		return Diagnosis{State: Queued, Reason: corev1.PodReasonSchedulingGated, Message: message}
	case scheduled.Reason == corev1.PodReasonSchedulingGated:
		// The gates are lifted, and the scheduler has yet to look at the pod.
		return Diagnosis{State: Starting}
	case scheduled.Status == corev1.ConditionFalse && scheduled.Reason != "":
		return failing(scheduled.Reason, "The pod fits no node", scheduled.Message)
	}
	found := w.ofContainers(pod, now)
	switch {
	case found.State == Failing:
	case pod.Status.Phase == corev1.PodRunning && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue:
		found.State = Ready
	case pod.Status.Phase != corev1.PodPending && pod.Status.Phase != corev1.PodRunning:
		return Diagnosis{State: Unknown, Reason: "PodUnknown", Message: fmt.Sprintf("The pod's phase is %q", pod.Status.Phase)}
	default:
		found.State = Starting
		return cmp.Or(w.startFailure(pod, now), found)
	}
	return found
}

// IsQueued reports whether a scheduling gate, such as Kueue's, holds the pod back.
func IsQueued(pod *corev1.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 }

func failing(reason string, parts ...string) Diagnosis {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return Diagnosis{State: Failing, Reason: reason, Message: strings.TrimSpace(strings.Join(parts, ": "))}
}

func condition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}
