package apply

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

// TakeBack checks the owner's StatefulSet, and returns its template if it is meant to have a pod.
// name is the one that Kubeflow's controller looks for, or empty if it looks by owner reference.
func (s *StatefulSets) TakeBack(ctx context.Context, owner client.Object, name string, check *preview.Findings) *corev1.PodTemplateSpec {
	live := preview.Child(ctx, check, s.Set, owner)
	if live == nil {
		return nil
	}
	if name != "" && live.Name != name {
		check.Name("StatefulSet", live.Name, name)
		return nil
	}
	if _, queued := live.Labels[kueue.QueueLabel]; queued {
		check.Obstacle("StatefulSet %s has the label %s, which Kubeflow's controller removes, so Kueue would reject its updates", live.Name, kueue.QueueLabel)
	}
	if workload.IsStopped(live) {
		return nil
	}
	return &live.Spec.Template
}

// TakeBack is like [StatefulSets.TakeBack]. Kubeflow's controllers find every Deployment by name.
func (d *Deployments) TakeBack(ctx context.Context, owner client.Object, name string, check *preview.Findings) *corev1.PodTemplateSpec {
	live := preview.Child(ctx, check, d.set, owner)
	if live == nil {
		return nil
	}
	if check.Name("Deployment", live.Name, name); live.Name != name || ptr.Deref(live.Spec.Replicas, 1) == 0 {
		return nil
	}
	return &live.Spec.Template
}
