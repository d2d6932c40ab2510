//go:build node && !unit

package kubelet_test

import (
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func TestAHarmlessWarningOnASlowStartIsNoFailure(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	record(t, namespace, "slow-start")
	createNotebook(t, namespace, "slow-start", "imagePullSecrets: [{name: gone}], "+containers(shell("server", waitForTerm, readyByFile)))
	awaitRepeats(t, namespace, "FailedToRetrieveImagePullSecret", 2)
	awaitRepeats(t, namespace, "Unhealthy", 1)
	for _, condition := range await[v1.Notebook](t, namespace, "slow-start").Status.Conditions {
		if condition.Type == "Healthy" && condition.Reason != "Starting" {
			t.Errorf("it has %+v", condition)
		}
	}
	inPod(t, namespace, "slow-start-0", "touch /tmp/ready")
	await(t, namespace, "slow-start", notebookReady)
}

func TestAServerIsReadyOnlyOnceItListens(t *testing.T) {
	t.Parallel()
	const script = "until [ -f /tmp/listen ]; do sleep 1; done; " + listen + waitForTerm
	namespace := newNamespace(t)
	createNotebook(t, namespace, "late", containers(shell("server", script)))
	createWorkspace(t, namespace, "late", createKind(t, namespace, "rstudio", running(script)), "")
	await(t, namespace, "late", shows("NotListening", "nothing listens on port 8888"))
	await(t, namespace, "late", inState(v1beta1.StatePending, "nothing listens on port 8888"))
	for _, pod := range []string{"late-0", podOf(t, namespace, "late").Name} {
		inPod(t, namespace, pod, "touch /tmp/listen")
	}
	await(t, namespace, "late", notebookReady)
	await(t, namespace, "late", inState(v1beta1.StateRunning, ""))
}

// The test stands in for Kueue, which adds and lifts this gate.
func TestAQueuedPodIsShownAsQueued(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	record(t, namespace, "queued")
	create(t, namespace, `
kind: Notebook
apiVersion: kubeflow.org/v1
metadata: {name: queued, labels: {kueue.x-k8s.io/queue-name: gpus}}
spec: {template: {spec: {schedulingGates: [{name: kueue.x-k8s.io/admission}], %s}}}`, containers(shell("server", waitForTerm, unprobed)))
	await(t, namespace, "queued", shows("SchedulingGated", "queued in gpus"))
	harness.Edit(t, namespace, "queued-0", func(pod *corev1.Pod) { pod.Spec.SchedulingGates = nil })
	await(t, namespace, "queued", notebookReady)
}

func TestAServerThatIsSlowToEndIsNotReadyAfterAQuickStart(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	record(t, namespace, "slow-stop")
	createNotebook(t, namespace, "slow-stop", "terminationGracePeriodSeconds: 600, "+containers(shell("server", "until [ -f /tmp/end ]; do sleep 1; done", unprobed)))
	await(t, namespace, "slow-stop", notebookReady)
	annotate(t, namespace, "slow-stop", stopAnnotation, "now")
	ending := await(t, namespace, "slow-stop-0", func(pod *corev1.Pod) error { return harness.Expect(pod.DeletionTimestamp != nil, "it is not ending") })
	harness.Edit(t, namespace, "slow-stop", func(notebook *v1.Notebook) { delete(notebook.Annotations, stopAnnotation) })
	await(t, namespace, "slow-stop", shows("Stopping"))

	inPod(t, namespace, ending.Name, "(sleep 1; touch /tmp/end) >/dev/null 2>&1 &")
	await(t, namespace, "slow-stop", notebookReady)
	if await[corev1.Pod](t, namespace, ending.Name).UID == ending.UID {
		t.Error("it is ready with the old pod")
	}
}

func TestAWorkspaceThatNamesOneClaimTwiceRuns(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	folder := createClaim(t, namespace)
	makeHome(t, folder)
	createWorkspace(t, namespace, "twice", createKind(t, namespace, "rstudio"), "home: data, data: [{pvcName: data, mountPath: /data, readOnly: true}]")
	await(t, namespace, "twice", inState(v1beta1.StateRunning, ""))
	if got := inPod(t, namespace, podOf(t, namespace, "twice").Name, "echo new >/home/jovyan/new; cat /data/new; touch /data/other 2>/dev/null || echo refused"); got != "new\nrefused" {
		t.Errorf("the pod says %q", got)
	}
	_, err := os.Stat(filepath.Join(folder, "new"))
	harness.Must(t, err)
}
