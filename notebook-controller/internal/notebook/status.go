package notebook

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// findings are what a reconcile learned.
type findings struct {
	workload.Running
	problem reconciler.Problem
	culling []v1.NotebookCondition
	route   publish.Outcome
	// routed says that requests reach the Service, and routeIsSettling that a gateway may only be slow.
	routed, routeIsSettling bool
}

// desiredStatus mirrors the pod, and adds our own conditions. The web app shows, in this order:
// readiness, a waiting container, the first condition with a reason, and the last Warning however old.
func desiredStatus(notebook *v1beta1.Notebook, found findings, now time.Time) v1.NotebookStatus {
	status := v1.NotebookStatus{Conditions: []v1.NotebookCondition{}}
	// The web app shows a new Notebook as waiting, and not as a warning, only if its status is empty.
	if len(notebook.Status.Conditions) == 0 && found.nothingToReport() {
		return status
	}
	// While a stopped Notebook has a ready pod, it shows that as stopping.
	if state := found.Diagnosis.State; state == diagnosis.Ready && found.routed ||
		isStopped(notebook) && found.Pod != nil && workload.IsReady(found.Pod) {
		status.ReadyReplicas = 1
	}
	cause := found.cause()
	conditions := []v1.NotebookCondition{cause}
	if found.Pod != nil {
		status.ContainerState = serverState(notebook.Name, found.Pod)
		conditions = append(conditions, podConditions(found.Pod, found.Diagnosis)...)
	}
	if found.Diagnosis.State == diagnosis.Failing || cause.Type != "" && status.ContainerState.Waiting != nil {
		status.ContainerState = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: cause.Reason, Message: events.Truncate(cause.Message)}}
	}
	conditions = append(conditions, falseCondition("Reconciled", found.problem.Reason, found.problem.Message), routeCondition(notebook, found.route))
	if found.Held {
		conditions = append(conditions, v1.NotebookCondition{Type: "PendingRestart", Status: string(metav1.ConditionTrue), Message: workload.HeldMessage})
	}
	if found.Diagnosis.State == diagnosis.Starting && !slices.ContainsFunc(conditions, func(c v1.NotebookCondition) bool { return c.Reason != "" }) {
		conditions[0] = falseCondition(healthy, diagnosis.ReasonStarting, "The Notebook is waiting for its pod to become ready")
	}
	for _, condition := range append(conditions, found.culling...) {
		if condition.Type != "" {
			status.Conditions = append(status.Conditions, complete(condition, notebook.Status.Conditions, now))
		}
	}
	return status
}

func (f findings) nothingToReport() bool {
	return f.Diagnosis.State == diagnosis.Starting && f.Diagnosis.Reason == "" && f.problem.Reason == "" &&
		(f.Pod == nil || len(f.Pod.Status.Conditions) == 0) && (f.route.State == publish.Ready || f.routeIsSettling)
}

const healthy = "Healthy"

// cause returns the worst thing that is wrong with the server as a condition, or the zero value.
func (f findings) cause() v1.NotebookCondition {
	switch state := f.Diagnosis.State; {
	case state == diagnosis.Stopped:
	case state == diagnosis.Stopping:
		return falseCondition(healthy, cmp.Or(f.Diagnosis.Reason, "Stopping"), cmp.Or(f.Diagnosis.Message, "The pod is shutting down"))
	case state == diagnosis.Failing || state == diagnosis.Unknown || f.routed || f.routeIsSettling && state != diagnosis.Ready:
		return falseCondition(healthy, f.Diagnosis.Reason, f.Diagnosis.Message)
	case f.route.State == publish.Pending && f.problem.Reason != "" && len(f.route.Objects) == 0:
		// The route only waits for a child that could not be made.
		return falseCondition(healthy, f.problem.Reason, f.problem.Message)
	default:
		return falseCondition(healthy, f.route.Reason, "No route leads to the server: "+f.route.Message)
	}
	return v1.NotebookCondition{}
}

// podConditions are the pod's, except that one in a crash loop stays unready, so that the status need
// not be written at each restart.
func podConditions(pod *corev1.Pod, found diagnosis.Diagnosis) (conditions []v1.NotebookCondition) {
	for _, c := range pod.Status.Conditions {
		mirrored := v1.NotebookCondition{
			Type: string(c.Type), Status: string(c.Status), Reason: c.Reason, Message: c.Message,
			LastProbeTime: c.LastProbeTime, LastTransitionTime: c.LastTransitionTime,
		}
		if found.State == diagnosis.Failing && (c.Type == corev1.PodReady || c.Type == corev1.ContainersReady) {
			mirrored = falseCondition(mirrored.Type, found.Reason, found.Message)
		}
		conditions = append(conditions, mirrored)
	}
	return conditions
}

// falseCondition returns the zero value if there is no reason.
func falseCondition(conditionType, reason, message string) v1.NotebookCondition {
	if reason == "" {
		return v1.NotebookCondition{}
	}
	return v1.NotebookCondition{Type: conditionType, Status: string(metav1.ConditionFalse), Reason: reason, Message: message}
}

// complete fills in what the web app needs.
func complete(condition v1.NotebookCondition, stored []v1.NotebookCondition, now time.Time) v1.NotebookCondition {
	condition.Message = events.Truncate(cmp.Or(condition.Message, condition.Reason))
	since := reconciler.Since(stored, now, func(c v1.NotebookCondition) (metav1.Time, bool) {
		return c.LastTransitionTime, c.Type == condition.Type && c.Status == condition.Status
	})
	probed := reconciler.Since(stored, now, func(c v1.NotebookCondition) (metav1.Time, bool) {
		return c.LastProbeTime, c.Type == condition.Type && c.Status == condition.Status
	})
	condition.LastProbeTime = cmp.Or(condition.LastProbeTime, probed)
	condition.LastTransitionTime = cmp.Or(condition.LastTransitionTime, since)
	return condition
}

// serverState prefers the container named like the Notebook. The kubelet sorts statuses by name, so
// the first container is looked up by its name too.
func serverState(name string, pod *corev1.Pod) corev1.ContainerState {
	if !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name }) {
		name = diagnosis.ServerContainer(pod)
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == name {
			return container.State
		}
	}
	return corev1.ContainerState{}
}

func routeCondition(notebook *v1beta1.Notebook, outcome publish.Outcome) v1.NotebookCondition {
	condition := outcome.Condition(notebook)
	if outcome.State == publish.Ready {
		condition.Reason = "" // the web app shows any reason as a warning
	}
	return v1.NotebookCondition{Type: condition.Type, Status: string(condition.Status), Reason: condition.Reason, Message: condition.Message}
}
