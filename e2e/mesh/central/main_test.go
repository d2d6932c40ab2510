// Package central_test runs all four controllers with HTTPROUTE_NAMESPACE. It has a cluster of its own,
// since it changes which namespaces the Gateway admits.
package central_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayv1beta1 "sigs.k8s.io/gateway-api/apis/v1beta1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/internal/urlpath"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
)

func TestMain(m *testing.M) { harness.Main(m, cluster.Options{}, nil) }

type controllers []*harness.Controller

// startAll leaves the routes beside their owners if central is empty.
func startAll(t *testing.T, central string) (all controllers) {
	for _, kind := range []string{"notebook", "tensorboard", "pvcviewer", "workspaces"} {
		all = append(all, harness.Start(t, kind+"-controller", harness.Ambient,
			"HTTPROUTE_NAMESPACE="+central, "TENSORBOARD_IMAGE="+harness.EchoImage, "ENABLE_WEBHOOKS=false"))
	}
	return all
}

func (all controllers) stop(t *testing.T) {
	for _, controller := range all {
		harness.Must(t, controller.Stop())
	}
}

func (all controllers) writes(t *testing.T, namespace string) (writes []cluster.Request) {
	for _, controller := range all {
		writes = append(writes, controller.Writes(t, namespace)...)
	}
	return writes
}

// admit has the Gateway take routes only from these namespaces.
func admit(t *testing.T, namespaces ...string) {
	harness.Must(t, harness.Cluster.Client.Patch(t.Context(), harness.Await[gatewayv1.Gateway](t, "kubeflow", "kubeflow-gateway"), client.RawPatch(types.JSONPatchType,
		fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/listeners/0/allowedRoutes/namespaces", "value": {"from": "Selector", "selector":
			{"matchExpressions": [{"key": %q, "operator": "In", "values": ["%s"]}]}}}]`, corev1.LabelMetadataName, strings.Join(namespaces, `","`)))))
}

// team is a tenant's namespace with one owner of each kind.
type team struct {
	name   string
	owners []*unstructured.Unstructured
}

func newTeam(t *testing.T) team {
	made := team{name: harness.Namespace(t)}
	made.create(t, "needs.yaml")
	made.owners = made.create(t, "owners.yaml")
	return made
}

func (m team) create(t *testing.T, file string) []*unstructured.Unstructured {
	text, err := os.ReadFile("../testdata/" + file)
	harness.Must(t, err)
	objects, err := cluster.Decode(strings.NewReader(strings.ReplaceAll(string(text), "NAMESPACE", m.name)))
	harness.Must(t, err)
	for _, object := range objects {
		harness.Create(t, object)
	}
	return objects
}

// paths gives a part of the name of the pod that answers each.
func (m team) paths() map[string]string {
	return map[string]string{
		routing.NotebookPath(m.name, "lab"): "lab", urlpath.Tensorboard(m.name, "board"): "board",
		urlpath.PVCViewer("/pvcviewers", m.name, "files"): "files", urlpath.Workspace(m.name, "space", "web"): "space",
	}
}

func (m team) awaitServed(t *testing.T) {
	t.Helper()
	for path, pod := range m.paths() {
		if echo := harness.FetchEcho(t, path, nil); !strings.Contains(echo.Pod, pod) {
			t.Errorf("%s is answered by %s", path, echo.Pod)
		}
	}
}

func (m team) awaitUnrouted(t *testing.T) {
	t.Helper()
	for path := range m.paths() {
		harness.Fetch(t, path, nil, http.StatusNotFound)
	}
}

// awaitRoutes returns the team's HTTPRoutes in a namespace, once there are that many.
func (m team) awaitRoutes(t *testing.T, namespace string, count int) []gatewayv1.HTTPRoute {
	t.Helper()
	var routes gatewayv1.HTTPRouteList
	harness.Eventually(t, func() error {
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &routes, client.InNamespace(namespace)))
		routes.Items = slices.DeleteFunc(routes.Items, func(route gatewayv1.HTTPRoute) bool {
			return namespace != m.name && !strings.HasPrefix(route.Name, m.name+".")
		})
		return harness.Expect(len(routes.Items) == count, "%s has %d routes in %s, not %d", m.name, len(routes.Items), namespace, count)
	})
	return routes.Items
}

func (m team) awaitGrants(t *testing.T, count int) []gatewayv1beta1.ReferenceGrant {
	t.Helper()
	var grants gatewayv1beta1.ReferenceGrantList
	harness.Eventually(t, func() error {
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &grants, client.InNamespace(m.name)))
		return harness.Expect(len(grants.Items) == count, "%s has %d ReferenceGrants, not %d", m.name, len(grants.Items), count)
	})
	return grants.Items
}

func (m team) pods(t *testing.T) (uids []types.UID) {
	var pods corev1.PodList
	harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, client.InNamespace(m.name)))
	for _, pod := range pods.Items {
		uids = append(uids, pod.UID)
	}
	return uids
}

func (m team) deleteOwners(t *testing.T) {
	for _, owner := range m.owners {
		harness.Delete(t, owner)
	}
}
