package culling

import (
	"fmt"
	"math"
	"time"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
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

// ruleFor takes a nil config for a Workspace that is never paused.
func ruleFor(spec *v1beta1.ActivityProbe, config *v1beta1.ActivityConfig, run activity.Run) activity.Rule {
	rule := activity.Rule{Interval: seconds(spec.ProbeIntervalSeconds), Retry: seconds(spec.MinProbeIntervalSeconds), IdleTime: idleTimeOf(config)}
	// The status holds only the idle time that is left, which proves too much if the rule has become longer.
	rule.RecordsGaps = config != nil
	// A server that exits by itself forgets its last activity, so a whole session could pass between two probes.
	if run.AfterCleanExit {
		rule.Interval = rule.Retry
	}
	return rule
}

func idleTimeOf(config *v1beta1.ActivityConfig) time.Duration {
	if config == nil {
		return math.MaxInt64
	}
	return seconds(config.SecondsSinceActive)
}

// eligibleAfter is the first moment at which the rule may pause a Workspace that is idle since then.
func eligibleAfter(rule *v1beta1.ActivityConfig, idleSince, lastRunningTime int64) int64 {
	return max(max(idleSince, lastRunningTime)+seconds(rule.SecondsSinceActive).Milliseconds(), lastRunningTime+seconds(rule.MinRunningSeconds).Milliseconds())
}

// untilDue is the time left before the next probe. A tenant could have stored a start in the future.
func untilDue(rule activity.Rule, last *v1beta1.LastProbe, now time.Time) time.Duration {
	if last == nil || last.StartTime > now.UnixMilli() || last.StartTime <= 0 {
		return 0
	}
	interval := rule.Retry
	if last.Result == v1beta1.ProbeSuccess {
		interval = rule.Interval
	}
	return time.UnixMilli(last.StartTime).Add(interval).Sub(now)
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }
