//go:build kueue

package kueue_test

import (
	"context"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/kueue"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
)

func TestUnderKueue(t *testing.T) {
	create(t, workspaceKind, harness.EchoImage, gpu)
	proxy := httptest.NewServer(idleJupyter)
	t.Cleanup(proxy.Close)
	harness.Start(t, "notebook-controller", harness.Neither, "ENABLE_CULLING=true", "IDLENESS_CHECK_PERIOD=1s", "DEV=true", "DEV_PROXY_ADDRESS="+proxy.Listener.Addr().String())
	harness.Start(t, "workspaces-controller", harness.Neither, "ENABLE_WEBHOOKS=false")
	for name, test := range map[string]func(team){
		"a new default queue does not block a stop":         newDefaultQueue,
		"a new default queue does not block a cull":         cullUnderNewDefaultQueue,
		"a new default queue restarts no unready pod":       unreadyUnderNewDefaultQueue,
		"a cull gives the quota to the next in line":        cull,
		"the queue that is asked for wins over the default": ownQueue,
		"it starts after its pod was refused":               refusedPod,
		"it starts beside a Workload that was left over":    leftOverWorkload,
		"a resize waits for the next start":                 resize,
		"a waiting pod moves to a corrected queue":          correctedQueue,
		"a running pod moves at its next start":             changedQueue,
		"a preemption shows":                                preemption,
		"a quick stop and start is no failure":              quickRestart,
	} {
		for _, k := range kinds {
			t.Run(k.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(newTeam(t, k))
			})
		}
	}
}

// statefulSet returns that of an owner that is alone in its namespace.
func (m team) statefulSet(checks ...func(*appsv1.StatefulSet) error) *appsv1.StatefulSet {
	m.Helper()
	var all appsv1.StatefulSetList
	harness.Eventually(m, func() error {
		harness.Must(m, harness.Cluster.Client.List(m.Context(), &all, client.InNamespace(m.namespace)))
		return harness.Expect(len(all.Items) == 1, "there are %d StatefulSets", len(all.Items))
	})
	return harness.Await(m, m.namespace, all.Items[0].Name, checks...)
}

func isReady(server *appsv1.StatefulSet) error {
	return harness.Expect(server.Status.ReadyReplicas == 1, "it has no ready replica")
}

func (m team) checkSamePod(before *corev1.Pod) {
	m.Helper()
	if now := harness.Await[corev1.Pod](m, m.namespace, before.Name); now.UID != before.UID || now.DeletionTimestamp != nil {
		m.Error("the pod was restarted")
	}
}

// addDefaultQueue returns once Kueue's webhook knows of it.
func (m team) addDefaultQueue() {
	m.Helper()
	m.addQueue("default")
	harness.Eventually(m, func() error {
		trial := workload.Server{Name: "trial", Selector: map[string]string{"a": "b"}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"a": "b"}}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "b"}}},
		}}.Desired().New()
		trial.Namespace = m.namespace
		harness.Must(m, harness.Cluster.Client.Create(m.Context(), trial, client.DryRunAll))
		return harness.Expect(trial.Labels[kueue.QueueLabel] == "default", "Kueue does not use the default queue")
	})
}

func newDefaultQueue(m team) {
	o := m.newOwner("lab", "{}", 1)
	o.readyPod()
	m.statefulSet(isReady)
	m.addDefaultQueue()
	o.stop()
	o.checkNoFailure()

	o.setGPUs(4)
	o.start()
	o.readyPod()
	m.awaitWorkloads("default:4:admitted")
}

func cullUnderNewDefaultQueue(m team) {
	o := m.newOwner("lab", "{}", 1)
	o.readyPod()
	m.addDefaultQueue()
	m.statefulSet(isReady)
	o.patch(m.kind.cull)
	o.awaitStop()
	m.awaitWorkloads("")
}

func cull(m team) {
	idle := m.newOwner("idle", inQueue("gpus"), 1, m.kind.cull)
	m.awaitWorkloads("gpus:1:admitted")
	m.newOwner("next", inQueue("gpus"), 4).readyPod()
	idle.awaitStop()
	m.awaitWorkloads("gpus:4:admitted")
	idle.checkNoFailure()
}

