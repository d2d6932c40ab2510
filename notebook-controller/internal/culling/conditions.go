package culling

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

const activityKnown = "ActivityKnown"

// conditionFor takes why the last probe failed, or "".
func (o Options) conditionFor(cause string, server Server) v1.NotebookCondition {
	if cause == "" && server.hasExtraPort() {
		cause = "it has an extra port, whose use no probe can see"
	}
	if cause == "" {
		return v1.NotebookCondition{}
	}
	consequence := "so it is not culled"
	if o.cullUnknown {
		consequence = "so it counts as idle"
	}
	return v1.NotebookCondition{
		Type: activityKnown, Status: string(metav1.ConditionFalse), Reason: "ActivityUnknown",
		Message: fmt.Sprintf("The server's activity is unknown, %s: %s", consequence, cause),
	}
}

// storedCondition returns a condition of the status, or the zero value.
func storedCondition(notebook *v1beta1.Notebook, conditionType string) v1.NotebookCondition {
	if i := slices.IndexFunc(notebook.Status.Conditions, func(c v1.NotebookCondition) bool { return c.Type == conditionType }); i >= 0 {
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
