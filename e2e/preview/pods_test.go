package preview_test

import (
	"net"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

const restarts = "Pods that would restart or stop:"

func TestEachPodThatWouldRestartOrStopIsNamed(t *testing.T) {
	namespace := harness.Namespace(t)
	objects := createFile(t, namespace, "running.yaml")
	converge(t, notebooks, namespace, 3, harness.Sidecar, noProbe)
	harness.Await(t, namespace, "never-ready-0", func(pod *corev1.Pod) error {
		return harness.Expect(len(pod.Status.Conditions) > 0 && !workload.IsReady(pod), "it has no status yet")
	})
	old := harness.ReadyPod(t, namespace, "notebook-name", "edited")
	replace(t, objects[0], "/spec/template/spec/containers/0/image", `"example.test/echo:2"`)
	replace(t, objects[1], "/metadata/annotations", `{"kubeflow-resource-stopped": ""}`)
	replace(t, objects[2], "/metadata/labels", `{"waits-for": "the-next-start"}`)

	operator := newReader(t, notebooks)
	operator.dryRun(t, 1, harness.Sidecar, "CULL_NEVER_READY_TIME=1ms").says(t,
		"  change Notebook never-ready\n    + metadata.annotations.kubeflow-resource-stopped: ", "StatefulSet never-ready stops its pod, which is not ready\n")

	// The StatefulSet controller does not replace an outdated pod that is not ready.
	replace(t, named("apps/v1", "StatefulSet", namespace, "never-ready"), "/spec/template/metadata/annotations", `{"restarted": "by hand"}`)
	harness.Await(t, namespace, "never-ready", func(s *appsv1.StatefulSet) error {
		return harness.Expect(s.Status.ObservedGeneration == s.Generation, "the change is not observed")
	})
	got := operator.foretell(t, namespace, harness.Sidecar, noProbe)
	got.lists(t, restarts,
		"Notebook "+namespace+"/edited: StatefulSet edited restarts its pod",
		"Notebook "+namespace+"/never-ready: Pod never-ready-0 is deleted and made again",
		"Notebook "+namespace+"/stopped: StatefulSet stopped stops its pod")
	got.says(t, noObstacle)
	harness.ReadyPod(t, namespace, "notebook-name", "edited", old.UID)
	harness.AwaitGone[corev1.Pod](t, namespace, "stopped-0")
}

func TestATensorboardThatWouldRestartIsNamed(t *testing.T) {
	namespace := harness.Namespace(t)
	edited := create(t, namespace, board("edited"))[0]
	converge(t, boards, namespace, 1, harness.Sidecar)
	replace(t, edited, "/spec/logspath", `"s3://bucket/other"`)

	got := newReader(t, boards).dryRun(t, 1, harness.Sidecar)
	got.lists(t, restarts, "Tensorboard "+namespace+"/edited: Deployment edited restarts its pod")
	got.says(t, `    + spec.template.spec.containers[name="tensorboard"].args[0]: "--logdir=s3://bucket/other"`)
}

func TestADryRunOpensNoPortAndProbesNoPod(t *testing.T) {
	namespace := harness.Namespace(t)
	kind := createFile(t, namespace, "workspace.yaml")[0]
	converge(t, workspaces, namespace, 1, harness.Sidecar)
	taken, err := net.Listen("tcp", net.JoinHostPort(process.Loopback, "0"))
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, taken.Close()) })
	_, port, _ := net.SplitHostPort(taken.Addr().String())

	operator := newReader(t, workspaces)
	for _, probe := range []string{`{"podExec": {"script": "#!/bin/sh\n"}}`, `{"jupyter": {"lastActivity": true, "portId": "web"}}`} {
		replace(t, kind, "/spec/podTemplate/activityProbe", probe)
		operator.dryRun(t, 0, harness.Sidecar, "--leader-elect", "--leader-election-namespace="+namespace,
			"--metrics-bind-address="+taken.Addr().String(), "--health-probe-bind-address="+taken.Addr().String(), "--pprof-bind-address="+taken.Addr().String(),
			"--webhook-host="+process.Loopback, "--webhook-port="+port, "--webhook-cert-dir="+t.TempDir())
	}
	if got := probes.Load(); got > 0 {
		t.Fatalf("the pod got %d requests", got)
	}
	harness.Start(t, workspaces, harness.Sidecar, noWebhooks)
	harness.Eventually(t, func() error { return harness.Expect(probes.Load() > 0, "a real run does not probe either") })
}
