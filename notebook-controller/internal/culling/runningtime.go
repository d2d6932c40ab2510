package culling

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

const (
	stopScheduled     = "StopScheduled"
	reasonRunningTime = "RunningTimeLimit"

	longestNotice = 24 * time.Hour
)

// notice is the least time from the Warning to a stop by running time.
func (o Options) notice() time.Duration { return min(time.Duration(o.runningTime)/4, longestNotice) }

// limitRunningTime returns the condition that shows the deadline. It stops a Notebook only if the stored status
// has warned of that very deadline, so neither a new limit nor an outage takes a user by surprise.
func (c *Culler) limitRunningTime(ctx context.Context, notebook *v1beta1.Notebook, server Server, report *reconciler.Report) (_ v1.NotebookCondition, stopping bool) {
	started := server.Pod.Status.StartTime
	if c.options.runningTime == never || started == nil || !server.hasRun() {
		return v1.NotebookCondition{}, false
	}
	end := started.Add(time.Duration(c.options.runningTime))
	if left := end.Sub(c.scheduler.Now()) - c.options.notice(); left > 0 {
		report.RecheckIn(left)
		return c.options.scheduledStop(end), false
	}

	stored := storedCondition(notebook, stopScheduled)
	warning, deadline := c.options.warning(end, stored.LastTransitionTime.Time)
	shown := stored.Reason == warning.Reason && stored.Message == warning.Message
	if !shown {
		warning, deadline = c.options.warning(end, c.scheduler.Now().Truncate(time.Second).Add(time.Second))
	}
	if left := c.scheduler.Until(deadline); left > 0 {
		report.Notice(warning.Reason, warning.Message)
		report.RecheckIn(left)
		return warning, false
	}
	c.stop(ctx, notebook, activity.CauseRunningTime, fmt.Sprintf("because it had run for the longest time allowed, %s", c.options.runningTime), report)
	return warning, true
}

// scheduledStop has no reason, which the web app would show as a warning.
func (o Options) scheduledStop(deadline time.Time) v1.NotebookCondition {
	return v1.NotebookCondition{
		Type: stopScheduled, Status: string(metav1.ConditionTrue),
		Message: fmt.Sprintf("The Notebook will be stopped at %s, even if it is in use, since it may run for at most %s. Save your work before then",
			deadline.UTC().Format(time.RFC3339), o.runningTime),
	}
}

// warning returns the condition for a user who is warned at that time, and its deadline.
func (o Options) warning(end, warned time.Time) (v1.NotebookCondition, time.Time) {
	deadline := end
	// A reconcile that comes a moment late does not move the deadline that was shown.
	if earliest := warned.Add(o.notice()); earliest.Sub(end) > o.notice()/10 {
		deadline = earliest
	}
	condition := o.scheduledStop(deadline)
	condition.Reason, condition.LastTransitionTime = reasonRunningTime, metav1.NewTime(warned)
	return condition, deadline
}
