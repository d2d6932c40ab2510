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
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
			s.known.forget(client.ObjectKeyFromObject(e.Object))
		},
	}))
	if err := deletedOwners.Start(ctx, q); err != nil {
		return err
	}
	return s.watch.Start(ctx, q)
}

// WaitForSync returns once the children are known, or known to be out of reach. The controller calls it.
func (s *Set[T]) WaitForSync(ctx context.Context) error { return s.watch.WaitForSync(ctx) }

// String names the set in the controller's log.
func (s *Set[T]) String() string { return "children of kind " + s.kind.Kind }

func (s *Set[T]) childEvents() handler.EventHandler {
	enqueue := handler.EnqueueRequestsFromMapFunc(s.possibleOwners)
	return handler.Funcs{CreateFunc: enqueue.Create, UpdateFunc: enqueue.Update, DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) {
		for _, owner := range s.possibleOwners(ctx, e.Object) {
			if err := s.manager.GetCache().Get(ctx, owner.NamespacedName, clone(s.owners.Empty)); apierrors.IsNotFound(err) {
				s.known.forget(owner.NamespacedName)
			} else {
				// A child that only lost our label looks deleted too, so the next List asks the API server.
				s.known.edit(owner.NamespacedName, func(r *ownerRecord) { r.add(e.Object.GetName(), "") })
			}
		}
		enqueue.Delete(ctx, e, q)
	}}
}

func (s *Set[T]) possibleOwners(ctx context.Context, child client.Object) []reconcile.Request {
	switch name, mayBeChild := s.ownerName(child); {
	case !mayBeChild:
		return nil
	case name == "":
		return s.owners.Requests(ctx, child.GetNamespace())
	default:
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: child.GetNamespace(), Name: name}}}
	}
}
