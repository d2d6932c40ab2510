package culling

import (
	"errors"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
)

func TestTheFirstRuleThatMatchesDecidesAndOneInDoubtPausesNothing(t *testing.T) {
	const (
		free, paid = "matchNamespace: {selector: {matchLabels: {tier: free}}}", "matchNamespace: {selector: {matchLabels: {tier: paid}}}"
		gpu, cpu   = "matchPodConfig: {selector: {matchLabels: {gpu: a100}}}", "matchPodConfig: {selector: {matchLabels: {gpu: none}}}"
		invalid    = "matchPodConfig: {selector: {matchExpressions: [{key: a, operator: Like}]}}"
	)
	for _, c := range []struct {
		match, effect, podID string
		unreadable, fails    bool
		seconds              int32
	}{
		{match: free, effect: "true", seconds: 100},
		{match: free + ", " + gpu, effect: "true", seconds: 100},
		{match: free + ", " + cpu, effect: "true", seconds: 200},
		{match: paid + ", " + gpu, effect: "true", seconds: 200},
		{match: gpu, effect: "false"},
		{match: paid, effect: "false", seconds: 200},
		{match: free, effect: "null", seconds: 200},
		{match: gpu, effect: "true", unreadable: true, seconds: 100},
		{match: paid, effect: "false", unreadable: true, fails: true},
		{match: cpu, effect: "false", podID: "-renamed", fails: true},
		{match: invalid, effect: "false", fails: true},
	} {
		choice := fixture.Choice(t, strings.NewReplacer("MATCH", c.match, "EFFECT", c.effect, "SUFFIX", c.podID).Replace(`{
			podTemplate: {options: {podConfig: {values: [{id: podSUFFIX, spawner: {labels: [{key: gpu, value: a100}]}}]}}},
			activityRules: [
				{match: {MATCH}, effect: {pauseWorkspace: EFFECT}, config: {secondsSinceActive: 100}},
				{effect: {pauseWorkspace: true}, config: {secondsSinceActive: 200}}]}`))
		rule, err := pauseRule(choice, func() (labels.Set, error) {
			if c.unreadable {
				return nil, errors.New("unreadable")
			}
			return labels.Set{"tier": "free"}, nil
		})
		if (err != nil) != c.fails || (rule == nil) != (c.seconds == 0) || rule != nil && rule.SecondsSinceActive != c.seconds {
			t.Errorf("%+v gives %+v, %v", c, rule, err)
		}
	}
}

func TestAWorkspaceIsEligibleOnceBothTimesHavePassed(t *testing.T) {
	const began = 1_000_000
	for _, c := range []struct {
		idle, running   int32
		idleSince, want int64
	}{
		{60, 0, began + 5000, began + 65_000},
		{60, 0, 0, began + 60_000},
		{60, 600, began + 5000, began + 600_000},
		{60, 0, 1, began + 60_000},
		{1<<31 - 1, 0, began, began + (1<<31-1)*1000},
	} {
		if got := eligibleAfter(&v1beta1.ActivityConfig{SecondsSinceActive: c.idle, MinRunningSeconds: c.running}, c.idleSince, began); got != c.want {
			t.Errorf("%+v gives %d", c, got)
		}
	}
}

func TestWhenTheNextProbeIsDue(t *testing.T) {
	now, rule := time.UnixMilli(1e9), activity.Rule{Interval: time.Hour, Retry: 5 * time.Minute}
	for last, want := range map[*v1beta1.LastProbe]time.Duration{
		nil: 0,
		{StartTime: 1e9 - 60_000, Result: v1beta1.ProbeSuccess}: 59 * time.Minute,
		{StartTime: 1e9 - 60_000, Result: v1beta1.ProbeFailure}: 4 * time.Minute,
		{StartTime: 1e9 - 60_000, Result: v1beta1.ProbeTimeout}: 4 * time.Minute,
		{StartTime: 1e9 + 1, Result: v1beta1.ProbeSuccess}:      0,
		{StartTime: -1 << 63, Result: v1beta1.ProbeSuccess}:     0,
	} {
		if got := untilDue(rule, last, now); got != want {
			t.Errorf("after %+v it is due in %s, not %s", last, got, want)
		}
	}
}

func TestAServerThatExitsByItselfIsProbedAsOftenAsTheKindAllows(t *testing.T) {
	spec := &v1beta1.ActivityProbe{ProbeIntervalSeconds: 3600, MinProbeIntervalSeconds: 300}
	for exited, want := range map[bool]time.Duration{false: time.Hour, true: 5 * time.Minute} {
		if got := ruleFor(spec, nil, activity.Run{AfterCleanExit: exited}).Interval; got != want {
			t.Errorf("after a clean exit: %t, the interval is %s", exited, got)
		}
	}
}