func makeUnready(pod *corev1.Pod) {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == corev1.PodReady {
			pod.Status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
}

// Without this annotation, the controller has a write to make, as at a takeover. Tests remove it through
// the status, which Kueue's webhooks do not see.
const inputsAnnotation = "routing.kubeflow.org/pod-inputs"

func unreadyUnderNewDefaultQueue(m team) {
	o := m.newOwner("lab", "{}", 1)
	pod := o.readyPod()
	m.statefulSet(isReady)
	harness.EditStatus(m, m.namespace, pod.Name, makeUnready)
	before := m.statefulSet(func(server *appsv1.StatefulSet) error { return harness.Expect(isReady(server) != nil, "it is ready") })
	m.addDefaultQueue()
	harness.EditStatus(m, m.namespace, before.Name, func(server *appsv1.StatefulSet) { delete(server.Annotations, inputsAnnotation) })
	harness.AwaitWarning(m, o.object, "StatefulSetFailed", "restart the pod")
	if m.statefulSet().Generation != before.Generation {
		m.Error("the StatefulSet's spec has changed")
	}
	m.checkSamePod(pod)

	o.stop()
	o.start()
	o.readyPod(pod.UID)
	m.awaitWorkloads("default:1:admitted")
}

func TestANewDefaultQueueRestartsNoUnreadyViewer(t *testing.T) {
	harness.Start(t, "tensorboard-controller", harness.Neither, "TENSORBOARD_IMAGE="+harness.EchoImage)
	m := newTeam(t, kind{})
	board := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "tensorboard.kubeflow.org/v1alpha1", "kind": "Tensorboard",
		"metadata": map[string]any{"namespace": m.namespace, "name": "board"}, "spec": map[string]any{"logspath": "s3://logs"},
	}}
	harness.Create(t, board)
	hasReady := func(want int32) func(*appsv1.Deployment) error {
		return func(d *appsv1.Deployment) error {
			return harness.Expect(d.Status.ReadyReplicas == want, "%d replicas are ready", d.Status.ReadyReplicas)
		}
	}
	harness.Await(t, m.namespace, "board", hasReady(1))
	harness.EditStatus(t, m.namespace, harness.ReadyPod(t, m.namespace, "app", "board").Name, makeUnready)
	harness.Await(t, m.namespace, "board", hasReady(0))
	m.addDefaultQueue()
	harness.EditStatus(t, m.namespace, "board", func(d *appsv1.Deployment) { delete(d.Annotations, inputsAnnotation) })
	harness.AwaitWarning(t, board, "DeploymentFailed", "restart the pod")
	if queue := harness.Await[appsv1.Deployment](t, m.namespace, "board").Spec.Template.Labels[kueue.QueueLabel]; queue != "" {
		t.Errorf("the template has the queue %s", queue)
	}
}

func ownQueue(m team) {
	m.addDefaultQueue()
	m.newOwner("lab", inQueue("gpus"), 1).readyPod()
	m.awaitWorkloads("gpus:1:admitted")
}

// refusePods keeps the namespace from having pods, by Pod Security, until lift is called.
func (m team) refusePods() (lift func()) {
	m.Helper()
	enforce := func(level string) {
		harness.Edit(m, "", m.namespace, func(namespace *corev1.Namespace) { namespace.Labels["pod-security.kubernetes.io/enforce"] = level })
		harness.Eventually(m, func() error {
			trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: m.namespace, Name: "trial"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "b"}}}}
			err := harness.Cluster.Client.Create(m.Context(), trial, client.DryRunAll)
			refused := err != nil && strings.Contains(err.Error(), "PodSecurity")
			return harness.Expect(refused == (level == "restricted"), "under %s, a pod gives %v", level, err)
		})
	}
	enforce("restricted")
	return func() { enforce("privileged") }
}

// The pod asks for the whole quota, so it starts only if the stop has given that back.
func refusedPod(m team) {
	lift := m.refusePods()
	o := m.newOwner("lab", inQueue("gpus"), 4)
	o.shows("The pod cannot be created")
	m.awaitWorkloads("gpus:4:admitted")
	o.stop()
	m.awaitWorkloads("")
	lift()
	o.start()
	o.readyPod()
	o.checkNoFailure()
}

