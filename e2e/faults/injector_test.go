package faults_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/harness"
)

const (
	conflict    = "409"
	throttled   = "429"
	serverError = "500"
	timeout     = "timeout"
	// The server carries out these writes, and the controller hears otherwise.
	doneButFailed = "done, but 500"
	doneButCut    = "done, but no answer"
	doneLate      = "timeout, and done later"

	// lag is how long a timeout takes, and the most that a watch falls behind at a time.
	lag = 300 * time.Millisecond
)

var (
	readFaults  = []string{throttled, serverError, timeout}
	writeFaults = []string{conflict, throttled, serverError, timeout, doneButFailed, doneButCut, doneLate}
	errInjected = errors.New("injected")
)

// injector stands between the controllers and the API server, and fails a share of their requests.
type injector struct {
	late sync.WaitGroup

	mutex    sync.Mutex
	choices  *rand.Rand
	share    float64
	injected map[string]int
}

func newInjector(t *testing.T) *injector {
	return &injector{choices: random(t, "faults"), injected: map[string]int{}}
}

// setting sends a controller through the injector.
func (in *injector) setting(t *testing.T) func(controller string) string {
	return func(controller string) string {
		setting, err := harness.Cluster.Proxy(t.Context(), controller, func(server http.RoundTripper) http.RoundTripper { return faulty{in, server} })
		harness.Must(t, err)
		return setting
	}
}

func (in *injector) fail(share float64) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.share = share
}

func (in *injector) stop() {
	in.fail(0)
	in.late.Wait()
}

func (in *injector) counts() map[string]int {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return maps.Clone(in.injected)
}

// choose returns one of the faults, or "".
func (in *injector) choose(faults ...string) string {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.share == 0 || in.choices.Float64() >= in.share {
		return ""
	}
	fault := faults[in.choices.IntN(len(faults))]
	if in.injected[fault]++; fault == doneLate {
		in.late.Add(1)
	}
	return fault
}

type faulty struct {
	*injector
	server http.RoundTripper
}

func (f faulty) RoundTrip(request *http.Request) (*http.Response, error) {
	faults := writeFaults
	if request.Method == http.MethodGet {
		faults = readFaults
	}
	switch fault := f.choose(faults...); fault {
	case conflict:
		return refusal(apierrors.NewConflict(schema.GroupResource{}, "", errInjected))
	case throttled:
		return refusal(apierrors.NewTooManyRequests(errInjected.Error(), 1))
	case serverError:
		return refusal(apierrors.NewInternalError(errInjected))
	case timeout:
		time.Sleep(lag)
		return refusal(apierrors.NewTimeoutError(errInjected.Error(), 0))
	case doneLate:
		send := f.detach(request)
		time.AfterFunc(2*lag, func() { defer f.late.Done(); send() })
		return refusal(apierrors.NewTimeoutError(errInjected.Error(), 0))
	case doneButFailed:
		f.detach(request)()
		return refusal(apierrors.NewInternalError(errInjected))
	case doneButCut:
		f.detach(request)()
		return nil, errInjected
	}
	response, err := f.server.RoundTrip(request)
	if err == nil && request.URL.Query().Has("watch") {
		response.Body = lagging{response.Body, f.injector}
	}
	return response, err
}

// detach returns what sends the request, even once its sender has left, and drops the answer.
func (f faulty) detach(request *http.Request) (send func()) {
	request = request.Clone(context.WithoutCancel(request.Context()))
	if request.Body != nil {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	return func() {
		if response, err := f.server.RoundTrip(request); err == nil {
			_ = response.Body.Close()
		}
	}
}

func refusal(cause *apierrors.StatusError) (*http.Response, error) {
	status := cause.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	body, err := json.Marshal(status)
	header := http.Header{"Content-Type": {"application/json"}}
	if status.Code == http.StatusTooManyRequests {
		header.Set("Retry-After", "1")
	}
	return &http.Response{StatusCode: int(status.Code), Header: header, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body))}, err
}

// lagging holds back a watch now and then, so that the controller's caches disagree.
type lagging struct {
	io.ReadCloser
	*injector
}

func (l lagging) Read(into []byte) (int, error) {
	count, err := l.ReadCloser.Read(into)
	if l.choose("lagging watch") != "" {
		time.Sleep(lag)
	}
	return count, err
}
