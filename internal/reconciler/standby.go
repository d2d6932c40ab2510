package reconciler

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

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
	// An informer tells a new handler of every object. Start fails only for a nil argument.
	_ = source.Kind(mgr.GetCache(), l.Empty, handler.TypedFuncs[T, reconcile.Request]{CreateFunc: l.queueExisting}).Start(ctx, l.queue)
	// The controller's own watch logs why the kind cannot be read.
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		_, err := mgr.GetCache().GetInformer(ctx, l.Empty)
		return err == nil && l.findStale(ctx) == nil, nil
	})
}

func (l *runningLoop[T]) queueExisting(_ context.Context, e event.TypedCreateEvent[T], _ queue) {
	priority := handler.LowPriority
	if l.Urgent != nil && l.Urgent(e.Object) {
		priority = 0
	}
	if e.IsInInitialList {
		l.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(e.Object)})
	}
}

// findStale records the objects of which the last leader may have seen a newer version than our cache has.
// Acting on the older one could stop or restart a pod.
func (l *runningLoop[T]) findStale(ctx context.Context) error {
	missed := map[client.ObjectKey]string{}
	for next := ""; l.missed.Load() == nil; {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(l.kind)
		if err := l.server.List(ctx, page, client.Limit(pageSize), client.Continue(next)); err != nil {
			return err
		}
		for _, stored := range page.Items {
			if key := client.ObjectKeyFromObject(&stored); isNewer(stored.ResourceVersion, l.cachedVersion(ctx, key)) {
				missed[key] = stored.ResourceVersion
			}
		}
		next = page.Continue
		if next == "" {
			l.missed.Store(&missed)
		}
	}
	return nil
}
