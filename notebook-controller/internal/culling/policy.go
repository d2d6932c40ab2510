package culling

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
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
		// The owner did not want the default, so use the longest idle time, which is least likely to cull too early.
		return longest, fmt.Sprintf("Annotation %s is %.40q, but %v; using %s", idleTimeAnnotation, text, err, longest)
	case asked > longest:
		return longest, fmt.Sprintf("Annotation %s asks for %s, but this cluster allows at most %s", idleTimeAnnotation, asked, longest)
	}
	return asked, ""
}

// rule sets the lag so that the culler writes to a busy Notebook at every fifth check, or every five minutes
// if that is sooner.
func (o Options) rule(idleTime limit, server Server) activity.Rule {
	return activity.Rule{
		Interval: o.period, Retry: o.period, IdleTime: time.Duration(idleTime), Lag: 5 * min(o.period, activity.MaxLag/5),
		CountsFailures: o.cullUnknown, Unwatched: server.hasExtraPort() && !o.cullUnknown,
	}
}

// lastActivity returns the time that the web app shows: the stored one, unless activity was seen since,
// or it cannot be of this pod. No cull depends on it.
func lastActivity(stored string, active time.Time, pod *corev1.Pod, now time.Time) string {
	last, err := time.Parse(time.RFC3339, strings.TrimSpace(stored))
	if err != nil || last.After(now.Add(clockSkew)) || last.Before(pod.CreationTimestamp.Time) {
		last = now
	}
	if active.After(last) {
		last = active
	}
	return last.UTC().Format(time.RFC3339)
}
