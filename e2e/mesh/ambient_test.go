package mesh_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	"github.com/kubeflowrouting/kubeflow-routing/routing"
	"github.com/kubeflowrouting/kubeflow-routing/routing/routingtest"
)

const (
	waypoint = "AMBIENT_WAYPOINT=istio-system/waypoint"
	policies = "AuthorizationPolicy"

	grant = `
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: NAMESPACE, name: %[1]s, annotations: {user: %[1]s@example.com, role: edit}}
spec:
  rules:
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]
      when: [{key: "request.headers[kubeflow-userid]", values: [%[1]s@example.com]}]
`
	sidecarNotebook = `
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {namespace: NAMESPACE, name: old}
spec: {template: {spec: {containers: [{name: old, image: example.test/echo:1}, {name: istio-proxy, image: example.test/proxy:1}]}}}
`
)

// applyPlatform builds the component that we ship, and has the real CRDs check it.
func applyPlatform(t *testing.T) {
	dir := t.TempDir()
	component, err := filepath.Rel(dir, process.Root("config", "components", "ambient-platform"))
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("components: ["+component+"]"), 0o600))
	built, err := exec.CommandContext(t.Context(), process.Tool("kustomize"), "build", dir).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, built)
	}
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader("{apiVersion: v1, kind: Namespace, metadata: {name: istio-system}}\n---\n"+string(built))))
	// No istiod runs here to report the waypoint, and Kubeflow's own gateway is not in the component.
	settings := routing.DefaultSettings()
	settings.Waypoint = "istio-system/waypoint"
	harness.Must(t, routingtest.CreateGateways(t.Context(), harness.Cluster.Config, settings))
}

func ambientNamespace(t *testing.T) string {
	return harness.Edit(t, "", harness.Namespace(t), func(n *corev1.Namespace) { n.Labels["istio.io/dataplane-mode"] = "ambient" }).Name
}

func workspaceKind(name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "kubeflow.org/v1beta1", "kind": "WorkspaceKind", "metadata": map[string]any{"name": name}}}
}

// mentions checks the objects whose names end in the suffix.
func mentions(suffix, text string, wanted bool) func(*unstructured.Unstructured) error {
	return func(object *unstructured.Unstructured) error {
		whole := fmt.Sprint(object.Object["spec"], object.GetLabels())
		return harness.Expect(!strings.HasSuffix(object.GetName(), suffix) || strings.Contains(whole, text) == wanted,
			"want %s to mention %q: %v, in %s", object.GetName(), text, wanted, whole)
	}
}

func TestAProfileWithBothKindsOfPodMovesToAmbientAndBack(t *testing.T) {
	install(t, "VirtualService", "HTTPRoute", "Gateway")
	uninstallPolicies := install(t, policies)
	namespace := ambientNamespace(t)
	contributor := create(t, namespace, fmt.Sprintf(grant, "guest")+"---"+fmt.Sprintf(grant, "owner")+"---"+sidecarNotebook)[0]
	controllers := startAll(t, harness.Both, waypoint)
	owners := createOwners(t, namespace)
	pods := readyPods(t, namespace, 5)
	awaitRoutes := func(count int) {
		t.Helper()
		awaitOurs(t, namespace, "VirtualService", count)
		awaitOurs(t, namespace, "HTTPRoute", count)
	}

	t.Log("Until the waypoint has its default deny, only the pod with a sidecar has a route.")
	for _, owner := range owners {
		harness.AwaitWarning(t, owner, "RouteRefused", "no default deny")
	}
	awaitRoutes(1)
	applyPlatform(t)
	awaitRoutes(5)
	awaitOurs(t, namespace, policies, 8, mentions("-waypoint", "guest@example.com", true),
		mentions("-pods", "cluster.local/ns/istio-system/sa/waypoint", true), mentions("files-pods", "ports:[8080]", true))
	for _, service := range awaitOurs(t, namespace, "Service", 5) {
		harness.Must(t, mentions("", "istio.io/ingress-use-waypoint:true", service.GetName() != "old")(&service))
	}

	t.Log("A contributor who is removed loses access, also to a Workspace whose kind no longer describes it.")
	kind := workspaceKind(namespace)
	patch(t, kind, `{"spec": {"podTemplate": {"ports": [{"id": "web", "protocol": "HTTP", "defaultDisplayName": "Web",
		"httpProxy": {"requestHeaders": {"set": {"x": "{{ broken"}}}}]}}}`)
	harness.AwaitWarning(t, owners[3], "InvalidKind", "requestHeaders")
	harness.Delete(t, contributor)
	within(t, 5*time.Second, "revoking", func() {
		awaitOurs(t, namespace, policies, 8, mentions("-waypoint", "guest@example.com", false), mentions("-waypoint", "owner@example.com", true))
	})
	patch(t, kind, `{"spec": {"podTemplate": {"ports": [{"id": "web", "protocol": "HTTP", "defaultDisplayName": "Web"}]}}}`)

	t.Log("A restart writes nothing.")
	controllers[3].Settle(t)
	stopAll(t, controllers)
	controllers = startAll(t, harness.Both, waypoint)
	for _, controller := range controllers {
		if writes := controller.Writes(t, namespace); len(writes) > 0 {
			t.Errorf("%s wrote %v", controller.User, writes)
		}
	}

	t.Log("Sidecar mode removes the labels and policies.")
	stopAll(t, controllers)
	controllers = startAll(t, harness.Sidecar)
	awaitOurs(t, namespace, policies, 0)
	awaitOurs(t, namespace, "Service", 5, mentions("", "waypoint", false))
	awaitOurs(t, namespace, "HTTPRoute", 0)
	awaitOurs(t, namespace, "VirtualService", 5)

	t.Log("Without the policies' CRD, again only the sidecar has a route.")
	stopAll(t, controllers)
	startAll(t, harness.Both, waypoint)
	awaitRoutes(5)
	uninstallPolicies()
	for _, owner := range owners {
		harness.AwaitWarning(t, owner, "RouteRefused", "does not serve AuthorizationPolicy")
	}
	awaitRoutes(1)
	checkSamePods(t, namespace, pods)
}

