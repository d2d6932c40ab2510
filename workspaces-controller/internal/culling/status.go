package culling

import (
	"errors"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// storedCount takes its proof from the status, which each probe writes and no manifest changes. The idle time that
// was left at the last success is still left.
func storedCount(record string, status *v1beta1.WorkspaceStatus, rule activity.Rule) activity.Stored {
	last := status.Activity
	stored := activity.Stored{Record: record, Began: time.UnixMilli(status.LastRunningTime), State: stateOf(last, rule)}
	if eligible := storedEligibleAfter(last); eligible >= last.LastUpdate {
		stored.Proof.At = time.UnixMilli(last.LastUpdate)
		stored.Proof.Idle = rule.IdleTime - time.UnixMilli(eligible).Sub(stored.Proof.At)
	} else if eligible > 0 {
		stored.Proof = activity.Proof{At: time.UnixMilli(last.LastUpdate), Idle: rule.IdleTime}
	}
	return stored
}

func storedEligibleAfter(status v1beta1.Activity) int64 {
	if status.Rules == nil || status.Rules.PauseWorkspace == nil {
		return 0
	}
	return status.Rules.PauseWorkspace.EligibleAfter
}

// stateOf is for the time after a restart, since the first probe may be an hour away.
func stateOf(status v1beta1.Activity, rule activity.Rule) activity.State {
	switch {
	case status.LastProbe == nil || status.LastProbe.Result != v1beta1.ProbeSuccess:
		return activity.Unknown
	case status.LastUpdate-status.LastActivity < rule.Interval.Milliseconds():
		return activity.Active
	}
	return activity.Idle
}

// desiredActivity takes a nil config for a Workspace that is never paused.
func desiredActivity(status *v1beta1.WorkspaceStatus, verdict activity.Verdict, config *v1beta1.ActivityConfig, now time.Time) v1beta1.Activity {
	desired := v1beta1.Activity{
		LastActivity: min(status.Activity.LastActivity, now.UnixMilli()), LastUpdate: status.Activity.LastUpdate, LastProbe: status.Activity.LastProbe,
	}
	if verdict.Last != nil {
		desired.LastProbe = lastProbe(verdict.Last)
	}
	if verdict.Success != nil {
		desired.LastUpdate, desired.LastActivity = verdict.Success.End.UnixMilli(), lastActivity(desired.LastActivity, verdict)
	}
	if config == nil {
		return desired
	}
	eligible := eligibleAfter(config, desired.LastUpdate-verdict.Idle.Milliseconds(), status.LastRunningTime)
	// A count that was resumed from the status differs from it by rounding, which is worth no write.
	if stored := storedEligibleAfter(status.Activity); verdict.Success == nil && (time.Duration(stored-eligible)*time.Millisecond).Abs() < time.Second {
		eligible = stored
	}
	desired.Rules = &v1beta1.RulesStatus{PauseWorkspace: &v1beta1.RuleStatus{EligibleAfter: eligible}}
	return desired
}

func lastProbe(result *activity.Result) *v1beta1.LastProbe {
	last := &v1beta1.LastProbe{StartTime: result.Start.UnixMilli(), EndTime: result.End.UnixMilli(), Result: v1beta1.ProbeSuccess, Message: "The probe succeeded"}
	if result.Err != nil {
		last.Result, last.Message = v1beta1.ProbeFailure, events.Truncate(result.Err.Error())
	}
	if errors.Is(result.Err, activity.ErrTimeout) {
		last.Result = v1beta1.ProbeTimeout
	}
	return last
}

// lastActivity returns the time that the web app shows, on which no pause depends. It is the server's own if that
// is plausible.
func lastActivity(stored int64, verdict activity.Verdict) int64 {
	last, reported := max(stored, verdict.Active.UnixMilli()), verdict.Success.Latest()
	switch {
	case !reported.After(verdict.Success.End):
		return max(last, reported.UnixMilli())
	case last == 0:
		return verdict.Success.End.UnixMilli()
	}
	return last
}
