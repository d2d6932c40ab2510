//go:build browser

package browser_test

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

//go:embed testdata/platform.yaml
var platformRoutes string

// Like Kubeflow's page, it links to a path on its own host once a replica is ready.
var detailsPage = template.Must(template.New("").Parse(`<!doctype html><title>{{.Name}}</title>
{{range .Status.Conditions}}<p id="{{.Type}}">{{.Message}}</p>{{end}}
{{if .Stopped}}<form method="post"><button id="start">Start</button></form>
{{else if .Status.ReadyReplicas}}<a id="connect" href="/notebook/{{.Namespace}}/{{.Name}}/">Connect</a>
{{else}}<script>setTimeout(() => location.replace(location), 500)</script>{{end}}`))

// startWebApp serves a stand-in for the page that Kubeflow's Jupyter web app has for each Notebook.
func startWebApp(ctx context.Context) error {
	const details = "/jupyter/notebook/details/{namespace}/{name}"
	mux := http.NewServeMux()
	mux.Handle("GET "+details, withNotebook(showNotebook))
	mux.Handle("POST "+details, withNotebook(startNotebook))
	listener, err := net.Listen("tcp", process.Loopback+":5000")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	harness.Cluster.OnStop(server.Close)
	return harness.Cluster.Create(ctx, strings.NewReader(platformRoutes))
}

func withNotebook(handle func(http.ResponseWriter, *http.Request, *v1.Notebook) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		notebook := &v1.Notebook{}
		err := harness.Cluster.Client.Get(r.Context(), client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}, notebook)
		if err == nil {
			err = handle(w, r, notebook)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func showNotebook(w http.ResponseWriter, _ *http.Request, notebook *v1.Notebook) error {
	w.Header().Set("Cache-Control", "no-store")
	return detailsPage.Execute(w, struct {
		*v1.Notebook
		Stopped bool
	}{notebook, metav1.HasAnnotation(notebook.ObjectMeta, v1.StopAnnotation)})
}

func startNotebook(w http.ResponseWriter, r *http.Request, notebook *v1.Notebook) error {
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: null}}}`, v1.StopAnnotation)
	if err := harness.Cluster.Client.Patch(r.Context(), notebook, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	http.Redirect(w, r, r.URL.Path, http.StatusSeeOther)
	return nil
}
