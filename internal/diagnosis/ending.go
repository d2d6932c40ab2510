package diagnosis

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
)

const (
	// A node that works has removed a pod this long after its grace period.
	removalTime = 2 * time.Minute
	// A pod that a kubelet rejects is replaced at once, and the next one is often rejected too.
	rejectionLifetime = time.Minute

	rejectedPrefix = "Pod was rejected: "
)

// A kubelet rejects a pod with one of these reasons, or with "OutOf" and a resource.
var rejections = []string{
	"UnexpectedAdmissionError", "TopologyAffinityError", "SMTAlignmentError", "NodeAffinity", "NodePorts", "TaintToleration",
	"AppArmor", "SysctlForbidden", "PodOSNotSupported", "PodOSSelectorNodeLabelDoesNotMatch", "InitContainerRestartPolicyForbidden",
	"SupplementalGroupsPolicyNotSupported", "PodLevelResourcesNotSupported", "PodFeatureUnsupported", "VolumeAttachmentLimitExceeded",
}

func isRejection(reason string) bool {
	return strings.HasPrefix(reason, "OutOf") || slices.Contains(rejections, reason)
}

// IsFinished reports whether the pod's containers have ended for good.
func IsFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// nodeIsLost reports whether the node controller has marked the pod unready. It changes nothing else in
// the status, and gives no reason, which a kubelet always does.
func nodeIsLost(pod *corev1.Pod) bool {
	if pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodPending || IsFinished(pod) {
		return false
	}
	ready := condition(pod, corev1.PodReady)
	return pod.Status.Phase == corev1.PodUnknown || ready.Status == corev1.ConditionFalse && ready.Reason == "" &&
		!slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !c.Ready })
}

func lostNode(pod *corev1.Pod) Diagnosis {
	return unknown(reasonNodeLost, "Node "+pod.Spec.NodeName+" is not ready or has stopped reporting, so the pod's state is unknown")
}

// ofDeleted is for a pod that is being deleted. It may stay ready until it ends, but has left its Service.
func ofDeleted(pod *corev1.Pod, now time.Time) Diagnosis {
	stuck := Diagnosis{Reason: "StuckTerminating", Message: "The pod's grace period is over, but " + nodeOf(pod.Spec.NodeName) + " has not confirmed that it has ended"}
	if len(pod.Finalizers) > 0 && (IsFinished(pod) || pod.Spec.NodeName == "") {
		stuck.Message = "The pod has ended, but finalizers keep it: " + strings.Join(pod.Finalizers, ", ")
	}
	found := after(pod.DeletionTimestamp.Add(removalTime), now, disruption(pod), stuck)
	if nodeIsLost(pod) {
		found = lostNode(pod)
		found.Message += ". The pod stays until the node returns or is deleted"
	}
	found.State, found.Failure = Stopping, false
	return found
}

// disruption says who ends or has ended the pod, or returns the zero value. Of these causes only an
// eviction by the kubelet is a failure, since the pod may have exceeded its own limits.
func disruption(pod *corev1.Pod) Diagnosis {
	target, status := condition(pod, corev1.DisruptionTarget), pod.Status
	switch {
	case status.Reason == ReasonEvicted:
		return eviction(status.Message)
	case status.Reason == "Terminated" || status.Reason == reasonShutdown:
		return starting(reasonShutdown, "The pod ended because "+nodeOf(pod.Spec.NodeName)+" shut down")
	case status.Reason == "Preempting":
		return starting(reasonPreempted, "The pod was preempted", status.Message)
	case target.Status != corev1.ConditionTrue:
		return Diagnosis{}
	case target.Reason == corev1.PodReasonPreemptionByScheduler:
		return starting(reasonPreempted, "The pod was preempted", target.Message)
	case target.Reason == "DeletionByPodGC":
		return starting(reasonNodeLost, "The pod ended because "+nodeOf(pod.Spec.NodeName)+" no longer exists")
	case pod.Spec.NodeName != "":
		return starting(ReasonEvicted, "The pod was evicted from node "+pod.Spec.NodeName, cmp.Or(target.Message, target.Reason))
	}
	return starting(ReasonEvicted, "The pod was evicted", cmp.Or(target.Message, target.Reason))
}

// ofFinished is for a pod that its workload is about to replace.
func (w Workload) ofFinished(pod *corev1.Pod, now time.Time) Diagnosis {
	status := pod.Status
	if found := disruption(pod); found.State != "" {
		return found
	}
	if why, rejected := strings.CutPrefix(status.Message, rejectedPrefix); rejected {
		return rejection(pod.Spec.NodeName, status.Reason, why)
	}
	if status.Phase == corev1.PodSucceeded {
		return starting(ReasonStarting, "The pod has finished, and is being replaced")
	}
	if status.Reason != "" {
		return failing(status.Reason, "The pod failed", status.Reason, status.Message)
	}
	if found := w.ofContainers(pod, now); found.State == Failing {
		return found
	}
	return unknown(reasonUnknown, "The pod has ended, and Kubernetes gives no cause")
}

// lastRejection lasts while no kubelet has admitted a successor.
func (w Workload) lastRejection(now time.Time) Diagnosis {
	event := w.lastEvent(func(event *corev1.Event) bool { return isRejection(event.Reason) })
	if event == nil || slices.ContainsFunc(w.Pods, func(pod *corev1.Pod) bool { return !IsFinished(pod) && pod.Status.StartTime != nil }) {
		return Diagnosis{}
	}
	return after(events.LastSeen(event).Add(rejectionLifetime), now, rejection(event.Source.Host, event.Reason, event.Message), Diagnosis{})
}

// lastEviction also reads Events, since a StatefulSet deletes an evicted pod at once.
func (w Workload) lastEviction(now time.Time) (found Diagnosis) {
	note := func(why string, at time.Time) {
		if until := at.Add(remembered); until.After(now) && until.After(found.Until) {
			found = eviction(why)
			found.Until = until
		}
	}
	for _, pod := range w.Pods {
		if pod.Status.Reason == ReasonEvicted {
			note(pod.Status.Message, condition(pod, corev1.PodReady).LastTransitionTime.Time)
		}
	}
	for i := range w.Events {
		if event := &w.Events[i]; event.Reason == ReasonEvicted {
			note(event.Message, events.LastSeen(event))
		}
	}
	return found
}

func eviction(why string) Diagnosis {
	return failing(ReasonEvicted, "The pod was evicted", strings.TrimPrefix(why, rejectedPrefix))
}

func rejection(node, reason, why string) Diagnosis {
	return failing(cmp.Or(reason, reasonUnknown), "The pod was rejected by "+nodeOf(node), why)
}

func nodeOf(name string) string {
	if name == "" {
		return "its node"
	}
	return "node " + name
}
