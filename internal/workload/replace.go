package workload

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
)

// needsNewAdmission reports whether live is under a queue that has recorded another size or place than the
// desired one. An edit would then be refused, or would run a pod that the queue does not count.
func (d DesiredStatefulSet) needsNewAdmission(live *appsv1.StatefulSet) bool {
	if IsStopped(live) || !kueue.Manages(live) {
		return false
	}
	relabelled := live.ObjectMeta.DeepCopy()
	d.copyOwnerLabels(relabelled)
	return !maps.Equal(kueue.Labels(relabelled.Labels), kueue.Labels(live.Labels)) ||
		!kueue.SameAdmission(&d.server.Template.Spec, &live.Spec.Template.Spec)
}

// ShouldReplace reports whether a StatefulSet under a queue is to be deleted and created again. That never
// ends a pod that may hold work: podHoldsNoWork is as for [IsReplaceable].
func (d DesiredStatefulSet) ShouldReplace(running Running, podHoldsNoWork bool) bool {
	live, pod := running.StatefulSet, running.Pod
	if live == nil || d.server.Stopped || IsStopped(live) || !kueue.Manages(live) {
		return false
	}
	if !IsReplaceable(live, podHoldsNoWork) || pod == nil && live.Status.Replicas > 0 {
		return false
	}
	// A difference that a webhook made would be there again in a new StatefulSet.
	return d.needsNewAdmission(live) && d.template.changedSinceWritten(&live.ObjectMeta, &live.Spec.Template)
}

// StopsByDeletion reports whether a stop is to delete the StatefulSet. At zero replicas, Kueue keeps the quota
// forever, unless it sees the stop while an admitted pod still exists. A finalizer would hold the stop up.
func StopsByDeletion(live *appsv1.StatefulSet) bool {
	return !IsStopped(live) && kueue.Manages(live) && len(live.Finalizers) == 0
}

// QueuedPodIsEnding reports whether a stopped server under a queue still has its last pod. A start waits for that
// pod's deletion, which the StatefulSet controller would not notice, since the pod is of the previous StatefulSet.
func (r Running) QueuedPodIsEnding() bool {
	return r.Pod != nil && IsStopped(r.StatefulSet) && kueue.Manages(r.StatefulSet)
}

// StopIsUnfinished reports whether the StatefulSet is scaled to zero, but may still have a pod.
func (r Running) StopIsUnfinished() bool {
	live := r.StatefulSet
	return live != nil && IsStopped(live) && (r.Pod != nil || live.Status.Replicas > 0 || live.Status.ObservedGeneration < live.Generation)
}
