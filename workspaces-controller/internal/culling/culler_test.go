package culling

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/fixture"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/internal/probe"
)

var lastUse = time.Now().Add(-24 * time.Hour)

// tracked is a Workspace that has run for two days, was seen idle for a day, and is paused after an hour.
type tracked struct {
	culler  *Culler
	queue   workqueue.TypedRateLimitingInterface[reconcile.Request]
	target  probe.Target
	stored  v1beta1.WorkspaceStatus
	finding probe.Finding
}

func newTracked(t *testing.T) *tracked {
	began := time.Now().Add(-48 * time.Hour)
	w := &tracked{queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())}
	w.stored.LastRunningTime, w.stored.Activity.LastActivity = began.UnixMilli(), began.Add(24*time.Hour).UnixMilli()
	w.target.Running = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "first", CreationTimestamp: metav1.NewTime(began)}}
	w.target.Choice = fixture.Choice(t, `{podTemplate: {activityProbe: {probeIntervalSeconds: 600, minProbeIntervalSeconds: 600}},
		activityRules: [{effect: {pauseWorkspace: true}, config: {secondsSinceActive: 3600}}]}`)
	w.stored.Activity.LastUpdate = time.Now().Add(-10 * time.Minute).UnixMilli()
	earlier := activity.NewClock(activity.RunOf(w.target.Running), "", time.Time{}, lastUse)
	earlier.Observe(lastUse, activity.Observation{Times: []time.Time{lastUse}}, activity.Rule{})
	w.target.Workspace.Annotations = map[string]string{activity.ClockAnnotation: earlier.Record(activity.Rule{})}
	w.culler = New(func(probe.Target) func(context.Context) probe.Finding {
		return func(context.Context) probe.Finding { return w.finding }
	})
	t.Cleanup(w.queue.ShutDown)
	if err := w.culler.Pool.Start(t.Context(), w.queue); err != nil {
		t.Fatal(err)
	}
	return w
}

// track is a reconcile whose status is not stored.
func (w *tracked) track() (status v1beta1.WorkspaceStatus, pause bool) {
	w.stored.DeepCopyInto(&status)
	verdict := w.culler.Track(w.target, nil, &status, &reconciler.Report{})
	return status, verdict.Pause != ""
}

// probe returns once the finding awaits the next reconcile.
func (w *tracked) probe(t *testing.T, finding probe.Finding) {
	t.Helper()
	w.finding = finding
	if _, pause := w.track(); pause {
		t.Fatal("it is paused before its probe has answered")
	}
	request, _ := w.queue.Get()
	w.queue.Done(request)
}

func TestOnlyAProbeThatHasJustFoundItIdlePauses(t *testing.T) {
	for name, c := range map[string]struct {
		finding probe.Finding
		pause   bool
	}{
		"no activity":     {probe.Finding{}, true},
		"the same time":   {probe.Finding{LastActivity: &lastUse}, true},
		"a slow clock":    {probe.Finding{LastActivity: new(lastUse.Add(time.Minute))}, false},
		"recent activity": {probe.Finding{LastActivity: new(time.Now().Add(-30 * time.Minute))}, false},
		"a fast clock":    {probe.Finding{LastActivity: new(time.Now().Add(time.Hour))}, false},
		"activity now":    {probe.Finding{ActiveNow: true}, false},
		"a failure":       {probe.Finding{Err: errors.New("refused")}, false},
	} {
		w := newTracked(t)
		w.probe(t, c.finding)
		var pause bool
		if w.stored, pause = w.track(); pause != c.pause {
			t.Errorf("%s: pause is %t with %+v", name, pause, w.stored.Activity)
		}
		if _, pause := w.track(); pause {
			t.Errorf("%s: a stored result pauses it", name)
		}
	}
}

func TestANewPodIsNotJudgedByItsPredecessor(t *testing.T) {
	w := newTracked(t)
	w.probe(t, probe.Finding{})
	w.target.Running = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "second"}}
	w.probe(t, probe.Finding{})
	if status, pause := w.track(); pause || status.Activity.LastActivity != 0 || status.LastRunningTime <= w.stored.LastRunningTime {
		t.Errorf("pause is %t with %+v", pause, status)
	}
}

func TestACrashStartsTheCountOver(t *testing.T) {
	w := newTracked(t)
	w.target.Running.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1}}
	w.probe(t, probe.Finding{})
	if status, pause := w.track(); pause {
		t.Errorf("it is paused with %+v", status.Activity)
	}
}

func TestActivityOutlastsAFailedStatusWrite(t *testing.T) {
	w := newTracked(t)
	w.probe(t, probe.Finding{ActiveNow: true})
	lost, _ := w.track()
	w.target.Kind.Spec.PodTemplate.ActivityProbe.ProbeIntervalSeconds = 0 // so that the next is due
	w.probe(t, probe.Finding{})
	if status, pause := w.track(); pause || status.Activity.LastActivity != lost.Activity.LastActivity {
		t.Errorf("pause is %t with %+v, just after %+v", pause, status.Activity, lost.Activity)
	}
}

func TestAFailedStatusWriteBringsNoProbeForward(t *testing.T) {
	w := newTracked(t)
	w.probe(t, probe.Finding{Err: errors.New("refused")})
	lost, _ := w.track()
	w.culler.prepare = func(probe.Target) func(context.Context) probe.Finding {
		t.Fatal("it is probed again at once")
		return nil
	}
	if retried, _ := w.track(); retried.Activity.LastProbe == nil || *retried.Activity.LastProbe != *lost.Activity.LastProbe {
		t.Errorf("the retry has %+v in place of %+v", retried.Activity.LastProbe, lost.Activity.LastProbe)
	}
}

func TestALongGapStartsTheCountOver(t *testing.T) {
	for name, c := range map[string]struct {
		lastSuccess time.Duration
		finding     probe.Finding
		pause       bool
	}{
		"two probes missed":        {29 * time.Minute, probe.Finding{}, true},
		"three probes missed":      {31 * time.Minute, probe.Finding{}, false},
		"a gap, and then old news": {3 * time.Hour, probe.Finding{LastActivity: &lastUse}, false},
	} {
		w := newTracked(t)
		w.stored.Activity.LastUpdate = time.Now().Add(-c.lastSuccess).UnixMilli()
		w.probe(t, c.finding)
		if status, pause := w.track(); pause != c.pause {
			t.Errorf("%s: pause is %t with %+v", name, pause, status.Activity)
		}
	}
}

func TestAResultThatHasWaitedPausesNothing(t *testing.T) {
	idle := activity.Result[probe.Finding]{Started: time.Now(), Ended: time.Now()}
	for waited, want := range map[time.Duration]bool{29 * time.Second: true, 30 * time.Second: false} {
		if got := showsIdle(idle, 1, idle.Ended.Add(waited)); got != want {
			t.Errorf("after %s, idle is %t", waited, got)
		}
	}
}
