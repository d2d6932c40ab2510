package workspaces_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const fakeJupyterImage = "example.test/fake-jupyter:1"

// requestedPaths has the latest request for their status that each namespace's pods got, or the one that hangs.
var requestedPaths sync.Map

// fakeJupyter answers api/status as the pod's "answer" annotation says.
func fakeJupyter(pod *node.Pod, _ int32) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/kernels") || pod.Annotations["answer"] == "hang" {
			requestedPaths.Store(pod.Namespace, r.URL.Path)
		}
		switch answer := pod.Annotations["answer"]; answer {
		case "hang":
			<-r.Context().Done()
		case "redirect":
			// Nothing listens there, so a probe that followed would not report the 302.
			http.Redirect(w, r, "http://127.0.0.1:1/elsewhere", http.StatusFound)
		case "now":
			_, _ = fmt.Fprintf(w, `{"last_activity": %q}`, time.Now().Format(time.RFC3339Nano))
		case "hidden-kernel":
			if strings.HasSuffix(r.URL.Path, "/kernels") {
				w.WriteHeader(http.StatusForbidden)
			}
			_, _ = fmt.Fprintf(w, `{"kernels": 1, "last_activity": %q}`, longAgo)
		case "huge":
			_, _ = fmt.Fprintf(w, `{"last_activity": %q}`, strings.Repeat("x", 900_000))
		default:
			_, _ = fmt.Fprintf(w, `{"last_activity": %q}`, answer)
		}
	})
}

const longAgo = "2020-01-02T03:04:05Z"

func answering(answer string) func(*workspace) {
	return func(w *workspace) {
		w.Spec.PodTemplate.Options.ImageConfig = "jupyter"
		w.Spec.PodTemplate.PodMetadata.Annotations = map[string]string{"answer": answer}
	}
}

func pauseAfter(seconds int32, pause bool) v1beta1.ActivityRule {
	return v1beta1.ActivityRule{Config: v1beta1.ActivityConfig{SecondsSinceActive: seconds}, Effect: v1beta1.ActivityEffect{PauseWorkspace: &pause}}
}

// probed asks Jupyter every second, and pauses after an idle hour.
func probed(k *kind) {
	k.Spec.PodTemplate.ActivityProbe = &v1beta1.ActivityProbe{
		ProbeIntervalSeconds: 1, MinProbeIntervalSeconds: 1, Jupyter: &v1beta1.JupyterProbe{LastActivity: true, PortID: "web"},
	}
	k.Spec.ActivityRules = []v1beta1.ActivityRule{pauseAfter(3600, true)}
}

// shortestIdleTime is the least that the CRD admits, in seconds.
const shortestIdleTime = 16

func pausedSoon(k *kind) {
	k.Spec.ActivityRules = []v1beta1.ActivityRule{pauseAfter(shortestIdleTime, true)}
}

func withScript(script string) func(*kind) {
	return func(k *kind) {
		k.Spec.PodTemplate.ActivityProbe = &v1beta1.ActivityProbe{PodExec: &v1beta1.PodExecProbe{Script: script}}
	}
}

func probeEnded(result v1beta1.ProbeResult, text string, after int64) func(*workspace) error {
	return func(w *workspace) error {
		last := w.Status.Activity.LastProbe
		return harness.Expect(last != nil && last.Result == result && strings.Contains(last.Message, text) && last.StartTime > after, "its last probe is %+v", last)
	}
}

// survivesProbes returns the Workspace after two probes, by when the first would have paused it.
func survivesProbes(t *testing.T, w *workspace, result v1beta1.ProbeResult, text string) (first, second *workspace) {
	t.Helper()
	first = await(t, w, probeEnded(result, text, 0))
	second = await(t, w, probeEnded(result, text, first.Status.Activity.LastProbe.StartTime))
	if second.Spec.Paused {
		t.Fatal("it was paused")
	}
	return first, second
}

func awaitCounted(t *testing.T, controller *harness.Controller, state string) {
	t.Helper()
	harness.Eventually(t, func() error {
		return harness.Expect(controller.Metrics(t)[`kubeflow_routing_servers{activity="`+state+`",kind="Workspace"}`] > 0, "none is counted as %s", state)
	})
}