func TestAContributorLosesAccessToOwnersThatAFinalizerKeeps(t *testing.T) {
	install(t, "VirtualService", "HTTPRoute", "Gateway", policies)
	applyPlatform(t)
	namespace := ambientNamespace(t)
	contributor := create(t, namespace, fmt.Sprintf(grant, "guest")+"---"+fmt.Sprintf(grant, "owner"))[0]
	startAll(t, harness.Sidecar, waypoint)
	owners := createOwners(t, namespace)
	awaitOurs(t, namespace, "VirtualService", 4)
	for _, owner := range owners {
		patch(t, owner, `{"metadata": {"finalizers": ["example.test/backup"]}}`)
		harness.Delete(t, owner)
	}
	awaitOurs(t, namespace, policies, 8, mentions("-waypoint", "guest@example.com", true))
	harness.Delete(t, contributor)
	awaitOurs(t, namespace, policies, 8, mentions("-waypoint", "guest@example.com", false), mentions("-waypoint", "owner@example.com", true))
	for _, owner := range owners {
		patch(t, owner, `{"metadata": {"finalizers": null}}`)
	}
}

func TestOwnersThatAFinalizerKeepsLetGoOfOrphanedChildren(t *testing.T) {
	install(t, "VirtualService", "HTTPRoute", "Gateway", policies)
	applyPlatform(t)
	namespace := ambientNamespace(t)
	create(t, namespace, fmt.Sprintf(grant, "owner"))
	controllers := startAll(t, harness.Sidecar, waypoint)
	owners := createOwners(t, namespace)
	awaitOurs(t, namespace, "VirtualService", 4)
	for _, owner := range owners {
		patch(t, owner, `{"metadata": {"finalizers": ["example.test/backup"]}}`)
		harness.Delete(t, owner, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	}
	for _, owner := range owners {
		harness.Eventually(t, func() error {
			harness.Must(t, harness.Cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(owner), owner))
			return harness.Expect(len(owner.GetFinalizers()) == 1, "%s has the finalizers %q", owner.GetKind(), owner.GetFinalizers())
		})
	}
	// The garbage collector may not be watching a kind that was only just installed.
	for _, policy := range awaitOurs(t, namespace, policies, 8) {
		patch(t, &policy, `{"metadata": {"ownerReferences": null}}`)
	}
	for _, controller := range controllers {
		controller.Settle(t)
	}
	for _, owner := range owners {
		for _, event := range harness.Events(t, owner) {
			if event.Reason == "RouteRefused" {
				t.Errorf("%s is told: %s", owner.GetKind(), event.Message)
			}
		}
		patch(t, owner, `{"metadata": {"finalizers": null}}`)
	}
}

func TestAWaypointAdmitsTheWorkspacesProbeToItsPaths(t *testing.T) {
	install(t, "HTTPRoute", "Gateway", policies)
	applyPlatform(t)
	namespace := ambientNamespace(t)
	create(t, namespace, fmt.Sprintf(grant, "owner"))
	// Paused, so that the probe never looks up the Service's name, which no resolver here knows.
	patch(t, createOwners(t, namespace)[3], `{"spec": {"paused": true}}`)
	kind := workspaceKind(namespace)
	patch(t, kind, `{"spec": {"podTemplate": {"activityProbe": {"jupyter": {"lastActivity": true, "portId": "web"}}}}}`)
	harness.Start(t, "workspaces-controller", harness.Ambient, waypoint, "ENABLE_WEBHOOKS=false")

	awaitOurs(t, namespace, policies, 2, mentions("-waypoint", "principals:[cluster.local/ns/kubeflow-workspaces/sa/workspaces-controller]]]] "+
		"to:[map[operation:map[methods:[GET] paths:[/workspace/connect/"+namespace+"/space/web/api/status] ports:[8888]]", true))
	patch(t, kind, `{"spec": {"podTemplate": {"activityProbe": null}}}`)
	awaitOurs(t, namespace, policies, 2, mentions("-waypoint", "workspaces-controller", false))
}
