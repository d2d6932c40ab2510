package publish

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/fault"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Existing returns the metadata of the owner's route objects on all back ends, which the caller must not change.
// It is for a controller that keeps state in its routes' annotations, where its tenants cannot write.
func (p *Publisher) Existing(ctx context.Context, owner client.Object) (all []metav1.Object, _ error) {
	c, err := p.begin(owner, nil)
	if err != nil {
		return nil, err
	}
	for _, b := range c.backends {
		existing, err := b.list(ctx)
		if fault.OfCleanUp(err, false) != nil || b.on && errors.Is(err, watch.ErrUnknown) {
			return nil, err
		}
		for _, object := range existing {
			all = append(all, object)
		}
	}
	return all, nil
}
