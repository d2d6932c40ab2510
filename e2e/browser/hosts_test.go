//go:build browser

package browser_test

import (
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const guide = "guides/profile-hosts.md"

// withProfileHosts returns the guide's settings for a gateway other than Istio's.
func withProfileHosts(t *testing.T) []string {
	literals := regexp.MustCompile(`\w+=.*`).FindAllString(harness.CodeBlock(t, guide, "# In site/kustomization.yaml"), -1)
	return append(literals, "ROUTE_HOSTS="+dashboardHost)
}

func loginOnProfileHosts(t *testing.T) string {
	return harness.CodeBlock(t, guide, "# In oauth2-proxy's configuration file")
}

func TestOnTheSharedHostAnotherProfilesPageActsAsItsVisitor(t *testing.T) {
	harness.Start(t, controller, harness.Ambient)
	alice, bob := newProfile(t, harness.JupyterLabImage), newProfile(t, harness.EchoImage)
	login := startLogin(t, loginOnOneHost)
	browser := startChromium(t)

	lab := openTab(t, browser, alice.detailsURL())
	lab.connect(alice)
	lab.checkURL(alice.sharedURL())
	lab.runCell("6 * 7", "42")
	lab.save(alice, "6 * 7")
	lab.checkNoErrorPage()
	login.checkCount(t, 1)

	other := openTab(t, browser, bob.detailsURL())
	other.followLink(bob)
	other.checkAttempts(alice, alice.sharedURL(), true)
}

func TestOnProfileHostsAnotherProfilesPageIsRefused(t *testing.T) {
	harness.Start(t, controller, harness.Ambient, withProfileHosts(t)...)
	alice, bob := newProfile(t, harness.JupyterLabImage), newProfile(t, harness.EchoImage)
	login := startLogin(t, loginOnProfileHosts(t))
	browser := startChromium(t)

	lab := openTab(t, browser, alice.detailsURL())
	lab.connect(alice)
	lab.checkURL(alice.ownURL())
	lab.runCell("6 * 7", "42")
	lab.save(alice, "6 * 7")
	lab.checkNoErrorPage()

	other := openTab(t, browser, bob.detailsURL())
	other.followLink(bob)
	other.find("#other", "")
	other.checkURL(bob.ownURL())
	other.checkAttempts(alice, alice.ownURL(), false)
	other.checkAttempts(alice, alice.sharedURL(), false)
	other.checkAttempts(alice, bob.origin()+alice.path(), false)

	t.Log("A link from that page still leads to her server.")
	_, err := other.front().Eval(`url => { document.querySelector("#other").href = url }`, alice.ownURL()+"api/status")
	other.must(err, "set the link")
	other.click("#other")
	other.find("body", `"kernels": 1`)
	login.checkCount(t, 1)

	t.Log("A bookmark works after a new login.")
	harness.Must(t, browser.SetCookies(nil))
	other.visit(alice.ownURL() + "lab/tree/" + workFile)
	other.find(".jp-OutputArea-output", "42")
	other.checkURL(alice.ownURL())
	login.checkCount(t, 2)
}

func TestATabFromBeforeProfileHostsCanStillSave(t *testing.T) {
	before := harness.Start(t, controller, harness.Ambient)
	alice := newProfile(t, harness.JupyterLabImage)
	login := startLogin(t, loginOnOneHost)
	lab := openTab(t, startChromium(t), alice.detailsURL())
	lab.connect(alice)
	lab.runCell("kept = 6; kept", "6")
	pod := alice.pod(t)

	login.configure(t, loginOnProfileHosts(t))
	harness.Must(t, before.Stop())
	after := harness.Start(t, controller, harness.Ambient, withProfileHosts(t)...)
	harness.AwaitWarning(t, alice.notebook(t), "HostChangePending", "")
	after.Settle(t)
	lab.runCell("kept * 7", "42")
	lab.save(alice, "kept * 7")
	lab.checkURL(alice.sharedURL())
	if alice.pod(t).UID != pod.UID {
		t.Error("the pod was restarted")
	}

	t.Log("It moves at its next start. Her old cookie does not cover the new host, so she logs in again.")
	lab.visit(alice.detailsURL())
	alice.annotate(t, v1.StopAnnotation, "")
	harness.AwaitGone[corev1.Pod](t, pod.Namespace, pod.Name)
	lab.reload()
	lab.click("#start")
	lab.connect(alice)
	lab.checkURL(alice.ownURL())
	lab.checkNoErrorPage()
	login.checkCount(t, 1)
}

// checkAttempts has testdata/other.html try to use the profile's server at the URL. The page is even told the kernel's ID.
func (b *tab) checkAttempts(p profile, url string, succeed bool) {
	b.t.Helper()
	harness.Must(b.t, os.WriteFile(p.file(b.t, "private.js"), []byte("// private\n"), 0o600))
	answer, err := harness.Do(b.t.Context(), http.MethodGet, "http://"+p.pod(b.t).Status.PodIP+":8888"+p.path()+"api/kernels", nil, "")
	harness.Must(b.t, err)
	var kernels []struct{ ID string }
	harness.Must(b.t, json.Unmarshal([]byte(answer.Body), &kernels))
	if len(kernels) == 0 {
		b.t.Fatal("the server has no kernel")
	}

	b.find("#other", "")
	b.must(b.front().WaitLoad(), "load the page")
	results, err := b.front().Eval(`(url, kernel) => attempt(url, kernel)`, url, kernels[0].ID)
	b.must(err, "run the page's script")
	if len(results.Value.Map()) == 0 {
		b.t.Fatal("the page attempted nothing")
	}
	for attempt, succeeded := range results.Value.Map() {
		if succeeded.Bool() != succeed {
			b.t.Errorf("another profile's page can %s at %s: %t", attempt, url, succeeded.Bool())
		}
	}
}
