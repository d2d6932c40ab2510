package culling

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

const activityKnown = "ActivityKnown"

func (o Options) conditionFor(found finding) v1.NotebookCondition {
	if found.unknown == "" {
		return v1.NotebookCondition{}
	}
	consequence := "so it is not culled"
	if o.cullUnknown {
		consequence = "so it counts as idle"
	}
	return v1.NotebookCondition{
		Type: activityKnown, Status: string(metav1.ConditionFalse), Reason: "ActivityUnknown",
		Message: fmt.Sprintf("The server's activity is unknown, %s: %s", consequence, found.unknown),
	}
}

// storedCondition returns the condition in the status, which stays until the next probe result, even across a
// restart.
func storedCondition(notebook *v1beta1.Notebook) v1.NotebookCondition {
	if i := slices.IndexFunc(notebook.Status.Conditions, func(c v1.NotebookCondition) bool { return c.Type == activityKnown }); i >= 0 {
		return notebook.Status.Conditions[i]
	}
	return v1.NotebookCondition{}
}

// culledCondition has no reason, which the web app would show as a warning at the next start.
func culledCondition(notebook *v1beta1.Notebook) v1.NotebookCondition {
	if note := notebook.Annotations[activity.CulledAnnotation]; note != "" {
		return v1.NotebookCondition{Type: "Culled", Status: string(metav1.ConditionTrue), Message: note}
	}
	return v1.NotebookCondition{}
}

// unseenSince tells a restarted controller since when the server has been unready or failing its probes. It is
// zero if the last probe succeeded, since the heartbeat Lease accounts for the restart itself.
func unseenSince(notebook *v1beta1.Notebook, pod *corev1.Pod) time.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status != corev1.ConditionTrue {
			return condition.LastTransitionTime.Time
		}
	}
	return storedCondition(notebook).LastTransitionTime.Time
}
