//go:build browser

package browser_test

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

func TestOnTheSharedHostAnotherProfilesPageActsAsItsVisitor(t *testing.T) {
	harness.Start(t, controller, harness.Ambient)
	alice, bob := newProfile(t, harness.JupyterLabImage), newProfile(t, harness.EchoImage)
	login := startLogin(t, "")
	browser := startChromium(t)

	lab := openTab(t, browser, alice.detailsURL())
	lab.connect(alice)
	lab.checkURL(alice.sharedURL())
	lab.runCell("6 * 7", "42")
	lab.save(alice, "6 * 7")
	lab.checkNoErrorPage()
	if login.logins() != 1 {
		t.Errorf("she logged in %d times", login.logins())
	}

	other := openTab(t, browser, bob.detailsURL())
	other.click("#connect")
	other.checkAttempts(alice, alice.sharedURL(), true)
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
	for attempt, succeeded := range results.Value.Map() {
		if succeeded.Bool() != succeed {
			b.t.Errorf("another profile's page can %s at %s: %t", attempt, url, succeeded.Bool())
		}
	}
}
