//go:build browser

package browser_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/rod/lib/utils"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
)

const stepTimeout = 2 * time.Minute

// startChromium starts a browser with no cookies, in which every name leads to the gateway.
func startChromium(t *testing.T) *rod.Browser {
	t.Helper()
	address := process.FreeAddress()
	home, err := os.MkdirTemp(harness.Cluster.Dir, "chromium-") //nolint:usetesting // its helpers may still write when the test ends
	harness.Must(t, err)
	command := exec.Command(os.Getenv("CHROMIUM"),
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server", "--disable-dev-shm-usage",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-sandbox", // in the network namespace we are always root
		"--ignore-certificate-errors", "--host-resolver-rules=MAP *"+dashboardHost+" "+process.Loopback,
		"--user-data-dir="+home, "--remote-debugging-port="+strings.TrimPrefix(address, process.Loopback+":"))
	command.Env = append(os.Environ(), "HOME="+home)
	startProgram(t, command, address)

	answer, err := harness.Do(t.Context(), http.MethodGet, "http://"+address+"/json/version", nil, "")
	harness.Must(t, err)
	var version struct{ WebSocketDebuggerURL string }
	harness.Must(t, json.Unmarshal([]byte(answer.Body), &version))
	browser := rod.New().ControlURL(version.WebSocketDebuggerURL)
	harness.Must(t, browser.Connect())
	t.Cleanup(func() { _ = browser.Close() })
	return browser
}

// tab is one tab, with every response that it has had.
type tab struct {
	t    *testing.T
	page *rod.Page

	mutex     sync.Mutex
	responses []response
}

type response struct {
	url    string
	status int
	isPage bool
}

func openTab(t *testing.T, browser *rod.Browser, url string) *tab {
	t.Helper()
	page, err := browser.Page(proto.TargetCreateTarget{})
	harness.Must(t, err)
	b := &tab{t: t, page: page}
	go page.Context(t.Context()).EachEvent(func(event *proto.NetworkResponseReceived) {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.responses = append(b.responses, response{event.Response.URL, event.Response.Status, event.Type == proto.NetworkResourceTypeDocument})
	}, func(*proto.PageJavascriptDialogOpening) {
		// JupyterLab asks before a reload.
		_ = proto.PageHandleJavaScriptDialog{Accept: true}.Call(page)
	})()
	b.visit(url)
	return b
}

// must shows what the user would see.
func (b *tab) must(err error, step string) {
	b.t.Helper()
	if err == nil {
		return
	}
	shown := "nothing"
	if result, err := b.page.Timeout(stepTimeout).Eval(`() => location.href + "\n" + document.body.innerText.slice(0, 1000)`); err == nil {
		shown = result.Value.Str()
	}
	b.t.Fatalf("%s: %v\nThe tab shows %s\nIts pages were %v", step, err, shown, b.seen(func(r response) bool { return r.isPage }))
}

// front brings the tab to the front, since one in the background draws nothing.
func (b *tab) front() *rod.Page {
	b.t.Helper()
	page, err := b.page.Timeout(stepTimeout).Activate()
	b.must(err, "switch to the tab")
	return page
}

func (b *tab) visit(url string) {
	b.t.Helper()
	b.must(b.front().Navigate(url), "go to "+url)
}

func (b *tab) reload() {
	b.t.Helper()
	b.must(b.front().Reload(), "reload")
}

// find waits for an element whose text matches the pattern.
func (b *tab) find(selector, pattern string) *rod.Element {
	b.t.Helper()
	element, err := b.front().Sleeper(pollOften).ElementR(selector, "/"+cmp.Or(pattern, "^")+"/")
	b.must(err, "wait for "+selector+" with /"+pattern+"/")
	return element
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.must(b.find(selector, "").Click(proto.InputMouseButtonLeft, 1), "click "+selector)
}

func (b *tab) checkURL(prefix string) {
	b.t.Helper()
	info, err := b.page.Info()
	b.must(err, "read the address")
	if !strings.HasPrefix(info.URL, prefix) {
		b.t.Fatalf("the tab is at %s, not under %s", info.URL, prefix)
	}
}

func (b *tab) seen(matches func(response) bool) []response {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(b.responses), func(r response) bool { return !matches(r) })
}

func (b *tab) checkNoErrorPage() {
	b.t.Helper()
	if failed := b.seen(func(r response) bool { return r.isPage && r.status >= http.StatusBadRequest }); len(failed) > 0 {
		b.t.Errorf("the user saw the error pages %v", failed)
	}
}

func pollOften() utils.Sleeper {
	return utils.BackoffSleeper(100*time.Millisecond, 100*time.Millisecond, nil)
}
