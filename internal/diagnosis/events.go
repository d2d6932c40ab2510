package diagnosis

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
)

const (
	reasonFailedCreate = "FailedCreate"

	// A failure that lasts is reported again within this time: the slowest retry, a StatefulSet's, takes
	// 1000 seconds.
	warningLifetime = 20 * time.Minute
	// An eviction or OOM kill is shown for as long as the API server keeps an Event by default.
	remembered = time.Hour
)

// These Warnings keep a pod from starting, and its status does not show them. Most others are
// harmless, or say what the status says.
var obstacles = []string{"FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedCreatePodSandBox", "FailedCreatePodContainer", "NetworkNotReady"}

// Matters reports whether a Warning can change a diagnosis. The Events of an object that has had no
// such Warning need not be read.
func Matters(warning *corev1.Event) bool {
	return slices.Contains(obstacles, warning.Reason) || warning.Reason == ReasonEvicted || warning.Reason == reasonFailedCreate ||
		warning.Reason == "Unhealthy" && !strings.HasPrefix(warning.Message, "Readiness")
}

func (w Workload) refusal(now time.Time) Diagnosis {
	const sentence = "The pod cannot be created"
	if w.Refusal != "" {
		return failing(ReasonNotCreated, sentence, w.Refusal)
	}
	about := func(event *corev1.Event) bool { return event.InvolvedObject.Kind != "Pod" }
	warning, until := w.currentWarning(about, []string{reasonFailedCreate}, time.Time{}, now)
	if warning == nil || len(w.Pods) > 0 {
		return Diagnosis{}
	}
	found := failing(ReasonNotCreated, sentence, warning.Message)
	found.Until = until
	return found
}

func (w Workload) startFailure(pod *corev1.Pod, now time.Time) Diagnosis {
	// Once a container has run, the pod has its volumes and its network.
	if slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool { return c.State.Running != nil }) {
		return Diagnosis{}
	}
	var progress time.Time
	if sandbox := condition(pod, corev1.PodReadyToStartContainers); sandbox.Status == corev1.ConditionTrue {
		progress = sandbox.LastTransitionTime.Time
	}
	about := func(event *corev1.Event) bool { return event.InvolvedObject.UID == pod.UID }
	warning, until := w.currentWarning(about, obstacles, progress, now)
	if warning == nil {
		return Diagnosis{}
	}
	found := failing(warning.Reason, warning.Reason, warning.Message)
	found.Until = until
	return found
}

// currentWarning returns a Warning with one of the reasons, unless it is old or there has been progress
// since. Of several it takes the one that began first, so that two repeating Warnings do not alternate.
func (w Workload) currentWarning(about func(*corev1.Event) bool, reasons []string, progress, now time.Time) (current *corev1.Event, until time.Time) {
	for i := range w.Events {
		if event := &w.Events[i]; about(event) && event.Type != corev1.EventTypeWarning && events.LastSeen(event).After(progress) {
			progress = events.LastSeen(event)
		}
	}
	var candidates []*corev1.Event
	var newest time.Time
	for i := range w.Events {
		// Most of these times are whole seconds.
		event, at := &w.Events[i], events.LastSeen(&w.Events[i])
		if about(event) && slices.Contains(reasons, event.Reason) && !at.Before(progress.Truncate(time.Second)) && now.Sub(at) < warningLifetime {
			if candidates = append(candidates, event); at.After(newest) {
				newest = at
			}
		}
	}
	for _, event := range candidates {
		// A Warning that has stopped repeating while another continues was fixed.
		if newest.Sub(events.LastSeen(event)) <= mountRetry && (current == nil || event.Name < current.Name) {
			current = event
		}
	}
	return current, newest.Add(warningLifetime)
}

// The kubelet retries a mount at least this often.
const mountRetry = 2*time.Minute + 10*time.Second

// lastEviction also reads Events, since a StatefulSet deletes an evicted pod at once.
func (w Workload) lastEviction(now time.Time) (found Diagnosis) {
	note := func(why string, at time.Time) {
		if until := at.Add(remembered); until.After(now) && until.After(found.Until) {
			found = eviction(why)
			found.Until = until
		}
	}
	for _, pod := range w.Pods {
		if pod.Status.Reason == ReasonEvicted {
			note(pod.Status.Message, condition(pod, corev1.PodReady).LastTransitionTime.Time)
		}
	}
	for i := range w.Events {
		if event := &w.Events[i]; event.Reason == ReasonEvicted {
			note(event.Message, events.LastSeen(event))
		}
	}
	return found
}

func eviction(why string) Diagnosis { return failing(ReasonEvicted, "The pod was evicted", why) }

// failedProbe returns the probe for which the kubelet ended this run, if any. The kubelet drops
// Events that repeat often, so an earlier one counts too if the exit code is that of a signal.
func (w Workload) failedProbe(pod *corev1.Pod, container string, exit *corev1.ContainerStateTerminated) string {
	const sigkill, sigterm = 137, 143
	for i := range w.Events {
		event := &w.Events[i]
		rest, killed := strings.CutPrefix(event.Message, "Container "+container+" failed ")
		if killed && event.Reason == "Killing" && event.InvolvedObject.UID == pod.UID &&
			(exit.ExitCode == sigkill || exit.ExitCode == sigterm || events.LastSeen(event).After(exit.StartedAt.Time)) {
			probe, _, _ := strings.Cut(rest, " ")
			return probe
		}
	}
	return ""
}
