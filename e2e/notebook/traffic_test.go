package notebook_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

const (
	rewriteAnnotation = "notebooks.kubeflow.org/http-rewrite-uri"
	headersAnnotation = "notebooks.kubeflow.org/http-headers-request-set"
)

func TestRequestsThroughTheGateway(t *testing.T) {
	harness.Start(t, binary, harness.Ambient)
	namespace := harness.Namespace(t)
	base := "/notebook/" + namespace + "/"

	t.Run("lab never takes lab2's traffic", func(t *testing.T) {
		serve(t, namespace, "lab")
		harness.FetchEcho(t, base+"lab/", nil)
		for _, path := range []string{"lab2", "lab2/", "lab2/api", "lab-2/", "lab.x/"} {
			answer, err := harness.Do(t.Context(), http.MethodGet, harness.Cluster.GatewayURL+base+path, nil, "")
			if harness.Must(t, err); answer.Status != http.StatusNotFound {
				t.Errorf("with only lab routed, %s gives %d", path, answer.Status)
			}
		}
		serve(t, namespace, "lab2")
		for _, name := range []string{"lab2", "lab"} {
			path := base + name + "/tree/a%20b?x=1"
			if echo := harness.FetchEcho(t, path, nil); echo.Pod != name+"-0" || echo.URI != path || echo.Port != 8888 {
				t.Errorf("%s arrives as %+v", path, echo)
			}
		}
	})

	t.Run("the bare path redirects with its query", func(t *testing.T) {
		location, err := url.Parse(harness.Fetch(t, base+"lab?token=a%2Fb&x=1", nil, http.StatusFound).Header.Get("Location"))
		if harness.Must(t, err); location.RequestURI() != base+"lab/?token=a%2Fb&x=1" || !strings.HasSuffix(harness.Cluster.GatewayURL, "//"+location.Host) {
			t.Errorf("it leads to %s", location)
		}
	})

	t.Run("code-server gets the path without its prefix", func(t *testing.T) {
		code := newNotebook(namespace, "code", harness.EchoImage)
		code.Annotations[rewriteAnnotation] = "/"
		harness.Create(t, code)
		for sent, want := range map[string]string{"": "/", "static/a.js?v=1": "/static/a.js?v=1", "proxy/8000/": "/proxy/8000/"} {
			if echo := harness.FetchEcho(t, base+"code/"+sent, nil); echo.URI != want {
				t.Errorf("%q arrives as %q", sent, echo.URI)
			}
		}
	})

	t.Run("RStudio also gets its root path, on its own port", func(t *testing.T) {
		rstudio := newNotebook(namespace, "rstudio", harness.EchoImage)
		rstudio.Annotations[rewriteAnnotation] = "/"
		rstudio.Annotations[headersAnnotation] = `{"X-RStudio-Root-Path":"` + base + `rstudio/"}`
		rstudio.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 8787}}
		harness.Create(t, rstudio)
		echo := harness.FetchEcho(t, base+"rstudio/rpc", http.Header{"X-Rstudio-Root-Path": {"/forged/"}})
		if got := echo.Header.Values("X-RStudio-Root-Path"); echo.URI != "/rpc" || echo.Port != 8787 || len(got) != 1 || got[0] != base+"rstudio/" {
			t.Errorf("it arrives as %+v", echo)
		}
	})

	t.Run("every name of up to 63 characters gets a Pod and a URL", func(t *testing.T) {
		names := []string{"a", "7", "3d-scan", "v1.2", "v1-2", strings.Repeat("a", 51) + ".b", "0." + strings.Repeat("b", 61)}
		for _, length := range []int{52, 53, 58, 59, 62, 63} {
			names = append(names, strings.Repeat("n", length))
		}
		for _, name := range names {
			harness.Create(t, newNotebook(namespace, name, harness.EchoImage))
		}
		for _, name := range names {
			pod := readyPod(t, namespace, name)
			if echo := harness.FetchEcho(t, base+name+"/", nil); echo.Pod != pod.Name {
				t.Errorf("%s is answered by %s, not %s", name, echo.Pod, pod.Name)
			}
			harness.Await(t, namespace, name, routeReady, lacksCondition("Reconciled"))
		}
		if !harness.Exists[corev1.Pod](t, namespace, strings.Repeat("n", 52)+"-0") || !harness.Exists[corev1.Service](t, namespace, strings.Repeat("n", 63)) {
			t.Error("a child does not have Kubeflow's name, though that is valid")
		}
	})
}
