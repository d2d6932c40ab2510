//go:build istio

package istio_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	securityv1 "istio.io/client-go/pkg/apis/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	programs "github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

func TestTheCullersAdmitThemselvesToAStockProfile(t *testing.T) {
	for _, c := range []struct {
		overlay, platform string
		labels            map[string]string
	}{{"sidecar", "", withSidecars}, {"waypoint", "shared-waypoint", inAmbient}, {"profile-waypoint", "", inAmbient}} {
		t.Run(c.overlay, func(t *testing.T) {
			s := install(t, c.overlay, c.platform, "ENABLE_CULLING=true")
			p := newProfile(t, c.labels, "notebook.yaml", "servers.yaml")
			if c.overlay == "profile-waypoint" {
				s.shell("kubectl apply -k kubeflow-routing/config/components/profile-waypoint --namespace " + string(p))
			}
			pod, api := p.pod(t, notebook), p.pathOf(notebook)+"api/"
			checkCullers(t, p)
			eventually(t, notebookCullerAt(t, p, api+"terminals"+untracked).reaches(pod), notebookCullerAt(t, p, api+"status").reaches(pod),
				notebookCullerAt(t, p, api+"contents").isRefused(), browser("stranger@example.com", siteURL+api+"status").isRefused(),
				browser(p.owner(), siteURL+api+"contents").reaches(pod))

			t.Log("A profile that no longer admits the notebook culler gets no policy for it.")
			harness.Edit(t, string(p), "ns-owner-access-istio", func(policy *securityv1.AuthorizationPolicy) { policy.Spec.Rules = policy.Spec.GetRules()[:3] })
			eventually(t, notebookCullerAt(t, p, api+"status").isRefused(), workspaceCuller(t, p, "status").reaches(p.pod(t, workspace)))
			if !hasSidecar(pod) {
				return
			}
			t.Log("Ours is never the only policy.")
			harness.Delete(t, &securityv1.AuthorizationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: string(p), Name: "ns-owner-access-istio"}})
			harness.Eventually(t, func() error {
				var policies securityv1.AuthorizationPolicyList
				harness.Must(t, harness.Cluster.Client.List(t.Context(), &policies, client.InNamespace(p)))
				return harness.Expect(len(policies.Items) == 0, "%d policies are left", len(policies.Items))
			})
		})
	}
}

// meshProxy stands in for kubectl proxy, and for the proxies: it passes on the notebook culler's requests that
// istiod's configuration admits to one Notebook's pod.
type meshProxy struct {
	server    *url.URL
	namespace string
	culler    atomic.Pointer[corev1.Pod]
	admitted  sync.Map
	probes    atomic.Int64
}

func (m *meshProxy) admits(ctx context.Context, uri string) bool {
	if _, known := m.admitted.Load(uri); known {
		return true
	}
	mesh, err := xds.Look(ctx, harness.Cluster.Client, controlPlane.HTTPAddress, controlPlane.XDSAddress)
	if err != nil {
		return false
	}
	defer mesh.Close()
	answer, err := mesh.From(m.culler.Load(), requestFor("http://lab."+m.namespace+".svc.cluster.local"+uri, ""))
	if err != nil || answer.Pod != m.namespace+"/lab-0" {
		return false
	}
	m.admitted.Store(uri, true)
	return true
}

func (m *meshProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.URL.Path = "/" + r.PathValue("rest")
	if m.culler.Load() == nil || !m.admits(r.Context(), r.URL.RequestURI()) {
		http.Error(w, "RBAC: access denied", http.StatusForbidden)
		return
	}
	if path.Base(r.URL.Path) == "status" {
		m.probes.Add(1)
	}
	httputil.NewSingleHostReverseProxy(m.server).ServeHTTP(w, r)
}

func TestInAStockProfileJupyterLabIsSparedWhileFilesAreSavedAndCulledAfterwards(t *testing.T) {
	p := newProfile(t, withSidecars)
	lab := &programs.Pod{Dir: t.TempDir(), Pod: &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Ports: []corev1.ContainerPort{{ContainerPort: 8888}}, Env: []corev1.EnvVar{{Name: "NB_PREFIX", Value: p.pathOf(notebook)}},
	}}}}}
	// The port is free, since the tests have a network namespace of their own.
	stop, err := programs.JupyterLab("")(t.Context(), lab)
	harness.Must(t, err)
	t.Cleanup(stop)
	proxy, mux := &meshProxy{server: &url.URL{Scheme: "http", Host: "127.0.0.1:8888"}, namespace: string(p)}, http.NewServeMux()
	mux.Handle("/api/v1/namespaces/"+string(p)+"/services/{service}/proxy/{rest...}", proxy)
	listening := httptest.NewServer(mux)
	t.Cleanup(listening.Close)

	save := func(ctx context.Context) error {
		answer, err := harness.Do(ctx, http.MethodPut, proxy.server.String()+p.pathOf(notebook)+"api/contents/paper.md",
			http.Header{"Cookie": {"_xsrf=00"}, "X-Xsrftoken": {"00"}}, `{"type": "file", "format": "text", "content": "draft"}`)
		return harness.Expect(err == nil && answer.Status < http.StatusBadRequest, "saving gives %d, %v", answer.Status, err)
	}
	harness.Eventually(t, func() error { return save(t.Context()) })
	working, leave := context.WithCancel(t.Context())
	defer leave()
	go wait.UntilWithContext(working, func(ctx context.Context) { _ = save(ctx) }, 2*time.Second)

	install(t, "sidecar", "", "ENABLE_CULLING=true", "CULL_IDLE_TIME=8s", "IDLENESS_CHECK_PERIOD=1s", "DEV=true", "DEV_PROXY_ADDRESS="+listening.Listener.Addr().String())
	proxy.culler.Store(controllerPod(t, "notebook-controller"))
	harness.Must(t, createFrom(t.Context(), "notebook.yaml", string(p)))
	isStopped := func(n *notebookv1.Notebook) bool {
		return metav1.HasAnnotation(n.ObjectMeta, notebookv1.StopAnnotation)
	}
	if isStopped(harness.Await(t, string(p), "lab", func(n *notebookv1.Notebook) error {
		return harness.Expect(isStopped(n) || proxy.probes.Load() >= 16, "its status was asked for %d times", proxy.probes.Load())
	})) {
		t.Fatal("it was culled while in use")
	}
	leave()
	harness.Await(t, string(p), "lab", func(n *notebookv1.Notebook) error {
		return harness.Expect(isStopped(n), "it still runs: %+v", n.Status.Conditions)
	})
}
