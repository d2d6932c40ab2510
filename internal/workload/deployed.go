package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
)

// Deployed is a viewer as the cluster has it.
type Deployed struct {
	// Unknown says that it could not be read, so that nothing should be concluded from the rest.
	Unknown bool
	// Deployment is nil if there is none.
	Deployment *appsv1.Deployment
	// Pods leaves out those that are being deleted.
	Pods []*corev1.Pod
	// Diagnosis is empty unless the Deployment exists.
	Diagnosis diagnosis.Diagnosis

	// holdNoWork says that replacing all the pods would cost nobody anything.
	holdNoWork bool
}

// Condition returns the Deployment's condition of that type, or an empty one.
func (d Deployed) Condition(conditionType appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	if d.Deployment != nil {
		for _, condition := range d.Deployment.Status.Conditions {
			if condition.Type == conditionType {
				return condition
			}
		}
	}
	return appsv1.DeploymentCondition{}
}

// ReadyReplicas counts the ready pods. One in a crash loop does not count, even for a moment.
func (d Deployed) ReadyReplicas() int32 {
	if d.Deployment == nil || d.Diagnosis.State != diagnosis.Ready {
		return 0
	}
	return d.Deployment.Status.ReadyReplicas
}

// Refusal says why admission refuses the Deployment's pods, if it does.
func (d Deployed) Refusal() string {
	if failure := d.Condition(appsv1.DeploymentReplicaFailure); failure.Status == corev1.ConditionTrue {
		return failure.Message
	}
	return ""
}

// replaceable needs both the pods and the Deployment to say that no work is at stake, as either
// cache may lag.
func (d Deployed) replaceable() bool {
	return d.scaledToZero() || d.Deployment.Status.ReadyReplicas == 0 && d.holdNoWork
}

func (d Deployed) scaledToZero() bool {
	return d.Deployment != nil && ptr.Deref(d.Deployment.Spec.Replicas, 1) == 0
}

// started reports whether a pod got as far as mounting its volumes.
func (d Deployed) started() bool {
	return slices.ContainsFunc(d.Pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
}

func (d Deployed) hasPodOn(node string) bool {
	return slices.ContainsFunc(d.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
}

// warnOfPods tells why there is no working pod, which Kubeflow's web apps show as an endless wait.
func (d Deployed) warnOfPods(report *reconciler.Report) {
	switch found := d.Diagnosis; found.Reason {
	case "":
	case diagnosis.ReasonNotCreated, diagnosis.ReasonEvicted, diagnosis.ReasonOutOfMemory, corev1.PodReasonSchedulingGated:
		report.Warn(found.Reason, found.Message)
	default:
		report.Warn("PodNotStarted", found.Message)
	}
}
