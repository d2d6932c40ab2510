package notebook

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis/recorded"
	"github.com/kubeflowrouting/kubeflow-routing/internal/reconciler"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/routing/publish"
)

const (
	shownWaiting = "waiting"
	shownReady   = "ready"
	// The web app falls back on the last Warning event, however old, or says that it has no information.
	shownFallback = "fallback"
)

// shown is what Kubeflow's Jupyter web app shows of a Notebook that is not stopped.
func shown(status v1.NotebookStatus, age time.Duration) string {
	switch waiting := status.ContainerState.Waiting; {
	case status.ContainerState == corev1.ContainerState{} && len(status.Conditions) == 0 && age <= 10*time.Second:
		return shownWaiting
	case status.ReadyReplicas == 1:
		return shownReady
	case waiting != nil:
		return waiting.Reason + ": " + waiting.Message
	}
	for _, condition := range status.Conditions {
		if condition.Reason != "" {
			return condition.Reason + ": " + condition.Message
		}
	}
	return shownFallback
}

func routed(running workload.Running) findings {
	return findings{Running: running, route: publish.Outcome{State: publish.Ready}, routed: true}
}

// replay returns what the web app shows after each write of the status.
func replay(t *testing.T, name string) (writes []string) {
	notebook, moments := lab(), recorded.Moments(t, name)
	for _, moment := range append([]recorded.Moment{{At: moments[0].At}}, moments...) {
		status := desiredStatus(notebook, routed(workload.Running{Pod: moment.Pod, Diagnosis: diagnosis.Of(moment.Workload(), moment.At)}), moment.At)
		if notebook.Status.Conditions == nil || !equality.Semantic.DeepEqual(status, notebook.Status) {
			notebook.Status, writes = status, append(writes, shown(status, moment.At.Sub(moments[0].At)))
		}
	}
	return writes
}

func TestTheWebAppShowsANewNotebookAsWaitingAndThenTheCause(t *testing.T) {
	for name, want := range map[string]string{
		"crash-loop":       "CrashLoopBackOff: Container server exited with code 1",
		"out-of-memory":    "OOMKilled: Container server ran out of memory; its limit is 32Mi",
		"refused-by-quota": "exceeded quota: none", "refused-by-pod-security": "violates PodSecurity",
		"missing-secret": `secret "token" not found`, "missing-secret-volume": `secret "token" not found`,
		"slow-start": shownReady, "queued": shownReady, "evicted": shownReady,
	} {
		writes := replay(t, name)
		if writes[0] != shownWaiting || !strings.Contains(writes[len(writes)-1], want) || slices.Contains(writes, shownFallback) {
			t.Errorf("%s shows %q", name, writes)
		}
		if want != shownReady && slices.Index(writes, writes[len(writes)-1]) != len(writes)-1 {
			t.Errorf("%s is written again with the same cause: %q", name, writes)
		}
	}
}

func TestAQuickStartIsNotReadyUntilTheNewPodIs(t *testing.T) {
	writes := slices.Compact(replay(t, "slow-stop"))
	after := writes[slices.Index(writes, shownReady)+1:]
	if after[0] != "Stopping: The pod is shutting down" || slices.Index(after, shownReady) != len(after)-1 || slices.Contains(after, shownFallback) {
		t.Errorf("it shows %q", writes)
	}
}

func TestAnUnknownActivityIsNeverShownAsTheStatusOfARestart(t *testing.T) {
	notebook := lab()
	for _, moment := range recorded.Moments(t, "slow-stop") {
		found := routed(workload.Running{Pod: moment.Pod, Diagnosis: diagnosis.Of(moment.Workload(), moment.At)})
		found.culling = append(found.culling, falseCondition("ActivityKnown", "ActivityUnknown", "404"))
		notebook.Status = desiredStatus(notebook, found, moment.At)
		// The fallback would be the Warning event of the same reason.
		if got := shown(notebook.Status, 0); got == shownFallback || strings.HasPrefix(got, "ActivityUnknown") {
			t.Errorf("at %s it shows %q", moment.At, got)
		}
	}
}

func TestTheWorstCauseIsShown(t *testing.T) {
	var (
		ready    = diagnosis.Diagnosis{State: diagnosis.Ready}
		starting = diagnosis.Diagnosis{State: diagnosis.Starting}
		quota    = diagnosis.Diagnosis{State: diagnosis.Failing, Reason: "PodNotCreated", Message: "quota"}
		pending  = publish.Outcome{State: publish.Pending, Reason: "AwaitingGateway", Message: "wait", Objects: []corev1.ObjectReference{{}}}
		refused  = publish.Outcome{State: publish.Refused, Reason: "KindNotServed", Message: "no CRD"}
		noServer = publish.Outcome{State: publish.Pending, Reason: "NoServer", Message: "wait"}
		denied   = reconciler.Problem{Reason: "StatefulSetFailed", Message: "denied"}
		flaw     = reconciler.Problem{Reason: "InvalidIdleTime", Message: "soon"}
	)
	for name, c := range map[string]struct {
		diagnosis        diagnosis.Diagnosis
		route            publish.Outcome
		problem          reconciler.Problem
		routed, settling bool
		want             string
	}{
		"no route":                     {ready, refused, flaw, false, false, "KindNotServed: No route leads to the server: no CRD"},
		"a route that is not accepted": {ready, pending, flaw, false, false, "AwaitingGateway: No route"},
		"an old route that serves":     {ready, pending, flaw, true, false, shownReady},
		"a quota and a pending route":  {quota, pending, flaw, false, true, "PodNotCreated: quota"},
		"a quota and a refused route":  {quota, refused, flaw, false, false, "PodNotCreated: quota"},
		"no StatefulSet":               {starting, noServer, denied, false, false, "StatefulSetFailed: denied"},
		"new, and the gateway is slow": {starting, pending, reconciler.Problem{}, false, true, shownWaiting},
	} {
		found := findings{Running: workload.Running{Diagnosis: c.diagnosis}, route: c.route, problem: c.problem, routed: c.routed, routeIsSettling: c.settling}
		if got := shown(desiredStatus(lab(), found, time.Now()), 0); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: it shows %q", name, got)
		}
	}
}
