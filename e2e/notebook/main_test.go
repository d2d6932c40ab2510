// Package notebook_test tests the built Notebook controller against a real API server and gateway.
package notebook_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const (
	binary         = "notebook-controller"
	stopAnnotation = "kubeflow-resource-stopped"
)

func TestMain(m *testing.M) {
	// Traefik is set up as docs/guides/extra-ports.md asks for extra ports.
	harness.Main(m, cluster.Options{RefuseEncodedSlashes: true, Types: []func(*runtime.Scheme) error{v1.AddToScheme, apiextensionsv1.AddToScheme}}, nil)
}

func newNotebook(namespace, name, image string) *v1.Notebook {
	notebook := &v1.Notebook{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{}, Annotations: map[string]string{}}}
	notebook.Spec.Template.Spec.Containers = []corev1.Container{{Name: "server", Image: image}}
	return notebook
}

// serve creates a Notebook with an echo server, and returns its Pod once both report ready.
func serve(t *testing.T, namespace, name string) *corev1.Pod {
	t.Helper()
	harness.Create(t, newNotebook(namespace, name, harness.EchoImage))
	return readyPod(t, namespace, name)
}

func readyPod(t *testing.T, namespace, name string, not ...types.UID) *corev1.Pod {
	t.Helper()
	pod := harness.ReadyPod(t, namespace, "notebook-name", name, not...)
	harness.Await(t, namespace, name, hasReady(1))
	return pod
}

func checkSamePod(t *testing.T, before *corev1.Pod) {
	t.Helper()
	if now := harness.Await[corev1.Pod](t, before.Namespace, before.Name); now.UID != before.UID {
		t.Errorf("%s was restarted", before.Name)
	}
}

func annotate(t *testing.T, namespace, name, key, value string) {
	t.Helper()
	harness.Edit(t, namespace, name, func(notebook *v1.Notebook) { metav1.SetMetaDataAnnotation(&notebook.ObjectMeta, key, value) })
}

func stop(t *testing.T, namespace, name string) {
	t.Helper()
	annotate(t, namespace, name, stopAnnotation, "")
	harness.AwaitGone[corev1.Pod](t, namespace, name+"-0")
}

func start(t *testing.T, namespace, name string) {
	t.Helper()
	harness.Edit(t, namespace, name, func(notebook *v1.Notebook) { delete(notebook.Annotations, stopAnnotation) })
}

func hasReady(replicas int32) func(*v1.Notebook) error {
	return func(notebook *v1.Notebook) error {
		return harness.Expect(notebook.Status.Conditions != nil && notebook.Status.ReadyReplicas == replicas, "its status is %+v", notebook.Status)
	}
}

func hasCondition(conditionType, status, reason string) func(*v1.Notebook) error {
	return func(notebook *v1.Notebook) error {
		return harness.Expect(slices.ContainsFunc(notebook.Status.Conditions, func(c v1.NotebookCondition) bool {
			return c.Type == conditionType && c.Status == status && c.Reason == reason && (reason == "" || c.Message != "")
		}), "no %s=%s (%s) among %+v", conditionType, status, reason, notebook.Status.Conditions)
	}
}

func lacksCondition(conditionType string) func(*v1.Notebook) error {
	return func(notebook *v1.Notebook) error {
		return harness.Expect(!slices.ContainsFunc(notebook.Status.Conditions, func(c v1.NotebookCondition) bool { return c.Type == conditionType }),
			"%s is among %+v", conditionType, notebook.Status.Conditions)
	}
}

var routeReady = hasCondition("RouteReady", "True", "")
