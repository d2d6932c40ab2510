package preview

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

// As behind a proxy that serves several clusters.
const services = "/clusters/one/api/v1/namespaces/team/services"

// bench is a preview's client before a server that has one Service, named like a subresource.
type bench struct {
	*testing.T
	run      *Run
	client   *http.Client
	url      string
	writes   journal
	received []string
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		b.received = append(b.received, request.Method+" "+strings.TrimPrefix(request.URL.Path, services))
		switch {
		case request.Header.Get("Authorization") != "Bearer token":
			w.WriteHeader(http.StatusUnauthorized)
		case request.URL.Path == services+"/status":
			_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "status", "resourceVersion": "7"}, "spec": {"type": "NodePort"}}`)
		case request.URL.Path == services+"/broken":
			w.WriteHeader(http.StatusBadGateway)
		case request.URL.Path == services+"/silent":
			<-request.Context().Done()
		case strings.HasSuffix(request.URL.Path, "/readyz"):
			w.WriteHeader(http.StatusForbidden)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL + "/clusters/one", BearerToken: "token"}
	var err error
	if b.run, err = New(config); err == nil {
		b.client, err = rest.HTTPClientFor(config)
	}
	if b.url = server.URL; err != nil {
		t.Fatal(err)
	}
	return b
}

// send wants the status, where 0 stands for no answer.
func (b *bench) send(method, path, body string, want int) {
	b.Helper()
	request, err := http.NewRequestWithContext(context.WithValue(b.Context(), journalKey{}, &b.writes), method, b.url+path, strings.NewReader(body))
	if err != nil {
		b.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/merge-patch+json")
	got := 0
	response, err := b.client.Do(request)
	if err == nil {
		got, err = response.StatusCode, response.Body.Close()
	}
	if got != want {
		b.Errorf("%s %s gives %d (%v), not %d", method, path, got, err, want)
	}
}

func service(name string) string {
	return `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "` + name + `"}}`
}

func TestWritesStayInMemoryAndAddUp(t *testing.T) {
	b := newBench(t)
	b.send(http.MethodPost, services, service("status"), http.StatusConflict)
	b.send(http.MethodPatch, services+"/absent", `{}`, http.StatusNotFound)
	b.send(http.MethodPatch, services+"/status", `{"metadata": {"resourceVersion": "1"}, "spec": {"type": "ClusterIP"}}`, http.StatusOK)
	b.send(http.MethodPatch, services+"/status", `{"metadata": {"labels": {"a": "b"}}}`, http.StatusOK)
	b.send(http.MethodPost, services, service("passing"), http.StatusCreated)
	b.send(http.MethodGet, services+"/passing", "", http.StatusOK)
	b.send(http.MethodDelete, services+"/passing", "", http.StatusOK)
	b.send(http.MethodGet, services+"/passing", "", http.StatusNotFound)
	check := func(want string) {
		t.Helper()
		if changes, _ := b.writes.net(""); fmt.Sprint(changes) != want {
			t.Errorf("got %v\nwant %s", changes, want)
		}
	}
	check("[{change Service status [{metadata.labels.a <nil> b} {spec.type NodePort ClusterIP}]  false}]")

	b.send(http.MethodDelete, services+"/status", "", http.StatusOK)
	b.send(http.MethodPost, services, service("status"), http.StatusCreated)
	check("[{delete Service status []  false} {create Service status []  false}]")

	if want := []string{"GET /status", "GET /absent", "GET /status", "GET /passing"}; !slices.Equal(b.received, want) || b.run.overlay.failed.Err() != nil {
		t.Errorf("the server got %q, and the preview's failure is %v", b.received, context.Cause(b.run.overlay.failed))
	}
}

func TestWhatCannotBeStoodInForIsNotSentAndEndsThePreview(t *testing.T) {
	const pods = "/clusters/one/api/v1/namespaces/team/pods"
	for _, request := range [][2]string{
		{http.MethodGet, pods + "/lab/exec"}, {http.MethodPost, pods + "/lab/exec"}, {http.MethodGet, pods + "/lab/proxy/api/status"},
		{http.MethodPut, pods + "/lab"}, {http.MethodDelete, pods},
	} {
		b := newBench(t)
		if b.send(request[0], request[1], "", 0); len(b.received) > 0 || b.run.overlay.failed.Err() == nil {
			t.Errorf("after %s, the server got %q and the preview's failure is %v", request, b.received, b.run.overlay.failed.Err())
		}
	}
}

func TestAFailedReadEndsThePreview(t *testing.T) {
	b := newBench(t)
	b.send(http.MethodGet, "/clusters/one/readyz", "", http.StatusForbidden) // which is no failure
	b.send(http.MethodPatch, services+"/broken", `{}`, http.StatusBadGateway)
	if cause := fmt.Sprint(context.Cause(b.run.overlay.failed)); cause != "read "+services+"/broken: 502 Bad Gateway" {
		t.Errorf("the preview's failure is %s", cause)
	}
}

func TestASilentServerEndsThePreview(t *testing.T) {
	b := newBench(t)
	b.run.overlay.readTimeout = 50 * time.Millisecond
	b.send(http.MethodGet, services+"/silent", "", 0)
	if cause := fmt.Sprint(context.Cause(b.run.overlay.failed)); cause != "read "+services+"/silent: no answer within 50ms" {
		t.Errorf("the preview's failure is %s", cause)
	}
}