func TestActivity(t *testing.T) {
	controller := start(t, harness.Neither)
	k := createKind(t, probed)
	// These take long, so they start at once.
	idle := create(t, createKind(t, probed, pausedSoon), answering(longAgo))
	ruled := createKind(t, probed, func(k *kind) {
		exempt, patient := pauseAfter(3600, false), pauseAfter(3600, true)
		exempt.Match.MatchNamespace, patient.Match.MatchPodConfig = selecting("exempt", "yes"), selecting("id", "large")
		patient.Config.MinRunningSeconds = 7200
		k.Spec.ActivityRules = []v1beta1.ActivityRule{exempt, patient, pauseAfter(shortestIdleTime, true)}
	})
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: harness.Namespace(t)}}
	edit(t, namespace, func(n *corev1.Namespace) { n.Labels["exempt"] = "yes" })
	exempt := newWorkspace(namespace.Name, "mine", ruled, answering(longAgo))
	harness.Create(t, exempt)

	parallel(t, "a Workspace that was seen idle is paused, and says so until it is resumed", func(t *testing.T) {
		const why = "after an idle time of 16s"
		w := await(t, idle, inState(v1beta1.StatePaused, why))
		if ran := w.Status.PauseTime - w.Status.LastRunningTime; ran < shortestIdleTime*1000 {
			t.Errorf("the server's own old time got it paused after %d ms", ran)
		}
		idleSince := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC).UnixMilli()
		if got := w.Status.Activity; got.LastActivity != idleSince || got.LastUpdate != got.LastProbe.EndTime || w.Status.PauseTime < got.LastUpdate {
			t.Errorf("its status is %+v", w.Status)
		}
		if path, _ := requestedPaths.Load(w.Namespace); path != pathOf(w, "web")+"api/status" {
			t.Errorf("the probe asked for %v", path)
		}
		harness.Eventually(t, func() error {
			events := harness.Events(t, w)
			return harness.Expect(len(events) == 1 && events[0].Reason == "Culled" && strings.Contains(events[0].Message, why), "its events are %v", events)
		})
		if metrics := controller.Metrics(t); metrics[`kubeflow_routing_culls_total{cause="idle",kind="Workspace"}`] < 1 {
			t.Error("the cull is not in the metrics")
		}
		edit(t, w, resumed)
		await(t, w, isRunning, func(w *workspace) error {
			return harness.Expect(!metav1.HasAnnotation(w.ObjectMeta, activity.CulledAnnotation), "the note outlasts the pause")
		})
	})

	parallel(t, "an active one is not, and a readiness blip resets nothing", func(t *testing.T) {
		w := create(t, k, answering("now"))
		first, second := survivesProbes(t, w, v1beta1.ProbeSuccess, "")
		if got := second.Status.Activity; got.LastActivity <= first.Status.Activity.LastActivity || got.Rules.PauseWorkspace.EligibleAfter != got.LastUpdate+3600_000 {
			t.Errorf("its activity is %+v, eligible after %d", got, got.Rules.PauseWorkspace.EligibleAfter)
		}
		awaitCounted(t, controller, "active")
		pod := runningPod(t, w)
		setReady(t, pod, corev1.ConditionFalse)
		await(t, w, inState(v1beta1.StatePending, ""))
		setReady(t, pod, corev1.ConditionTrue)
		if after := await(t, w, isRunning).Status; after.LastRunningTime != first.Status.LastRunningTime || after.Activity.LastActivity == 0 {
			t.Errorf("after the blip its status is %+v", after)
		}
		harness.Delete(t, pod)
		await(t, w, func(w *workspace) error {
			return harness.Expect(w.Status.LastRunningTime > first.Status.LastRunningTime, "the new pod has the old one's lastRunningTime")
		})
	})

	parallel(t, "a failed probe pauses nothing, stays within the server and quotes little", func(t *testing.T) {
		redirecting, huge := create(t, k, answering("redirect")), create(t, k, answering("huge"))
		survivesProbes(t, create(t, k, answering("hidden-kernel")), v1beta1.ProbeFailure, "kernels failed: answered 403")
		survivesProbes(t, redirecting, v1beta1.ProbeFailure, "302")
		if _, w := survivesProbes(t, huge, v1beta1.ProbeFailure, "RFC 3339"); len(w.Status.Activity.LastProbe.Message) > 200 || w.Status.Activity.LastUpdate != 0 {
			t.Errorf("its activity is %.400v", w.Status.Activity.LastProbe)
		}
		awaitCounted(t, controller, "unknown")
	})

	parallel(t, "times in the future buy nothing", func(t *testing.T) {
		w := create(t, k, answering("2999-01-01T00:00:00Z"))
		first, second := survivesProbes(t, w, v1beta1.ProbeSuccess, "")
		if got := second.Status.Activity.LastActivity; got != first.Status.Activity.LastActivity || got > time.Now().UnixMilli() {
			t.Errorf("lastActivity went from %d to %d", first.Status.Activity.LastActivity, got)
		}
		forged := second.DeepCopy()
		forged.Status.Activity.LastProbe.StartTime, forged.Status.Activity.LastProbe.Message = time.Now().AddDate(1, 0, 0).UnixMilli(), "forged"
		harness.Must(t, harness.Cluster.Client.Status().Patch(t.Context(), forged, client.MergeFrom(second)))
		await(t, w, probeEnded(v1beta1.ProbeSuccess, "succeeded", second.Status.Activity.LastProbe.StartTime))
	})

	parallel(t, "the first matching rule decides", func(t *testing.T) {
		young := create(t, ruled, answering(longAgo), large)

		if _, w := survivesProbes(t, exempt, v1beta1.ProbeSuccess, ""); w.Status.Activity.Rules != nil {
			t.Errorf("an exempt Workspace has the rules %+v", w.Status.Activity.Rules)
		}
		if _, w := survivesProbes(t, young, v1beta1.ProbeSuccess, ""); w.Status.Activity.Rules.PauseWorkspace.EligibleAfter != w.Status.LastRunningTime+7200_000 {
			t.Errorf("eligibleAfter is %d, with a start at %d", w.Status.Activity.Rules.PauseWorkspace.EligibleAfter, w.Status.LastRunningTime)
		}
		awaitCounted(t, controller, "idle")
		edit(t, namespace, func(n *corev1.Namespace) { delete(n.Labels, "exempt") })
		await(t, exempt, isPaused)

		edit(t, ruled, func(k *kind) { k.Spec.PodTemplate.ActivityProbe, k.Spec.ActivityRules = nil, nil })
		for _, w := range []*workspace{young, exempt} {
			await(t, w, func(w *workspace) error {
				return harness.Expect(w.Status.Activity.Rules == nil, "eligibleAfter outlives the probe")
			})
		}
	})

	parallel(t, "the probe drops a prefix that the gateway drops", func(t *testing.T) {
		w := create(t, createKind(t, probed, func(k *kind) { k.Spec.PodTemplate.Ports[0].HTTPProxy.RemovePathPrefix = true }), answering("now"))
		await(t, w, probeEnded(v1beta1.ProbeSuccess, "", 0))
		if path, _ := requestedPaths.Load(w.Namespace); path != "/api/status" {
			t.Errorf("the probe asked for %v", path)
		}
	})
}

