package reconciler

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/internal/host"
)

const pageSize = 500

// leaderQueue stays empty on a standby, which fills its caches while it waits for the lease.
type leaderQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	mgr manager.Manager
}

func (q leaderQueue) Add(request reconcile.Request) { q.AddAfter(request, 0) }

func (q leaderQueue) AddAfter(request reconcile.Request, delay time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: delay}, request)
}

func (q leaderQueue) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	if host.Leads(q.mgr) {
		q.PriorityQueue.AddWithOpts(options, requests...)
	}
}

// takeOver waits for the lease, and then makes up for what the queue has dropped.
func (l *runningLoop[T]) takeOver(ctx context.Context, mgr manager.Manager) {
	select {
	case <-mgr.Elected():
	case <-ctx.Done():
	}
	for _, step := range []func(context.Context, manager.Manager) error{l.queueAll, l.findStale} {
		// The controller's own watch logs why the kind cannot be read.
		_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) { return step(ctx, mgr) == nil, nil })
	}
}

//nolint:forcetypeassert // the list and its items are of Empty's kind
func (l *runningLoop[T]) queueAll(ctx context.Context, mgr manager.Manager) error {
	if _, err := mgr.GetCache().GetInformer(ctx, l.Empty); err != nil {
		return err
	}
	list, err := mgr.GetScheme().New(l.listKind)
	if err != nil {
		return err
	}
	if err := l.cache.List(ctx, list.(client.ObjectList), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		priority := handler.LowPriority
		if l.Urgent != nil && l.Urgent(item.(T)) {
			priority = 0
		}
		l.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(item.(T))})
		return nil
	})
}

// findStale records the objects of which the last leader may have seen a newer version than our cache has.
// Acting on the older one could stop or restart a pod.
func (l *runningLoop[T]) findStale(ctx context.Context, _ manager.Manager) error {
	for next := ""; l.mayBeStale.Load(); {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(l.listKind)
		if err := l.server.List(ctx, page, client.Limit(pageSize), client.Continue(next)); err != nil {
			return err
		}
		for _, stored := range page.Items {
			key, cached := client.ObjectKeyFromObject(&stored), l.empty()
			if l.cache.Get(ctx, key, cached, client.UnsafeDisableDeepCopy) == nil && isNewer(stored.ResourceVersion, cached.GetResourceVersion()) {
				l.last.LoadOrStore(key, lastReconcile{version: stored.ResourceVersion})
			}
		}
		next = page.Continue
		l.mayBeStale.Store(next != "")
	}
	return nil
}
