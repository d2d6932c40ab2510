package culling

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/internal/activity/activitytest"
	"github.com/kubeflowrouting/kubeflow-routing/internal/events"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

type storedLeases struct {
	coordinationclient.LeaseInterface
	store *activitytest.Store
}

func (l storedLeases) Get(ctx context.Context, name string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	lease := &coordinationv1.Lease{}
	return lease, l.store.Get(ctx, client.ObjectKey{Name: name}, lease)
}

func (l storedLeases) Create(_ context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return lease, l.store.PutProof(lease)
}

type noEvents struct{}

func (noEvents) Record(context.Context, client.Object, events.Note, time.Time) error { return nil }

// setup is what a test may change, for the next process or the next reconcile.
type setup struct {
	Options
	ports int
}

func newSetup() *setup {
	s := &setup{Options: DefaultOptions(), ports: 1}
	s.enabled, s.idleTime, s.period = true, limit(activitytest.IdleTime), activitytest.Interval
	return s
}

func stored(w *activitytest.World) *v1beta1.Notebook {
	notebook := &v1beta1.Notebook{}
	if err := w.Get(context.Background(), activitytest.Owner, notebook); err != nil {
		panic(err)
	}
	return notebook
}

func (s *setup) kind() activitytest.Kind {
	return activitytest.Kind{
		Create: func(w *activitytest.World) {
			w.Put(&v1beta1.Notebook{
				TypeMeta: metav1.TypeMeta{Kind: "Notebook"}, ObjectMeta: metav1.ObjectMeta{Namespace: activitytest.Owner.Namespace, Name: activitytest.Owner.Name},
			})
		},
		Start: func(ctx context.Context, w *activitytest.World) (source.Source, func() bool) {
			options := s.Options
			options.wall = w.Wall
			culler := New(w, storedLeases{store: w.Store}, noEvents{}, options, "")
			culler.probeOf = func(Server) activity.Probe { return w.Probe }
			w.Running.Go(func() { _ = culler.Start(ctx) })
			return culler.Source(), func() bool {
				notebook, report := stored(w), &reconciler.Report{}
				service := &corev1.Service{Spec: corev1.ServiceSpec{Ports: make([]corev1.ServicePort, s.ports)}}
				conditions := culler.Check(ctx, notebook, Server{Pod: w.Pod(), Service: service}, report)
				written := stored(w)
				written.Status.Conditions = slices.DeleteFunc(conditions, func(c v1.NotebookCondition) bool { return c.Type == "" })
				w.Put(written)
				stopping := written.Annotations[v1.StopAnnotation] != notebook.Annotations[v1.StopAnnotation]
				return len(report.Problems()) > 0 || stopping || options.runningTime != never
			}
		},
	}
}

func TestWhatStartsTheCountOver(t *testing.T) { activitytest.StartsOver(t, newSetup().kind()) }
func TestWhatLetsTheCountGoOn(t *testing.T)   { activitytest.GoesOn(t, newSetup().kind()) }
func TestWhatProbesCost(t *testing.T)         { activitytest.WritesLittle(t, newSetup().kind(), 0, 12, 12) }
func TestNoFaultBringsACullForward(t *testing.T) {
	activitytest.NeverCullsEarly(t, newSetup().kind())
}

func TestACountOfTheLastReleaseGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		// These are minutes before now. The record began 30 minutes ago.
		readySince, outageStart, outageEnd, wantLeft int
	}{
		"as it is":              {60, 60, 50, 10},
		"less a short outage":   {60, 20, 16, 14},
		"after a long outage":   {60, 25, 15, 25},
		"after an unready time": {5, 60, 50, 35},
	} {
		s := newSetup()
		s.enabled = false
		activitytest.Run(t, name, s.kind(), func(t *testing.T, w *activitytest.World) {
			started := time.Now()
			w.Pass(time.Hour)
			ago := func(minutes int) time.Time { return time.Now().Add(-time.Duration(minutes) * time.Minute) }
			w.EditPod(func(pod *corev1.Pod) { pod.Status.Conditions[0].LastTransitionTime.Time = ago(c.readySince) })
			notebook := stored(w)
			notebook.Annotations = map[string]string{activity.ClockAnnotation: fmt.Sprintf(`{"run":"pod/0","since":%q,"digest":"%d"}`,
				ago(30).Format(time.RFC3339), 3+uint64(started.UnixMicro())<<12)}
			w.Put(notebook)
			w.Put(&coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Name: ledgerLease, Annotations: map[string]string{"notebooks.kubeflow.org/culling-outages": fmt.Sprintf(
					`[{"start":%q,"end":%q}]`, ago(c.outageStart).Format(time.RFC3339), ago(c.outageEnd).Format(time.RFC3339))}},
				Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro())},
			})
			s.enabled = true
			w.Restart(time.Second)
			if left := int(w.UntilCulled().Minutes()); left < c.wantLeft || left > c.wantLeft+2 {
				t.Errorf("it is culled after %d minutes", left)
			}
		})
	}
}

