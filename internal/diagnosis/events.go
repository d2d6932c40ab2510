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
	failedScheduling   = "FailedScheduling"

	// A failure that lasts is reported again within this time: the slowest retry, a StatefulSet's, takes
	// 1000 seconds.
	warningLifetime = 20 * time.Minute
	// An eviction or OOM kill is shown for as long as the API server keeps an Event by default.
	remembered = time.Hour
)

// These Warnings keep a pod from starting, and its status does not show them. Most others are
// harmless, or say what the status says.
var obstacles = []string{
	"FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedPrepareDynamicResources", "FailedCreatePodSandBox", "FailedCreatePodContainer", "NetworkNotReady",
}

// Matters reports whether a Warning can change a diagnosis. The Events of an object that has had no
// such Warning need not be read.
func Matters(warning *corev1.Event) bool {
	return mayBeFollowed(warning) || warning.Reason == failedScheduling || isRejection(warning.Reason) || isFailedPull(warning)
}

// AwaitsNormalEvent reports whether a Normal Event may follow the Warning, and change the diagnosis.
func AwaitsNormalEvent(warning *corev1.Event, now time.Time) bool {
	return mayBeFollowed(warning) || warning.Reason == failedScheduling && now.Sub(warning.CreationTimestamp.Time) < responseTime
}

func mayBeFollowed(warning *corev1.Event) bool {
	return slices.Contains(obstacles, warning.Reason) || warning.Reason == ReasonEvicted || warning.Reason == reasonFailedCreate ||
		warning.Reason == "Unhealthy" && !strings.HasPrefix(warning.Message, "Readiness")
}

func isFailedPull(event *corev1.Event) bool {
	return event.Reason == "Failed" && strings.HasPrefix(event.Message, "Failed to pull image ")
}

func (w Workload) refusal(now time.Time) Diagnosis {
	const cannot = "The pod cannot be created"
	if w.Refusal != "" {
		return failing(ReasonNotCreated, cannot, w.Refusal)
	}
	about := func(event *corev1.Event) bool { return event.InvolvedObject.Kind != "Pod" }
	warning, until := w.currentWarning(about, []string{reasonFailedCreate}, time.Time{}, now)
	if warning == nil || len(w.Pods) > 0 {
		return Diagnosis{}
	}
	found := failing(ReasonNotCreated, cannot, warning.Message)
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
	// A kubelet that is slow to fill its cache of Secrets and ConfigMaps succeeds at the next attempt.
	about := func(event *corev1.Event) bool {
		return event.InvolvedObject.UID == pod.UID && (event.Count > 1 || !strings.HasSuffix(event.Message, " cache: timed out waiting for the condition"))
	}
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

// lastEvent returns the newest Event that matches, or nil.
func (w Workload) lastEvent(matches func(*corev1.Event) bool) (last *corev1.Event) {
	for i := range w.Events {
		if event := &w.Events[i]; matches(event) && (last == nil || events.LastSeen(event).After(events.LastSeen(last))) {
			last = event
		}
	}
	return last
}

// pullError returns the registry's last error, which older kubelets leave out of the back-off's message.
func (w Workload) pullError(pod *corev1.Pod, container string) string {
	event := w.lastEvent(func(event *corev1.Event) bool {
		return isFailedPull(event) && event.InvolvedObject.UID == pod.UID && strings.HasSuffix(event.InvolvedObject.FieldPath, "{"+container+"}")
	})
	if event == nil {
		return ""
	}
	_, cause, _ := strings.Cut(event.Message, `": `)
	return cause
}

// failedProbe returns the probe for which the kubelet ended this run, if any. The kubelet drops
// Events that repeat often, so an earlier one counts too if the exit code is that of a signal.
func (w Workload) failedProbe(pod *corev1.Pod, container string, exit *corev1.ContainerStateTerminated) string {
	for i := range w.Events {
		event := &w.Events[i]
		rest, killed := strings.CutPrefix(strings.Replace(event.Message, "Init container", "Container", 1), "Container "+container+" failed ")
		if killed && event.Reason == "Killing" && event.InvolvedObject.UID == pod.UID &&
			(exit.ExitCode == sigkill || exit.ExitCode == sigterm || events.LastSeen(event).After(exit.StartedAt.Time)) {
			probe, _, _ := strings.Cut(rest, " ")
			return probe
		}
	}
	return ""
}
