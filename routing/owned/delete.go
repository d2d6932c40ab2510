package owned

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
)

// Delete removes a child that [Set.List] returned, unless it has been replaced. One that a deleted
// owner has orphaned stays.
func (s *Set[T]) Delete(ctx context.Context, owner client.Object, child T) error {
	if !s.isChild(owner, child) || child.GetDeletionTimestamp() != nil {
		return nil
	}
	var err error
	unchanged := client.Preconditions{UID: new(child.GetUID())}
	if !s.controls(owner, child) {
		unchanged.ResourceVersion, err = new(child.GetResourceVersion()), s.confirmOwnerExists(ctx, owner)
	}
	if err == nil {
		s.known.setVersion(owner, child, "")
		err = s.deleteIf(ctx, child, unchanged)
	}
	if client.IgnoreNotFound(err) != nil && !errors.Is(err, ErrBeingDeleted) {
		return fmt.Errorf("delete %s %s: %w", s.kind.Kind, child.GetName(), err)
	}
	return nil
}

func (s *Set[T]) deleteIf(ctx context.Context, child T, unchanged client.Preconditions) error {
	return meters.CountWrite(s.kind.Kind, "delete", s.manager.GetClient().Delete(ctx, child, unchanged, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

// Prune removes the owner's children, except those to keep, each given as "name" or "namespace/name".
func (s *Set[T]) Prune(ctx context.Context, owner client.Object, keep ...string) error {
	children, err := s.listExcept(ctx, owner, keep...)
	if err != nil {
		return err
	}
	errs := []error{s.PruneStrays(ctx, owner)}
	for _, child := range children {
		errs = append(errs, s.Delete(ctx, owner, child))
	}
	return errors.Join(errs...)
}
