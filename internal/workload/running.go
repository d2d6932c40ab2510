package workload

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
)

// HeldMessage explains [Running.Held] to a user.
const HeldMessage = "A change to the pod waits for its next start"

// Running is the observed state of a [Server].
type Running struct {
	// Unknown means that a read failed, so the other fields prove nothing.
	Unknown bool
	// StatefulSet and Pod are nil if there is none.
	StatefulSet *appsv1.StatefulSet
	Pod         *corev1.Pod
	Diagnosis   diagnosis.Diagnosis
	// NeverReadySince is when a pod that holds no work began to fail to start, and otherwise zero.
	NeverReadySince time.Time
	// Held means that the pod keeps an older template until its next start.
	Held bool
	// Created and CreateFailed give the result of an attempt to create the StatefulSet.
	Created, CreateFailed bool
}

// NeedsValidName reports whether the StatefulSet should have a pod, but has none and never can under
// its name. Kubeflow's controller creates such StatefulSets.
func (r Running) NeedsValidName() bool {
	live := r.StatefulSet
	return live != nil && !CanHavePods(live.Name) && r.Pod == nil && live.Status.Replicas == 0 && !IsStopped(live)
}

// PodIsOutdated reports whether there is a pod that is about to be replaced by one of the current
// template, so that its state says nothing about the server's. A held change does not outdate a pod.
func (r Running) PodIsOutdated() bool {
	live, pod := r.StatefulSet, r.Pod
	if pod == nil {
		return false
	}
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil && ref.UID != live.UID {
		return true
	}
	return hasRollingUpdates(live) && live.Status.UpdateRevision != "" &&
		(live.Status.ObservedGeneration < live.Generation || pod.Labels[appsv1.ControllerRevisionHashLabelKey] != live.Status.UpdateRevision)
}

// PodBlocksRollout reports whether the pod is unready and of an old revision, and so has to be deleted.
// The StatefulSet controller would wait for it to become ready, and never use a corrected image.
func (r Running) PodBlocksRollout() bool {
	live, pod := r.StatefulSet, r.Pod
	return pod != nil && pod.DeletionTimestamp == nil && !IsReady(pod) && metav1.IsControlledBy(pod, live) &&
		live.Status.ObservedGeneration == live.Generation && hasRollingUpdates(live) &&
		pod.Labels[appsv1.ControllerRevisionHashLabelKey] != live.Status.UpdateRevision
}

// hasRollingUpdates reports whether Kubernetes replaces the pod when the template changes.
func hasRollingUpdates(live *appsv1.StatefulSet) bool {
	strategy := live.Spec.UpdateStrategy
	return strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType &&
		(strategy.RollingUpdate == nil || ptr.Deref(strategy.RollingUpdate.Partition, 0) == 0)
}
