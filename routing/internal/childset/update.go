package childset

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
	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// Update patches a child that List returned, if change reports that it changed it or if it has yet to be adopted.
func (c *Children[T]) Update(ctx context.Context, live T, change func(target T) bool) (Applied[T], error) {
	return c.update(ctx, Child[T]{Copy: func(_, target T) bool { return change(target) }}, live)
}

func (c *Children[T]) update(ctx context.Context, child Child[T], live T) (Applied[T], error) {
	key, isChild := client.ObjectKeyFromObject(live), c.isChild(live)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if !isChild {
			return ErrNameTaken
		}
		stored, err := c.patch(ctx, child, live)
		if apierrors.IsConflict(err) {
			var readErr error
			if stored, readErr = c.read(ctx, key); readErr != nil {
				return readErr
			}
		}
		if client.Object(stored) != client.Object(live) {
			live, isChild = stored, c.isChild(stored)
		}
		return err
	})
	switch {
	case apierrors.IsNotFound(err):
		isChild, err = false, ErrBeingDeleted
	case err == nil && !isChild:
		err = ErrNameTaken // a webhook has changed its marks
	}
	if err != nil {
		err = fmt.Errorf("update %s %s: %w", c.kind.Kind, key.Name, err)
	}
	if !isChild {
		return Applied[T]{}, err
	}
	return Applied[T]{Object: live}, err
}

// patch sends only the difference. An update would also erase the fields of a newer API server
// that our types lack, and in a pod template that restarts the pod.
func (c *Children[T]) patch(ctx context.Context, child Child[T], live T) (T, error) {
	if c.Check != nil {
		if err := c.Check(ctx, live); err != nil {
			return live, err
		}
	}
	wanted, sent, err := c.changeTo(child, live)
	if err != nil || sent.sets == "" {
		return live, err
	}
	key := client.ObjectKeyFromObject(live)
	if dropped := c.editChild(key, func(*record) {}).droppedByServer; dropped != nil && *dropped == sent {
		return live, nil
	}
	repair := repairKey{c.owner.GetUID(), key, "patch"}
	if c.backoff.isBackingOff(repair, sent.sets) {
		meters.HeldBack.WithLabelValues(c.kind.Kind).Inc()
		return live, ErrContested
	}
	// Adopting a child that a deleted owner has orphaned would get it collected after all.
	if !c.controls(live) {
		if err := c.confirmOwnerExists(ctx); err != nil {
			return live, err
		}
	}
	c.beginWrite(key, false)
	err = c.owners.Client.Patch(ctx, wanted, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
	if meters.CountWrite(c.kind.Kind, "patch", err) != nil {
		return live, err
	}
	c.endWrite(wanted)

	_, left, err := c.changeTo(child, wanted)
	switch {
	case left.sets == sent.sets && (child.Insist == nil || !child.Insist(wanted)):
		c.editChild(key, func(r *record) { r.droppedByServer = &left })
		log.FromContext(ctx).Info("The API server did not keep a change; leaving the child as it is", "kind", c.kind.Kind, "child", key.Name)
	case wanted.GetResourceVersion() != live.GetResourceVersion():
		c.backoff.count(repair, sent.sets)
	}
	return wanted, err
}

// change identifies a patch, by hashes of the values that it sets and of those that it replaces.
type change struct{ sets, replaces string }

// changeTo returns the child as it should be. The change is empty if that needs no write.
func (c *Children[T]) changeTo(child Child[T], live T) (T, change, error) {
	wanted := watch.Clone(live)
	if copied := child.Copy(child.Desired, wanted); !copied && !c.needsMark(wanted) {
		return live, change{}, nil
	}
	c.mark(wanted)
	forward, forwardErr := client.MergeFrom(live).Data(wanted)
	back, backErr := client.MergeFrom(wanted).Data(live)
	sets, replaces := sha256.Sum256(forward), sha256.Sum256(back)
	return wanted, change{string(sets[:]), string(replaces[:])}, errors.Join(forwardErr, backErr)
}
