package owned

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// orphan is a child in another namespace than its owner, which has left the cache.
type orphan struct{ owner, child client.ObjectKey }

// addCollector runs a controller that does for orphans what the garbage collector does for other children.
// The cache's first list shows every child, so those whose owner went while nothing ran are found too.
func (s *Set[T]) addCollector() error {
	s.orphans = workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[orphan]())
	_, err := controller.NewTyped(strings.ToLower(s.ownerKind.Kind+"-"+s.kind.Kind)+"-collector", s.manager, controller.TypedOptions[orphan]{
		Reconciler: reconcile.TypedFunc[orphan](s.collect),
		NewQueue: func(string, workqueue.TypedRateLimiter[orphan]) workqueue.TypedRateLimitingInterface[orphan] {
			return s.orphans
		},
		SkipNameValidation: new(true), // sets may differ only in their role
	})
	return err
}

func (s *Set[T]) forgetOwner(owner client.ObjectKey) {
	for _, child := range s.known.forget(owner) {
		if owner.Namespace != "" && owner.Namespace != child.key.Namespace && slices.Contains(s.options.AlsoIn, child.key.Namespace) {
			s.orphans.Add(orphan{owner, child.key})
		}
	}
}

// collect asks the API server, since an owner also leaves the cache by losing a label.
func (s *Set[T]) collect(ctx context.Context, lost orphan) (reconcile.Result, error) {
	owner, err := s.readOwner(ctx, lost.owner)
	if !apierrors.IsNotFound(err) {
		return reconcile.Result{}, err
	}
	owner.Namespace, owner.Name = lost.owner.Namespace, lost.owner.Name
	child := clone(s.empty)
	if err = s.manager.GetAPIReader().Get(ctx, lost.child, child); err == nil && s.controls(owner, child) {
		err = s.deleteIf(ctx, child, client.Preconditions{UID: new(child.GetUID())})
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}
