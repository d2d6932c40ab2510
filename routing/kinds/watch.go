// Package kinds watches a kind that may be missing, forbidden, or installed later.
//
// A [Watch] starts an informer when the API server serves its kind and stops it when the kind goes.
// Either way it requeues every owner. It needs list and watch on the kind, and no rights on CRDs.
//
// It follows one version of a kind, in the namespaces in which the manager caches the owners.
// Installing CRDs, and choosing between versions, are not goals: make one Watch for each version.
package kinds

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/owners"
)

const (
	wantedCheckPeriod   = 3 * time.Second
	unwantedCheckPeriod = 30 * time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Options are the optional parts of a [Watch].
type Options struct {
	// Selector limits what is watched and cached. Default everything.
	Selector labels.Selector
	// AlsoIn are more namespaces to watch, for a manager that is limited to some. Default none.
	AlsoIn []string
	// Indexes are the fields that the cache can be listed by. Default none.
	Indexes map[string]client.IndexerFunc
	// Transform cuts an object down before it is cached, and may be given its own result again.
	// Default only managed fields are dropped.
	Transform toolscache.TransformFunc
	// Handler gets the events of the watched objects. Default none.
	Handler handler.EventHandler
	// Affects stands in for a Handler. When an object comes, changes or goes, the owners in the
	// namespace that it returns are requeued, or all owners if that is empty. Default none.
	Affects func(client.Object) (namespace string, affected bool)
	// Prepare runs each time the informer has synced, before [Watch.Reader] returns the cache. Default none.
	Prepare func(context.Context) error
	// Unwanted marks a kind that the controller can do without, such as one that is watched only to
	// clean up: its absence is not logged, and it is looked for less often.
	Unwanted bool
	// Quiet leaves it to the caller to log that the kind came or went.
	Quiet bool
}

// Watch follows one kind, with a cache of its own. It is a source for one controller.
type Watch struct {
	manager   manager.Manager
	owners    owners.Cache
	object    client.Object
	kind      schema.GroupVersionKind
	options   Options
	discovery *discovery.DiscoveryClient
	metadata  metadata.Interface
	log       logr.Logger

	state   atomic.Pointer[state]
	checked chan struct{}
	// asked is set once anyone has called Reader.
	asked atomic.Bool
}

var _ source.SyncingSource = (*Watch)(nil)

// state holds either the running cache or the reason why there is none.
type state struct {
	reader client.Reader
	stop   context.CancelCauseFunc
	err    error
}

var errUnchecked = fmt.Errorf("%w: it has not been looked for yet", ErrUnknown)

// NewWatch returns a watch on the kind of object, for the controller whose primary kind is that of
// owner. Both are empty objects, and object may be unstructured.
func NewWatch(mgr manager.Manager, owner, object client.Object, options Options) (*Watch, error) {
	kind, err := apiutil.GVKForObject(object, mgr.GetScheme())
	if err != nil {
		return nil, fmt.Errorf("watch %T: %w", object, err)
	}
	w := &Watch{
		manager: mgr, owners: owners.Cache{Manager: mgr, Empty: owner}, object: object, kind: kind, options: options,
		log:     mgr.GetLogger().WithValues("kind", kind.GroupKind().String(), "version", kind.Version),
		checked: make(chan struct{}),
	}
	if options.Handler == nil && options.Affects != nil {
		w.options.Handler = w.affectedOwners()
	}
	if options.Transform == nil {
		w.options.Transform = cache.TransformStripManagedFields()
	}
	w.state.Store(&state{err: fmt.Errorf("watch %s: %w", kind.Kind, errUnchecked)})
	if w.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient()); err != nil {
		return nil, fmt.Errorf("watch %s: %w", kind.Kind, err)
	}
	if w.metadata, err = metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient()); err != nil {
		return nil, fmt.Errorf("watch %s: %w", kind.Kind, err)
	}
	return w, nil
}

// Reader returns the kind's cache. The error is an [*UnavailableError] if the kind is known to be
// missing or forbidden. Any other error wraps [ErrUnknown]. When the answer changes, every owner is
// requeued.
func (w *Watch) Reader() (client.Reader, error) {
	w.asked.Store(true)
	current := w.state.Load()
	return current.reader, current.err
}

// Start follows the kind in the background until ctx ends. The controller calls it.
func (w *Watch) Start(ctx context.Context, q queue) error {
	go func() {
		defer func() { w.countMissing(w.state.Load().err, -1) }()
		for {
			err := w.follow(ctx, q)
			if ctx.Err() != nil {
				return
			}
			err = w.confirm(ctx, err)
			w.enter(ctx, q, state{err: err})
			period := wantedCheckPeriod
			if w.options.Unwanted && !errors.Is(err, ErrUnknown) {
				period = unwantedCheckPeriod
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(period):
			}
		}
	}()
	return nil
}

