//go:build node && !unit

package kubelet_test

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

// setNotebookController changes a setting as NAME=value or NAME-, and waits for the new pod.
func setNotebookController(t *testing.T, setting string) {
	t.Helper()
	for _, args := range [][]string{{"set", "env", "deployment", "--all", setting}, {"rollout", "status", "deployment", "--timeout=5m"}} {
		_, err := kubectl(context.Background(), append(args, "--namespace=notebook-controller-system")...)
		harness.Must(t, err)
	}
}

func podReady(ready bool) func(*corev1.Pod) error {
	return func(pod *corev1.Pod) error {
		return harness.Expect(pod.Status.Phase == corev1.PodRunning && workload.IsReady(pod) == ready, "it is %s, and ready: %t", pod.Status.Phase, !ready)
	}
}

// It restarts the kubelet and a controller, so no other test runs beside it.
func TestOnlyAPodThatCanHoldNoWorkIsReplacedOrStopped(t *testing.T) {
	setNotebookController(t, "CULL_NEVER_READY_TIME=75s")
	t.Cleanup(func() { setNotebookController(t, "CULL_NEVER_READY_TIME-") })
	namespace := newNamespace(t)
	probed := shell("server", waitForTerm, readyByFile)
	notebooks := map[string]string{
		"never-ready":        containers(probed),
		"once-ready":         containers(shell("server", "touch /tmp/ready; "+waitForTerm, readyByFile)),
		"exec-only":          containers(shell("server", waitForTerm)),
		"crash-with-sidecar": containers(shell("server", crash, unprobed), shell("proxy", waitForTerm)),
		"gated":              "schedulingGates: [{name: kueue.x-k8s.io/admission}], " + containers(probed),
	}
	doomed := []string{"never-ready", "crash-with-sidecar"}
	for i, script := range []string{crash, "exit 1", "sleep 5"} {
		doomed = append(doomed, fmt.Sprint("crash-", i))
		notebooks[fmt.Sprint("crash-", i)] = containers(shell("server", script))
	}
	for _, name := range []string{"never-ready", "once-ready", "crash-with-sidecar"} {
		record(t, namespace, name)
	}
	for name, spec := range notebooks {
		createNotebook(t, namespace, name, spec)
	}
	kinds := map[string]string{}
	for name, script := range map[string]string{"crashing": crash, "unready": waitForTerm, "used": "touch /tmp/ready; " + waitForTerm} {
		kinds[name] = createKind(t, namespace+"-"+name, "rstudio", running(script), func(kind *v1beta1.WorkspaceKind) {
			if script != crash {
				kind.Spec.PodTemplate.Probes.ReadinessProbe = &corev1.Probe{
					ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"cat", "/tmp/ready"}}}, PeriodSeconds: 3, TimeoutSeconds: 30,
				}
			}
		})
		createWorkspace(t, namespace, name, kinds[name], "")
	}
	used := []*corev1.Pod{await(t, namespace, "once-ready-0", podReady(true)), podOf(t, namespace, "used", podReady(true))}
	for _, pod := range used {
		inPod(t, namespace, pod.Name, "rm /tmp/ready")
	}
	used = append(used, await(t, namespace, "exec-only-0", podReady(false)))
	unready := append([]*corev1.Pod{podOf(t, namespace, "unready"), await[corev1.Pod](t, namespace, "never-ready-0")}, used...)
	for _, pod := range unready {
		await(t, namespace, pod.Name, podReady(false))
	}
	podOf(t, namespace, "crashing", restarted(1))

	kubelet.Stop()
	harness.Must(t, startKubelet(t.Context()))
	// The kubelet reports a crash only once it has taken up every pod again.
	restarts := podOf(t, namespace, "crashing").Status.ContainerStatuses[0].RestartCount
	podOf(t, namespace, "crashing", restarted(restarts+2))

	for _, kind := range kinds {
		harness.Edit(t, "", kind, running("touch /tmp/ready /tmp/corrected; "+listen+waitForTerm))
	}
	for _, name := range []string{"crashing", "unready"} {
		await(t, namespace, name, inState(v1beta1.StateRunning, ""))
		inPod(t, namespace, podOf(t, namespace, name).Name, "cat /tmp/corrected")
	}
	await(t, namespace, "used", inState(v1beta1.StatePending, "waits for its next start"))
	for _, name := range doomed {
		await(t, namespace, name, wasCulled("did not become ready within 1m15s"))
	}
	for _, pod := range used {
		if now := await[corev1.Pod](t, namespace, pod.Name); now.UID != pod.UID || now.DeletionTimestamp != nil {
			t.Errorf("%s may have held work, and was ended", pod.Name)
		}
	}
	if _, stopped := await[v1.Notebook](t, namespace, "gated").Annotations[stopAnnotation]; stopped {
		t.Error("a queued Notebook was stopped")
	}
}
