package events

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Lifetime is how long the API server keeps an Event by default.
const Lifetime = time.Hour

const (
	pageSize    = 250
	relistPause = 5 * time.Second
)

// Follow hands each stored Event that matches the field selector to handle, then each new or
// changed one, until ctx ends. It holds one page at a time, where an informer would hold them all.
// After a broken watch it starts over, so handle sees some Events twice.
// It calls listed after the stored ones, or once it has failed to read them.
func Follow(ctx context.Context, server corev1client.EventsGetter, selector string, handle func(*corev1.Event), listed func()) {
	listed = sync.OnceFunc(listed)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		defer listed()
		if err := listAndWatch(ctx, server.Events(metav1.NamespaceAll), selector, handle, listed); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot follow events", "selector", selector)
		}
	}, relistPause)
}

func listAndWatch(ctx context.Context, events corev1client.EventInterface, selector string, handle func(*corev1.Event), listed func()) error {
	var position metav1.ListMeta
	for first := true; first || position.Continue != ""; first = false {
		page, err := events.List(ctx, metav1.ListOptions{FieldSelector: selector, Limit: pageSize, Continue: position.Continue})
		if err != nil {
			return err
		}
		for i := range page.Items {
			handle(&page.Items[i])
		}
		position = page.ListMeta
	}
	listed()
	watcher, err := toolswatch.NewRetryWatcherWithContext(ctx, position.ResourceVersion, &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = selector
			return events.Watch(ctx, options)
		},
	})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for change := range watcher.ResultChan() {
		switch object := change.Object.(type) {
		case *corev1.Event:
			if change.Type != watch.Deleted {
				handle(object)
			}
		case *metav1.Status:
			if object.Reason != metav1.StatusReasonExpired && object.Reason != metav1.StatusReasonGone {
				return errors.New(object.Message)
			}
		}
	}
	return nil
}

// LastSeen is when the Event last happened, whichever of the two Event APIs wrote it.
func LastSeen(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil && !event.Series.LastObservedTime.IsZero():
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	case !event.EventTime.IsZero():
		return event.EventTime.Time
	}
	return event.CreationTimestamp.Time
}
