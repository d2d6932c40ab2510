// Package reconciler is the loop that all our controllers share: read the object, run the
// controller's step, and turn the step's [Report] into events and a retry.
package reconciler

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/host"
	"github.com/kubeflowrouting/kubeflow-routing/internal/preview"
)

const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 5 * time.Minute
	// The delay limits the write rate if another controller keeps overwriting the status.
	overtakenRecheck = time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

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
	// Ignore, if set, picks updates of the object that need no reconcile.
	Ignore func(before, after T) bool
	// Urgent, if set, picks the objects that a user is waiting for, which go first after a start.
	Urgent func(T) bool
	// Gone, if set, is told of an object that no longer exists.
	Gone func(types.NamespacedName)
	// TakeBack, if set, tells a dry run why Kubeflow's controller could not take the object back.
	TakeBack func(context.Context, T, *preview.Findings)
}

type runningLoop[T client.Object] struct {
	Loop[T]
	cache, server client.Reader
	kind          schema.GroupVersionKind
	queue         leaderQueue
	// missed has the resourceVersions that the cache lacked at the election. It is nil until they are known.
	missed atomic.Pointer[map[client.ObjectKey]string]
	// last maps an object's key to its lastReconcile, except during a reconcile.
	last sync.Map
}

// lastReconcile is what one reconcile of an object leaves for the next.
type lastReconcile struct {
	uid types.UID
	// version is the resourceVersion that it read or wrote.
	version  string
	warnings []warning
}

// Add adds the loop to the manager, or to the dry run that the manager was made for.
func Add[T client.Object](mgr manager.Manager, loop Loop[T]) error {
	if dryRun, ok := host.Of(mgr).Manager.(*preview.Manager); ok {
		dryRun.Loops = append(dryRun.Loops, preview.Loop{Empty: loop.Empty, Sources: loop.Sources, Reconcile: loop.preview})
		return nil
	}
	kind, err := mgr.GetClient().GroupVersionKindFor(loop.Empty)
	if err != nil {
		return err
	}
	l := &runningLoop[T]{Loop: loop, cache: mgr.GetClient(), server: mgr.GetAPIReader(), kind: kind, queue: leaderQueue{mgr: mgr}}
	if !host.Of(mgr).LeaderElection {
		l.missed.Store(&map[client.ObjectKey]string{})
	}
	options := Fair(l.server, mgr.GetControllerOptions().MaxConcurrentReconciles, func(request reconcile.Request) string { return request.Namespace })
	options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, slowestRetry)
	options.EnableWarmup = new(true)
	newFairQueue := options.NewQueue
	options.NewQueue = func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) queue {
		l.queue.PriorityQueue = newFairQueue(name, limiter).(priorityqueue.PriorityQueue[reconcile.Request]) //nolint:forcetypeassert // as Fair's is
		return l.queue
	}
	build := builder.ControllerManagedBy(mgr).WithOptions(options).
		For(loop.Empty, builder.WithPredicates(predicate.Funcs{UpdateFunc: l.needsReconcile})).
		WatchesRawSource(source.Func(func(ctx context.Context, _ queue) error {
			go l.takeOver(ctx, mgr)
			return nil
		}))
	for _, watched := range loop.Sources {
		build = build.WatchesRawSource(watched)
	}
	return build.Complete(l)
}

func (l *runningLoop[T]) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	stored, _ := l.last.LoadAndDelete(key)
	last, _ := stored.(lastReconcile)
	object, err := l.read(ctx, key, last.version)
	if apierrors.IsNotFound(err) {
		if l.Gone != nil {
			l.Gone(key)
		}
		return reconcile.Result{}, nil
	}
	if err != nil {
		l.last.Store(key, last)
		return reconcile.Result{}, err
	}

	report := &Report{}
	if last.uid == object.GetUID() {
		report.before = last.warnings
	}
	l.Step(ctx, object, report)
	report.announce(ctx, l.Events, object)
	l.last.Store(key, lastReconcile{uid: object.GetUID(), version: object.GetResourceVersion(), warnings: report.warnings})
	// needsReconcile has ignored the status updates during the reconcile.
	if isNewer(l.cachedVersion(ctx, key), object.GetResourceVersion()) {
		report.RecheckIn(overtakenRecheck)
	}
	if len(report.errs) == 0 {
		return reconcile.Result{RequeueAfter: report.recheck}, nil
	}
	// controller-runtime ignores RequeueAfter beside an error, and culling must not wait for the backoff.
	if report.recheck > 0 {
		l.queue.AddAfter(request, report.recheck)
	}
	return reconcile.Result{}, errors.Join(report.errs...)
}

// read asks the API server if the cache lacks the last reconcile's write. Otherwise a child's event would find
// the old status, and write the new one again. It also asks if the cache may lack what the last leader saw.
func (l *runningLoop[T]) read(ctx context.Context, key client.ObjectKey, known string) (T, error) {
	object, missed := l.empty(), l.missed.Load()
	if err := l.cache.Get(ctx, key, object); err != nil {
		return object, err
	}
	cached := object.GetResourceVersion()
	if missed != nil && !isNewer((*missed)[key], cached) && !isNewer(known, cached) {
		return object, nil
	}
	object = l.empty()
	return object, l.server.Get(ctx, key, object)
}

func (l *runningLoop[T]) empty() T {
	return l.Empty.DeepCopyObject().(T) //nolint:forcetypeassert // a copy has its original's type
}

// cachedVersion is empty if the cache lacks the object.
func (l *runningLoop[T]) cachedVersion(ctx context.Context, key client.ObjectKey) string {
	cached := l.empty()
	_ = l.cache.Get(ctx, key, cached, client.UnsafeDisableDeepCopy)
	return cached.GetResourceVersion()
}

// needsReconcile is false for a change of only the status, since our own writes would bypass the backoff of an
// object that keeps failing. It requeues the object with a delay if the last reconcile did not know that version:
// the write reported failure but was stored, arrived late, or came from a controller that has since been killed.
func (l *runningLoop[T]) needsReconcile(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(T), e.ObjectNew.(T) //nolint:forcetypeassert // the watch is of Empty's type
	if l.Ignore != nil && l.Ignore(before, after) {
		return false
	}
	key := client.ObjectKeyFromObject(after)
	stored, _ := l.last.Load(key)
	if last, _ := stored.(lastReconcile); isNewer(after.GetResourceVersion(), last.version) {
		l.queue.AddAfter(reconcile.Request{NamespacedName: key}, overtakenRecheck)
	}
	resync := before.GetResourceVersion() == after.GetResourceVersion()
	return resync || before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(before.GetAnnotations(), after.GetAnnotations())
}

// isNewer is false if either version is empty.
func isNewer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}
