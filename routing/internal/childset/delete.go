package childset

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Delete removes a child that List returned, unless it has been replaced. One that a deleted owner has orphaned stays.
func (c *Children[T]) Delete(ctx context.Context, child T) error {
	if !c.isChild(child) || child.GetDeletionTimestamp() != nil {
		return nil
	}
	var err error
	unchanged := client.Preconditions{UID: ptr.To(child.GetUID())}
	if !c.controls(child) {
		unchanged.ResourceVersion, err = ptr.To(child.GetResourceVersion()), c.confirmOwnerExists(ctx)
	}
	if err == nil {
		c.beginWrite(client.ObjectKeyFromObject(child), false)
		err = c.deleteIf(ctx, watch.Clone(child), unchanged)
	}
	if client.IgnoreNotFound(err) != nil && !errors.Is(err, ErrBeingDeleted) {
		return fmt.Errorf("delete %s %s: %w", c.kind.Kind, child.GetName(), err)
	}
	return nil
}

func (s *Set[T]) deleteIf(ctx context.Context, child T, unchanged client.Preconditions) error {
	return meters.CountWrite(s.kind.Kind, "delete", s.owners.Client.Delete(ctx, child, unchanged, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

// Prune removes every child, and every stray.
func (c *Children[T]) Prune(ctx context.Context) error {
	children, err := c.List(ctx)
	if err != nil {
		return err
	}
	var errs []error
	for _, child := range children {
		errs = append(errs, c.Delete(ctx, child))
	}
	return errors.Join(append(errs, c.PruneStrays(ctx))...)
}
