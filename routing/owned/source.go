package owned

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Start watches the children until ctx ends. The controller calls it.
func (s *Set[T]) Start(ctx context.Context, q queue) error {
	deletedOwners := source.Kind(s.manager.GetCache(), s.owners.Empty, handler.EventHandler(handler.Funcs{
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, _ queue) {
			s.forgetOwner(ctx, client.ObjectKeyFromObject(e.Object))
		},
	}))
	if err := deletedOwners.Start(ctx, q); err != nil {
		return err
	}
	return s.watch.Start(ctx, q)
}

// WaitForSync returns once the cache has synced, or the kind is found missing or forbidden. The
// controller calls it.
func (s *Set[T]) WaitForSync(ctx context.Context) error { return s.watch.WaitForSync(ctx) }

// String names the set in the controller's log.
func (s *Set[T]) String() string { return "children of kind " + s.kind.Kind }

func (s *Set[T]) childEvents() handler.EventHandler {
	enqueue := handler.EnqueueRequestsFromMapFunc(s.possibleOwners)
	return handler.Funcs{CreateFunc: enqueue.Create, UpdateFunc: enqueue.Update, DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) {
		// A child that only lost our label looks deleted too, so the next List asks the API server.
		for _, owner := range s.possibleOwners(ctx, e.Object) {
			s.remember(ctx, owner.NamespacedName, e.Object, "")
		}
		enqueue.Delete(ctx, e, q)
	}}
}

func (s *Set[T]) possibleOwners(ctx context.Context, child client.Object) []reconcile.Request {
	switch owner, mayBeChild := s.ownerOf(child); {
	case !mayBeChild || s.isInForeignNamespace(owner, child.GetNamespace()) && !s.isStray(owner, child):
		return nil
	case owner.Name == "":
		return s.owners.Requests(ctx, owner.Namespace)
	case owner.Namespace != "" && owner.Namespace != child.GetNamespace() && !s.remember(ctx, owner, child, child.GetResourceVersion()):
		return nil
	default:
		return []reconcile.Request{{NamespacedName: owner}}
	}
}

// remember records a child, and reports whether its owner is cached. It looks at the owner second, so
// that a deletion in between is not missed.
func (s *Set[T]) remember(ctx context.Context, owner client.ObjectKey, child client.Object, version string) bool {
	s.known.edit(owner, func(r *ownerRecord) { r.add(client.ObjectKeyFromObject(child), version) })
	err := s.manager.GetCache().Get(ctx, owner, clone(s.owners.Empty), client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) {
		s.forgetOwner(ctx, owner)
	} else if err != nil {
		s.known.forget(owner) // its namespace is another manager's
	}
	return err == nil
}
