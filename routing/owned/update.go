package owned

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
)

// Update patches a child that [Set.List] returned, if change reports that it changed it.
func (s *Set[T]) Update(ctx context.Context, owner client.Object, live T, change func(target T) bool) (Applied[T], error) {
	return s.update(ctx, owner, Child[T]{Copy: func(_, target T) bool { return change(target) }}, live)
}

func (s *Set[T]) update(ctx context.Context, owner client.Object, child Child[T], live T) (Applied[T], error) {
	name := live.GetName()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored, err := s.patch(ctx, owner, child, live)
		if err == nil {
			live = stored
		}
		if !apierrors.IsConflict(err) {
			return err
		}
		fresh, readErr := s.readUncached(ctx, owner, name)
		if readErr != nil {
			return readErr
		}
		if !s.belongsTo(owner, fresh) && !child.adopts(fresh) {
			return ErrNameTaken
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
	return Applied[T]{Exists: true, Object: live}, err
}

// patch sends only the difference. An update would also erase the fields of a newer API server
// that our types lack, and in a pod template that restarts the pod.
func (s *Set[T]) patch(ctx context.Context, owner client.Object, child Child[T], live T) (T, error) {
	wanted, differs := s.wanted(owner, child, live)
	if !differs {
		return live, nil
	}
	change, err := changeBetween(live, wanted)
	if err != nil || change.id == s.ledger.get(owner.GetUID(), live.GetName()).undone {
		return live, err
	}
	if s.contests.holdsBack(owner.GetUID(), live.GetName(), change.patch) {
		return live, ErrContested
	}
	// Adopting a child that a deleted owner has orphaned would get it collected after all.
	if !metav1.IsControlledBy(live, owner) {
		if err := s.confirmAlive(ctx, owner); err != nil {
			return live, err
		}
	}
	s.ledger.doubt(owner.GetUID(), live.GetName())
	err = s.server.Patch(ctx, wanted, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
	if meters.CountWrite(s.kind.Kind, "patch", err) != nil {
		return live, err
	}
	s.ledger.saw(owner.GetUID(), wanted)
	return wanted, s.noteIfUndone(ctx, owner, child, wanted, change)
}

func (s *Set[T]) wanted(owner client.Object, child Child[T], live T) (T, bool) {
	wanted := clone(live)
	copied := child.Copy(child.Desired, wanted)
	return wanted, s.mark(owner, wanted) || copied
}

// noteIfUndone remembers a change that a mutating webhook reverses, so that it is not sent again
// until either side changes. One that was kept is counted, in case it is undone afterwards.
func (s *Set[T]) noteIfUndone(ctx context.Context, owner client.Object, child Child[T], stored T, sent change) error {
	wanted, differs := s.wanted(owner, child, stored)
	if !differs {
		s.contests.stored(owner.GetUID(), stored.GetName(), sent.patch)
		return nil
	}
	left, err := changeBetween(stored, wanted)
	if err == nil && bytes.Equal(left.patch, sent.patch) {
		s.ledger.edit(owner.GetUID(), stored.GetName(), func(e *entry) { e.undone = left.id })
		log.FromContext(ctx).Info("The API server did not keep a change; leaving the child as it is", "kind", s.kind.Kind, "child", stored.GetName())
	}
	return err
}

type change struct {
	patch []byte
	// id covers the values that the patch replaces as well as those that it sets.
	id string
}

func changeBetween(from, to client.Object) (change, error) {
	forward, err := client.MergeFrom(from).Data(to)
	if err != nil {
		return change{}, err
	}
	back, err := client.MergeFrom(to).Data(from)
	sum := sha256.Sum256(slices.Concat(forward, back))
	return change{patch: forward, id: string(sum[:])}, err
}
