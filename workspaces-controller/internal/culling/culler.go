// Package culling keeps a Workspace's activity status, and decides when its kind's rules pause it.
package culling

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/probe"
)

// Culler tracks the activity of Workspaces.
type Culler struct {
	// Pool must be among the controller's sources.
	Pool    *activity.Pool[probe.Finding]
	Metrics *activity.Metrics
	prepare func(probe.Target) func(context.Context) probe.Finding

	mutex sync.Mutex
	runs  map[types.NamespacedName]*run
}

// run is the time in which one pod serves a Workspace.
type run struct {
	pod types.UID
	// began is the lastRunningTime, and probed is the activity status after the last probe. They are kept in case
	// a status write fails.
	began  int64
	probed v1beta1.Activity
	clock  *activity.Clock
}

// Verdict is what the controller must write to the Workspace, beside its status.
type Verdict struct {
	// Clock, unless it is empty, belongs in [activity.ClockAnnotation].
	Clock string
	// Pause, unless it is empty, says why the Workspace should be paused now.
	Pause string
}

// New returns a culler that gets its probes from prepare.
func New(prepare func(probe.Target) func(context.Context) probe.Finding) *Culler {
	return &Culler{
		Pool: activity.NewPool[probe.Finding](), Metrics: activity.NewMetrics("Workspace", activity.CauseIdle),
		prepare: prepare, runs: map[types.NamespacedName]*run{},
	}
}

// Forget drops all that is known of a Workspace that is gone.
func (c *Culler) Forget(workspace types.NamespacedName) {
	c.Pool.Forget(workspace)
	c.Metrics.Forget(workspace)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.runs, workspace)
}

// Track updates the activity and lastRunningTime in status. It asks for a pause only right after a successful
// probe. The target's pod is nil unless it is ready.
func (c *Culler) Track(target probe.Target, namespace options.Labels, status *v1beta1.WorkspaceStatus, report *reconciler.Report) Verdict {
	key, spec := client.ObjectKeyFromObject(target.Workspace), target.Kind.Spec.PodTemplate.ActivityProbe
	var current *run
	if target.Running != nil {
		current = c.runOf(target, status, time.Now())
	}
	if spec == nil || current != nil {
		status.Activity.Rules = nil
	}
	if spec == nil || current == nil {
		c.Pool.Forget(key)
		c.Metrics.Forget(key)
		return Verdict{}
	}
	config, err := pauseRule(target.Choice, namespace)
	if err != nil {
		report.Notice("ActivityRulesSkipped", err.Error())
	}
	rule := ruleFor(spec, config)

	result, finished := c.Pool.Take(key, current.pod)
	if finished {
		current.record(result, rule, &status.Activity)
	}
	if wait := untilDue(spec, status.Activity.LastProbe, time.Now()); wait > 0 {
		report.RecheckIn(wait)
	} else {
		c.Pool.Submit(key, current.pod, 0, c.prepare(target))
	}
	c.Metrics.Set(key, stateOf(status.Activity, rule))

	verdict := Verdict{Clock: current.clock.Record(rule)}
	if config == nil {
		return verdict
	}
	since := current.clock.Since()
	eligible := eligibleAfter(config, max(since.UnixMilli(), status.Activity.LastActivity), status.LastRunningTime)
	status.Activity.Rules = &v1beta1.RulesStatus{PauseWorkspace: &v1beta1.RuleStatus{EligibleAfter: eligible}}
	// The status stores the time of the last probe, so the clock detects outages without a heartbeat Lease.
	if finished && showsIdle(result, eligible, time.Now()) && current.clock.Idle(result.Started, rule, nil) {
		verdict.Pause = fmt.Sprintf("after an idle time of %s; no activity was seen since %s", rule.IdleTime, since.UTC().Format(time.RFC3339))
	}
	return verdict
}

// stateOf uses the stored status, since the first probe after a restart may be an hour away.
func stateOf(status v1beta1.Activity, rule activity.Rule) activity.State {
	switch {
	case status.LastProbe == nil || status.LastProbe.Result != v1beta1.ProbeSuccess:
		return activity.Unknown
	case status.LastUpdate-status.LastActivity < rule.Interval.Milliseconds():
		return activity.Active
	}
	return activity.Idle
}

// runOf clears the status of an earlier pod's activity. A pod that is ready again keeps its own.
func (c *Culler) runOf(target probe.Target, status *v1beta1.WorkspaceStatus, now time.Time) *run {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	key, pod := client.ObjectKeyFromObject(target.Workspace), target.Running
	current := c.runs[key]
	if current == nil || current.pod != pod.UID {
		stored := status.LastRunningTime
		resumed := current == nil && stored >= pod.CreationTimestamp.UnixMilli() && stored <= now.UnixMilli()
		if current = (&run{pod: pod.UID, began: now.UnixMilli()}); resumed {
			current.began = stored
		}
		c.runs[key] = current
	}
	if status.LastRunningTime != current.began {
		status.LastRunningTime, status.Activity = current.began, v1beta1.Activity{}
	}
	if status.Activity.LastUpdate < current.probed.LastUpdate {
		status.Activity.LastUpdate, status.Activity.LastActivity = current.probed.LastUpdate, current.probed.LastActivity
	}
	// Without it, each retry of the write would probe again.
	if kept, stored := current.probed.LastProbe, status.Activity.LastProbe; kept != nil && (stored == nil || stored.EndTime < kept.EndTime) {
		status.Activity.LastProbe = kept.DeepCopy()
	}
	status.Activity.LastActivity = min(status.Activity.LastActivity, now.UnixMilli())
	if run := activity.RunOf(pod); current.clock == nil || current.clock.Run() != run {
		current.clock = activity.NewClock(run, target.Workspace.Annotations[activity.ClockAnnotation], time.UnixMilli(status.Activity.LastUpdate), now)
	}
	return current
}

func (r *run) record(result activity.Result[probe.Finding], rule activity.Rule, status *v1beta1.Activity) {
	defer status.DeepCopyInto(&r.probed)
	finding, ended := result.Value, result.Ended.UnixMilli()
	last := &v1beta1.LastProbe{StartTime: result.Started.UnixMilli(), EndTime: ended, Result: v1beta1.ProbeSuccess, Message: "The probe succeeded"}
	status.LastProbe = last
	if finding.Err != nil {
		last.Result, last.Message = v1beta1.ProbeFailure, events.Truncate(finding.Err.Error())
		if errors.Is(finding.Err, activity.ErrTimeout) {
			last.Result = v1beta1.ProbeTimeout
		}
		return
	}
	seen, reported := activity.Observation{Busy: finding.ActiveNow}, int64(0)
	if finding.LastActivity != nil {
		seen.Times, reported = []time.Time{*finding.LastActivity}, finding.LastActivity.UnixMilli()
	}
	// The web app shows this time, and no pause depends on it. The culler uses the server's own timestamp if that
	// is plausible.
	switch active := r.clock.Observe(result.Ended, seen, rule); {
	case active && (reported <= status.LastUpdate || reported > ended), reported > ended && status.LastActivity == 0:
		status.LastActivity = ended
	case reported <= ended:
		status.LastActivity = max(status.LastActivity, reported)
	}
	status.LastUpdate = ended
}
