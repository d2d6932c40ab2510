package culling

import (
	"fmt"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/probe"
)

// With a very short interval, a restart of the controller must not count as a gap.
const shortestGap = 5 * time.Minute

// pauseRule returns the timing of the rule that pauses the Workspace, or nil if none does. A rule
// that cannot be evaluated may be an exemption, so no later rule is tried.
func pauseRule(choice options.Choice, namespace options.Labels) (*v1beta1.ActivityConfig, error) {
	podOption := options.Pods(choice.Kind).LabelsFor(choice.Workspace)
	for i, rule := range choice.Kind.Spec.ActivityRules {
		if rule.Effect.PauseWorkspace == nil {
			continue
		}
		matches, err := options.AllHold(
			options.Test{Match: rule.Match.MatchPodConfig, Labels: podOption},
			options.Test{Match: rule.Match.MatchNamespace, Labels: namespace},
		)
		switch {
		case err != nil:
			return nil, fmt.Errorf("evaluate spec.activityRules[%d] of WorkspaceKind %s: %w", i, choice.Kind.Name, err)
		case matches && *rule.Effect.PauseWorkspace:
			return &rule.Config, nil
		case matches:
			return nil, nil
		}
	}
	return nil, nil
}

// IdleSince is the last activity, or the pod's start if none was ever found.
func IdleSince(status *v1beta1.WorkspaceStatus) int64 {
	if status.Activity.LastActivity > 0 {
		return status.Activity.LastActivity
	}
	return status.LastRunningTime
}

// eligibleAfter is the first moment at which the rule may pause the Workspace.
func eligibleAfter(rule *v1beta1.ActivityConfig, status *v1beta1.WorkspaceStatus) int64 {
	return max(IdleSince(status)+seconds(rule.SecondsSinceActive).Milliseconds(), status.LastRunningTime+seconds(rule.MinRunningSeconds).Milliseconds())
}

// showsIdle takes only a fresh result, as a probe knows nothing of the time since it ended.
func showsIdle(result activity.Result[probe.Finding], eligibleAfter int64, now time.Time) bool {
	return result.Value.Err == nil && result.Ended.UnixMilli() >= eligibleAfter && now.Sub(result.Ended) < activity.AnswerLifetime
}

// missedProbes reports a gap since the last success that a script, which may look back for only one
// interval, cannot vouch for. A probe or two that fail do not count, or none might ever be idle.
func missedProbes(spec *v1beta1.ActivityProbe, lastSuccess int64, now time.Time) bool {
	interval := seconds(max(spec.ProbeIntervalSeconds, spec.MinProbeIntervalSeconds))
	return lastSuccess > 0 && now.Sub(time.UnixMilli(lastSuccess)) > max(3*interval, shortestGap)
}

// untilDue is the time left before the next probe. A tenant could have stored a start in the future.
func untilDue(spec *v1beta1.ActivityProbe, last *v1beta1.LastProbe, now time.Time) time.Duration {
	if last == nil || last.StartTime > now.UnixMilli() || last.StartTime <= 0 {
		return 0
	}
	interval := spec.MinProbeIntervalSeconds
	if last.Result == v1beta1.ProbeSuccess {
		interval = spec.ProbeIntervalSeconds
	}
	return time.UnixMilli(last.StartTime).Add(seconds(interval)).Sub(now)
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }
