//go:build browser && recipes

package browser_test

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

func TestTheGuidesRecipes(t *testing.T) {
	const recipes = "guides/extra-ports.md"
	harness.Start(t, controller, harness.Ambient, append(withProfileHosts(t), "ALLOWED_EXTRA_PORTS=4040,6006,8501")...)
	p := newProfile(t, harness.EchoImage)
	p.annotate(t, "notebooks.kubeflow.org/extra-ports", "4040,6006:keep-prefix,8501:keep-prefix")
	startLogin(t, loginOnProfileHosts(t))
	browser := startChromium(t)
	openTab(t, browser, p.detailsURL()).followLink(p)

	// open runs the commands as in the Notebook's terminal, and opens the app once it has printed the text.
	open := func(t *testing.T, port, ready, commands string) *tab {
		home := t.TempDir()
		harness.Must(t, os.CopyFS(home, os.DirFS("testdata/apps")))
		apps := os.Getenv("APPS")
		command := exec.Command("sh", "-ec", commands)
		command.Dir = home
		command.Env = []string{
			"HOME=" + home, "TMPDIR=" + home, "NB_PREFIX=" + strings.TrimSuffix(p.path(), "/"),
			"PATH=" + filepath.Join(apps, "bin") + ":" + process.Tool("") + ":" + os.Getenv("PATH"),
			"STREAMLIT_BROWSER_GATHER_USAGE_STATS=false", "SPARK_LOCAL_IP=" + p.pod(t).Status.PodIP,
		}
		app := startProgram(t, command, net.JoinHostPort(p.pod(t).Status.PodIP, port))
		harness.Must(t, app.Await(t.Context(), func() bool { return strings.Contains(app.Log(), ready) }))
		return openTab(t, browser, p.sharedURL()+"ports/"+port+"/")
	}

	t.Run("Streamlit", func(t *testing.T) {
		app := open(t, "8501", "You can now view", harness.CodeBlock(t, recipes, "# Streamlit, listed as 8501:keep-prefix"))
		app.click(".stButton button")
		app.find("p", "The product is 42")
		app.checkNothingMissing()
	})
	t.Run("TensorBoard", func(t *testing.T) {
		app := open(t, "6006", "CTRL+C to quit", process.Tool("python")+" train.py\n"+harness.CodeBlock(t, recipes, "# TensorBoard, listed as 6006:keep-prefix"))
		app.find("runs-selector", "first-run")
		app.checkNothingMissing()
	})
	t.Run("Spark", func(t *testing.T) {
		app := open(t, "4040", "Job 0 finished", harness.CodeBlock(t, recipes, "# Spark, listed as 4040"))
		app.find("td", "Count to ten")
		app.click(`.navbar a[href$="/executors/"]`)
		app.find("#active-executors-table td", "driver") // a script fetches this table
		app.checkURL(p.ownURL() + "ports/4040/executors/")
		app.checkNothingMissing()
	})
}

func (b *tab) checkNothingMissing() {
	b.t.Helper()
	failed := b.seen(func(r response) bool {
		// TensorBoard asks for its fonts outside its prefix, and does without them.
		isOptional := strings.HasSuffix(r.url, dashboardHost+"/favicon.ico") || strings.Contains(r.url, dashboardHost+"/font-roboto/")
		return r.status >= http.StatusBadRequest && !isOptional
	})
	if len(failed) > 0 {
		b.t.Errorf("these requests failed: %v", failed)
	}
}
