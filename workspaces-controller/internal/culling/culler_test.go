package culling

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/activity/activitytest"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/options"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/probe"
)

func stored(w *activitytest.World) *v1beta1.Workspace {
	workspace := &v1beta1.Workspace{}
	if err := w.Get(context.Background(), activitytest.Owner, workspace); err != nil {
		panic(err)
	}
	return workspace
}

func workspaces(t *testing.T, minRunning time.Duration) activitytest.Kind {
	return workspacesOf(pausedWhenIdle(t, minRunning))
}

func pausedWhenIdle(t *testing.T, minRunning time.Duration) options.Choice {
	choice := fixture.Choice(t, fmt.Sprintf(`{podTemplate: {activityProbe: {probeIntervalSeconds: %[1]v, minProbeIntervalSeconds: %[1]v}},
		activityRules: [{effect: {pauseWorkspace: true}, config: {secondsSinceActive: %v, minRunningSeconds: %v}}]}`,
		activitytest.Interval.Seconds(), activitytest.IdleTime.Seconds(), minRunning.Seconds()))
	choice.Workspace.Kind, choice.Workspace.Status.State = "Workspace", v1beta1.StateRunning
	return choice
}

func workspacesOf(choice options.Choice) activitytest.Kind {
	return activitytest.Kind{
		Create: func(w *activitytest.World) {
			w.Put(choice.Workspace.DeepCopy())
			w.Put(choice.Kind.DeepCopy())
		},
		Start: func(ctx context.Context, w *activitytest.World) (source.Source, func() bool) {
			culler := New(w, w, func(probe.Target) activity.Probe { return w.Probe }, w.Wall)
			return culler.Scheduler, func() bool { return reconcile(ctx, culler, w, choice.Kind) }
		},
	}
}

// reconcile makes the controller's writes, in its order.
func reconcile(ctx context.Context, culler *Culler, w *activitytest.World, kind *v1beta1.WorkspaceKind) (retry bool) {
	workspace := stored(w)
	if workspace.Annotations[activity.CulledAnnotation] != "" {
		culler.Pause(activitytest.Owner)
		return false
	}
	target, status := probe.Target{Choice: options.Choose(workspace, kind)}, workspace.Status.DeepCopy()
	if pod := w.Pod(); workload.IsReady(pod) {
		target.Running = pod
	}
	verdict := culler.Track(ctx, target, status, &reconciler.Report{})
	retry = culler.Annotate(ctx, workspace, verdict.Clock) != nil
	if !equality.Semantic.DeepEqual(*status, workspace.Status) {
		patch, _ := json.Marshal([]map[string]any{{"op": "add", "path": "/status", "value": status}})
		if w.Status().Patch(ctx, workspace, client.RawPatch(types.JSONPatchType, patch)) != nil {
			return true
		}
	}
	if verdict.Pause != "" {
		_ = activity.Annotations{activity.CulledAnnotation: &verdict.Pause}.Patch(ctx, w, workspace, workspace.ResourceVersion)
		return true
	}
	return retry
}

func TestWhatStartsTheCountOver(t *testing.T)    { activitytest.StartsOver(t, workspaces(t, 0)) }
func TestWhatLetsTheCountGoOn(t *testing.T)      { activitytest.GoesOn(t, workspaces(t, 0)) }
func TestWhatProbesCost(t *testing.T)            { activitytest.WritesLittle(t, workspaces(t, 0), 1, 60, 0) }
func TestNoFaultBringsACullForward(t *testing.T) { activitytest.NeverCullsEarly(t, workspaces(t, 0)) }

func TestEachProbeShowsInTheStatusAndARestartWritesNothing(t *testing.T) {
	activitytest.Run(t, "idle", workspaces(t, 0), func(t *testing.T, w *activitytest.World) {
		began := time.Now()
		w.Pass(10*activitytest.Interval + time.Second)
		before := stored(w)
		if got := before.Status.Activity; got.LastUpdate != began.Add(10*activitytest.Interval).UnixMilli() || got.LastActivity != began.UnixMilli() ||
			got.Rules.PauseWorkspace.EligibleAfter != began.Add(activitytest.IdleTime).UnixMilli() {
			t.Errorf("its activity is %+v, eligible after %d", got, got.Rules.PauseWorkspace.EligibleAfter)
		}
		w.Restart(time.Second)
		if after := stored(w); after.ResourceVersion != before.ResourceVersion {
			t.Errorf("a restart wrote %+v", after)
		}
	})
}

