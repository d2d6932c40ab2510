//go:build istio

package istio_test

import (
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/harness"
)

func TestTheDocumentedPolicyAdmitsTheNotebookCullersOtherRequests(t *testing.T) {
	for _, c := range []struct {
		overlay, platform string
		labels            map[string]string
	}{{"sidecar", "", withSidecars}, {"waypoint", "shared-waypoint", inAmbient}, {"profile-waypoint", "", inAmbient}} {
		t.Run(c.overlay, func(t *testing.T) {
			s := install(t, c.overlay, c.platform)
			p := newProfile(t, c.labels, "notebook.yaml")
			if c.overlay == "profile-waypoint" {
				s.shell("kubectl apply -k kubeflow-routing/config/components/profile-waypoint --namespace " + string(p))
			}
			pod, api := p.pod(t, notebook), p.pathOf(notebook)+"api/"
			terminals, status, heartbeat := notebookCullerAt(t, p, api+"terminals"+untracked), notebookCullerAt(t, p, api+"status"), notebookCullerAt(t, p, "/healthz")

			t.Log("A stock profile admits the request for kernels, and only a sidecar that for code-server's heartbeat.")
			stockHeartbeat := heartbeat.isRefused()
			if hasSidecar(pod) {
				stockHeartbeat = heartbeat.reaches(pod)
			}
			eventually(t, notebookCuller(t, p).reaches(pod), terminals.isRefused(), status.isRefused(), stockHeartbeat)

			t.Log("The policy admits the culler to the rest, and nobody to anything else.")
			s.shell(`echo "$POLICY" | kubectl apply --filename - --namespace `+string(p), "POLICY="+harness.CodeBlock(t, "reference/notebook.md", "# culler-activity.yaml"))
			eventually(t, notebookCuller(t, p).reaches(pod), terminals.reaches(pod), status.reaches(pod), heartbeat.reaches(pod),
				notebookCullerAt(t, p, api+"contents").isRefused(), browser("stranger@example.com", siteURL+api+"status").isRefused(),
				browser(p.owner(), siteURL+api+"contents").reaches(pod))
		})
	}
}
