package workload

import (
	"context"
	"fmt"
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
)

// A Normal Event can end a Warning, and those are not watched.
const eventsRecheck = 15 * time.Second

// podWatch follows the cached pods and their Warnings, for what one look at a pod does not show.
type podWatch struct {
	history  diagnosis.History
	warnings *warnings
	// sources requeue the owner whose name a pod carries in its label.
	sources []source.Source
}

func newPodWatch(mgr manager.Manager, label string) (*podWatch, error) {
	server, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("make a client for following events: %w", err)
	}
	w := &podWatch{warnings: &warnings{server: server, warned: map[subject]*warned{}, owners: map[string]func(context.Context, client.ObjectKey) string{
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
	// A reconcile skips versions, and the history must not.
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

// holdsNoWork reports whether replacing the pod, which may be nil, would cost its user nothing.
func (w *podWatch) holdsNoWork(pod *corev1.Pod) bool {
	if pod == nil || pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return true
	}
	_, unused := w.history.Unused(pod, time.Now())
	return unused
}

// diagnose adds the Events to the workload. server is its StatefulSet, or nil for a Deployment.
func (w *podWatch) diagnose(ctx context.Context, workload diagnosis.Workload, server *appsv1.StatefulSet, report *reconciler.Report) diagnosis.Diagnosis {
	read := func(kind, namespace, name, version string) {
		found, err := w.warnings.eventsOf(ctx, subject{kind, client.ObjectKey{Namespace: namespace, Name: name}}, version)
		if err != nil {
			report.Notice("EventsUnknown", err.Error())
		}
		if err != nil || version == "" && len(found) > 0 {
			report.RecheckIn(eventsRecheck)
		}
		for _, event := range found {
			// An older one is about a predecessor of the StatefulSet's name.
			if server == nil || event.InvolvedObject.UID == server.UID || kind == "Pod" && !event.CreationTimestamp.Before(&server.CreationTimestamp) {
				workload.Events = append(workload.Events, event)
			}
		}
	}
	switch {
	case workload.Stopped:
	case server != nil && len(workload.Pods) == 0:
		read("StatefulSet", server.Namespace, server.Name, "")
		read("Pod", server.Namespace, podName(server), "")
	default:
		for _, pod := range workload.Pods {
			var version string
			if IsReady(pod) {
				version = pod.ResourceVersion
			}
			read("Pod", pod.Namespace, pod.Name, version)
		}
	}
	found := diagnosis.Of(workload, time.Now())
	if !found.Until.IsZero() {
		report.RecheckIn(time.Until(found.Until))
	}
	return found
}
