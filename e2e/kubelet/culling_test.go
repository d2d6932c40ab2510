//go:build node && !unit

package kubelet_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const (
	idleTime           = 30 * time.Second
	idleTimeAnnotation = "notebooks.kubeflow.org/cull-idle-time"
)

func wasCulled(text string) func(*v1.Notebook) error {
	return func(notebook *v1.Notebook) error {
		_, stopped := notebook.Annotations[stopAnnotation]
		conditions := fmt.Sprint(notebook.Status.Conditions)
		return harness.Expect(stopped && strings.Contains(conditions, "Culled at ") && strings.Contains(conditions, text), "it has %s", conditions)
	}
}

// probedOften takes a kind's rules away, until the test has begun to use its Workspaces.
func probedOften(kind *v1beta1.WorkspaceKind) {
	probe := kind.Spec.PodTemplate.ActivityProbe
	probe.ProbeIntervalSeconds, probe.MinProbeIntervalSeconds, kind.Spec.ActivityRules = 3, 3, nil
}

// cullSoon gives the short idle time to the kind and to the Notebooks.
func cullSoon(t *testing.T, namespace, kind string, notebooks ...string) {
	t.Helper()
	harness.Edit(t, "", kind, func(kind *v1beta1.WorkspaceKind) {
		kind.Spec.ActivityRules = []v1beta1.ActivityRule{{
			Config: v1beta1.ActivityConfig{SecondsSinceActive: int32(idleTime.Seconds())}, Effect: v1beta1.ActivityEffect{PauseWorkspace: new(true)},
		}}
	})
	for _, name := range notebooks {
		annotate(t, namespace, name, idleTimeAnnotation, idleTime.String())
	}
}

// use repeats a request through the gateway, from its first success until the returned function is called.
func use(t *testing.T, method, path, body string) (leave func()) {
	t.Helper()
	send := func(ctx context.Context) error {
		answer, err := harness.Do(ctx, method, harness.Cluster.GatewayURL+path, http.Header{"Cookie": {"_xsrf=00"}, "X-Xsrftoken": {"00"}}, body)
		return harness.Expect(err == nil && answer.Status < http.StatusBadRequest, "%s %s gives %d, %v", method, path, answer.Status, err)
	}
	eventually(t, func() error { return send(t.Context()) })
	ctx, leave := context.WithCancel(t.Context())
	go wait.UntilWithContext(ctx, func(ctx context.Context) { _ = send(ctx) }, 2*time.Second)
	return leave
}

// checkSpared returns once the Workspace has been probed for so long, and fails if it or one of the
// Notebooks was culled meanwhile.
func checkSpared(t *testing.T, namespace string, during time.Duration, workspace string, notebooks ...string) {
	t.Helper()
	end := time.Now().Add(during).UnixMilli()
	if w := await(t, namespace, workspace, func(w *v1beta1.Workspace) error {
		return harness.Expect(w.Spec.Paused || w.Status.Activity.LastUpdate > end, "its last probe is %+v", w.Status.Activity.LastProbe)
	}); w.Spec.Paused {
		t.Errorf("Workspace %s was paused while in use", workspace)
	}
	for _, name := range notebooks {
		notebook := await[v1.Notebook](t, namespace, name)
		if _, stopped := notebook.Annotations[stopAnnotation]; stopped {
			t.Errorf("Notebook %s was stopped while in use", name)
		}
	}
}

var pausedAsIdle = inState(v1beta1.StatePaused, "after an idle time of 30s")

