package tensorboard

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
	"github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

// desiredStatus lists at most three states. A condition has no true or false, so only what holds is listed.
func desiredStatus(stored v1alpha1.TensorboardStatus, deployed workload.Deployed, route publish.Outcome, routed bool, problem reconciler.Problem, now time.Time) v1alpha1.TensorboardStatus {
	status := v1alpha1.TensorboardStatus{Conditions: []v1alpha1.TensorboardCondition{}}
	// The web app reads nothing else.
	if routed {
		status.ReadyReplicas = deployed.ReadyReplicas()
	}
	add := func(state, message string) {
		since := reconciler.Since(stored.Conditions, now, func(c v1alpha1.TensorboardCondition) (metav1.Time, bool) {
			return c.LastProbeTime, c.DeploymentState == state
		})
		status.Conditions = append(status.Conditions, v1alpha1.TensorboardCondition{
			DeploymentState: state,
			LastProbeTime:   since,
			Message:         events.Truncate(cmp.Or(message, state)),
		})
	}
	if problem.Reason != "" {
		add(problem.Reason, problem.Message)
	}
	if route.State == publish.Pending || route.State == publish.Refused {
		add("Route"+string(route.State), route.Message)
	}
	if state := deploymentState(deployed); state.Type != "" {
		add(string(state.Type), state.Message)
	}
	return status
}

func deploymentState(deployed workload.Deployed) appsv1.DeploymentCondition {
	if failure := deployed.Condition(appsv1.DeploymentReplicaFailure); failure.Status == corev1.ConditionTrue {
		return failure
	}
	if available := deployed.Condition(appsv1.DeploymentAvailable); available.Status == corev1.ConditionTrue && deployed.ReadyReplicas() > 0 {
		return available
	}
	return deployed.Condition(appsv1.DeploymentProgressing)
}

// needsWrite ignores messages if the stored status has none. We always send one, so it was pruned
// by Kubeflow's CRD, and would be again.
func needsWrite(stored, desired v1alpha1.TensorboardStatus) bool {
	if !slices.ContainsFunc(stored.Conditions, func(c v1alpha1.TensorboardCondition) bool { return c.Message != "" }) {
		desired = *desired.DeepCopy()
		for i := range desired.Conditions {
			desired.Conditions[i].Message = ""
		}
	}
	return stored.Conditions == nil || !equality.Semantic.DeepEqual(stored, desired)
}
