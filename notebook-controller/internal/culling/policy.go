package culling

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const (
	lastActivityAnnotation = "notebooks.kubeflow.org/last-activity"
	// Kubeflow's culler writes this one at every check. We only clear it.
	lastCheckAnnotation = "notebooks.kubeflow.org/last_activity_check_timestamp"
	idleTimeAnnotation  = "notebooks.kubeflow.org/cull-idle-time"

	// Replicas of the controller may disagree on the time by this much.
	clockSkew = time.Minute
)

// idleTimeFor returns a Notebook's idle time, and what is wrong with its own request, if anything.
func (o Options) idleTimeFor(annotations map[string]string) (idleTime limit, flaw string) {
	text := strings.TrimSpace(annotations[idleTimeAnnotation])
	if text == "" {
		return o.idleTime, ""
	}
	longest := max(o.idleTime, o.maxIdleTime)
	asked, err := parseLimit(text)
	switch {
	case err != nil:
		// The owner meant something else than the default, so the cull that is least likely wrong applies.
		return longest, fmt.Sprintf("Annotation %s is %.40q, but %v; using %s", idleTimeAnnotation, text, err, longest)
	case asked > longest:
		return longest, fmt.Sprintf("Annotation %s asks for %s, but this cluster allows at most %s", idleTimeAnnotation, asked, longest)
	}
	return asked, ""
}

// lastActivity returns the later of the stored and the reported time, in the annotation's whole
// seconds. With no usable stored time, the count starts now: a kernel that is gone left no trace.
func lastActivity(stored string, reported time.Time, pod *corev1.Pod, now time.Time) time.Time {
	last, err := time.Parse(time.RFC3339, strings.TrimSpace(stored))
	if err != nil || last.After(now.Add(clockSkew)) {
		last = now
	}
	// A server cannot have been idle for longer than it has existed.
	if started := pod.Status.StartTime; started != nil && started.After(last) && !started.After(now) {
		last = started.Time
	}
	for _, container := range pod.Status.ContainerStatuses {
		// A crash took the kernels, and their times with them.
		if running := container.State.Running; container.RestartCount > 0 && running != nil && running.StartedAt.After(last) && !running.StartedAt.After(now) {
			last = running.StartedAt.Time
		}
	}
	if reported.After(last) {
		last = reported
	}
	return last.UTC().Truncate(time.Second)
}

// mayHaveMissedWork is true of an empty server that could not be asked for a while: its kernels may
// have been in use until just now. A check or two that fail do not count, or none might ever be idle.
func (o Options) mayHaveMissedWork(seen observation, unknown v1.NotebookCondition, at time.Time) bool {
	return !o.cullUnknown && seen.unknown == "" && len(seen.times) == 0 &&
		unknown.Type != "" && at.Sub(unknown.LastTransitionTime.Time) > 3*o.period
}

// isIdle allows for the second that the annotation cuts off.
func (o Options) isIdle(seen observation, last time.Time, idleTime limit, at time.Time) bool {
	return !seen.busy && (seen.unknown == "" || o.cullUnknown) && limit(at.Sub(last.Add(time.Second))) > idleTime
}
