// Package hosts_test tests profile hosts and stopped servers' URLs with the built controllers, a real API server and
// Traefik. It sends the headers that a browser would.
package hosts_test

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/cluster"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	"github.com/kubeflowrouting/kubeflow-routing/workspaces-controller/api/v1beta1"
)

const (
	dashboard    = "kubeflow.example.test"
	profileHosts = "PROFILE_HOST={namespace}.nb.example.test"
	force        = "FORCE_HOST_CHANGE=true"
	notebooks    = "notebook-controller"
	refusal      = "/cross-origin-request-refused"
)

func TestMain(m *testing.M) {
	harness.Main(m, cluster.Options{Types: []func(*runtime.Scheme) error{notebookv1.AddToScheme, v1beta1.AddToScheme}}, nil)
}

func start(t *testing.T, name string, mode harness.Mode, settings ...string) *harness.Controller {
	t.Helper()
	return harness.Start(t, name, mode, append(settings, "ROUTE_SHARED_HOSTS="+dashboard, "ENABLE_WEBHOOKS=false",
		"TENSORBOARD_IMAGE="+harness.EchoImage, "ALLOWED_EXTRA_PORTS=6001,6002,6003,6004")...)
}

// startAll returns the function that stops the four controllers.
func startAll(t *testing.T, settings ...string) (stop func()) {
	t.Helper()
	var controllers []*harness.Controller
	for _, name := range []string{notebooks, "tensorboard-controller", "pvcviewer-controller", "workspaces-controller"} {
		controllers = append(controllers, start(t, name, harness.Both, settings...))
	}
	return func() {
		for _, controller := range controllers {
			harness.Must(t, controller.Stop())
		}
	}
}

// profile is the name of a namespace.
type profile string

// newProfile has a server of each kind.
func newProfile(t *testing.T) profile {
	t.Helper()
	namespace := harness.Namespace(t)
	text, err := os.ReadFile("testdata/servers.yaml")
	harness.Must(t, err)
	harness.Must(t, harness.Cluster.Create(t.Context(), strings.NewReader(strings.ReplaceAll(string(text), "NAMESPACE", namespace))))
	return profile(namespace)
}

func (p profile) host() string { return string(p) + ".nb.example.test" }

func (p profile) notebook() string { return "/notebook/" + string(p) + "/lab/" }

// stoppable has the paths of the Notebook, one of its extra ports, and the Workspace.
func (p profile) stoppable() []string {
	return []string{p.notebook(), p.notebook() + "ports/6004/", "/workspace/connect/" + string(p) + "/space/web/"}
}

func (p profile) paths() []string {
	return append(p.stoppable(), "/tensorboard/"+string(p)+"/board/", "/pvcviewers/"+string(p)+"/files/")
}

func (p profile) stopNotebook(t *testing.T, stopped bool) {
	t.Helper()
	harness.Edit(t, string(p), "lab", func(notebook *notebookv1.Notebook) {
		delete(notebook.Annotations, notebookv1.StopAnnotation)
		if stopped {
			metav1.SetMetaDataAnnotation(&notebook.ObjectMeta, notebookv1.StopAnnotation, "")
		}
	})
}

func (p profile) stopServers(t *testing.T, stopped bool) {
	t.Helper()
	p.stopNotebook(t, stopped)
	harness.Edit(t, string(p), "space", func(workspace *v1beta1.Workspace) { workspace.Spec.Paused = stopped })
}

func (p profile) pods(t *testing.T) map[string]types.UID {
	t.Helper()
	var pods corev1.PodList
	harness.Must(t, harness.Cluster.Client.List(t.Context(), &pods, client.InNamespace(p)))
	uids := map[string]types.UID{}
	for _, pod := range pods.Items {
		uids[pod.Name] = pod.UID
	}
	return uids
}

// at returns the headers of a request to the host. The others are pairs of a name and a value.
func at(host string, others ...string) http.Header {
	header := http.Header{"Host": {host}}
	for i := 0; i < len(others); i += 2 {
		header.Set(others[i], others[i+1])
	}
	return header
}

func link(host string) http.Header {
	return at(host, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Mode", "navigate", "Sec-Fetch-Dest", "document")
}

// awaitRedirect takes the target without scheme and port.
func awaitRedirect(t *testing.T, path string, header http.Header, target string) {
	t.Helper()
	harness.Eventually(t, func() error {
		location, err := url.Parse(harness.Fetch(t, path, header, http.StatusFound).Header.Get("Location"))
		harness.Must(t, err)
		return harness.Expect(location.Hostname()+location.RequestURI() == target, "%s with %v leads to %s, not %s", path, header, location, target)
	})
}

func (p profile) awaitOnItsHost(t *testing.T) {
	t.Helper()
	for _, path := range p.paths() {
		awaitRedirect(t, path+"a?b=c", link(dashboard), p.host()+path+"a?b=c")
		harness.FetchEcho(t, path, link(p.host()))
	}
}

func (p profile) awaitOnSharedHost(t *testing.T) {
	t.Helper()
	for _, path := range p.paths() {
		harness.FetchEcho(t, path, at(dashboard, "Origin", "https://"+dashboard))
	}
}
