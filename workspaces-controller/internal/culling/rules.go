package culling

import (
	"fmt"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
)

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