func TestHangingProbesHoldUpNoReconcile(t *testing.T) {
	start(t, harness.Neither, "MAX_CONCURRENT_RECONCILES=1")
	k := createKind(t, probed)
	hanging := create(t, k, answering("hang"))
	harness.Eventually(t, func() error {
		_, asked := requestedPaths.Load(hanging.Namespace)
		return harness.Expect(asked, "the pod has not been probed")
	})
	// A worker that waited for the probe would record its timeout before it saw the pause.
	edit(t, hanging, paused)
	if last := await(t, hanging, isPaused).Status.Activity.LastProbe; last != nil {
		t.Errorf("the pause waited for the probe: %+v", last)
	}
}

func TestProbesKeepTheStatusCurrentWithoutReconciles(t *testing.T) {
	controller := start(t, harness.Neither)
	k := createKind(t, probed)
	workspaces := []*workspace{create(t, k, answering("now")), create(t, k, answering(longAgo))}
	reconciles := func() float64 {
		return controller.Metrics(t)[`controller_runtime_reconcile_total{controller="workspace",result="success"}`]
	}
	harness.Eventually(t, func() error {
		before, end := reconciles(), time.Now().Add(3*time.Second).UnixMilli()
		for _, w := range workspaces {
			await(t, w, probeEnded(v1beta1.ProbeSuccess, "", end))
		}
		return harness.Expect(before > 0 && reconciles() == before, "three probes of each took %v reconciles after the first %v", reconciles()-before, before)
	})
}

func setReady(t *testing.T, pod *corev1.Pod, status corev1.ConditionStatus) {
	t.Helper()
	harness.EditStatus(t, pod.Namespace, pod.Name, func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(time.Now().Add(time.Minute))}}
	})
}
