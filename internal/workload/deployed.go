package workload

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

// Deployed is the observed state of a [Viewer].
type Deployed struct {
	// Unknown means that a read failed, so the other fields prove nothing.
	Unknown bool
	// Deployment is nil if there is none.
	Deployment *appsv1.Deployment
	// Pods leaves out those that have finished or are being deleted, which are in EndedPods.
	Pods, EndedPods []*corev1.Pod
	// Diagnosis is empty unless the Deployment exists.
	Diagnosis diagnosis.Diagnosis

	// podsHoldNoWork means that replacing all the pods would cost no user any work.
	podsHoldNoWork bool
}

// NewDeployed picks the Deployment's own pods from those that its selector matches.
func NewDeployed(live *appsv1.Deployment, selected []corev1.Pod, holdsNoWork func(*corev1.Pod) bool) Deployed {
	deployed := Deployed{Deployment: live, podsHoldNoWork: true}
	for i := range selected {
		switch pod := &selected[i]; {
		case !deployed.Owns(pod):
		case pod.DeletionTimestamp != nil || diagnosis.IsFinished(pod):
			deployed.EndedPods = append(deployed.EndedPods, pod)
		default:
			deployed.Pods = append(deployed.Pods, pod)
			deployed.podsHoldNoWork = deployed.podsHoldNoWork && holdsNoWork(pod)
		}
	}
	byName := func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) }
	slices.SortFunc(deployed.Pods, byName)
	slices.SortFunc(deployed.EndedPods, byName)
	return deployed
}

// Owns checks the name of the pod's ReplicaSet, since a selector can match other pods as well.
func (d Deployed) Owns(pod *corev1.Pod) bool {
	ref := metav1.GetControllerOfNoCopy(pod)
	return d.Deployment != nil && ref != nil && ref.Kind == "ReplicaSet" &&
		ref.Name == d.Deployment.Name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}

// AllPodsHaveLabel reports whether each of the Deployment's pods is certain to have the label. In a
// rollout, the older pods may lack one that the template has gained.
func AllPodsHaveLabel(live *appsv1.Deployment, label string) bool {
	return live.Spec.Selector.MatchLabels[label] != "" || live.Spec.Template.Labels[label] != "" && !rollingOut(live)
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

// IsReplaceable reports whether a new pod template in target, the latest version of the Deployment,
// would cost no user any work. The pods and the Deployment must both say so, as either cache may lag.
func (d Deployed) IsReplaceable(target *appsv1.Deployment) bool {
	// The pods were read for one Deployment, and say nothing of another that is being adopted.
	if d.Deployment == nil || d.Deployment.UID != target.UID {
		return false
	}
	return ptr.Deref(target.Spec.Replicas, 1) == 0 || target.Status.ReadyReplicas == 0 && d.podsHoldNoWork
}

// IsStopped reports whether the Deployment is scaled to zero.
func (d Deployed) IsStopped() bool {
	return d.Deployment != nil && ptr.Deref(d.Deployment.Spec.Replicas, 1) == 0
}

// hasRunningPod reports whether a pod got as far as mounting its volumes.
func (d Deployed) hasRunningPod() bool {
	return slices.ContainsFunc(d.Pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
}

func (d Deployed) hasPodOn(node string) bool {
	return slices.ContainsFunc(d.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
}
