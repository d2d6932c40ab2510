//go:build istio

package istio_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

var (
	withSidecars = map[string]string{"istio-injection": "enabled"}
	inAmbient    = map[string]string{"istio.io/dataplane-mode": "ambient"}
)

// server is one of the owners in testdata. Its pod's name starts with that of its Service.
type server struct {
	// path has NAME in place of the profile.
	path, service string
	port          int
}

var (
	notebook  = server{"/notebook/NAME/lab/", "lab", 80}
	workspace = server{"/workspace/connect/NAME/space/web/", "ws-space", 8888}
	allKinds  = []server{notebook, {"/tensorboard/NAME/board/", "board", 80}, {"/pvcviewers/NAME/files/", "pvcviewer-files", 80}, workspace}
)

// profile is the name of a tenant's namespace.
type profile string

// newProfile makes a profile with the objects of the files in testdata.
func newProfile(t *testing.T, labels map[string]string, files ...string) profile {
	t.Helper()
	name := harness.Edit(t, "", harness.Namespace(t), func(n *corev1.Namespace) {
		maps.Copy(n.Labels, labels)
	}).Name
	// The default ServiceAccount comes a moment later, and so does the API server's own view of the labels.
	harness.Eventually(t, func() error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "trial"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "trial", Image: "trial"}}}}
		if err := harness.Cluster.Client.Create(t.Context(), pod, client.DryRunAll); err != nil {
			return err
		}
		return harness.Expect(hasSidecar(pod) == (labels["istio-injection"] == "enabled"), "injection does not follow the labels")
	})
	for _, file := range append([]string{"profile.yaml"}, files...) {
		harness.Must(t, createFrom(t.Context(), file, name))
	}
	return profile(name)
}

func hasSidecar(pod *corev1.Pod) bool { return pod.Annotations["sidecar.istio.io/status"] != "" }

func (p profile) owner() string { return string(p) + "@example.com" }

func (p profile) pathOf(s server) string { return strings.ReplaceAll(s.path, "NAME", string(p)) }

// addContributor writes the policy that Kubeflow's access management does.
func (p profile) addContributor(t *testing.T, name string) (remove func()) {
	create(t, `
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {namespace: %s, name: user-%s, annotations: {user: %[2]s@example.com, role: edit}}
spec:
  rules:
    - from: [{source: {principals: [cluster.local/ns/istio-system/sa/istio-ingressgateway-service-account]}}]
      when: [{key: "request.headers[kubeflow-userid]", values: [%[2]s@example.com]}]`, p, name)
	return func() {
		policy := &securityv1.AuthorizationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: string(p), Name: "user-" + name}}
		harness.Must(t, harness.Cluster.Client.Delete(context.Background(), policy))
	}
}

// pod returns a server's pod once it runs, and is none of the given ones.
func (p profile) pod(t *testing.T, s server, not ...types.UID) (found *corev1.Pod) {
	t.Helper()
	harness.Eventually(t, func() error {
		var pods corev1.PodList
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, client.InNamespace(p)))
		for _, pod := range pods.Items {
			if strings.HasPrefix(pod.Name, s.service+"-") && pod.Status.PodIP != "" && pod.DeletionTimestamp == nil && !slices.Contains(not, pod.UID) {
				found = &pod
			}
		}
		return harness.Expect(found != nil, "%s has no new running pod of %s", p, s.service)
	})
	return found
}

// restart is for a test's users to call. Nothing else may replace a pod.
func (p profile) restart(t *testing.T, servers ...server) {
	t.Helper()
	for _, s := range servers {
		old := p.pod(t, s)
		harness.Delete(t, old)
		p.pod(t, s, old.UID)
	}
}

// host returns the name of a server's Service, which for a Workspace has a generated end.
func (p profile) host(t *testing.T, s server) (host string) {
	t.Helper()
	harness.Eventually(t, func() error {
		var services corev1.ServiceList
		harness.Must(t, harness.Cluster.Client.List(t.Context(), &services, client.InNamespace(p)))
		for _, service := range services.Items {
			if strings.HasPrefix(service.Name, s.service) {
				host = service.Name + "." + service.Namespace + ".svc.cluster.local"
			}
		}
		return harness.Expect(host != "", "%s has no Service of %s", p, s.service)
	})
	return host
}

// awaitRoute returns the Notebook once its RouteReady condition has the status and reason.
func (p profile) awaitRoute(t *testing.T, status, reason string) *notebookv1.Notebook {
	t.Helper()
	return harness.Await(t, string(p), "lab", func(n *notebookv1.Notebook) error {
		return harness.Expect(slices.ContainsFunc(n.Status.Conditions, func(c notebookv1.NotebookCondition) bool {
			return c.Type == "RouteReady" && c.Status == status && c.Reason == reason
		}), "RouteReady is not %s (%s) in %+v", status, reason, n.Status.Conditions)
	})
}

// awaitReadyRoute expects no reason, since the web app would show one as a warning.
func (p profile) awaitReadyRoute(t *testing.T) *notebookv1.Notebook {
	t.Helper()
	return p.awaitRoute(t, "True", "")
}