func TestJupyterLabIsSparedWhileInUseAndCulledWhenLeft(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	kind := createKind(t, namespace, "jupyterlab", probedOften)
	createNotebook(t, namespace, "editing", containers("{name: lab, image: "+jupyterImage+"}"))
	createWorkspace(t, namespace, "computing", kind, "")
	leave := use(t, http.MethodPut, "/notebook/"+namespace+"/editing/api/contents/paper.md", `{"type": "file", "format": "text", "content": "draft"}`)
	await(t, namespace, "computing", inState(v1beta1.StateRunning, ""))
	lab := harness.Jupyter{URL: harness.Cluster.GatewayURL + "/workspace/connect/" + namespace + "/computing/jupyterlab/"}
	lab.StartKernel(t).Begin(t, "import os, time\nwhile not os.path.exists('/tmp/done'): time.sleep(1)")

	cullSoon(t, namespace, kind, "editing")
	checkSpared(t, namespace, 2*idleTime, "computing", "editing")

	// From here only our probes reach the servers.
	leave()
	inPod(t, namespace, podOf(t, namespace, "computing").Name, "touch /tmp/done")
	await(t, namespace, "editing", wasCulled("after an idle time of 30s"))
	await(t, namespace, "computing", pausedAsIdle)
	await(t, "notebook-controller-system", "kubeflow-notebook-culler", func(lease *coordinationv1.Lease) error {
		return harness.Expect(time.Since(lease.Spec.RenewTime.Time) < idleTime, "the shipped Role does not let the culler renew it")
	})
}

func TestCodeServerIsSparedWhileInUseAndCulledWhenLeft(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	kind := createKind(t, namespace, "code-server", probedOften)
	createWorkspace(t, namespace, "editor", kind, "")
	for name, image := range map[string]string{"editor": codeServerImage, "unopened": codeServerImage, "rstudio": rstudioImage} {
		createNotebook(t, namespace, name, containers("{name: server, image: "+image+"}"))
		annotate(t, namespace, name, "notebooks.kubeflow.org/http-rewrite-uri", "/")
	}
	leaveNotebook := use(t, http.MethodGet, "/notebook/"+namespace+"/editor/manifest.json", "")
	leaveWorkspace := use(t, http.MethodGet, "/workspace/connect/"+namespace+"/editor/code-server/manifest.json", "")

	// The heart beats only once a minute, which is longer than the idle time.
	cullSoon(t, namespace, kind, "editor", "unopened", "rstudio")
	checkSpared(t, namespace, time.Minute+idleTime, "editor", "editor")
	await(t, namespace, "unopened", wasCulled("after an idle time of 30s"))

	leaveNotebook()
	leaveWorkspace()
	await(t, namespace, "editor", wasCulled("after an idle time of 30s"))
	await(t, namespace, "editor", pausedAsIdle)
	if conditions := fmt.Sprint(await(t, namespace, "rstudio", notebookReady).Status.Conditions); !strings.Contains(conditions, "activity is unknown, so it is not culled") {
		t.Errorf("a server with no such API has %s", conditions)
	}
}

func TestAScriptThatTimesOutLeavesNoProcess(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	createWorkspace(t, namespace, "hung", createKind(t, namespace, "rstudio", func(kind *v1beta1.WorkspaceKind) {
		kind.Spec.PodTemplate.ActivityProbe = &v1beta1.ActivityProbe{ProbeIntervalSeconds: 1, MinProbeIntervalSeconds: 1, PodExec: &v1beta1.PodExecProbe{
			Script: "#!/bin/sh\ntrap '' TERM; cat /proc/self/oom_score_adj >>/tmp/runs; sleep 777 | sleep 777", TimeoutSeconds: 3,
		}}
	}), "")
	await(t, namespace, "hung", func(w *v1beta1.Workspace) error {
		last := w.Status.Activity.LastProbe
		return harness.Expect(last != nil && last.Result == v1beta1.ProbeTimeout, "its last probe is %+v", last)
	})
	pod := podOf(t, namespace, "hung").Name
	eventually(t, func() error {
		runs, _ := strconv.Atoi(inPod(t, namespace, pod, "grep -c ^1000 /tmp/runs || true"))
		return harness.Expect(runs >= 5, "the script has run %d times", runs)
	})
	harness.Edit(t, "", namespace+"-rstudio", func(kind *v1beta1.WorkspaceKind) { kind.Spec.PodTemplate.ActivityProbe = nil })
	eventually(t, func() error {
		left := inPod(t, namespace, pod, "ps -o args | grep '^sleep 777'; ls /tmp | grep activity-probe; true")
		return harness.Expect(left == "", "it leaves:\n%s", left)
	})
}
