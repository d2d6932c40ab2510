package notebook_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/activity"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const heartbeatLease = "kubeflow-notebook-culler"

func TestOnlyWhatProbesSeeDecidesACull(t *testing.T) {
	namespace := harness.Namespace(t)
	var closed atomic.Bool
	untilClosed := func(before http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			map[bool]http.HandlerFunc{false: before, true: reply(http.StatusOK, "[]")}[closed.Load()](w, r)
		}
	}
	proxy := &serviceProxy{answers: map[string]http.HandlerFunc{
		"was-busy":    untilClosed(reply(http.StatusOK, `[{"execution_state":"busy"}]`)),
		"was-unknown": untilClosed(reply(http.StatusForbidden, "")),
		"slow-clock":  untilClosed(func(w http.ResponseWriter, r *http.Request) { kernelAt(time.Now().Add(-9*time.Hour))(w, r) }),
	}}
	controller := harness.Start(t, binary, harness.Sidecar, append(proxy.start(t), "CULL_IDLE_TIME=60")...)
	longAgo := metav1.NewTime(time.Now().Add(-2 * time.Hour))
	for name := range proxy.answers {
		serve(t, namespace, name)
		harness.EditStatus(t, namespace, name+"-0", func(pod *corev1.Pod) { pod.Status.StartTime = &longAgo })
	}
	annotate(t, namespace, "slow-clock", idleTimeAnnotation, "1s")
	proxy.awaitChecks(t, 6, "slow-clock")
	checkSpared(t, namespace, "slow-clock")
	awaitServers(t, controller, "active", 2)
	awaitServers(t, controller, "unknown", 1)

	closed.Store(true)
	for _, name := range []string{"was-busy", "was-unknown"} {
		annotate(t, namespace, name, lastActivityAnnotation, longAgo.Format(time.RFC3339)) // as applying an exported manifest does
	}
	stopped := harness.Await(t, namespace, "slow-clock", culled, hasCondition("Culled", "True", ""))
	proxy.awaitChecks(t, 3, "was-busy", "was-unknown")
	checkSpared(t, namespace, "was-busy", "was-unknown")
	awaitServers(t, controller, "idle", 2)
	if culls := controller.Metrics(t)[`kubeflow_routing_culls_total{cause="idle",kind="Notebook"}`]; culls != 1 {
		t.Errorf("%v culls are counted", culls)
	}

	if note := stopped.Annotations[activity.CulledAnnotation]; !strings.HasPrefix(note, "Culled at "+stopped.Annotations[stopAnnotation]+" after an idle time of 1s") {
		t.Errorf("it says %q", note)
	}
	annotate(t, namespace, "slow-clock", idleTimeAnnotation, "")
	start(t, namespace, "slow-clock")
	harness.Await(t, namespace, "slow-clock", hasReady(1), lacksCondition("Culled"), func(notebook *v1.Notebook) error {
		return harness.Expect(!metav1.HasAnnotation(notebook.ObjectMeta, activity.CulledAnnotation), "the note outlasts its start")
	})
}

// seenIdleSince moves the start of a stored count. A typed update would drop empty lists.
func seenIdleSince(t *testing.T, namespace, name string, since time.Time) {
	t.Helper()
	notebook := harness.Await[v1.Notebook](t, namespace, name)
	record := regexp.MustCompile(`"since":"[^"]*"`).ReplaceAllString(notebook.Annotations[activity.ClockAnnotation], fmt.Sprintf(`"since":%q`, since.Format(time.RFC3339)))
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, activity.ClockAnnotation, record)
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), notebook, client.RawPatch(types.MergePatchType, patch)))
}