// An earlier release, or a user, may have scaled such a StatefulSet to zero.
func leftOverWorkload(m team) {
	lift := m.refusePods()
	o := m.newOwner("lab", inQueue("gpus"), 1)
	m.awaitWorkloads("gpus:1:admitted")
	first := m.statefulSet()
	harness.Edit(m, m.namespace, first.Name, func(server *appsv1.StatefulSet) { server.Spec.Replicas = new(int32(0)) })
	lift()
	o.readyPod()
	if m.statefulSet().UID == first.UID {
		m.Error("Kueue let the same StatefulSet start again")
	}
	o.checkNoFailure()
}

func resize(m team) {
	o := m.newOwner("lab", inQueue("gpus"), 1)
	small := o.readyPod()
	o.setGPUs(8)
	o.shows(workload.HeldMessage)
	m.checkSamePod(small)
	if gpus := gpusOf(m.statefulSet().Spec.Template.Spec); gpus != 1 {
		m.Errorf("the StatefulSet has %d GPUs", gpus)
	}

	o.stop()
	o.start()
	o.shows("maximum capacity")
	m.awaitWorkloads("gpus:8:waiting")

	o.setGPUs(4)
	if gpus := gpusOf(o.readyPod(small.UID).Spec); gpus != 4 {
		m.Errorf("the pod has %d GPUs", gpus)
	}
	m.awaitWorkloads("gpus:4:admitted")
	o.checkNoFailure()
}

func correctedQueue(m team) {
	o := m.newOwner("lab", inQueue("gpsu"), 1)
	o.shows("LocalQueue gpsu doesn't exist")
	o.patch(m.kind.stop)
	m.awaitWorkloads("")
	o.start()
	m.awaitWorkloads("gpsu:1:waiting")
	o.setLabels(inQueue("gpus"))
	o.readyPod()
	m.awaitWorkloads("gpus:1:admitted")
	o.checkNoFailure()
}

func changedQueue(m team) {
	o := m.newOwner("lab", inQueue("gpus"), 1)
	queued := o.readyPod()
	o.setLabels(inQueue("null"))
	o.shows(workload.HeldMessage)
	m.checkSamePod(queued)
	o.stop()
	o.start()
	o.readyPod(queued.UID)
	m.awaitWorkloads("")
	o.checkNoFailure()
}

func preemption(m team) {
	usual := m.newOwner("usual", inQueue("gpus"), 4)
	usual.readyPod()
	urgent := m.newOwner("urgent", "{"+kueue.QueueLabel+": gpus, kueue.x-k8s.io/priority-class: urgent}", 4)
	urgent.readyPod()
	usual.shows("Preempted to accommodate")
	urgent.stop()
	usual.readyPod()
}

func quickRestart(m team) {
	o := m.newOwner("lab", inQueue("gpus"), 1)
	first := harness.Edit(m, m.namespace, o.readyPod().Name, func(pod *corev1.Pod) { controllerutil.AddFinalizer(pod, slowEnd) })
	o.patch(m.kind.stop)
	harness.Await(m, m.namespace, first.Name, func(pod *corev1.Pod) error { return harness.Expect(pod.DeletionTimestamp != nil, "it is not ending") })
	o.start()
	o.shows(m.kind.ending)
	m.awaitWorkloads("gpus:1:admitted")
	harness.Edit(m, m.namespace, first.Name, func(pod *corev1.Pod) { controllerutil.RemoveFinalizer(pod, slowEnd) })
	o.readyPod(first.UID)
	m.awaitWorkloads("gpus:1:admitted")
	o.checkNoFailure()
}

func TestAStopWhileKueueIsDownLeavesNoWorkload(t *testing.T) {
	harness.Start(t, "notebook-controller", harness.Neither)
	o := newTeam(t, kinds[0]).newOwner("lab", inQueue("gpus"), 4)
	first := o.readyPod()
	o.awaitWorkloads("gpus:4:admitted")
	runningKueue.Kill()
	o.patch(o.kind.stop)
	harness.Eventually(t, func() error {
		pods := o.pods()
		return harness.Expect(len(pods) == 0 || pods[0].DeletionTimestamp != nil, "the pod still runs")
	})
	harness.Must(t, startKueue(context.Background(), os.Getenv("KUEUE_ASSETS")))
	o.awaitStop()
	o.awaitWorkloads("")
	o.start()
	o.readyPod(first.UID)
}
