// Package mesh_test tests the built controllers in ambient mode: waypoints, policies and who gets access.
package mesh_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/workload"
	"github.com/kubeflowrouting/kubeflow-routing/routing/owned"
)

const (
	followLimit = 10 * time.Second
	echoBoard   = "TENSORBOARD_IMAGE=" + harness.EchoImage
)

var apiVersions = map[string]string{
	"VirtualService": "networking.istio.io/v1", "AuthorizationPolicy": "security.istio.io/v1",
	"HTTPRoute": "gateway.networking.k8s.io/v1", "Gateway": "gateway.networking.k8s.io/v1", "Service": "v1",
}

func TestMain(m *testing.M) {
	harness.Main(m, cluster.Options{WithoutMesh: true, StreamLists: true, Types: []func(*runtime.Scheme) error{apiextensionsv1.AddToScheme}}, nil)
}

func startAll(t *testing.T, mode harness.Mode, settings ...string) []*harness.Controller {
	var controllers []*harness.Controller
	for _, kind := range []string{"notebook", "tensorboard", "pvcviewer", "workspaces"} {
		controllers = append(controllers, harness.Start(t, kind+"-controller", mode, append(settings, echoBoard, "ENABLE_WEBHOOKS=false")...))
	}
	return controllers
}

func stopAll(t *testing.T, controllers []*harness.Controller) {
	for _, controller := range controllers {
		harness.Must(t, controller.Stop())
	}
}

// install installs the real CRDs of the kinds until the test ends, and returns what removes them sooner.
func install(t *testing.T, kinds ...string) (uninstall func()) {
	environment, err := cluster.NewEnvironment()
	harness.Must(t, err)
	all := envtest.CRDInstallOptions{Paths: environment.CRDDirectoryPaths}
	harness.Must(t, envtest.ReadCRDFiles(&all))
	crds := slices.DeleteFunc(all.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return !slices.Contains(kinds, crd.Spec.Names.Kind)
	})
	_, err = envtest.InstallCRDs(harness.Cluster.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: time.Minute})
	harness.Must(t, err)
	uninstall = func() {
		for _, crd := range crds {
			harness.Eventually(t, func() error {
				if err := harness.Cluster.Client.Delete(context.Background(), crd); err != nil {
					return client.IgnoreNotFound(err)
				}
				return fmt.Errorf("%s is still there", crd.Name)
			})
		}
	}
	t.Cleanup(uninstall)
	return uninstall
}

func create(t *testing.T, namespace, manifests string) []*unstructured.Unstructured {
	objects, err := cluster.Decode(strings.NewReader(strings.ReplaceAll(manifests, "NAMESPACE", namespace)))
	harness.Must(t, err)
	for _, object := range objects {
		harness.Must(t, harness.Cluster.Client.Create(t.Context(), object, client.FieldValidation("Strict")))
	}
	return objects
}

// createOwners returns a Notebook, a Tensorboard, a PVCViewer and a Workspace.
func createOwners(t *testing.T, namespace string) (owners []*unstructured.Unstructured) {
	for _, file := range []string{"testdata/needs.yaml", "testdata/owners.yaml"} {
		text, err := os.ReadFile(file)
		harness.Must(t, err)
		owners = create(t, namespace, string(text))
	}
	return owners
}

func patch(t *testing.T, object client.Object, text string) {
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(text))))
}

// awaitOurs returns the controllers' objects of a kind once there are that many, and each passes the checks.
func awaitOurs(t *testing.T, namespace, kind string, count int, checks ...func(*unstructured.Unstructured) error) []unstructured.Unstructured {
	t.Helper()
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersions[kind], "kind": kind + "List"}}
	harness.Eventually(t, func() error {
		if err := harness.Cluster.Client.List(t.Context(), list, client.InNamespace(namespace), client.HasLabels{owned.OwnerKindLabel}); err != nil {
			return err
		}
		for _, check := range checks {
			for i := range list.Items {
				if err := check(&list.Items[i]); err != nil {
					return err
				}
			}
		}
		return harness.Expect(len(list.Items) == count, "%d objects of kind %s, not %d", len(list.Items), kind, count)
	})
	return list.Items
}

// readyPods returns the UIDs of the namespace's pods, once there are that many and all are ready.
func readyPods(t *testing.T, namespace string, count int) (uids []types.UID) {
	t.Helper()
	harness.Eventually(t, func() error {
		var pods corev1.PodList
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
		uids = nil
		for i := range pods.Items {
			if workload.IsReady(&pods.Items[i]) {
				uids = append(uids, pods.Items[i].UID)
			}
		}
		return harness.Expect(len(uids) == count && len(pods.Items) == count, "%d of %d pods are ready, not %d", len(uids), len(pods.Items), count)
	})
	return uids
}

func checkSamePods(t *testing.T, namespace string, before []types.UID) {
	t.Helper()
	if !slices.Equal(before, readyPods(t, namespace, len(before))) {
		t.Error("a pod was restarted")
	}
}

func within(t *testing.T, limit time.Duration, what string, wait func()) {
	t.Helper()
	began := time.Now()
	wait()
	if took := time.Since(began); took > limit {
		t.Errorf("%s took %s, and may take %s", what, took, limit)
	} else {
		t.Logf("%s took %s", what, took.Round(time.Millisecond))
	}
}
