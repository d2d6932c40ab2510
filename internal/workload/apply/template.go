package apply

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Template returns that of the owner's StatefulSet, or nil if it has none.
func (s *StatefulSets) Template(ctx context.Context, owner client.Object) (*corev1.PodTemplateSpec, error) {
	found, err := s.List(ctx, owner)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0].Spec.Template, nil
}

// Template returns that of the owner's Deployment, or nil if it has none.
func (d *Deployments) Template(ctx context.Context, owner client.Object) (*corev1.PodTemplateSpec, error) {
	found, err := d.set.List(ctx, owner)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0].Spec.Template, nil
}
