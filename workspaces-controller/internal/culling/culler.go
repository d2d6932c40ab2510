// Package culling keeps a Workspace's activity status, and decides when its kind's rules pause it.
package culling

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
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
	prepare func(probe.Target) func(context.Context) probe.Finding

	mutex sync.Mutex
	runs  map[types.NamespacedName]*run
}

// run is the time in which one pod serves a Workspace.
type run struct {
	pod types.UID
	// These are its lastRunningTime and what its last probe left, kept in case a status write fails.
	began  int64
	probed v1beta1.Activity
	clock  activity.Clock
}

// New returns a culler that gets its probes from prepare.
func New(prepare func(probe.Target) func(context.Context) probe.Finding) *Culler {
	return &Culler{Pool: activity.NewPool[probe.Finding](), prepare: prepare, runs: map[types.NamespacedName]*run{}}
}

// Forget drops all that is known of a Workspace that is gone.
func (c *Culler) Forget(workspace types.NamespacedName) {
	c.Pool.Forget(workspace)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.runs, workspace)
}

// Track updates the activity and lastRunningTime in status, and reports whether the Workspace should
// be paused now. That takes a probe that has just succeeded. The target's pod is nil unless it is ready.
func (c *Culler) Track(target probe.Target, namespace options.Labels, status *v1beta1.WorkspaceStatus, report *reconciler.Report) (pause bool) {
	key, spec, now := client.ObjectKeyFromObject(target.Workspace), target.Kind.Spec.PodTemplate.ActivityProbe, time.Now()
	var current *run
	if target.Running != nil {
		current = c.runOf(key, target.Running, status, now)
	}
	if spec == nil || current != nil {
		status.Activity.Rules = nil
	}
	if spec == nil || current == nil {
		c.Pool.Forget(key)
		return false
	}

	result, finished := c.Pool.Take(key, current.pod)
	if finished {
		current.record(result, spec, &status.Activity)
	}
	if wait := untilDue(spec, status.Activity.LastProbe, time.Now()); wait > 0 {
		report.RecheckIn(wait)
	} else {
		c.Pool.Submit(key, current.pod, c.prepare(target))
	}

	rule, err := pauseRule(target.Choice, namespace)
	if err != nil {
		report.Notice("ActivityRulesSkipped", err.Error())
	}
	if rule == nil {
		return false
	}
	eligible := eligibleAfter(rule, status)
	status.Activity.Rules = &v1beta1.RulesStatus{PauseWorkspace: &v1beta1.RuleStatus{EligibleAfter: eligible}}
	return finished && showsIdle(result, eligible, time.Now())
}

// runOf clears the status of an earlier pod's activity. A pod that is ready again keeps its own.
func (c *Culler) runOf(key types.NamespacedName, pod *corev1.Pod, status *v1beta1.WorkspaceStatus, now time.Time) *run {
	c.mutex.Lock()
	defer c.mutex.Unlock()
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
	return current
}

func (r *run) record(result activity.Result[probe.Finding], spec *v1beta1.ActivityProbe, status *v1beta1.Activity) {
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
	unwatched := finding.LastActivity == nil && missedProbes(spec, status.LastUpdate, result.Ended)
	status.LastUpdate = ended
	if finding.ActiveNow || unwatched {
		status.LastActivity = ended
	} else if finding.LastActivity != nil {
		status.LastActivity = max(0, r.clock.Latest(result.Ended, *finding.LastActivity).UnixMilli())
	}
}
