package notebook

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

// desiredStatus mirrors the pod, and adds those of our own conditions that have a type.
func desiredStatus(notebook *v1beta1.Notebook, running workload.Running, now time.Time, own ...v1.NotebookCondition) v1.NotebookStatus {
	status := v1.NotebookStatus{Conditions: []v1.NotebookCondition{}}
	if running.StatefulSet != nil {
		status.ReadyReplicas = running.StatefulSet.Status.ReadyReplicas
	}
	var conditions []v1.NotebookCondition
	if pod := running.Pod; pod != nil {
		status.ContainerState = serverState(notebook.Name, pod)
		for _, c := range pod.Status.Conditions {
			conditions = append(conditions, v1.NotebookCondition{
				Type: string(c.Type), Status: string(c.Status), Reason: c.Reason, Message: c.Message,
				LastProbeTime: c.LastProbeTime, LastTransitionTime: c.LastTransitionTime,
			})
		}
	}
	for _, condition := range append(conditions, own...) {
		if condition.Type != "" {
			status.Conditions = append(status.Conditions, complete(condition, notebook.Status.Conditions, now))
		}
	}
	return status
}

// complete fills in what the web app needs. A missing time is the stored one while the condition's
// status stays, or every reconcile would write.
func complete(condition v1.NotebookCondition, stored []v1.NotebookCondition, now time.Time) v1.NotebookCondition {
	condition.Message = events.Truncate(cmp.Or(condition.Message, condition.Reason))
	var before v1.NotebookCondition
	if i := slices.IndexFunc(stored, func(c v1.NotebookCondition) bool { return c.Type == condition.Type && c.Status == condition.Status }); i >= 0 {
		before = stored[i]
	}
	stamp := metav1.NewTime(now).Rfc3339Copy()
	condition.LastProbeTime = cmp.Or(condition.LastProbeTime, before.LastProbeTime, stamp)
	condition.LastTransitionTime = cmp.Or(condition.LastTransitionTime, before.LastTransitionTime, stamp)
	return condition
}

// serverState prefers the container named like the Notebook. The kubelet sorts statuses by name, so
// the first container is looked up by its name too.
func serverState(name string, pod *corev1.Pod) corev1.ContainerState {
	if !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name }) {
		name = firstOwnContainer(pod)
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == name {
			return container.State
		}
	}
	return corev1.ContainerState{}
}

// Istio can inject its proxy ahead of the pod's own containers.
func firstOwnContainer(pod *corev1.Pod) string {
	for _, container := range pod.Spec.Containers {
		if container.Name != "istio-proxy" {
			return container.Name
		}
	}
	return ""
}

func routeCondition(notebook *v1beta1.Notebook, outcome publish.Outcome) v1.NotebookCondition {
	condition := outcome.Condition(notebook)
	if outcome.State == publish.Ready {
		condition.Reason = "" // the web app shows any reason as a warning
	}
	return v1.NotebookCondition{Type: condition.Type, Status: string(condition.Status), Reason: condition.Reason, Message: condition.Message}
}

// problemCondition is present only while something is wrong.
func problemCondition(problems []reconciler.Problem) v1.NotebookCondition {
	if len(problems) == 0 {
		return v1.NotebookCondition{}
	}
	messages := make([]string, len(problems))
	for i, problem := range problems {
		messages[i] = problem.Message
	}
	return v1.NotebookCondition{Type: "Reconciled", Status: string(metav1.ConditionFalse), Reason: problems[0].Reason, Message: strings.Join(messages, "; ")}
}