func TestACountOfTheLastReleaseGoesOn(t *testing.T) {
	activitytest.Run(t, "idle for 30 minutes", workspaces(t, 0), func(t *testing.T, w *activitytest.World) {
		started := time.Now()
		w.EditPod(func(pod *corev1.Pod) { pod.Status.Conditions[0].Status = corev1.ConditionFalse })
		w.Pass(time.Hour)
		since, workspace := time.Now().Add(-30*time.Minute), stored(w)
		workspace.Annotations[activity.ClockAnnotation] = fmt.Sprintf(`{"run":"pod/0","since":%q,"digest":"%d"}`, since.Format(time.RFC3339), 3+uint64(started.UnixMicro())<<12)
		workspace.Status.Activity.LastUpdate = time.Now().UnixMilli()
		workspace.Status.Activity.Rules.PauseWorkspace.EligibleAfter = since.Add(activitytest.IdleTime).UnixMilli()
		w.Put(workspace)
		w.Restart(time.Second)
		w.EditPod(func(pod *corev1.Pod) { pod.Status.Conditions[0].Status = corev1.ConditionTrue })
		if left := w.UntilCulled(); left < 10*time.Minute || left > 12*time.Minute {
			t.Errorf("it is paused after %s", left)
		}
	})
}

// The status holds the idle time that was left under the old rule, which must not be read as a count under the new one.
func TestARuleThatChangesInARestartCountsNoGap(t *testing.T) {
	for name, c := range map[string]struct {
		// idle is the count before the gap.
		idle, wantIdleTime time.Duration
		unreadable         bool
	}{
		"a longer idle time":           {10 * activitytest.Interval, 5 * time.Hour, false},
		"a longer time, with no count": {0, 5 * time.Hour, false},
		"a rule that is away a moment": {10 * activitytest.Interval, activitytest.IdleTime, true},
	} {
		choice := pausedWhenIdle(t, 0)
		activitytest.Run(t, name, workspacesOf(choice), func(t *testing.T, w *activitytest.World) {
			w.Pass(c.idle + time.Second)
			w.Restart(10 * time.Hour)
			watched, rules := time.Now(), choice.Kind.Spec.ActivityRules
			w.Pass(5 * activitytest.Interval)

			rules[0].Config.SecondsSinceActive = int32(c.wantIdleTime.Seconds())
			if c.unreadable {
				choice.Kind.Spec.ActivityRules = nil
			}
			w.Restart(0)
			choice.Kind.Spec.ActivityRules = rules
			w.Put(choice.Kind.DeepCopy())
			w.Reconcile()
			w.UntilCulled()
			if took := time.Since(watched); took < c.wantIdleTime || took > c.wantIdleTime+8*activitytest.Interval {
				t.Errorf("it is paused %s after the gap", took)
			}
		})
	}
}

func TestANewPodIsNotJudgedByItsPredecessor(t *testing.T) {
	activitytest.Run(t, "late", workspaces(t, 0), func(t *testing.T, w *activitytest.World) {
		w.Pass(activitytest.IdleTime - 2*activitytest.Interval)
		w.EditPod(func(pod *corev1.Pod) { pod.UID, pod.CreationTimestamp = "next", metav1.Now() })
		if began := stored(w).Status.LastRunningTime; began != time.Now().UnixMilli() {
			t.Errorf("its lastRunningTime is %d", began)
		}
		if took := w.UntilCulled(); took < activitytest.IdleTime {
			t.Errorf("it is paused after %s", took)
		}
	})
}

func TestAStepOfTheClockShortensNoLeastRunningTime(t *testing.T) {
	activitytest.Run(t, "forward", workspaces(t, 2*time.Hour), func(t *testing.T, w *activitytest.World) {
		w.Step(5 * time.Hour)
		if took := w.UntilCulled(); took < 2*time.Hour || took > 2*time.Hour+activitytest.Interval {
			t.Errorf("it is paused after %s", took)
		}
	})
}
