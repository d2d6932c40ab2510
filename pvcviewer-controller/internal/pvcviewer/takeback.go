package pvcviewer

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
	"github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
)

func (c *controller) TakeBack(ctx context.Context, viewer *v1alpha1.PVCViewer, check *preview.Findings) {
	name := childName(viewer.Name)
	if live := c.Deployments.TakeBack(ctx, viewer, name, check); live != nil && podSpecErrors(viewer).ToAggregate() == nil {
		// Kubeflow's controller rewrites the pod's spec, except for the affinity.
		theirs := corev1.PodTemplateSpec{ObjectMeta: live.ObjectMeta, Spec: viewer.Spec.PodSpec}
		theirs.Spec.Affinity = live.Spec.Affinity
		check.Template(live, &theirs)
	}
	c.Exposer.TakeBack(ctx, viewer, name, name, check)
}
