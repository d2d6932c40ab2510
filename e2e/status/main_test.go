// Package status_test tests that all four built controllers say the same of a gateway or a pod. The API server
// and kube-controller-manager are real. The tests write what a kubelet and a gateway would report.
package status_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/diagnosis"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	viewerv1 "github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
	boardv1 "github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

func TestMain(m *testing.M) {
	harness.Main(m, cluster.Options{
		Types:     []func(*runtime.Scheme) error{notebookv1.AddToScheme, boardv1.AddToScheme, viewerv1.AddToScheme, v1beta1.AddToScheme},
		ForIstiod: true, // for the real EndpointSlices
		// Kubernetes 1.35 turns this on by default.
		FeatureGates: "ContainerRestartRules=true", WatchNodes: true,
	}, nil)
}

// kind has a manifest for an object named mine. INIT stands for its pod's init containers.
type kind struct {
	controller, manifest string
	port                 int32
	// read returns the object, whether its web app offers to connect, and the status's words.
	read func(t *testing.T, namespace string) (object client.Object, ready bool, text string)
}

const podSpec = "initContainers: [INIT], containers: [{name: server, image: IMAGE}]"

var (
	notebook = kind{"notebook-controller", `
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: mine, namespace: NAMESPACE}
spec: {template: {spec: {` + podSpec + `}}}`, 8888, func(t *testing.T, namespace string) (client.Object, bool, string) {
		found := harness.Await[notebookv1.Notebook](t, namespace, "mine")
		return found, found.Status.ReadyReplicas == 1, fmt.Sprint(found.Status.Conditions)
	}}
	board = kind{"tensorboard-controller", `
apiVersion: tensorboard.kubeflow.org/v1alpha1
kind: Tensorboard
metadata: {name: mine, namespace: NAMESPACE}
spec: {logspath: "s3://bucket/runs"}`, 6006, func(t *testing.T, namespace string) (client.Object, bool, string) {
		found := harness.Await[boardv1.Tensorboard](t, namespace, "mine")
		return found, found.Status.ReadyReplicas == 1, fmt.Sprint(found.Status.Conditions)
	}}
	viewer = kind{"pvcviewer-controller", `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: NAMESPACE}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
---
apiVersion: kubeflow.org/v1alpha1
kind: PVCViewer
metadata: {name: mine, namespace: NAMESPACE}
spec:
  pvc: data
  rwoScheduling: false
  networking: {targetPort: 8080, basePrefix: /pvcviewers}
  podSpec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], ` + podSpec + `}`, 8080, func(t *testing.T, namespace string) (client.Object, bool, string) {
		found := harness.Await[viewerv1.PVCViewer](t, namespace, "mine")
		return found, found.Status.Ready, fmt.Sprint(found.Status.Conditions)
	}}
	workspace = kind{"workspaces-controller", `
apiVersion: kubeflow.org/v1beta1
kind: WorkspaceKind
metadata: {name: NAMESPACE}
spec:
  spawner: {displayName: Kind, description: Kind, icon: {url: "https://example.test/a"}, logo: {url: "https://example.test/a"}}
  podTemplate:
    ports: [{id: web, protocol: HTTP, defaultDisplayName: Web}]
    volumeMounts: {home: /home/jovyan}
    options:
      imageConfig: {spawner: {default: one}, values: [{id: one, spawner: {displayName: One}, spec: {image: IMAGE, ports: [{id: web, port: 8787}]}}]}
      podConfig: {spawner: {default: one}, values: [{id: one, spawner: {displayName: One}, spec: {}}]}
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata: {name: mine, namespace: NAMESPACE}
spec: {kind: NAMESPACE, podTemplate: {volumes: {}, options: {imageConfig: one, podConfig: one}}}`, 8787, func(t *testing.T, namespace string) (client.Object, bool, string) {
		found := harness.Await[v1beta1.Workspace](t, namespace, "mine")
		return found, found.Status.State == v1beta1.StateRunning, string(found.Status.State) + ": " + found.Status.StateMessage
	}}
	kinds = []kind{notebook, board, viewer, workspace}
)

