package publish

import (
	"context"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/routing/internal/meters"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// states holds the state of an owner's route, by the kind of each back end.
type states map[string]State

// routeGauge keeps one publisher's share of the gauge of routes. It is a source, to learn of deleted owners.
type routeGauge struct {
	source.SyncingSource
	owners    cache.Cache
	empty     client.Object
	ownerKind string

	mutex sync.Mutex
	// counted is nil unless the source runs, since deleted owners would otherwise never be removed.
	counted map[types.UID]states
}

func newRouteGauge(owners cache.Cache, empty client.Object, ownerKind string) *routeGauge {
	t := &routeGauge{owners: owners, empty: empty, ownerKind: ownerKind}
	t.SyncingSource = source.Kind[client.Object](owners, empty, handler.Funcs{
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) { t.set(e.Object.GetUID(), nil) },
		// After a broken watch, an owner that was deleted and made again arrives as an update.
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
			if e.ObjectOld.GetUID() != e.ObjectNew.GetUID() {
				t.set(e.ObjectOld.GetUID(), nil)
			}
		},
	})
	return t
}

func (t *routeGauge) Start(ctx context.Context, q queue) error {
	t.reset(map[types.UID]states{})
	context.AfterFunc(ctx, func() { t.reset(nil) })
	return t.SyncingSource.Start(ctx, q)
}

// record counts the owner's route. The owner may have been deleted during its reconcile, so record
// checks the cache afterwards, which is updated before the delete handler runs.
func (t *routeGauge) record(ctx context.Context, owner client.Object, now states) {
	if isNew := t.set(owner.GetUID(), now); !isNew {
		return
	}
	cached := t.empty.DeepCopyObject().(client.Object) //nolint:forcetypeassert // a copy has its original's type
	if t.owners.Get(ctx, client.ObjectKeyFromObject(owner), cached, client.UnsafeDisableDeepCopy) != nil || cached.GetUID() != owner.GetUID() {
		t.set(owner.GetUID(), nil)
	}
}

func (t *routeGauge) set(owner types.UID, now states) (isNew bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.counted == nil {
		return false
	}
	before, known := t.counted[owner]
	for backend, state := range now {
		if before[backend] != state {
			t.add(backend, state, 1)
		}
	}
	for backend, state := range before {
		if now[backend] != state {
			t.add(backend, state, -1)
		}
	}
	if len(now) == 0 {
		delete(t.counted, owner)
		return false
	}
	t.counted[owner] = now
	return !known
}

func (t *routeGauge) reset(to map[types.UID]states) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, before := range t.counted {
		for backend, state := range before {
			t.add(backend, state, -1)
		}
	}
	t.counted = to
}

func (t *routeGauge) add(backend string, state State, delta float64) {
	meters.Routes.WithLabelValues(t.ownerKind, backend, strings.ToLower(string(state))).Add(delta)
}