// WaitForSync returns once the cache is filled or the first attempt to fill it has failed, so that
// a missing kind never holds up the controller, which calls it.
func (w *Watch) WaitForSync(ctx context.Context) error {
	select {
	case <-w.checked:
		return nil
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil
		}
		return fmt.Errorf("fill the cache of %s: %w", w.kind.Kind, ctx.Err())
	}
}

// String names the watch in the controller's log.
func (w *Watch) String() string { return "optional kind " + w.kind.GroupKind().String() }

// follow runs an informer for as long as the kind can be watched, and returns why it cannot.
func (w *Watch) follow(parent context.Context, q queue) error {
	namespaces, err := w.check(parent)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)

	informers, err := cache.New(w.manager.GetConfig(), cache.Options{
		HTTPClient:           w.manager.GetHTTPClient(),
		Scheme:               w.manager.GetScheme(),
		Mapper:               w.manager.GetRESTMapper(),
		DefaultNamespaces:    namespaces,
		DefaultLabelSelector: w.options.Selector,
		DefaultTransform:     w.options.Transform,
		NewInformer:          w.newPagedInformer,
		DefaultWatchErrorHandler: func(ctx context.Context, reflector *toolscache.Reflector, err error) {
			// An outage leaves a filled cache in use, and the informer catches up afterwards.
			if notFilled := w.state.Load().err; notFilled != nil || !errors.Is(w.confirm(ctx, err), ErrUnknown) {
				stop(err)
				return
			}
			toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
		},
	})
	if err != nil {
		return err
	}
	if _, err := informers.GetInformer(ctx, w.object); err != nil {
		return err
	}
	for field, index := range w.options.Indexes {
		if err := informers.IndexField(ctx, w.object, field, index); err != nil {
			return err
		}
	}
	go func() { stop(informers.Start(ctx)) }()

	if err := w.fill(ctx, informers, q); err != nil {
		stop(err)
	}
	if ctx.Err() == nil {
		w.enter(ctx, q, state{reader: informers, stop: stop})
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (w *Watch) fill(ctx context.Context, informers cache.Cache, q queue) error {
	if !informers.WaitForCacheSync(ctx) {
		return ctx.Err()
	}
	if w.options.Handler != nil {
		events := source.Kind(informers, w.object, w.options.Handler)
		if err := events.Start(ctx, q); err != nil {
			return err
		}
		if err := events.WaitForSync(ctx); err != nil {
			return err
		}
	}
	if w.options.Prepare != nil {
		return w.options.Prepare(ctx)
	}
	return nil
}

func (w *Watch) affectedOwners() handler.EventHandler {
	enqueue := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		if namespace, affected := w.options.Affects(object); affected {
			return w.owners.Requests(ctx, namespace)
		}
		return nil
	})
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			// Every owner is reconciled anyway once the cache is filled.
			if !e.IsInInitialList {
				enqueue.Create(ctx, e, q)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			// The transform may have dropped all that changed.
			if !reflect.DeepEqual(unversioned(e.ObjectOld), unversioned(e.ObjectNew)) {
				enqueue.Update(ctx, e, q)
			}
		},
		DeleteFunc: enqueue.Delete,
	}
}

func unversioned(object client.Object) client.Object {
	object, _ = object.DeepCopyObject().(client.Object)
	object.SetResourceVersion("")
	return object
}

// enter records a state. If the state has changed, it logs that and requeues the owners.
func (w *Watch) enter(ctx context.Context, q queue, next state) {
	previous := w.state.Swap(&next)
	first := errors.Is(previous.err, errUnchecked)
	if !first && condition(previous.err) == condition(next.err) {
		return
	}
	w.countMissing(previous.err, -1)
	w.countMissing(next.err, 1)
	switch {
	case w.options.Unwanted || w.options.Quiet:
	case next.err != nil:
		w.log.Info("Kind is unavailable", "cause", next.err.Error())
	case !first:
		w.log.Info("Kind is available")
	}
	// A controller that was already running does not wait for the first check, and may have called Reader too
	// soon. A starting one is about to reconcile every owner anyway, and a requeue would put the existing owners
	// ahead of new ones.
	requeue := !first || w.asked.Load()
	if first {
		close(w.checked)
	}
	if requeue {
		for _, request := range w.owners.Requests(ctx, metav1.NamespaceAll) {
			q.Add(request)
		}
	}
}
