package diagnosis

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
)

// A kubelet that has just restarted calls every running container ready, until its first probe.
const falseReadiness = 5 * time.Second

// History tracks which pods hold no work. A pod's status often proves that, but the proof is lost once
// the pod is ready for even a moment. So History tracks such a pod until it stays ready. A pod that only
// fails a probe counts as holding work, and so does any pod for which there is no proof. With the default
// probe, a pod that never was ready may be in use, so the length of its server's runs counts too. The zero
// value is ready to use.
type History struct {
	mutex  sync.Mutex
	unused map[types.UID]unusedPod
}

type unusedPod struct {
	// since is when the pod began to fail to start, and zero while it is queued.
	since time.Time
	// ready is the Ready condition as it was first seen with its present status.
	ready corev1.PodCondition
	// runs are all known to have been short, if the pod has the default probe.
	runs endedRuns
}

// Observe takes each version of a pod, in order.
func (h *History) Observe(pod *corev1.Pod, now time.Time) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if known, unused := h.with(pod, now); !unused {
		delete(h.unused, pod.UID)
	} else if h.unused == nil {
		h.unused = map[types.UID]unusedPod{pod.UID: known}
	} else {
		h.unused[pod.UID] = known
	}
}

// Forget drops a pod that is gone.
func (h *History) Forget(pod *corev1.Pod) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.unused, pod.UID)
}

// Unused reports whether the pod is not ready and can hold no work, and since when it has failed to
// start. That time is zero for a pod that is queued. The pod may be newer than the last one observed.
func (h *History) Unused(pod *corev1.Pod, now time.Time) (since time.Time, unused bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if server, _ := defaultProbe(pod); server.State.Running != nil && probeHidesUse(pod) {
		return time.Time{}, false
	}
	if known, unused := h.with(pod, now); unused && known.ready.Status != corev1.ConditionTrue {
		return known.since, true
	}
	return time.Time{}, false
}

func (h *History) with(pod *corev1.Pod, now time.Time) (_ unusedPod, unused bool) {
	known, seen := h.unused[pod.UID]
	tracked := seen
	ready, wasReady := condition(pod, corev1.PodReady), known.ready.Status == corev1.ConditionTrue
	sinceTransition := ready.LastTransitionTime.Sub(known.ready.LastTransitionTime.Time)
	switch {
	case len(pod.Spec.Containers) == 0: // the cache keeps none of an outsize pod, so nothing shows that it is unused
		return unusedPod{}, false
	case ready.Status == corev1.ConditionTrue && wasReady:
		return known, sinceTransition < shortRun
	case ready.Status == corev1.ConditionTrue:
		known.ready = ready
		return known, tracked
	case wasReady:
		tracked = sinceTransition >= 0 && (sinceTransition <= falseReadiness || sinceTransition < shortRun && serverCrashed(pod))
	default:
		// With another time, it was ready in a version that we missed, or that a busy kubelet skipped.
		// That cannot have lasted longer than the time between the two.
		brief := sinceTransition > 0 && sinceTransition < shortRun && serverCrashed(pod)
		tracked = tracked && (sinceTransition == 0 || brief) && !ready.LastTransitionTime.IsZero()
	}
	never := neverReady(pod)
	if probeHidesUse(pod) && !onlyShortRunsSince(known.runs, pod) {
		never, tracked = false, false
	}
	switch {
	case IsQueued(pod):
		known.since = time.Time{}
	case never && !seen:
		known.since = admissionTime(pod, now)
	case !never && !tracked && !crashLoopsWithoutState(pod):
		return unusedPod{}, false
	case known.since.IsZero() || !never && !tracked:
		known.since = now
	}
	known.ready, known.runs = ready, endedRunsOf(pod)
	return known, true
}

// admissionTime is when a pod that we see for the first time had left its queue at the latest.
func admissionTime(pod *corev1.Pod, now time.Time) time.Time {
	if scheduled := condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionTrue && !scheduled.LastTransitionTime.IsZero() {
		return scheduled.LastTransitionTime.Time
	}
	if pod.Labels[kueue.QueueLabel] != "" {
		return now
	}
	return pod.CreationTimestamp.Time
}
