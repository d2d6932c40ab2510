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

// The states. Ready and Failing each need evidence, and what cannot be judged is Unknown.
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
	// ReasonStarting is a usual step of a start, which needs no Warning.
	ReasonStarting = "Starting"
)

// These causes are not failures of the pod.
const (
	reasonAwaitingNode  = "AwaitingNode"
	reasonNotScheduled  = "NotScheduled"
	reasonNotListening  = "NotListening"
	reasonReadinessGate = "ReadinessGatesNotReady"
	reasonPreempted     = "Preempted"
	reasonShutdown      = "NodeShutdown"
	reasonNodeLost      = "NodeLost"
	reasonUnknown       = "PodUnknown"
)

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
	// Reason and Message give the cause of the state, if one is known. In another state than Failing they
	// may instead tell of a recent eviction or OOM kill, or of a second pod that fails.
	Reason, Message string
	// Failure says that the cause is a failure, whatever the state.
	Failure bool
	// Until, if set, is when the diagnosis changes with time alone.
	Until time.Time
}

// Of returns the state of the pod that is doing best, with the first cause that any has.
func Of(w Workload, now time.Time) Diagnosis {
	if w.Stopped && !slices.ContainsFunc(w.Pods, isLive) {
		return Diagnosis{State: Stopped}
	}
	var all []Diagnosis
	for _, pod := range w.currentPods() {
		all = append(all, w.ofPod(pod, now))
	}
	if w.Stopped {
		return cmp.Or(first(all, func(d Diagnosis) bool { return d.State == Stopping }), Diagnosis{State: Stopping})
	}
	all = slices.DeleteFunc(append([]Diagnosis{w.refusal(now), w.lastRejection(now)}, all...), func(d Diagnosis) bool { return d.State == "" })
	order := []State{Ready, Failing, Queued, Starting, Unknown, Stopping}
	slices.SortStableFunc(all, func(a, b Diagnosis) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	all = append(all, Diagnosis{State: Starting}, w.lastEviction(now))
	// In a rollout, the old pod may be ready while the new one fails. Nothing else matters beside a ready pod.
	best := all[0]
	found := cmp.Or(first(all, func(d Diagnosis) bool {
		return d.Failure || best.State != Ready && d.Reason != "" && d.Reason != ReasonStarting
	}), best)
	found.State, found.Until = best.State, earliest(found.Until, best.Until)
	return found
}

// isLive is false for the finished pods that a Deployment keeps, beside their successor or after a stop.
func isLive(pod *corev1.Pod) bool { return !IsFinished(pod) || pod.DeletionTimestamp != nil }

// currentPods returns the live pods, or else the newest finished one.
func (w Workload) currentPods() []*corev1.Pod {
	live := slices.DeleteFunc(slices.Clone(w.Pods), func(pod *corev1.Pod) bool { return !isLive(pod) })
	if len(live) > 0 || len(w.Pods) == 0 {
		return live
	}
	return []*corev1.Pod{slices.MaxFunc(w.Pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })}
}

func (w Workload) ofPod(pod *corev1.Pod, now time.Time) Diagnosis {
	switch phase := pod.Status.Phase; {
	case pod.Status.Reason == ReasonEvicted && len(pod.Finalizers) == 0:
		return eviction(pod.Status.Message)
	case pod.DeletionTimestamp != nil:
		return ofDeleted(pod, now)
	case nodeIsLost(pod):
		return lostNode(pod)
	case w.Outdated:
		return Diagnosis{State: Starting}
	case IsFinished(pod):
		return w.ofFinished(pod, now)
	case phase != corev1.PodPending && phase != corev1.PodRunning:
		return unknown(reasonUnknown, fmt.Sprintf("The pod's phase is %q", phase))
	}
	if held := w.ofScheduling(pod, now); held.State != "" {
		return held
	}
	found := w.ofContainers(pod, now)
	switch {
	case found.State == Failing || found.State == Unknown:
	case pod.Status.Phase == corev1.PodRunning && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue:
		found.State = Ready
	default:
		found = cmp.Or(w.startFailure(pod, now), found, awaited(pod, now))
		found.State = cmp.Or(found.State, Starting)
	}
	return found
}

// awaited says what keeps a pod from being ready, if nothing fails.
func awaited(pod *corev1.Pod, now time.Time) Diagnosis {
	switch ready := condition(pod, corev1.PodReady); {
	case ready.Reason == reasonReadinessGate:
		return starting(reasonReadinessGate, "The containers are ready, but a readiness gate is not", ready.Message)
	case FailsOnlyDefaultProbe(pod):
		return notListening(pod, now)
	case pod.Status.Phase == corev1.PodPending && pod.Status.StartTime == nil:
		return unanswered(pod, now)
	}
	return Diagnosis{}
}

// WarningReason is the reason of the Warning event that carries the diagnosis, or empty for none.
func (d Diagnosis) WarningReason() string {
	switch {
	case d.Reason == ReasonStarting:
		return ""
	case !d.Failure || d.Reason == ReasonNotCreated || d.Reason == ReasonEvicted || d.Reason == ReasonOutOfMemory:
		return d.Reason
	}
	return "PodNotStarted"
}

func failing(reason string, parts ...string) Diagnosis {
	return Diagnosis{State: Failing, Reason: reason, Message: sentence(parts), Failure: true}
}

func starting(reason string, parts ...string) Diagnosis {
	return Diagnosis{State: Starting, Reason: reason, Message: sentence(parts)}
}

func unknown(reason string, parts ...string) Diagnosis {
	return Diagnosis{State: Unknown, Reason: reason, Message: sentence(parts)}
}

func sentence(parts []string) string {
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
}

// after returns early until the deadline, and then late.
func after(deadline, now time.Time, early, late Diagnosis) Diagnosis {
	if !now.Before(deadline) {
		return late
	}
	early.Until = deadline
	return early
}

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// first returns the zero value if nothing matches.
func first[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return found
}

func condition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	return first(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType })
}
