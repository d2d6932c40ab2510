package state

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
)

// A failure that lasts is reported again within this time: the slowest retry, a StatefulSet's, takes
// 1000 seconds.
const warningLifetime = 20 * time.Minute

// Every slow start fails a probe, and the PodScheduled condition knows better than the scheduler's Events.
var ignoredReasons = []string{"Unhealthy", "ProbeWarning", "FailedScheduling"}

// EventsOf returns the Events about an object.
type EventsOf func(client.Object) []corev1.Event

// currentWarning returns the latest Warning, unless it is old or things have moved on since.
func currentWarning(all []corev1.Event, progress, now time.Time) *corev1.Event {
	var latest *corev1.Event
	for i := range all {
		switch event := &all[i]; {
		case event.Type != corev1.EventTypeWarning:
			progress = later(progress, events.LastSeen(event))
		case !slices.Contains(ignoredReasons, event.Reason) && (latest == nil || events.LastSeen(event).After(events.LastSeen(latest))):
			latest = event
		}
	}
	// Most of these times are whole seconds.
	if latest == nil || events.LastSeen(latest).Before(later(progress.Truncate(time.Second), now.Add(-warningLifetime))) {
		return nil
	}
	return latest
}

// lastProgress is when the pod last took a step towards being ready.
func lastProgress(pod *corev1.Pod) (last time.Time) {
	for _, condition := range pod.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			last = later(last, condition.LastTransitionTime.Time)
		}
	}
	for _, container := range containersOf(pod) {
		if running := container.State.Running; running != nil {
			last = later(last, running.StartedAt.Time)
		}
	}
	return last
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
