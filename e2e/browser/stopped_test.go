//go:build browser

package browser_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const (
	stoppedPage        = "STOPPED_PAGE=/jupyter/notebook/details/{namespace}/{name}"
	idleTimeAnnotation = "notebooks.kubeflow.org/cull-idle-time"
)

func TestAfterACullAReloadLeadsToTheStartButton(t *testing.T) {
	t.Run("on the shared host", func(t *testing.T) {
		checkWayBack(t, loginOnOneHost, nil, profile.sharedURL)
	})
	t.Run("on profile hosts", func(t *testing.T) {
		checkWayBack(t, loginOnProfileHosts(t), withProfileHosts(t), profile.ownURL)
	})
}

func checkWayBack(t *testing.T, loginConfig string, settings []string, serverURL func(profile) string) {
	running := harness.Start(t, controller, harness.Ambient, append(settings, stoppedPage,
		// Otherwise the open tabs' polling counts as activity.
		"ENABLE_CULLING=true", "CULL_KERNELS_AND_TERMINALS_ONLY=true", "IDLENESS_CHECK_PERIOD=1s",
		"DEV=true", "DEV_PROXY_ADDRESS="+startServiceProxy(t))...)
	alice := newProfile(t, harness.JupyterLabImage)
	startLogin(t, loginConfig)
	browser := startChromium(t)
	pod := alice.pod(t)

	lab := openTab(t, browser, alice.detailsURL())
	lab.connect(alice)
	leftOpen := openTab(t, browser, serverURL(alice))
	leftOpen.find(".jp-DirListing-item", workFile)

	alice.annotate(t, idleTimeAnnotation, "3s")
	harness.AwaitGone[corev1.Pod](t, pod.Namespace, pod.Name)
	alice.annotate(t, idleTimeAnnotation, "1h")

	t.Log("The tab that she left open keeps asking, gets 503, and starts nothing.")
	harness.Eventually(t, func() error {
		refused := leftOpen.seen(func(r response) bool { return r.status == http.StatusServiceUnavailable })
		return harness.Expect(len(refused) >= 3, "it has had only %v", refused)
	})
	running.Settle(t)
	if !metav1.HasAnnotation(alice.notebook(t).ObjectMeta, v1.StopAnnotation) || harness.Exists[corev1.Pod](t, pod.Namespace, pod.Name) {
		t.Fatal("the server was started")
	}
	leftOpen.checkURL(serverURL(alice))

	lab.reload()
	lab.find("#Culled", "Culled at")
	lab.checkURL(alice.detailsURL())
	lab.click("#start")
	lab.connect(alice)
	lab.checkURL(serverURL(alice))
	lab.runCell("6 * 7", "42")
	lab.checkNoErrorPage()
}

// startServiceProxy stands in for kubectl proxy, as the API server will not forward the culler's probes to loopback.
func startServiceProxy(t *testing.T) (address string) {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/v1/namespaces/{namespace}/services/{service}/proxy/{rest...}", func(w http.ResponseWriter, r *http.Request) {
		pod, err := harness.Get[corev1.Pod](t, r.PathValue("namespace"), serverName+"-0")
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		r.URL.Path, r.URL.RawPath = "/"+r.PathValue("rest"), ""
		httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: pod.Status.PodIP + ":8888"}).ServeHTTP(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
