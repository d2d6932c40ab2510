package faults_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

var sentVersion = regexp.MustCompile(`"resourceVersion":"\d+"`)

// racer gives an object a new label and annotation just before each patch to it, and wants them all in the
// patch's answer. It lets a patch pass that is only sent again, which would otherwise conflict forever.
type racer struct {
	mutex     sync.Mutex
	namespace string
	sent      map[string]bool
	keys      map[string][]string
	lost      []error
}

type raced struct {
	*racer
	server http.RoundTripper
}

func (r raced) RoundTrip(request *http.Request) (*http.Response, error) {
	path := request.URL.Path
	if request.Method != http.MethodPatch || !strings.Contains(path, "/"+r.namespace+"/") || strings.HasSuffix(path, "/status") {
		return r.server.RoundTrip(request)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	patch := reread(&request.Body)
	if same := path + sentVersion.ReplaceAllString(patch, ""); !r.sent[same] {
		r.sent[same] = true
		r.addKey(request, fmt.Sprintf("example.test/set-%d-meanwhile", len(r.sent)))
	}
	response, err := r.server.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK {
		answer := reread(&response.Body)
		for _, key := range r.keys[path] {
			if !strings.Contains(answer, key+"-label") || !strings.Contains(answer, key+"-annotation") {
				r.lost = append(r.lost, fmt.Errorf("%s lost %s to the patch %s", path, key, patch))
			}
		}
	}
	return response, err
}

func (r raced) addKey(before *http.Request, key string) {
	patch := fmt.Sprintf(`{"metadata": {"labels": {"%s-label": "yes"}, "annotations": {"%[1]s-annotation": "yes"}}}`, key)
	request := before.Clone(before.Context())
	request.URL.RawQuery = "" // the patch may be a dry run
	request.Body, request.ContentLength = io.NopCloser(strings.NewReader(patch)), int64(len(patch))
	request.Header.Set("Content-Type", string(types.MergePatchType))
	response, err := r.server.RoundTrip(request)
	if err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
		r.keys[request.URL.Path] = append(r.keys[request.URL.Path], key)
	}
}

func reread(body *io.ReadCloser) string {
	text, _ := io.ReadAll(*body)
	_ = (*body).Close()
	*body = io.NopCloser(bytes.NewReader(text))
	return string(text)
}

func TestNoPatchRemovesAKeyThatWasSetMeanwhile(t *testing.T) {
	begin(t).kill()
	p := newProfile(t)
	r := &racer{namespace: p.name, sent: map[string]bool{}, keys: map[string][]string{}}
	// The controllers remove this annotation from a server that runs. It is the only one.
	for _, s := range []*slot{p.notebook, p.workspace} {
		s.createWith(t, `{"metadata": {"annotations": {"notebooks.kubeflow.org/culled": "earlier"}}}`)
	}
	f := startFleet(t, harness.Both, func(controller string) string {
		setting, err := harness.Cluster.Proxy(t.Context(), controller, func(server http.RoundTripper) http.RoundTripper { return raced{r, server} })
		harness.Must(t, err)
		return setting
	})
	p.run(t, p.slots...)
	for _, s := range p.slots {
		for _, edit := range []string{s.kind.editPod, s.kind.editRoute, s.kind.stop} {
			if edit != "" {
				harness.Must(t, s.edit(t.Context(), edit))
			}
		}
	}
	p.grant(t, "guest")
	p.awaitAdmitted(t, "guest", len(p.slots))
	p.awaitConverged(t, harness.Both)
	f.kill()

	r.mutex.Lock()
	defer r.mutex.Unlock()
	harness.Must(t, errors.Join(r.lost...))
	for _, resource := range []string{"notebooks", "workspaces", "statefulsets", "deployments", "services", "virtualservices", "httproutes", "authorizationpolicies"} {
		if !strings.Contains(fmt.Sprint(r.keys), p.name+"/"+resource+"/") {
			t.Errorf("no patch of %s was raced", resource)
		}
	}
}
