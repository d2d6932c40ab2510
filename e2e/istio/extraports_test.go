//go:build istio

package istio_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/xds"
	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

func (v visit) arrivesAt(port int, uri string) check {
	return v.gets(fmt.Sprintf("arrive at port %d as %s", port, uri), func(answer xds.Answer) bool {
		return answer.Pod != "" && answer.Port == port && answer.URI == uri
	})
}

func (p profile) annotate(t *testing.T, key, value string) {
	harness.Edit(t, string(p), "lab", func(n *notebookv1.Notebook) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, "notebooks.kubeflow.org/"+key, value)
	})
}

func TestAnExtraPortAdmitsNoStranger(t *testing.T) {
	for _, mode := range []struct {
		overlay, platform string
		profiles          []map[string]string
	}{
		{"sidecar", "", []map[string]string{withSidecars}},
		{"waypoint", "shared-waypoint", []map[string]string{inAmbient}},
		{"ambient", "ambient-platform", []map[string]string{withSidecars, inAmbient}},
	} {
		t.Run(mode.overlay, func(t *testing.T) {
			install(t, mode.overlay, mode.platform, "ALLOWED_EXTRA_PORTS=4040,8501")
			for _, labels := range mode.profiles {
				checkExtraPort(t, newProfile(t, labels, "notebook.yaml"))
			}
		})
	}
}

func checkExtraPort(t *testing.T, p profile) {
	pod, base := p.pod(t, notebook), p.pathOf(notebook)
	spark := base + "ports/4040/"
	owner := func(path string) visit { return browser(p.owner(), siteURL+path) }
	stranger := func(path string) visit { return browser(stranger, siteURL+path) }
	p.addContributor(t, "colleague")
	p.annotate(t, "extra-ports", "4040,8501:keep-prefix")

	checks := []check{
		owner(base).arrivesAt(8888, base),
		owner(spark+"jobs/?id=1").arrivesAt(4040, "/jobs/?id=1"),
		owner(base+"ports/8501/").arrivesAt(8501, base+"ports/8501/"),
		browser("colleague@example.com", siteURL+spark).arrivesAt(4040, "/"),
		stranger(spark).isRefused(),
		stranger(spark + "api/kernels").isRefused(),
		browser("", siteURL+spark).isRefused(),
	}
	for _, name := range openPaths {
		checks = append(checks, owner(spark+name).arrivesAt(4040, spark+name))
		for _, path := range []string{
			spark + name, spark + name + "?a=1", spark + name + "/", spark + name + ";a", spark + "/" + name, spark + "%2F" + name,
			base + "ports/4040" + name, base + "ports/8501/" + name, base + "ports/9000/" + name, base + name,
		} {
			checks = append(checks, stranger(path).isRefused())
		}
	}
	eventually(t, checks...)

	p.annotate(t, "http-rewrite-uri", "/")
	eventually(t, owner(base+"tree").arrivesAt(8888, "/tree"), owner(base+"metrics").arrivesAt(8888, base+"metrics"),
		stranger(base+"metrics").isRefused(), stranger(base).isRefused(), stranger(spark+"metrics").isRefused())

	p.annotate(t, "extra-ports", "")
	eventually(t, owner(spark).arrivesAt(8888, "/ports/4040/"))
	if p.pod(t, notebook).UID != pod.UID {
		t.Error("the pod was restarted")
	}
}
