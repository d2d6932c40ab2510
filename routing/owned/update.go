package owned

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
)

// Update patches a child that [Set.List] returned, if change reports that it changed it or if it has
// yet to be adopted.
func (s *Set[T]) Update(ctx context.Context, owner client.Object, live T, change func(target T) bool) (Applied[T], error) {
	return s.update(ctx, owner, Child[T]{Copy: func(_, target T) bool { return change(target) }}, live)
}

func (s *Set[T]) update(ctx context.Context, owner client.Object, child Child[T], live T) (Applied[T], error) {
	name := live.GetName()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if !s.isChild(owner, live) {
			return ErrNameTaken
		}
		if live, err = s.patch(ctx, owner, child, live); !apierrors.IsConflict(err) {
			return err
		}
		fresh, readErr := s.readUncached(ctx, owner, client.ObjectKeyFromObject(live))
		if readErr != nil {
			return readErr
		}
		live = fresh
		return err
	})
	if apierrors.IsNotFound(err) {
		return Applied[T]{}, fmt.Errorf("update %s %s: %w", s.kind.Kind, name, ErrBeingDeleted)
	}
	if err != nil {
		err = fmt.Errorf("update %s %s: %w", s.kind.Kind, name, err)
	}
	if !s.isChild(owner, live) {
		return Applied[T]{}, err
	}
	return Applied[T]{Exists: true, Object: live}, err
}

// patch sends only the difference. An update would also erase the fields of a newer API server
// that our types lack, and in a pod template that restarts the pod.
func (s *Set[T]) patch(ctx context.Context, owner client.Object, child Child[T], live T) (T, error) {
	if child.Check != nil {
		if err := child.Check(live); err != nil {
			return live, err
		}
	}
	key := client.ObjectKeyFromObject(live)
	repair := repairKey{owner.GetUID(), key, "patch"}
	wanted, sent, err := s.changeTo(owner, child, live)
	if err != nil || sent.sets == "" || sent == s.known.of(owner).child(key).droppedByServer {
		return live, err
	}
	if s.backoff.isBackingOff(repair, sent.sets) {
		meters.HeldBack.WithLabelValues(s.kind.Kind).Inc()
		return live, ErrContested
	}
	// Adopting a child that a deleted owner has orphaned would get it collected after all.
	if !s.controls(owner, live) {
		if err := s.confirmOwnerExists(ctx, owner); err != nil {
			return live, err
		}
	}
	s.known.setVersion(owner, live, "")
	err = s.manager.GetClient().Patch(ctx, wanted, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
	if meters.CountWrite(s.kind.Kind, "patch", err) != nil {
		return live, err
	}
	s.known.setVersion(owner, live, wanted.GetResourceVersion())

	_, left, err := s.changeTo(owner, child, wanted)
	switch {
	case left.sets == sent.sets && (child.Insist == nil || !child.Insist(wanted)):
		s.known.edit(client.ObjectKeyFromObject(owner), func(r *ownerRecord) { r.child(key).droppedByServer = left })
		log.FromContext(ctx).Info("The API server did not keep a change; leaving the child as it is", "kind", s.kind.Kind, "child", key.Name)
	case wanted.GetResourceVersion() != live.GetResourceVersion():
		s.backoff.count(repair, sent.sets)
	}
	return wanted, err
}

// change identifies a patch, by hashes of the values that it sets and of those that it replaces.
type change struct{ sets, replaces string }

// changeTo returns the child as it should be. The change is empty if that needs no write.
func (s *Set[T]) changeTo(owner client.Object, child Child[T], live T) (T, change, error) {
	wanted := clone(live)
	if copied := child.Copy(child.Desired, wanted); !s.mark(owner, wanted) && !copied {
		return live, change{}, nil
	}
	forward, forwardErr := client.MergeFrom(live).Data(wanted)
	back, backErr := client.MergeFrom(wanted).Data(live)
	sets, replaces := sha256.Sum256(forward), sha256.Sum256(back)
	return wanted, change{string(sets[:]), string(replaces[:])}, errors.Join(forwardErr, backErr)
}
