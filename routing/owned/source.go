package owned

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const scanPageSize = 500

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Start watches the children until ctx ends. The controller calls it.
func (s *Set[T]) Start(ctx context.Context, q queue) error {
	deletedOwners := source.Kind[client.Object](s.manager.GetCache(), s.emptyOwner, handler.Funcs{
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, _ queue) { s.forgetUncached(ctx, e.Object) },
	})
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
	// EnqueueRequestForOwner would ask the REST mapper at every event, which costs more than the event.
	enqueue := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, child client.Object) []reconcile.Request {
		if owner := s.ownerOf(child); owner != nil {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: child.GetNamespace(), Name: owner.Name}}}
		}
		return nil
	})
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			s.record(e.Object)
			owner := s.ownerOf(e.Object)
			if owner == nil {
				return
			}
			s.creates.after(childKey{owner.UID, e.Object.GetName()}, func() {
				if s.ledger.get(owner.UID, e.Object.GetName()).created != e.Object.GetResourceVersion() {
					enqueue.Create(ctx, e, q)
				}
			})
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			s.record(e.ObjectNew)
			if s.ownerOf(e.ObjectNew) == nil {
				s.forgetIfOwnerIsGone(ctx, e.ObjectOld)
			}
			enqueue.Update(ctx, e, q)
		},
		// A child that only lost our label looks deleted too, so its owner's next List asks the server.
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) {
			s.forgetIfOwnerIsGone(ctx, e.Object)
			enqueue.Delete(ctx, e, q)
		},
	}
}

// ownerOf returns the child's controller if that is of the set's owner kind, in any version.
func (s *Set[T]) ownerOf(child metav1.Object) *metav1.OwnerReference {
	ref := metav1.GetControllerOfNoCopy(child)
	if ref == nil || schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() != s.ownerKind.GroupKind() {
		return nil
	}
	return ref
}

func (s *Set[T]) record(child client.Object) {
	if owner := s.ownerOf(child); owner != nil {
		s.ledger.heardOf(owner.UID, child)
	}
}

// forgetUncached keeps the children whose own events are still to come. An owner that only left a
// filtered cache looks deleted too, and its controller must still be able to remove them.
func (s *Set[T]) forgetUncached(ctx context.Context, owner client.Object) {
	for _, known := range s.ledger.childrenOf(owner.GetUID()) {
		if s.CachedOwner(ctx, client.ObjectKey{Namespace: owner.GetNamespace(), Name: known.name}) != owner.GetName() {
			s.ledger.forget(owner.GetUID(), known.name)
		}
	}
}

func (s *Set[T]) forgetIfOwnerIsGone(ctx context.Context, child client.Object) {
	ref := s.ownerOf(child)
	if ref == nil {
		return
	}
	owner := clone(s.emptyOwner)
	err := s.manager.GetCache().Get(ctx, client.ObjectKey{Namespace: child.GetNamespace(), Name: ref.Name}, owner)
	if apierrors.IsNotFound(err) || err == nil && owner.GetUID() != ref.UID {
		s.ledger.forget(ref.UID, child.GetName())
	}
}

// findUnlabelled records the children that the cache cannot see. It writes nothing, so that taking
// a child over needs only the one patch that its owner's reconcile makes.
func (s *Set[T]) findUnlabelled(ctx context.Context) error {
	unlabelled, err := labels.NewRequirement(OwnerKindLabel, selection.NotEquals, []string{s.label})
	if err != nil {
		return err
	}
	selector := client.MatchingLabelsSelector{Selector: labels.NewSelector().Add(*unlabelled)}
	for next := ""; ; {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(s.kind.GroupVersion().WithKind(s.kind.Kind + "List"))
		if err := s.server.List(ctx, page, selector, client.Limit(scanPageSize), client.Continue(next)); err != nil {
			return fmt.Errorf("list the unlabelled objects: %w", err)
		}
		for i := range page.Items {
			s.record(&page.Items[i])
		}
		if next = page.Continue; next == "" {
			return nil
		}
	}
}
