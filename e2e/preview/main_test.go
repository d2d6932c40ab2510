// Package preview_test tests that --dry-run writes nothing, and reports what a real run then does.
package preview_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
)

const (
	notebooks  = "notebook-controller"
	boards     = "tensorboard-controller"
	viewers    = "pvcviewer-controller"
	workspaces = "workspaces-controller"

	echoBoard  = "TENSORBOARD_IMAGE=" + harness.EchoImage
	noWebhooks = "ENABLE_WEBHOOKS=false"
)

// probes counts the requests that reach a pod with the image example.test/probed.
var probes atomic.Int64

func TestMain(m *testing.M) {
	silent := node.Serve(func(*node.Pod, int32) http.Handler { return http.NotFoundHandler() })
	harness.Main(m, cluster.Options{Types: []func(*runtime.Scheme) error{apiextensionsv1.AddToScheme}}, node.Images{
		// The recordings name real servers, which would add nothing here but time.
		"jupyterlab": silent, "tensorflow": silent, "filebrowser": silent,
		"probed": node.Serve(func(*node.Pod, int32) http.Handler {
			return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { probes.Add(1) })
		}),
	})
}

// create creates the objects in YAML documents, where NAMESPACE stands for the namespace.
func create(t *testing.T, namespace, manifests string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := cluster.Decode(strings.NewReader(strings.ReplaceAll(manifests, "NAMESPACE", namespace)))
	harness.Must(t, err)
	for _, object := range objects {
		if object.SetNamespace(namespace); object.GetKind() == "WorkspaceKind" {
			object.SetNamespace("")
			removeAtCleanup(t, object)
		}
		harness.Create(t, object)
	}
	return objects
}

// removeAtCleanup is for a WorkspaceKind, whose finalizer would show in the next test's report.
func removeAtCleanup(t *testing.T, object client.Object) {
	t.Cleanup(func() {
		harness.Must(t, harness.Cluster.Client.Patch(context.Background(), object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
		harness.Must(t, harness.Cluster.Client.Delete(context.Background(), object))
	})
}

func createFile(t *testing.T, namespace, name string) []*unstructured.Unstructured {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	harness.Must(t, err)
	return create(t, namespace, string(text))
}

// notebook returns a manifest. Its metadata and its container take more fields, each after a comma.
func notebook(name, metadata, container string) string {
	return fmt.Sprintf("---\n{apiVersion: kubeflow.org/v1, kind: Notebook, metadata: {name: %s%s}, spec: {template: {spec: {containers: [{name: server, image: %q%s}]}}}}\n",
		name, metadata, harness.EchoImage, container)
}

func board(name string) string {
	return "---\n{apiVersion: tensorboard.kubeflow.org/v1alpha1, kind: Tensorboard, metadata: {name: " + name + "}, spec: {logspath: 's3://bucket/runs'}}\n"
}

func replace(t *testing.T, object client.Object, path, value string) {
	t.Helper()
	patch := fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %s}]`, path, value)
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), object, client.RawPatch(types.JSONPatchType, patch)))
}

// converge runs a controller until the namespace has that many ready pods and it is idle, and stops it.
func converge(t *testing.T, binary, namespace string, pods int, mode harness.Mode, settings ...string) {
	t.Helper()
	controller := harness.Start(t, binary, mode, append(settings, echoBoard, noWebhooks)...)
	harness.Eventually(t, func() error {
		ready := 0
		for _, kind := range []string{"StatefulSetList", "DeploymentList"} {
			list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "apps/v1", "kind": kind}}
			harness.Must(t, harness.Cluster.Client.List(t.Context(), list, client.InNamespace(namespace)))
			for _, item := range list.Items {
				count, _, _ := unstructured.NestedInt64(item.Object, "status", "readyReplicas")
				ready += int(count)
			}
		}
		return harness.Expect(ready == pods, "%d pods are ready, not %d", ready, pods)
	})
	controller.Settle(t)
	harness.Must(t, controller.Stop())
}

func named(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name}}}
}
