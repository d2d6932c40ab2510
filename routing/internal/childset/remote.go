package childset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/watch"
)

// orphan is a child in another namespace than its owner, which has left the cache.
type orphan struct{ owner, child client.ObjectKey }

// addCollector runs a controller that does for orphans what the garbage collector does for other children.
// The cache's first list shows every child, so those whose owner went while nothing ran are found too.
func (s *Set[T]) addCollector() error {
	s.orphans = workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[orphan]())
	s.owners.OnDelete = append(s.owners.OnDelete, s.queueOrphans)
	_, err := controller.NewTyped(strings.ToLower(s.owners.Kind.Kind)+"-collector", s.owners.Manager, controller.TypedOptions[orphan]{
		Reconciler: reconcile.TypedFunc[orphan](s.reconcileOrphan),
		NewQueue: func(string, workqueue.TypedRateLimiter[orphan]) workqueue.TypedRateLimitingInterface[orphan] {
			return s.orphans
		},
		MaxConcurrentReconciles: 1,
		NeedLeaderElection:      ptr.To(false),
		SkipNameValidation:      ptr.To(true), // each set has one
	})
	return err
}

func (s *Set[T]) queueOrphans(owner *watch.Owner) {
	s.recordCached(owner)
	watch.Edit(owner, s, func(k *known) {
		for _, r := range k.children {
			if owner.Key.Namespace != "" && r.key.Namespace != owner.Key.Namespace {
				s.orphans.Add(orphan{owner.Key, r.key})
			}
		}
	})
}

// reconcileOrphan leaves the work to the leader. A standby only keeps an orphan queued while it is cached and its
// owner is not, or its queue would grow with every owner that is ever deleted.
func (s *Set[T]) reconcileOrphan(ctx context.Context, lost orphan) (reconcile.Result, error) {
	if watch.IsClosed(s.owners.Manager.Elected()) {
		return reconcile.Result{}, s.collect(ctx, lost)
	}
	isGone := s.kind.Err(lost.child.Namespace) == nil && s.kind.Cached(lost.child) == nil
	if !isGone && s.owners.Lacks(lost.owner) {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	return reconcile.Result{}, nil
}

// collect asks the API server, since an owner also leaves the cache by losing a label.
func (s *Set[T]) collect(ctx context.Context, lost orphan) error {
	if owner, err := s.ownerOnServer(ctx, lost.owner); err != nil || owner.UID != "" {
		return err
	}
	return s.deleteRemote(ctx, lost.child, func(found T) bool {
		return slices.Contains(s.Namespaces, found.GetNamespace()) && s.hasRemoteMark(lost.owner, found) || s.isStray(lost.owner, found)
	})
}

// Sweep collects the orphans now, for a program that does not start the manager.
func (s *Set[T]) Sweep(ctx context.Context) error {
	var errs []error
	for s.orphans != nil && s.orphans.Len() > 0 {
		lost, _ := s.orphans.Get()
		errs = append(errs, s.collect(ctx, lost))
		s.orphans.Done(lost)
	}
	return errors.Join(errs...)
}

// isStray reports whether the object is a child that earlier settings put in another namespace, where it is
// named "<the owner's namespace>.<name>".
//
// Nothing says that tenants cannot write there. So a stray is only ever deleted, and never updated or
// counted: whoever forges one loses that object, and gains nothing. A copy is no stray, since the mark
// holds the object's own namespace and name.
func (s *Set[T]) isStray(owner client.ObjectKey, found metav1.Object) bool {
	return s.isNamedAsStray(owner, found) && found.GetLabels()[OwnerKindLabel] == s.label && s.hasRemoteMark(owner, found)
}

// isNamedAsStray needs no more than a stub has.
func (s *Set[T]) isNamedAsStray(owner client.ObjectKey, found metav1.Object) bool {
	if !s.Remote || !isRemote(owner, found) || slices.Contains(s.Namespaces, found.GetNamespace()) {
		return false
	}
	hashed := hashedName(owner.Namespace, "")
	return strings.HasPrefix(found.GetName(), owner.Namespace+".") || strings.HasPrefix(found.GetName(), hashed[:len(hashed)-hashLength])
}

// PruneStrays removes the strays of the owner, or of an earlier owner of its name.
func (c *Children[T]) PruneStrays(ctx context.Context) (err error) {
	isStray := func(found T) bool { return c.isStray(c.record.Key, found) }
	for _, cached := range c.kind.Summaries(c.record.Key.String()) {
		if c.isNamedAsStray(c.record.Key, cached) {
			err = errors.Join(err, c.deleteRemote(ctx, client.ObjectKeyFromObject(cached), isStray))
		}
	}
	return err
}

// deleteRemote reads the object from the API server, and deletes it if it is still the child.
func (s *Set[T]) deleteRemote(ctx context.Context, key client.ObjectKey, isChild func(T) bool) error {
	found := watch.Clone(s.empty)
	err := s.owners.Server.Get(ctx, key, found)
	if err == nil && found.GetDeletionTimestamp() == nil && isChild(found) {
		err = s.deleteIf(ctx, found, client.Preconditions{UID: ptr.To(found.GetUID())})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("delete %s %s: %w", s.kind.Kind, key, err)
	}
	return nil
}
