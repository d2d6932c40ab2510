package podwatch

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
)

const maxEventsRead = 500

type involvedObject struct {
	kind string
	client.ObjectKey
}

// lastWarning records when an object last had a Warning that can explain a failure.
type lastWarning struct {
	at time.Time
	// events were read for this version of a pod that has started, and need not be read at every reconcile.
	version string
	events  []corev1.Event
}

// warnings is a source that requeues the owner of an object that gets a Warning. It remembers only
// which objects those are, so a healthy one costs no request and no Event of others is cached.
type warnings struct {
	server corev1client.EventsGetter
	// owners gives, for each kind, the name of a cached object's owner. An object that is not cached
	// yet requeues its owner when it arrives.
	owners map[string]func(context.Context, client.ObjectKey) string
	listed sync.WaitGroup

	mutex  sync.Mutex
	warned map[involvedObject]*lastWarning
}

func (w *warnings) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	for kind, ownerOf := range w.owners {
		w.listed.Add(1)
		// The Events of the first list need no requeue, since the controller waits for that list.
		var synced bool
		go events.Follow(ctx, w.server, "type=Warning,involvedObject.kind="+kind, func(event *corev1.Event) {
			if !diagnosis.Matters(event) {
				return
			}
			about := involvedObject{kind, client.ObjectKey{Namespace: event.Namespace, Name: event.InvolvedObject.Name}}
			w.mutex.Lock()
			w.warned[about] = &lastWarning{at: time.Now()}
			w.mutex.Unlock()
			if !synced {
				return
			}
			if name := ownerOf(ctx, about.ObjectKey); name != "" {
				queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: about.Namespace, Name: name}})
			}
		}, func() { synced = true; w.listed.Done() })
	}
	go wait.UntilWithContext(ctx, func(context.Context) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		maps.DeleteFunc(w.warned, func(_ involvedObject, entry *lastWarning) bool { return time.Since(entry.at) > events.Lifetime })
	}, events.Lifetime/10)
	return nil
}

// WaitForSync keeps a restart from writing a status that lacks its cause.
func (w *warnings) WaitForSync(ctx context.Context) error {
	done := make(chan struct{})
	go func() { w.listed.Wait(); close(done) }()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *warnings) String() string { return "warnings" }

// eventsOf returns the Events about every object that has had the name, if one had a Warning that
// matters. It reuses those that it read for the same version, unless that is empty.
func (w *warnings) eventsOf(ctx context.Context, about involvedObject, version string) ([]corev1.Event, error) {
	w.mutex.Lock()
	entry := w.warned[about]
	w.mutex.Unlock()
	if entry == nil {
		return nil, nil
	}
	if version != "" && entry.version == version {
		return entry.events, nil
	}
	selector := fields.Set{"involvedObject.kind": about.kind, "involvedObject.name": about.Name}
	list, err := w.server.Events(about.Namespace).List(ctx, metav1.ListOptions{FieldSelector: selector.String(), Limit: maxEventsRead})
	if err != nil {
		return nil, fmt.Errorf("list the events of %s: %w", about.Name, err)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if version != "" && w.warned[about] == entry {
		w.warned[about] = &lastWarning{at: entry.at, version: version, events: list.Items}
	}
	return list.Items, nil
}
