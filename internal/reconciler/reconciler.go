// Package reconciler is the loop that all our controllers share: read the object, run the
// controller's step, and turn the step's [Report] into events and a retry.
package reconciler

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
)

const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 5 * time.Minute
)

// Loop describes one controller.
type Loop[T client.Object] struct {
	// Empty gives the kind.
	Empty T
	// Events receives the warnings.
	Events *events.Writer
	// Sources requeue objects, besides their own changes.
	Sources []source.Source
	// Step reconciles one object, which may be terminating. It writes the status through that object.
	Step func(context.Context, T, *Report)
	// Gone, if set, is told of an object that no longer exists.
	Gone func(types.NamespacedName)
	// TakeBack, if set, tells a dry run why Kubeflow's controller could not take the object back.
	TakeBack func(context.Context, T, *preview.TakeBack)
}

// Add adds the loop to the manager, or to the dry run that the manager was made for.
func Add[T client.Object](mgr manager.Manager, loop Loop[T]) error {
	if run := preview.Of(mgr); run != nil {
		run.Add(loop.previewed())
		return nil
	}
	warnings := &announcer{events: loop.Events, current: map[types.NamespacedName]history{}}
	options := Fair(mgr.GetControllerOptions().MaxConcurrentReconciles, func(request reconcile.Request) string { return request.Namespace })
	options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, slowestRetry)
	build := builder.ControllerManagedBy(mgr).For(loop.Empty, builder.WithPredicates(notOnlyStatus())).WithOptions(options)
	stored := &versions{byObject: map[types.NamespacedName]version{}}
	build = build.Watches(loop.Empty, stored.handler())
	var queue workqueue.TypedRateLimitingInterface[reconcile.Request]
	build = build.WatchesRawSource(source.Func(func(_ context.Context, started workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		queue = started
		return nil
	}))
	for _, watched := range loop.Sources {
		build = build.WatchesRawSource(watched)
	}
	return build.Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		object, err := read(ctx, mgr, loop.Empty, request.NamespacedName, stored.begin(request.NamespacedName))
		if err != nil {
			if apierrors.IsNotFound(err) {
				warnings.take(request.NamespacedName)
				stored.forget(request.NamespacedName)
				if loop.Gone != nil {
					loop.Gone(request.NamespacedName)
				}
			}
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		report := &Report{before: warnings.recall(object)}
		loop.Step(ctx, object, report)
		stored.end(object, report)
		warnings.announce(ctx, object, report)
		if len(report.errs) > 0 {
			// controller-runtime ignores RequeueAfter beside an error, and culling must not wait for the backoff.
			if report.recheck > 0 {
				queue.AddAfter(request, report.recheck)
			}
			return reconcile.Result{}, errors.Join(report.errs...)
		}
		return reconcile.Result{RequeueAfter: report.recheck}, nil
	}))
}

// read asks the API server if the cache lacks the last reconcile's write. Otherwise a child's event
// would find the old status, and write the new one again.
//
//nolint:forcetypeassert // a copy has its original's type
func read[T client.Object](ctx context.Context, mgr manager.Manager, empty T, key client.ObjectKey, lastWritten string) (T, error) {
	object := empty.DeepCopyObject().(T)
	if err := mgr.GetClient().Get(ctx, key, object); err != nil || !isNewer(lastWritten, object.GetResourceVersion()) {
		return object, err
	}
	object = empty.DeepCopyObject().(T)
	return object, mgr.GetAPIReader().Get(ctx, key, object)
}

// notOnlyStatus drops the watch events of our own status writes, which would bypass the backoff of an object
// that keeps failing.
func notOnlyStatus() predicate.Predicate {
	return predicate.Or[client.Object](
		predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}, predicate.AnnotationChangedPredicate{},
		predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
			resync := e.ObjectOld.GetResourceVersion() == e.ObjectNew.GetResourceVersion()
			return resync || e.ObjectOld.GetUID() != e.ObjectNew.GetUID()
		}},
	)
}
