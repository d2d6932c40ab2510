package owned

import (
	"context"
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
		MaxConcurrentReconciles: 1,
		SkipNameValidation:      new(true), // sets may differ only in their role
	})
	return err
}

func (s *Set[T]) forgetOwner(ctx context.Context, owner client.ObjectKey) {
	known := s.known.forget(owner)
	if s.orphans == nil || owner.Namespace == "" {
		return
	}
	// Until the cache can be read, each stray that it has seen is among the known children.
	children, _ := s.cachedStrays(ctx, owner)
	for _, child := range known {
		children = append(children, child.key)
	}
	for _, child := range children {
		if child.Namespace != owner.Namespace {
			s.orphans.Add(orphan{owner, child})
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
	return reconcile.Result{}, s.deleteRemote(ctx, lost.child, func(found T) bool { return s.controls(owner, found) || s.isStray(lost.owner, found) })
}