func TestIdleTimeCountsThroughARestartButNotThroughAnOutage(t *testing.T) {
	namespace, own := harness.Namespace(t), harness.Namespace(t)
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(leaseRights, own))))
	old := kernelAt(time.Now().Add(-9 * time.Hour))
	proxy := &serviceProxy{answers: map[string]http.HandlerFunc{"lab": old, "exempt": old, "restarted": old, "unknown": reply(http.StatusNotFound, "")}}
	names := []string{"lab", "exempt", "restarted", "unknown"}
	settings := append(proxy.start(t), "CULL_IDLE_TIME=60", "CULL_MAX_IDLE_TIME=never", "--leader-election-namespace="+own)
	controller := harness.Start(t, binary, harness.Sidecar, settings...)
	for _, name := range names {
		harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(fmt.Sprintf(`{apiVersion: kubeflow.org/v1, kind: Notebook,
  metadata: {namespace: %s, name: %s}, spec: {template: {spec: {volumes: [], containers: [{name: a, image: b, volumeMounts: []}]}}}}`, namespace, name))))
	}
	for _, name := range names {
		harness.Await(t, namespace, name, hasReady(1), func(notebook *v1.Notebook) error {
			last, err := time.Parse(time.RFC3339, notebook.Annotations[lastActivityAnnotation])
			return harness.Expect(name == "unknown" || err == nil && time.Since(last) < time.Hour, "an old kernel set its last activity back to %s", last)
		})
		awaitRepeated(t, namespace, name, "Reissued")
	}
	harness.AwaitWarning(t, harness.Await(t, namespace, "unknown", hasCondition("ActivityKnown", "False", "ActivityUnknown")), "ActivityUnknown", "404")
	harness.Await(t, own, heartbeatLease, func(lease *coordinationv1.Lease) error {
		var counts map[string]any
		err := json.Unmarshal([]byte(lease.Annotations["notebooks.kubeflow.org/idle-counts"]), &counts)
		return harness.Expect(err == nil && len(counts) == 3, "it proves %v: %v", counts, err)
	})
	harness.Must(t, controller.Stop())

	// An earlier release saw them idle for 59 minutes, and then culling was off for two hours.
	lastBeat := time.Now().Add(-2 * time.Hour)
	for _, name := range names[:3] {
		seenIdleSince(t, namespace, name, lastBeat.Add(-59*time.Minute))
	}
	beatAt := func(at time.Time) {
		harness.Edit(t, own, heartbeatLease, func(lease *coordinationv1.Lease) {
			lease.Spec.RenewTime, lease.Annotations = new(metav1.NewMicroTime(at)), map[string]string{"notebooks.kubeflow.org/culling-outages": "[]"}
		})
	}
	beatAt(lastBeat)
	controller = harness.Start(t, binary, harness.Sidecar, settings...)
	proxy.awaitChecks(t, 3, names...)
	harness.Must(t, controller.Stop())
	for _, request := range controller.Requests(t) {
		if request.IsWrite() && request.ObjectRef.Namespace == namespace {
			t.Errorf("a check that found nothing new did: %s", request)
		}
	}
	checkSpared(t, namespace, names...)

	controller = harness.Start(t, binary, harness.Sidecar, append(settings, "ENABLE_CULLING=false")...)
	controller.Settle(t)
	harness.Must(t, controller.Stop())
	for _, request := range controller.Requests(t) {
		if request.ObjectRef.Resource == "leases" {
			t.Errorf("with culling off, the heartbeat goes on: %s", request)
		}
	}

	// The same counts, had the last process watched ready pods until now.
	for _, name := range names {
		harness.EditStatus(t, namespace, name+"-0", func(pod *corev1.Pod) {
			for i := range pod.Status.Conditions {
				pod.Status.Conditions[i].LastTransitionTime.Time = lastBeat.Add(-time.Hour)
			}
		})
	}
	beatAt(time.Now())
	annotate(t, namespace, "exempt", idleTimeAnnotation, "never")
	harness.EditStatus(t, namespace, "restarted-0", func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].RestartCount++ })
	harness.Start(t, binary, harness.Sidecar, settings...)
	spec := harness.Await(t, namespace, "lab", culled).Spec.Template.Spec
	if spec.Volumes == nil || spec.Containers[0].VolumeMounts == nil {
		t.Error("culling dropped the empty lists that the web apps index")
	}
	proxy.awaitChecks(t, 3, names[1:]...)
	checkSpared(t, namespace, names[1:]...)
}

func TestAServerInACrashLoopIsNotAskedWhileItsPodIsReadyForAMoment(t *testing.T) {
	namespace := harness.Namespace(t)
	proxy := &serviceProxy{answers: map[string]http.HandlerFunc{"crashing": reply(http.StatusBadGateway, ""), "other": reply(http.StatusOK, "[]")}}
	controller := harness.Start(t, binary, harness.Sidecar, proxy.start(t)...)
	serve(t, namespace, "other")
	serve(t, namespace, "crashing")
	harness.Await(t, namespace, "crashing", hasCondition("ActivityKnown", "False", "ActivityUnknown"))

	harness.EditStatus(t, namespace, "crashing-0", func(pod *corev1.Pod) {
		now, server := metav1.Now(), &pod.Status.ContainerStatuses[0]
		server.RestartCount, server.State.Running.StartedAt = 1, now
		server.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: metav1.NewTime(now.Add(-55 * time.Second)), FinishedAt: now}
	})
	harness.Await(t, namespace, "crashing", hasCondition("Healthy", "False", "CrashLoopBackOff"), lacksCondition("ActivityKnown"))
	awaitServers(t, controller, "unknown", 0)
	// One request may have been under way.
	asked := proxy.count("crashing").Load() + 1
	if proxy.awaitChecks(t, 5, "other"); proxy.count("crashing").Load() > asked {
		t.Error("it is still asked")
	}
}

func TestProbesGoOnWithoutReconcilesAndEndWithADeletion(t *testing.T) {
	namespace := harness.Namespace(t)
	proxy := &serviceProxy{answers: map[string]http.HandlerFunc{"idle": kernelAt(time.Now()), "unknown": reply(http.StatusNotFound, "")}}
	controller := harness.Start(t, binary, harness.Sidecar, proxy.start(t)...)
	serve(t, namespace, "idle")
	serve(t, namespace, "unknown")
	harness.Await(t, namespace, "unknown", hasCondition("ActivityKnown", "False", "ActivityUnknown"))
	awaitServers(t, controller, "idle", 1)

	const checks = 5
	reconciles := func() float64 {
		return controller.Metrics(t)[`controller_runtime_reconcile_total{controller="notebook",result="success"}`]
	}
	harness.Eventually(t, func() error {
		before := reconciles()
		proxy.awaitChecks(t, checks, "idle", "unknown")
		return harness.Expect(before > 0 && reconciles() == before, "%d checks of each server took %v reconciles after the first %v", checks, reconciles()-before, before)
	})

	hold := func(finalizers ...string) *v1.Notebook {
		return harness.Edit(t, namespace, "idle", func(notebook *v1.Notebook) { notebook.Finalizers = finalizers })
	}
	harness.Delete(t, hold("example.com/hold"))
	awaitServers(t, controller, "idle", 0)
	// One request may have been under way.
	asked := proxy.count("idle").Load() + 1
	if proxy.awaitChecks(t, checks, "unknown"); proxy.count("idle").Load() > asked {
		t.Error("a Notebook that is being deleted is still asked")
	}
	hold()
}
