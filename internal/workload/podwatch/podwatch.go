// Package podwatch follows a controller's pods and their Warning events. It knows what one read of a
// pod does not show: whether the pod was ever in use, and why it does not start.
package podwatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

// A Normal Event can end a Warning, and those are not watched.
const eventsRecheck = 15 * time.Second

// Watch follows the pods in the manager's cache.
type Watch struct {
	history  diagnosis.History
	warnings *warnings
	sources  []source.Source
}

// New returns a watch of the pods that carry their owner's name in label.
func New(mgr manager.Manager, label string) (*Watch, error) {
	server, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("make a client for following events: %w", err)
	}
	w := &Watch{warnings: &warnings{server: server, warned: map[involvedObject]*lastWarning{}, owners: map[string]func(context.Context, client.ObjectKey) string{
		"Pod": func(ctx context.Context, key client.ObjectKey) string {
			pod := &corev1.Pod{}
			_ = mgr.GetCache().Get(ctx, key, pod, client.UnsafeDisableDeepCopy) // someone else's has no label
			return pod.Labels[label]
		},
	}}}
	owner := handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, pod *corev1.Pod) []reconcile.Request {
		if pod.Labels[label] == "" {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[label]}}}
	})
	// A reconcile can skip versions of a pod, and the history needs every one.
	observe := predicate.TypedFuncs[*corev1.Pod]{
		CreateFunc: func(e event.TypedCreateEvent[*corev1.Pod]) bool { w.history.Observe(e.Object, time.Now()); return true },
		DeleteFunc: func(e event.TypedDeleteEvent[*corev1.Pod]) bool { w.history.Forget(e.Object); return true },
		UpdateFunc: func(e event.TypedUpdateEvent[*corev1.Pod]) bool {
			if e.ObjectOld.UID != e.ObjectNew.UID {
				w.history.Forget(e.ObjectOld)
			}
			w.history.Observe(e.ObjectNew, time.Now())
			return true
		},
	}
	w.sources = []source.Source{source.Kind(mgr.GetCache(), &corev1.Pod{}, owner, observe), w.warnings}
	return w, nil
}

// FollowStatefulSets adds the Warnings of StatefulSets. ownerOf returns the name of a cached one's owner.
// Call it before the sources start.
func (w *Watch) FollowStatefulSets(ownerOf func(context.Context, client.ObjectKey) string) {
	w.warnings.owners["StatefulSet"] = ownerOf
}

// Sources requeue an owner when its pod changes or gets a Warning.
func (w *Watch) Sources() []source.Source { return w.sources }

// NeverReadySince is when a pod that holds no work began to fail to start, and otherwise zero.
func (w *Watch) NeverReadySince(pod *corev1.Pod) time.Time {
	since, _ := w.history.Unused(pod, time.Now())
	return since
}

// HoldsNoWork reports whether replacing the pod, which may be nil, would cost its user nothing.
func (w *Watch) HoldsNoWork(pod *corev1.Pod) bool {
	if pod == nil || pod.DeletionTimestamp != nil || diagnosis.IsFinished(pod) {
		return true
	}
	_, unused := w.history.Unused(pod, time.Now())
	return unused
}

// Diagnose reads the Events of a workload, and returns its diagnosis. server is its StatefulSet, or nil for a Deployment.
func (w *Watch) Diagnose(ctx context.Context, observed diagnosis.Workload, server *appsv1.StatefulSet, report *reconciler.Report) diagnosis.Diagnosis {
	read := func(kind, namespace, name, version string) {
		found, err := w.warnings.eventsOf(ctx, involvedObject{kind, client.ObjectKey{Namespace: namespace, Name: name}}, version)
		if err != nil {
			report.Notice("EventsUnknown", err.Error())
		}
		awaits := slices.ContainsFunc(found, func(event corev1.Event) bool { return diagnosis.AwaitsNormalEvent(&event, time.Now()) })
		if err != nil || version == "" && awaits {
			report.RecheckIn(eventsRecheck)
		}
		for _, event := range found {
			// An older Event is about an earlier StatefulSet of the same name.
			if server == nil || event.InvolvedObject.UID == server.UID || kind == "Pod" && !event.CreationTimestamp.Before(&server.CreationTimestamp) {
				observed.Events = append(observed.Events, event)
			}
		}
	}
	switch {
	case observed.Stopped:
	case server != nil && len(observed.Pods) == 0:
		read("StatefulSet", server.Namespace, server.Name, "")
		read("Pod", server.Namespace, workload.PodName(server), "")
	default:
		for _, pod := range observed.Pods {
			var version string
			if workload.IsReady(pod) || diagnosis.IsFinished(pod) || diagnosis.FailsOnlyDefaultProbe(pod) {
				version = pod.ResourceVersion
			}
			read("Pod", pod.Namespace, pod.Name, version)
		}
	}
	found := diagnosis.Of(observed, time.Now())
	if !found.Until.IsZero() {
		report.RecheckIn(time.Until(found.Until))
	}
	return found
}
