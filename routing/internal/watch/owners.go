// Package watch connects the library to a controller. [Owners] is the source that the controller starts,
// and holds all that is remembered of each owner. A [Kind] caches another kind, which may be missing.
package watch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Queue is a controller's queue.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Owners follows the objects of a controller's own kind.
type Owners struct {
	// Manager is nil in an importer's test. Nothing is then cached, remembered or requeued.
	Manager manager.Manager
	Client  client.Client
	// Server reads past every cache.
	Server client.Reader
	Kind   schema.GroupVersionKind
	// Namespaced is known once a Kind has started.
	Namespaced bool
	// RequeueAll also requeues the owners that no reconcile has passed to [Owners.Track].
	RequeueAll bool
	// OnDelete is set before the start.
	OnDelete []func(*Owner)

	empty client.Object
	kinds []*Kind
	// namespaces are those in which the manager caches owners, or nil for all.
	namespaces []string
	synced     chan struct{}
	retrying   atomic.Bool

	mutex   sync.Mutex
	queue   Queue
	records map[string]map[string]*Owner
}

// NewOwners returns the owners of the same kind as the empty object.
func NewOwners(mgr manager.Manager, empty client.Object) (*Owners, error) {
	o, err := WithoutManager(mgr.GetClient(), empty)
	o.Manager, o.Server = mgr, mgr.GetAPIReader()
	return o, err
}

// WithoutManager is [NewOwners] for a caller that has only a client.
func WithoutManager(c client.Client, empty client.Object) (*Owners, error) {
	kind, err := c.GroupVersionKindFor(empty)
	if err != nil {
		err = fmt.Errorf("look up the owner's kind: %w", err)
	}
	return &Owners{Client: c, Server: c, Kind: kind, empty: empty, synced: make(chan struct{}), records: map[string]map[string]*Owner{}}, err
}

// Start follows the owners and each [Kind] in the background, until ctx ends.
func (o *Owners) Start(ctx context.Context, queue Queue) error {
	if o.Manager == nil {
		return errors.New("it was made without a manager, so it cannot watch")
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.queue != nil {
		return errors.New("it is a source for one controller, and has been started already")
	}
	o.queue = queue
	go func() {
		// The owners' own CRD may not be installed yet. The controller's source for it logs that.
		var owners toolscache.ResourceEventHandlerRegistration
		err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (_ bool, err error) {
			owners, err = o.follow(ctx)
			return err == nil, nil
		})
		if err != nil {
			return
		}
		for _, kind := range o.kinds {
			kind.start(ctx)
		}
		if await(ctx, owners.HasSynced) == nil {
			close(o.synced)
		}
	}()
	return nil
}

func (o *Owners) follow(ctx context.Context) (toolscache.ResourceEventHandlerRegistration, error) {
	informer, err := o.Manager.GetCache().GetInformer(ctx, o.empty, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, err
	}
	if o.Namespaced, err = o.Client.IsObjectNamespaced(o.empty); err != nil {
		return nil, err
	}
	if o.Namespaced {
		o.namespaces = namespacesOf(informer)
	}
	return informer.AddEventHandler(onChange(o.observe))
}

// namespacesOf reads the keys of the map in which controller-runtime keeps an informer for each namespace,
// since a manager does not give out its cache's options. Should that field go, the answer is all namespaces,
// and a controller without a ClusterRole reports its kinds as forbidden.
func namespacesOf(informer cache.Informer) (namespaces []string) {
	fields := reflect.Indirect(reflect.ValueOf(informer))
	if fields.Kind() != reflect.Struct || fields.FieldByName("namespaceToInformer").Kind() != reflect.Map {
		return nil
	}
	for _, key := range fields.FieldByName("namespaceToInformer").MapKeys() {
		namespaces = append(namespaces, key.String())
	}
	if slices.Contains(namespaces, metav1.NamespaceAll) {
		return nil
	}
	return namespaces
}

// WaitForSync returns once each [Kind] is cached or has failed once, so that a missing kind never holds
// up the controller.
func (o *Owners) WaitForSync(ctx context.Context) error {
	err := await(ctx, func() bool {
		return IsClosed(o.synced) && !slices.ContainsFunc(o.kinds, (*Kind).isUnchecked)
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		return fmt.Errorf("fill the caches for each %s: %w", o.Kind.Kind, err)
	}
	return nil
}

// IsClosed does not wait.
func IsClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// await asks more often than client-go's WaitForCacheSync, whose 100 ms would add up at each start.
func await(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return done(), nil })
}

// Started reports whether a controller has started the source, if it has to.
func (o *Owners) Started() bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.queue != nil || o.Manager == nil
}

// Requeue requeues a tracked owner. Without a name it requeues those in the namespace, and without either, all.
func (o *Owners) Requeue(key client.ObjectKey) {
	var requests []reconcile.Request
	o.Each(key, func(record *Owner, _ client.Object) {
		if record.tracked != "" || o.RequeueAll {
			requests = append(requests, reconcile.Request{NamespacedName: record.Key})
		}
	})
	for _, request := range requests {
		o.queue.Add(request)
	}
}

// retryAll is for a read that failed although the kind is watched, since callers count on being requeued.
func (o *Owners) retryAll() {
	if o.Manager != nil && !o.retrying.Swap(true) {
		time.AfterFunc(wantedCheckPeriod, func() {
			o.retrying.Store(false)
			o.Requeue(client.ObjectKey{})
		})
	}
}

// RequeueAfter reports whether the owner will come back, which it does not in a dry run or without a manager.
func (o *Owners) RequeueAfter(key types.NamespacedName, delay time.Duration) bool {
	if o.Manager == nil || o.queue.ShuttingDown() {
		return false
	}
	o.queue.AddAfter(reconcile.Request{NamespacedName: key}, delay)
	return true
}
