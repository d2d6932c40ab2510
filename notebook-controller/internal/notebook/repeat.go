package notebook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	crcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload/apply"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

const (
	repeatWorkers = 2
	crdRecheck    = time.Second
)

// repetition is an Event of a StatefulSet or pod, to be repeated on its Notebook.
type repetition struct {
	notebook types.NamespacedName
	// server, if set, is a StatefulSet that has yet to prove the Notebook's.
	server string
	note   events.Note
	at     time.Time
	// recurs says that the original has happened more than once.
	recurs bool
}

// repeater shows the Events of a Notebook's StatefulSet and pod on the Notebook, where the web app
// reads them. It has a queue of its own, so that a flood of Events delays no Notebook.
type repeater struct {
	cache   cache.Cache
	servers *apply.StatefulSets
	writer  *events.Writer
}

func addRepeater(mgr manager.Manager, servers *apply.StatefulSets, writer *events.Writer) error {
	server, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	r := repeater{cache: mgr.GetCache(), servers: servers, writer: writer}
	options := reconciler.Fair(mgr.GetAPIReader(), repeatWorkers, func(next repetition) string { return next.notebook.Namespace })
	options.Reconciler = r
	loop, err := crcontroller.NewTyped("notebook-events", mgr, options)
	if err != nil {
		return err
	}
	return loop.Watch(source.TypedFunc[repetition](func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[repetition]) error {
		for _, kind := range []string{"Pod", "StatefulSet"} {
			go func() {
				if servers.WaitForSync(ctx) != nil || wait.PollUntilContextCancel(ctx, crdRecheck, true, r.cachesFilled) != nil {
					return
				}
				events.Follow(ctx, server, "involvedObject.kind="+kind, func(event *corev1.Event) {
					if next, ours := r.repetitionOf(ctx, event); ours {
						queue.Add(next)
					}
				}, func() {})
			}()
		}
		return nil
	}))
}

// cachesFilled waits, since an Event that matches nothing in the caches is dropped. It is false until the
// Notebook CRD is installed.
func (r repeater) cachesFilled(ctx context.Context) (bool, error) {
	_, notebooksErr := r.cache.GetInformer(ctx, &v1beta1.Notebook{})
	_, podsErr := r.cache.GetInformer(ctx, &corev1.Pod{})
	return notebooksErr == nil && podsErr == nil, nil
}

func (r repeater) repetitionOf(ctx context.Context, event *corev1.Event) (next repetition, ours bool) {
	about := client.ObjectKey{Namespace: event.Namespace, Name: event.InvolvedObject.Name}
	next.notebook, next.server = about, about.Name
	if event.InvolvedObject.Kind == "Pod" {
		if pod := (&corev1.Pod{}); r.cache.Get(ctx, about, pod, client.UnsafeDisableDeepCopy) == nil {
			next.notebook.Name, next.server = pod.Labels[NameLabel], ""
		} else if next.server, ours = strings.CutSuffix(about.Name, "-0"); !ours {
			// Only its name can identify a pod that is gone, or that the cache has yet to see.
			return next, false
		}
	}
	if next.server != "" {
		next.notebook.Name = cmp.Or(r.servers.CachedOwner(ctx, client.ObjectKey{Namespace: about.Namespace, Name: next.server}), next.server)
	}
	next.at, next.recurs = events.LastSeen(event), event.Count > 1 || event.Series != nil
	next.note = events.Note{Type: event.Type, Reason: event.Reason, Message: events.Truncate(
		fmt.Sprintf("Reissued from %s/%s: %s", strings.ToLower(event.InvolvedObject.Kind), about.Name, event.Message))}
	return next, r.cache.Get(ctx, next.notebook, &v1beta1.Notebook{}, client.UnsafeDisableDeepCopy) == nil
}

// Reconcile writes one repetition, unless it is stored already.
func (r repeater) Reconcile(ctx context.Context, next repetition) (reconcile.Result, error) {
	notebook := &v1beta1.Notebook{}
	if err := r.cache.Get(ctx, next.notebook, notebook); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// An Event from before the Notebook is about a predecessor of its name.
	if notebook.DeletionTimestamp != nil || next.at.Before(notebook.CreationTimestamp.Time) {
		return reconcile.Result{}, nil
	}
	if next.server != "" {
		servers, err := r.servers.List(ctx, notebook)
		if !slices.ContainsFunc(servers, func(server *appsv1.StatefulSet) bool { return server.Name == next.server }) {
			return reconcile.Result{}, err
		}
	}
	write := r.writer.Record
	if next.recurs {
		write = r.writer.Refresh
	}
	err := write(ctx, notebook, next.note, next.at)
	// Retrying for longer, as under a quota, would only fill the queue.
	if err != nil && time.Since(next.at) > events.Lifetime {
		// After a terminal error, the rate limiter would remember the key for ever.
		log.FromContext(ctx).Error(err, "Giving up on repeating an Event", "notebook", next.notebook)
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, err
}
