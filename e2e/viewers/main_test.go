// Package viewers_test tests the built Tensorboard and PVCViewer controllers against a real API server and gateway.
package viewers_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	viewerv1 "github.com/kubeflowrouting/kubeflow-routing/pvcviewer-controller/api/v1alpha1"
	boardv1 "github.com/kubeflowrouting/kubeflow-routing/tensorboard-controller/api/v1alpha1"
)

const (
	boards  = "tensorboard-controller"
	viewers = "pvcviewer-controller"

	boardLabel  = "routing.kubeflow.org/tensorboard"
	viewerLabel = "app.kubernetes.io/name"
	noWebhooks  = "ENABLE_WEBHOOKS=false"
	manualImage = "TENSORBOARD_IMAGE=" + harness.ManualImage
)

func TestMain(m *testing.M) {
	// The demo's test runs the real TensorBoard, which takes seconds to start.
	echo := node.Serve(func(pod *node.Pod, port int32) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = json.NewEncoder(w).Encode(harness.Echo{Pod: pod.Name, Port: port, URI: r.RequestURI})
		})
	})
	kinds := []func(*runtime.Scheme) error{boardv1.AddToScheme, viewerv1.AddToScheme, notebookv1.AddToScheme, apiextensionsv1.AddToScheme}
	harness.Main(m, cluster.Options{Types: kinds}, node.Images{"tensorflow": echo})
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func newBoard(namespace, name, logsPath string) *boardv1.Tensorboard {
	return &boardv1.Tensorboard{ObjectMeta: named(namespace, name), Spec: boardv1.TensorboardSpec{LogsPath: logsPath}}
}

// newViewer is what Kubeflow's web app creates for the claim "data", with an echo server.
func newViewer(namespace, name string) *viewerv1.PVCViewer {
	return &viewerv1.PVCViewer{ObjectMeta: named(namespace, name), Spec: viewerv1.PVCViewerSpec{
		PVC: "data", RWOScheduling: true, PodSpec: podWithClaim(harness.EchoImage),
		Networking: viewerv1.Networking{TargetPort: intstr.FromInt32(8080), BasePrefix: "/pvcviewers", Rewrite: "/", Timeout: "30s"},
	}}
}

// newNotebook has the label that Kubeflow's web app gives it.
func newNotebook(namespace, name string) *notebookv1.Notebook {
	notebook := &notebookv1.Notebook{ObjectMeta: named(namespace, name)}
	notebook.Labels = map[string]string{"app": name}
	notebook.Spec.Template.Spec = podWithClaim(harness.EchoImage)
	return notebook
}

func podWithClaim(image string) corev1.PodSpec {
	return corev1.PodSpec{
		Containers: []corev1.Container{{Name: "main", Image: image}},
		Volumes: []corev1.Volume{{Name: "viewer-volume", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
		}}},
	}
}

// namespaceWithClaim has the ReadWriteOnce claim "data".
func namespaceWithClaim(t *testing.T) string {
	t.Helper()
	namespace := harness.Namespace(t)
	harness.Create(t, &corev1.PersistentVolumeClaim{ObjectMeta: named(namespace, "data"), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}})
	return namespace
}

// boardIs takes all the states that the Tensorboard must list, in order.
func boardIs(states ...string) func(*boardv1.Tensorboard) error {
	return func(board *boardv1.Tensorboard) error {
		var listed []string
		for _, condition := range board.Status.Conditions {
			listed = append(listed, condition.DeploymentState)
		}
		ready, routed := board.Status.ReadyReplicas == 1, !slices.Contains(states, "RoutePending") && !slices.Contains(states, "RouteRefused")
		return harness.Expect(slices.Equal(listed, states) && ready == (routed && slices.Contains(states, "Available")), "its status is %+v", board.Status)
	}
}

var boardReady = boardIs("Available")

func viewerReady(viewer *viewerv1.PVCViewer) error {
	return harness.Expect(viewer.Status.Ready, "its status is %+v", viewer.Status)
}

// viewerUnreachable is for a viewer whose pod is ready, but which no route serves.
func viewerUnreachable(viewer *viewerv1.PVCViewer) error {
	if err := viewerHas("Available", "True", "MinimumReplicasAvailable")(viewer); err != nil {
		return err
	}
	return harness.Expect(!viewer.Status.Ready, "the web app would open it: %+v", viewer.Status)
}

func viewerHas(conditionType, status, reason string) func(*viewerv1.PVCViewer) error {
	return func(viewer *viewerv1.PVCViewer) error {
		return harness.Expect(slices.ContainsFunc(viewer.Status.Conditions, func(c viewerv1.PVCViewerCondition) bool {
			return c.Type == conditionType && c.Status == status && c.Reason == reason
		}), "no %s=%s (%s) among %+v", conditionType, status, reason, viewer.Status.Conditions)
	}
}

var viewerRouted = viewerHas("RouteReady", "True", "Published")

func viewerAt(url string) func(*viewerv1.PVCViewer) error {
	return func(viewer *viewerv1.PVCViewer) error {
		return harness.Expect(viewer.Status.URL == url, "its URL is %q", viewer.Status.URL)
	}
}

func podsWith(t *testing.T, namespace string, selector map[string]string) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels(selector)))
	return pods.Items
}

// checkNotRolled also sees a rollout that has not reached the Pod yet.
func checkNotRolled(t *testing.T, before *appsv1.Deployment) {
	t.Helper()
	if now := harness.Await[appsv1.Deployment](t, before.Namespace, before.Name); !equality.Semantic.DeepEqual(now.Spec.Template, before.Spec.Template) {
		t.Errorf("the template of %s went from\n%+v\nto\n%+v", before.Name, before.Spec.Template, now.Spec.Template)
	}
}

// poke makes a controller look at the object again.
func poke(t *testing.T, object client.Object) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.test/poked":"%d"}}}`, time.Now().UnixNano())
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, patch)))
}

// checkQuiet fails if looking at the object again makes the controller write.
func checkQuiet(t *testing.T, controller *harness.Controller, object client.Object) {
	t.Helper()
	before := controller.Writes(t, object.GetNamespace())
	poke(t, object)
	if after := controller.Writes(t, object.GetNamespace()); len(after) > len(before) {
		t.Errorf("at rest the controller wrote %v", after[len(before):])
	}
}
