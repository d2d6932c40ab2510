// Package culling keeps a Workspace's activity status, and decides when its kind's rules pause it.
package culling

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/probe"
)

// Culler tracks the activity of Workspaces.
type Culler struct {
	// Scheduler must be among the controller's sources.
	*activity.Scheduler
	client  client.Client
	server  client.Reader // never reads from a cache
	prepare func(probe.Target) activity.Probe
}

// Verdict is what the controller must write to the Workspace, beside its status.
type Verdict struct {
	// Clock, unless it is empty, belongs in [activity.ClockAnnotation].
	Clock string
	// Pause, unless it is empty, says why the Workspace should be paused now.
	Pause string
}

// New returns a culler that gets its probes from prepare. wall is [time.Now], except in tests.
func New(c client.Client, server client.Reader, prepare func(probe.Target) activity.Probe, wall func() time.Time) *Culler {
	culler := &Culler{Scheduler: activity.NewScheduler("Workspace", wall), client: c, server: server, prepare: prepare}
	culler.Store = culler.store
	return culler
}

// Track keeps the probes going, and updates the activity and lastRunningTime in status. It asks for a pause only
// right after a successful probe. The target's pod is nil unless it can be probed.
func (c *Culler) Track(ctx context.Context, target probe.Target, status *v1beta1.WorkspaceStatus, report *reconciler.Report) Verdict {
	key, spec := client.ObjectKeyFromObject(target.Workspace), target.Kind.Spec.PodTemplate.ActivityProbe
	if spec == nil {
		status.Activity.Rules = nil
	}
	if target.Running == nil {
		c.Pause(key)
		return Verdict{}
	}
	followed := activity.Target{Run: activity.RunOf(target.Running)}
	var config *v1beta1.ActivityConfig
	if spec != nil {
		var err error
		config, err = pauseRule(target.Choice, options.NamespaceLabels(ctx, c.server, key.Namespace))
		if err != nil {
			report.Notice("ActivityRulesSkipped", err.Error())
		}
		followed.Rule, followed.Probe = ruleFor(spec, config, followed.Run), c.prepare(target)
	}
	var stored activity.Stored
	if status.LastRunningTime >= target.Running.CreationTimestamp.UnixMilli() && status.LastRunningTime <= c.Now().UnixMilli() {
		stored = storedCount(target.Workspace.Annotations[activity.ClockAnnotation], status, followed.Rule)
		followed.Wait = untilDue(followed.Rule, status.Activity.LastProbe, c.Now())
	}
	followed.Stored = func() activity.Stored { return stored }
	verdict := c.Follow(key, followed)

	// A pod that is ready again keeps its own activity, and a new one gets none of an earlier pod's.
	if began := verdict.Began.UnixMilli(); status.LastRunningTime != began {
		status.LastRunningTime, status.Activity = began, v1beta1.Activity{}
	}
	if spec == nil {
		return Verdict{}
	}
	status.Activity = desiredActivity(status, verdict, config, c.Now())
	if !callsForPause(verdict, config) {
		return Verdict{Clock: verdict.Record}
	}
	since := verdict.Last.End.Add(-verdict.Idle).UTC().Format(time.RFC3339)
	return Verdict{Clock: verdict.Record, Pause: fmt.Sprintf("after an idle time of %s; no activity was seen since %s", followed.Rule.IdleTime, since)}
}

func callsForPause(verdict activity.Verdict, config *v1beta1.ActivityConfig) bool {
	return verdict.Cull && config != nil && verdict.Running >= seconds(config.MinRunningSeconds)
}
