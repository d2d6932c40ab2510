package owned

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// lossMemory outlasts the time for which a cache lags after an outage.
const lossMemory = 10 * time.Minute

// confirmAlive asks the API server, since a deleted owner may still be cached.
func (s *Set[T]) confirmAlive(ctx context.Context, owner client.Object) error {
	current := &metav1.PartialObjectMetadata{}
	current.SetGroupVersionKind(s.ownerKind)
	if err := s.server.Get(ctx, client.ObjectKeyFromObject(owner), current); client.IgnoreNotFound(err) != nil {
		return err
	}
	if current.UID != owner.GetUID() || current.DeletionTimestamp != nil {
		return ErrBeingDeleted
	}
	return nil
}

// confirmAliveAfterLoss keeps a deleted owner's children from being made again as fast as the garbage
// collector removes them. An owner that has lost no child costs no request.
func (s *Set[T]) confirmAliveAfterLoss(ctx context.Context, owner client.Object) error {
	// A caller that sees the deletion and still wants the child is not misled by its cache.
	if _, lost := s.losses.Get(owner.GetUID()); !lost || owner.GetDeletionTimestamp() != nil {
		return nil
	}
	return s.confirmAlive(ctx, owner)
}
