//go:build browser

package browser_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/process"
	v1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
)

const (
	controller = "notebook-controller"
	serverName = "lab"
	workFile   = "work.ipynb"
)

// profile is a namespace with one Notebook.
type profile string

func newProfile(t *testing.T, image string) profile {
	t.Helper()
	notebook := &v1.Notebook{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace(t), Name: serverName}}
	notebook.Spec.Template.Spec.Containers = []corev1.Container{{Name: "server", Image: image}}
	harness.Create(t, notebook)
	return profile(notebook.Namespace)
}

func (p profile) path() string      { return "/notebook/" + string(p) + "/" + serverName + "/" }
func (p profile) sharedURL() string { return dashboard + p.path() }
func (p profile) origin() string    { return "https://" + string(p) + profileDomain }
func (p profile) ownURL() string    { return p.origin() + p.path() }
func (p profile) detailsURL() string {
	return dashboard + "/jupyter/notebook/details/" + string(p) + "/" + serverName
}

func (p profile) notebook(t *testing.T) *v1.Notebook {
	t.Helper()
	return harness.Await[v1.Notebook](t, string(p), serverName)
}

func (p profile) pod(t *testing.T) *corev1.Pod {
	t.Helper()
	return harness.ReadyPod(t, string(p), "notebook-name", serverName)
}

// file is where the server's current pod keeps a file.
func (p profile) file(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(harness.Cluster.Dir, "pods", string(p.pod(t).UID), "home", name)
}

func (p profile) annotate(t *testing.T, key, value string) {
	t.Helper()
	harness.Edit(t, string(p), serverName, func(notebook *v1.Notebook) { metav1.SetMetaDataAnnotation(&notebook.ObjectMeta, key, value) })
}

// gateway is a client for which every name leads to the gateway.
var gateway = &http.Client{Transport: &http.Transport{
	TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, process.Loopback+":443")
	},
}}

// followLink clicks Connect once the gateway has the pod's address. Nothing tells a controller when that is,
// and on a busy machine a test can click sooner.
func (b *tab) followLink(p profile) {
	b.t.Helper()
	b.find("#connect", "")
	cookies, err := b.page.Cookies([]string{dashboard})
	b.must(err, "read the cookies")
	request, err := http.NewRequestWithContext(b.t.Context(), http.MethodGet, p.sharedURL()+"api/status", http.NoBody)
	harness.Must(b.t, err)
	request.Header.Set("Sec-Fetch-Mode", "navigate")
	for _, cookie := range cookies {
		request.AddCookie(&http.Cookie{Name: cookie.Name, Value: cookie.Value})
	}
	harness.Eventually(b.t, func() error {
		answer, err := gateway.Do(request)
		if err != nil {
			return err
		}
		_ = answer.Body.Close()
		reached := answer.Request.URL
		return harness.Expect(answer.StatusCode == http.StatusOK && reached.Path == request.URL.Path, "%s gives %s", reached, answer.Status)
	})
	b.click("#connect")
}

// connect follows the link on the web app's page, and opens an empty notebook in JupyterLab.
func (b *tab) connect(p profile) {
	b.t.Helper()
	b.followLink(p)
	empty, err := os.ReadFile(filepath.Join("testdata", workFile))
	harness.Must(b.t, err)
	harness.Must(b.t, os.WriteFile(p.file(b.t, workFile), empty, 0o600))
	b.must(b.find(".jp-DirListing-item", workFile).Click(proto.InputMouseButtonLeft, 2), "open "+workFile)
	b.find(".jp-StatusBar-TextItem", `\| Idle`)
}

// runCell types the code into the last cell, and waits for the output.
func (b *tab) runCell(code, output string) {
	b.t.Helper()
	b.click(".jp-Cell:last-of-type .cm-content")
	b.must(b.page.InsertText(code), "type")
	b.must(b.page.KeyActions().Press(input.ShiftLeft).Type(input.Enter).Do(), "press Shift+Enter")
	b.find(".jp-OutputArea-output", output)
}

// save waits until the notebook's file on the server's disk has the text.
func (b *tab) save(p profile, text string) {
	b.t.Helper()
	b.must(b.front().KeyActions().Press(input.ControlLeft).Type(input.KeyS).Do(), "press Ctrl+S")
	path := p.file(b.t, workFile)
	harness.Eventually(b.t, func() error {
		saved, err := os.ReadFile(path)
		return harness.Expect(err == nil && strings.Contains(string(saved), text), "%s lacks %q (%v): %s", workFile, text, err, saved)
	})
}