func createGateways(t *testing.T) {
	t.Helper()
	settings := routing.DefaultSettings()
	settings.UseGatewayAPI = true
	harness.Must(t, routingtest.CreateGateways(t.Context(), harness.Cluster.Config, settings))
}

// startAll runs the four controllers, in the order of kinds.
func startAll(t *testing.T, mode harness.Mode, settings ...string) (controllers []*harness.Controller) {
	t.Helper()
	settings = append(settings, "ENABLE_WEBHOOKS=false", "TENSORBOARD_IMAGE="+harness.ManualImage, "ALLOWED_EXTRA_PORTS=4040")
	for _, k := range kinds {
		controllers = append(controllers, harness.Start(t, k.controller, mode, settings...))
	}
	return controllers
}

func stopAll(t *testing.T, controllers []*harness.Controller) {
	t.Helper()
	for _, controller := range controllers {
		harness.Must(t, controller.Stop())
	}
}

// server is an object that is alone in its namespace.
type server struct {
	kind
	namespace string
}

func (k kind) create(t *testing.T, initContainers string) server {
	t.Helper()
	namespace := harness.Namespace(t)
	manifest := strings.NewReplacer("NAMESPACE", namespace, "IMAGE", `"`+harness.ManualImage+`"`, "INIT", initContainers).Replace(k.manifest)
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(manifest)))
	return server{k, namespace}
}

// serve returns a ready server of each kind, whose pods are on the node.
func serve(t *testing.T, node string, of ...kind) (servers []server) {
	t.Helper()
	for _, k := range of {
		servers = append(servers, k.create(t, ""))
	}
	for _, s := range servers {
		s.run(t, node, true)
	}
	for _, s := range servers {
		s.await(t, true, "")
	}
	return servers
}

// await returns the object once it is ready or not, and its status has the text.
func (s server) await(t *testing.T, wantReady bool, wantText string) (object client.Object) {
	t.Helper()
	harness.Eventually(t, func() error {
		found, ready, text := s.read(t, s.namespace)
		object = found
		return harness.Expect(ready == wantReady && strings.Contains(text, wantText), "%T is ready: %t, and says %s", found, ready, text)
	})
	return object
}

// pod returns the one pod that has not ended.
func (s server) pod(t *testing.T) *corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	harness.Eventually(t, func() error {
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, client.InNamespace(s.namespace)))
		pods.Items = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return diagnosis.IsFinished(&pod) || pod.DeletionTimestamp != nil })
		return harness.Expect(len(pods.Items) == 1, "%s has made %d pods", s.controller, len(pods.Items))
	})
	return &pods.Items[0]
}

// run does the part of the scheduler, unless node is empty, and of a kubelet that has started the containers.
func (s server) run(t *testing.T, node string, probesPass bool) *corev1.Pod {
	t.Helper()
	pod := s.pod(t)
	if pod.Spec.NodeName != node {
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: node}}
		harness.Must(t, harness.Cluster.Client.SubResource("binding").Create(t.Context(), pod, binding))
	}
	now := metav1.Now()
	status := corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &now, PodIP: "192.0.2.1", QOSClass: pod.Status.QOSClass}
	status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now}}
	if !probesPass {
		status.Conditions[0].Status, status.Conditions[0].Reason = corev1.ConditionFalse, "ContainersNotReady"
	}
	for _, container := range pod.Spec.InitContainers {
		done := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}}
		status.InitContainerStatuses = append(status.InitContainerStatuses, corev1.ContainerStatus{Name: container.Name, Ready: true, State: done})
	}
	for _, container := range pod.Spec.Containers {
		running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{Name: container.Name, Ready: probesPass, State: running})
	}
	return harness.EditStatus(t, s.namespace, pod.Name, func(pod *corev1.Pod) { pod.Status = status })
}
