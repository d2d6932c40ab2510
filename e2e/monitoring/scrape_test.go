package monitoring_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
)

const (
	metricsPort = 8080

	workspace = `
---
apiVersion: kubeflow.org/v1beta1
kind: Workspace
metadata: {name: %s}
spec: {kind: jupyterlab, podTemplate: {volumes: {}, options: {imageConfig: standard, podConfig: small}}}`
)

var (
	// refusing is a server as the culler sees it when the mesh does not admit the controller.
	refusing = node.Serve(func(*node.Pod, int32) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	})
	queueMetric = regexp.MustCompile(`(workqueue|controller_runtime)_\w+`)
)

// An alert is pending as soon as its expression holds. promtool tests how long it then waits.
func TestRealFaultsRaiseTheAlertsAndFillTheDashboard(t *testing.T) {
	t.Parallel()
	s := buildSite(t, "sidecar")
	createNamespaces(t)
	for _, object := range s {
		if slices.Contains([]string{"ServiceAccount", "Secret", "Role", "ClusterRole"}, object.GetKind()) || object.GetName() == "kubeflow-routing-scraper" {
			harness.Create(t, object.DeepCopy())
		}
	}
	targets, running := s.targets(t), map[string]*harness.Controller{}
	for name, target := range targets {
		settings := append(slices.Clone(target.deployment.Spec.Template.Spec.Containers[0].Args), "--leader-election-namespace="+target.deployment.Namespace)
		if name == "tensorboard-controller" {
			settings = append(settings, "ISTIO_GATEWAY=kubeflow/missing")
		}
		running[name] = harness.Start(t, name, harness.Sidecar, settings...)
		// It starts without the right to its lease.
		running[name].MayBeForbidden = true
		bindAsShipped(t, s, "ClusterRoleBinding", target, running[name])
	}
	server := startPrometheus(t, s, running)

	server.await(t, len(controllers), `up == 1`)
	server.await(t, len(controllers), `ALERTS{alertname="KubeflowRoutingNoLeader"}`)
	for name, target := range targets {
		bindAsShipped(t, s, "RoleBinding", target, running[name])
	}
	server.await(t, 0, `ALERTS`)

	namespace := harness.Namespace(t)
	createServers(t, namespace)
	// The fight goes on until every alert is up, since a counter's first value is no increase.
	harness.Eventually(t, func() error {
		undoServices(t, namespace)
		return errors.Join(
			server.has(t, 1, `ALERTS{alertname="KubeflowRoutingRoutesRefused", job="tensorboard-controller", owner_kind="Tensorboard", backend="VirtualService"}`),
			server.has(t, 1, `ALERTS{alertname="KubeflowRoutingCullerBlind", job="workspaces-controller", kind="Workspace"}`),
			server.has(t, 2, `ALERTS{alertname="KubeflowRoutingWriteFight", job=~"(notebook|pvcviewer)-controller", kind="Service"}`),
			server.has(t, 4, `ALERTS`),
		)
	})
	// No queue gets stuck in less than a minute, so this shows only that the rule's series exist.
	for _, metric := range queueMetric.FindAllString(s.rules(t).alerts()["KubeflowRoutingQueueStuck"].Expr, -1) {
		server.await(t, len(controllers), `count by (job) (`+metric+`{controller!=""})`)
	}
	server.await(t, 1, `notebook_running{namespace="`+namespace+`"} == 1`)

	checkDashboard(t, s, server)

	harness.Must(t, running["notebook-controller"].Stop())
	server.await(t, 1, `ALERTS{alertname="KubeflowRoutingNoLeader", job="notebook-controller"}`)
}

func createNamespaces(t *testing.T) {
	t.Helper()
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader("{apiVersion: v1, kind: Namespace, metadata: {name: kubeflow-workspaces}}")))
}

// bindAsShipped gives a controller what the site's bindings of one kind give its ServiceAccount.
func bindAsShipped(t *testing.T, s site, kind string, target target, controller *harness.Controller) {
	t.Helper()
	account := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: target.deployment.Namespace, Name: target.deployment.Spec.Template.Spec.ServiceAccountName}
	user := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: controller.User}}
	for _, shipped := range harness.OfKind[rbacv1.RoleBinding](t, s, kind) {
		meta := metav1.ObjectMeta{Namespace: shipped.Namespace, Name: shipped.Name}
		switch {
		case !slices.Contains(shipped.Subjects, account):
		case kind == "RoleBinding":
			harness.Create(t, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: shipped.RoleRef, Subjects: user})
		default:
			harness.Create(t, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: shipped.RoleRef, Subjects: user})
		}
	}
}

// createServers creates a sample of each kind, and enough Workspaces for the culler's alert.
func createServers(t *testing.T, namespace string) {
	t.Helper()
	for _, object := range harness.Manifests(t, strings.Join([]string{
		read(t, "notebook-controller", "config", "samples", "jupyterlab.yaml"),
		read(t, "tensorboard-controller", "config", "samples", "training.yaml"),
		read(t, "pvcviewer-controller", "config", "samples", "datasets.yaml"),
		read(t, "workspaces-controller", "config", "samples", "jupyterlab.yaml") + fmt.Sprintf(workspace, "second") + fmt.Sprintf(workspace, "third"),
	}, "---\n")) {
		object.SetNamespace(namespace)
		harness.Create(t, object)
	}
}

// undoServices is one pass of a writer that changes one child, and deletes another.
func undoServices(t *testing.T, namespace string) {
	t.Helper()
	service := func(name string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	}
	otherPort := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "replace", "path": "/spec/ports/0/targetPort", "value": 1}]`))
	harness.Must(t, client.IgnoreNotFound(harness.Cluster.Client.Patch(t.Context(), service("jupyterlab"), otherPort)))
	harness.Must(t, client.IgnoreNotFound(harness.Cluster.Client.Delete(t.Context(), service("pvcviewer-datasets"))))
}