func TestANotebookIsNotIdleWhileItHasAnExtraPort(t *testing.T) {
	s := newSetup()
	activitytest.Run(t, "added late", s.kind(), func(t *testing.T, w *activitytest.World) {
		w.Pass(activitytest.IdleTime - 2*activitytest.Interval)
		s.ports = 2
		w.Reconcile()
		w.Pass(3 * activitytest.IdleTime)
		if condition := storedCondition(stored(w), activityKnown); w.Culled() || !strings.Contains(condition.Message, "extra port") {
			t.Errorf("culled: %t, with %+v", w.Culled(), condition)
		}
		s.ports = 1
		w.Reconcile()
		if took := w.UntilCulled(); took < activitytest.IdleTime || took > activitytest.IdleTime+2*activitytest.Interval {
			t.Errorf("it is culled %s after the port went", took)
		}
	})
}

func TestTimeBeforeAPodRunsNeverCounts(t *testing.T) {
	s := newSetup()
	s.cullUnknown, s.runningTime = true, limit(2*activitytest.IdleTime)
	activitytest.Run(t, "in a queue", s.kind(), func(t *testing.T, w *activitytest.World) {
		running := w.Pod().Status
		w.EditPod(func(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodPending} })
		w.Pass(3 * activitytest.IdleTime)
		running.StartTime = new(metav1.Now())
		w.EditPod(func(pod *corev1.Pod) { pod.Status = running })
		if took := w.UntilCulled(); took < activitytest.IdleTime || took > activitytest.IdleTime+2*activitytest.Interval {
			t.Errorf("it is culled %s after its start", took)
		}
	})
}

func TestAStopByRunningTimeComesWithNotice(t *testing.T) {
	const longest, notice = 8 * time.Hour, 2 * time.Hour
	for name, c := range map[string]struct {
		// ran is how long the pod has run when the limit is set.
		ran, wantStop time.Duration
		meanwhile     func(*setup, *activitytest.World)
	}{
		"a new server":     {0, longest, func(*setup, *activitytest.World) {}},
		"an old server":    {100 * time.Hour, notice, func(*setup, *activitytest.World) {}},
		"after a restart":  {100 * time.Hour, notice, func(_ *setup, w *activitytest.World) { w.Restart(0) }},
		"after an outage":  {0, 21*time.Hour + notice, func(_ *setup, w *activitytest.World) { w.Restart(20 * time.Hour) }},
		"a step forward":   {100 * time.Hour, notice, func(_ *setup, w *activitytest.World) { w.Step(5 * time.Hour) }},
		"a shortened time": {100 * time.Hour, time.Hour + notice/4, func(s *setup, w *activitytest.World) { s.runningTime /= 4; w.Restart(0) }},
	} {
		s := newSetup()
		s.enabled = false
		activitytest.Run(t, name, s.kind(), func(t *testing.T, w *activitytest.World) {
			w.Pass(c.ran)
			s.runningTime = limit(longest)
			w.Restart(0)
			set := time.Now()
			w.Pass(time.Hour)
			if condition := storedCondition(stored(w), stopScheduled); !strings.Contains(condition.Message, "will be stopped at") || (condition.Reason != "") != (c.ran > 0) {
				t.Errorf("after an hour it has %+v", condition)
			}
			c.meanwhile(s, w)
			w.UntilCulled()
			if late := time.Since(set) - c.wantStop; late < 0 || late > 2*time.Minute || !strings.Contains(stored(w).Annotations[activity.CulledAnnotation], "longest time allowed") {
				t.Errorf("it is stopped after %s, with %v", time.Since(set), stored(w).Annotations)
			}
		})
	}
}
