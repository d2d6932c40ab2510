package workspace

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/state"
)

const maxEventsRead = 500

// eventsOf reads from the API server, so that no Event is ever cached.
func (c *controller) eventsOf(ctx context.Context, report *reconciler.Report) state.EventsOf {
	return func(about client.Object) []corev1.Event {
		var list corev1.EventList
		err := c.server.List(ctx, &list, client.InNamespace(about.GetNamespace()),
			client.MatchingFields{"involvedObject.uid": string(about.GetUID())}, client.Limit(maxEventsRead))
		if err != nil {
			report.Notice("EventsUnknown", fmt.Sprintf("list the events of %s: %v", about.GetName(), err))
			report.RecheckIn(provisionalRecheck)
		}
		return list.Items
	}
}

// warningSource requeues a Workspace whose StatefulSet or unready pod gets a Warning. One that is
// not cached yet is skipped: its own next change requeues the Workspace, and so does a repeat of the Warning.
func warningSource(mgr manager.Manager, servers *workload.StatefulSets) (source.Source, error) {
	server, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("make a client for following events: %w", err)
	}
	owners := map[string]func(context.Context, client.ObjectKey) string{
		"StatefulSet": servers.CachedOwner,
		"Pod": func(ctx context.Context, key client.ObjectKey) string {
			pod := &corev1.Pod{}
			if mgr.GetCache().Get(ctx, key, pod, client.UnsafeDisableDeepCopy) != nil || workload.IsReady(pod) {
				return ""
			}
			return pod.Labels[v1beta1.WorkspaceNameLabel]
		},
	}
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		for kind, ownerOf := range owners {
			go func() {
				// Asking the set before it is filled would requeue every Workspace ahead of new ones.
				if servers.WaitForSync(ctx) != nil {
					return
				}
				events.Follow(ctx, server, "type=Warning,involvedObject.kind="+kind, func(event *corev1.Event) {
					if name := ownerOf(ctx, client.ObjectKey{Namespace: event.Namespace, Name: event.InvolvedObject.Name}); name != "" {
						queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: event.Namespace, Name: name}})
					}
				})
			}()
		}
		return nil
	}), nil
}
