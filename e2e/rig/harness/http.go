package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/kubeflowrouting/kubeflow-routing/e2e/rig/node"
)

// Answer is a response, read whole.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

var noRedirects = &http.Client{Timeout: waitTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Do sends one request, and follows no redirect.
func Do(ctx context.Context, method, url string, header http.Header, body string) (Answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	if header != nil {
		request.Header, request.Host = header, header.Get("Host")
	}
	response, err := noRedirects.Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return Answer{Status: response.StatusCode, Header: response.Header, Body: string(text)}, err
}

// Fetch gets a path through the gateway, until the answer has the status.
func Fetch(t testing.TB, path string, header http.Header, status int) Answer {
	t.Helper()
	var answer Answer
	Eventually(t, func() (err error) {
		if answer, err = Do(t.Context(), http.MethodGet, Cluster.GatewayURL+path, header, ""); err != nil {
			return err
		}
		return Expect(answer.Status == status, "GET %s gives %d, not %d: %.200s", path, answer.Status, status, answer.Body)
	})
	return answer
}

// Echo is a request as a Pod's echo server received it.
type Echo struct {
	Pod  string
	Port int32
	// URI is the path and query.
	URI    string
	Header http.Header
}

// FetchEcho gets a path through the gateway, until an echo server answers.
func FetchEcho(t testing.TB, path string, header http.Header) Echo {
	t.Helper()
	var echo Echo
	if err := json.Unmarshal([]byte(Fetch(t, path, header, http.StatusOK).Body), &echo); err != nil {
		t.Fatal(fmt.Errorf("GET %s did not reach an echo server: %w", path, err))
	}
	return echo
}

func echoHandler(pod *node.Pod, port int32) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(Echo{Pod: pod.Name, Port: port, URI: r.RequestURI, Header: r.Header})
	})
}
