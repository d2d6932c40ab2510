package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// outdated reports whether there is a pod that is about to give way to one of the current template,
// so that its state says nothing about the server's. A held change does not make it so.
func (r Running) outdated() bool {
	live, pod := r.StatefulSet, r.Pod
	if pod == nil {
		return false
	}
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil && ref.UID != live.UID {
		return true
	}
	return rollsByItself(live) && live.Status.UpdateRevision != "" &&
		(live.Status.ObservedGeneration < live.Generation || pod.Labels[appsv1.ControllerRevisionHashLabelKey] != live.Status.UpdateRevision)
}
