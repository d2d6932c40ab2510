package reconciler

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// The delay limits the write rate if another controller keeps overwriting the status.
const overtakenRecheck = time.Second

// versions requeues an object whose resourceVersion is newer than the one that its last reconcile knew. That
// happens if a status write reported failure but was stored, arrived late, or came from a controller that has
// since been killed. The status would otherwise stay wrong, since the predicate drops status-only updates. The
// watch event of a successful write causes no reconcile.
type versions struct {
	mutex    sync.Mutex
	byObject map[types.NamespacedName]version
}

type version struct {
	// known is what the last reconcile read or wrote, and seen is the watch's latest.
	known, seen string
	reconciling bool
}

func (v version) overtaken() bool { return !v.reconciling && isNewer(v.seen, v.known) }

func isNewer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}

func (v *versions) edit(key types.NamespacedName, change func(*version)) (overtaken bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	edited := v.byObject[key]
	change(&edited)
	v.byObject[key] = edited
	return edited.overtaken()
}

// begin returns the version that the last reconcile left, if any.
func (v *versions) begin(key types.NamespacedName) (known string) {
	v.edit(key, func(e *version) { known, e.reconciling = e.known, true })
	return known
}

// end takes the object as the reconcile's last write left it.
func (v *versions) end(object client.Object, report *Report) {
	if v.edit(client.ObjectKeyFromObject(object), func(e *version) { e.known, e.reconciling = object.GetResourceVersion(), false }) {
		report.RecheckIn(overtakenRecheck)
	}
}

func (v *versions) forget(key types.NamespacedName) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	delete(v.byObject, key)
}

func (v *versions) handler() handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	return handler.Funcs{
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			key := client.ObjectKeyFromObject(e.ObjectNew)
			if v.edit(key, func(known *version) { known.seen = e.ObjectNew.GetResourceVersion() }) {
				q.AddAfter(reconcile.Request{NamespacedName: key}, overtakenRecheck)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) { v.forget(client.ObjectKeyFromObject(e.Object)) },
	}
}
