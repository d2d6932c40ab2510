package childset

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Delete removes a child that List returned, unless it has been replaced or has changed hands since. One that a
// deleted owner has orphaned stays.
func (c *Children[T]) Delete(ctx context.Context, child T) error {
	if !c.isChild(child) || child.GetDeletionTimestamp() != nil {
		return nil
	}
	err := c.delete(ctx, child)
	if client.IgnoreNotFound(err) != nil && !errors.Is(err, ErrBeingDeleted) {
		return fmt.Errorf("delete %s %s: %w", c.kind.Kind, child.GetName(), err)
	}
	return nil
}

func (c *Children[T]) delete(ctx context.Context, child T) error {
	if !c.controls(child) {
		if err := c.confirmOwnerExists(ctx); err != nil {
			return err
		}
	}
	key, uid := client.ObjectKeyFromObject(child), child.GetUID()
	c.beginWrite(key, false)
	err := c.deleteIf(ctx, watch.Clone(child), client.Preconditions{UID: &uid, ResourceVersion: ptr.To(child.GetResourceVersion())})
	if !apierrors.IsConflict(err) {
		return err
	}
	current, readErr := c.read(ctx, key)
	if readErr != nil || current.GetUID() != uid || !c.controls(current) || !c.isChild(current) {
		return cmp.Or(readErr, err)
	}
	// Any version goes now, or a tenant could keep a route by editing it all the time.
	c.beginWrite(key, false)
	return c.deleteIf(ctx, current, client.Preconditions{UID: &uid})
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
